//! A damaged store costs time, never a wrong result.

use std::fs;

use crate::fixture::{Project, SMALL, files_under, flip_a_byte};

#[test]
fn a_missing_or_truncated_blob_is_a_miss() {
    let project = Project::with_data();
    project.ran(SMALL);
    fs::remove_file(project.artifact("embed", "coordinates")).unwrap();
    fs::write(project.artifact("train", "weights"), "PAR1").unwrap();
    assert!(project.ok(&format!("status {SMALL}")).stdout.contains("an output is missing"));
    assert_eq!(project.ran(SMALL), "embed:1 train:1");
}

#[test]
fn damage_is_caught_when_read_and_repaired_in_the_same_run() {
    let (project, undisturbed) = (Project::with_data(), Project::with_data());
    let longer = format!("{SMALL} --set epochs=40");
    for project in [&project, &undisturbed] {
        project.ran(SMALL);
    }
    files_under(&project.path(".renorm/artifacts")).iter().for_each(|path| flip_a_byte(path));
    assert_eq!(
        project.ran(&longer),
        "download:1 split:1 embed:1 renormalize:1 train:1 transfer:1 score:1"
    );
    undisturbed.ran(&longer);
    assert_eq!(project.hashes(""), undisturbed.hashes(""));
}

#[test]
fn an_altered_record_is_a_miss() {
    let project = Project::with_data();
    project.ran(SMALL);
    let accuracy = project.results("")[0]["accuracy"].clone();
    for path in files_under(&project.path(".renorm/tasks")) {
        let text = fs::read_to_string(&path).unwrap();
        fs::write(path, text.replace("\"accuracy\":0.", "\"accuracy\":1.")).unwrap();
    }
    assert_eq!(project.ran(SMALL), "score:1");
    assert_eq!(project.results("")[0]["accuracy"], accuracy);
}

#[test]
fn a_command_repairs_the_artifact_that_it_exports() {
    let project = Project::new();
    project.ok("generate --nodes 100 -o first");
    flip_a_byte(&project.artifact("generate", "graph"));
    project.ok("generate --nodes 100 -o second");
    let [first, second] =
        ["first", "second"].map(|name| fs::read(project.path(name).join("edges.parquet")).unwrap());
    assert_eq!(first, second);
}

#[test]
fn generate_keeps_other_data_unless_forced() {
    let project = Project::with_data();
    project.fails("generate --nodes 100 -o data", 2, &["holds other data", "--force"]);
    project.ok("generate --nodes 400 --features 50 -o data");
    project.ok("generate --nodes 100 -o data --force");
}

#[test]
fn a_newer_store_is_refused() {
    let project = Project::new();
    project.write(".renorm/format", "renorm store 99\n");
    for command in ["run", "status", "results"] {
        project.fails(command, 2, &["has format 99", "upgrade renorm"]);
    }
}
