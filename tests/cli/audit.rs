//! Questions about past runs.

use std::fs;
use std::process::Command;

use renorm_stage::Hash;
use serde_json::{Value, json};

use crate::fixture::{Project, SMALL, files_under, flip_a_byte};

#[test]
fn why_names_the_change_and_follows_it_downstream() {
    let project = Project::with_data();
    project.ran(SMALL);
    project.ok("why").says(&["ran train new"]);
    project.ran(&format!("{SMALL} --set epochs=30"));
    project.ok("why").says(&[
        "cached embed made by",
        "ran train parameter changed: epochs 5 → 30",
        "ran score input changed: predictions (from train: parameter changed: epochs 5 → 30)",
    ]);

    project.edit_dataset("data", |dataset| dataset.labels.0.rotate_left(1));
    project.ran(&format!("{SMALL} --set epochs=30 --set seed=0,7"));
    project
        .ok("why --stage train")
        .says(&["(from download: file changed: nodes.parquet)", "new: seed=7"]);
}

#[test]
fn diff_compares_settings_tasks_and_measures() {
    let project = Project::with_data();
    project.ran(&format!("{SMALL} --set seed=0,1"));
    project.ran(&format!("{SMALL} --set seed=1,2 --set epochs=40"));
    project.ok("diff").says(&[
        "$epochs 5 → 40",
        "same embed (1 task)",
        "changed train (1 task) parameter changed: epochs 5 → 40",
        "added score (1 task) new: seed=2",
        "removed score (1 task)",
        "score seed=1 accuracy",
    ]);
    let latest = project.ok("runs --json").json()[0]["id"].as_str().unwrap().to_owned();
    let same = project.ok(&format!("diff {latest} {latest} --json --timings")).json();
    assert_eq!((&same["settings"], &same["measures"]), (&json!([]), &json!([])));
}

#[test]
fn lineage_leads_from_a_number_to_the_bytes_that_were_read() {
    let project = Project::with_data();
    project.ran(&format!("{SMALL} --set level=0,1"));
    project.ran(&format!("{SMALL} --set level=0,1"));
    let accuracy = project.results("")[1]["accuracy"].to_string();
    let edges = Hash::of(&fs::read(project.path("data/edges.parquet")).unwrap());
    let found = project.ok("lineage --measure accuracy --where level=1").says(&[
        &format!("accuracy={accuracy}"),
        "coordinates ← coordinates of embed",
        &format!("BLAKE3 {edges}"),
    ]);
    assert!(!found.stdout.contains("level=0"));
    let tasks = project.ok("lineage --where level=0 --json").json();
    let stages: Vec<_> =
        tasks.as_array().unwrap().iter().map(|task| &task["task"]["stage"]).collect();
    assert_eq!(stages, ["score", "transfer", "train", "renormalize", "split", "download"]);
}

#[test]
fn a_run_records_its_commit() {
    let mut project = Project::with_pipeline("stages: {generate: {nodes: 40}}");
    project.environment.push(("PATH", std::env::var("PATH").unwrap()));
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"])
            .args(arguments.split(' '));
        String::from_utf8(git.current_dir(project.path("")).output().unwrap().stdout).unwrap()
    };
    let commit =
        ["init", "add .", "commit -m first", "rev-parse HEAD"].map(git)[3].trim().to_owned();
    project.ran("");
    project.write("pipeline.yaml", "stages: {generate: {nodes: 50}}");
    project.ran("--set generate.seed=3");
    let runs = project.ok("runs --json").json();
    assert_eq!([&runs[1]["commit"], &runs[0]["commit"]], [&commit, &format!("{commit}-dirty")]);
    project.ok("runs").says(&["1 ran, 0 cached pipeline.yaml --set generate.seed=3"]);
}

#[test]
fn show_finds_and_previews_an_artifact() {
    let project = Project::with_data();
    project.ran(&format!("{SMALL} --set seed=0,1"));
    project.ok("show --stage embed").says(&["coordinates of embed", "beta =", "kappa theta"]);
    let path = project.ok("show --stage embed --path").stdout;
    assert_eq!(
        fs::canonicalize(path.trim()).unwrap(),
        project.artifact("embed", "coordinates").canonicalize().unwrap()
    );
    project.fails("show --stage train", 2, &["2 tasks fit; add --where seed=0|1"]);
}

#[test]
fn verify_catches_damage_to_every_kind_of_file() {
    let project = Project::with_data();
    for folder in ["artifacts", "snapshots", "tasks", "sweeps", "runs"] {
        project.ran(SMALL);
        project.ok("verify").says(&["0 problems"]);
        flip_a_byte(&files_under(&project.path(".renorm").join(folder))[0]);
        project.fails("verify", 1, &["damaged"]);
        project.ok("verify");
    }
    project.ran(SMALL);
    fs::remove_file(project.artifact("train", "weights")).unwrap();
    project.ok("verify").says(&["that the store lacks"]);
    project.fails("verify pipeline.yaml", 1, &["is missing"]);
}

/// Rewrites the one record of a stage, with a checksum that fits, as a faulty worker would have.
pub fn forge(project: &Project, stage: &str, edit: impl Fn(&mut Value)) {
    for path in files_under(&project.path(".renorm/tasks")) {
        let text = fs::read_to_string(&path).unwrap();
        let mut file: Value = serde_json::from_str(&text).unwrap();
        if file["task"]["stage"] == stage {
            edit(&mut file["record"]);
            let (key, record) = (path.file_stem().unwrap().display(), &file["record"]);
            let checksum = Hash::of(format!("{key}{record}").as_bytes());
            let task =
                &text[text.find(r#","task":"#).unwrap()..text.find(r#","record":"#).unwrap()];
            fs::write(path, format!(r#"{{"checksum":"{checksum}"{task},"record":{record}}}"#))
                .unwrap();
        }
    }
}

/// A project whose cached training is really that of another seed.
pub fn with_bad_weights() -> Project {
    let (project, other) = (Project::with_data(), Project::with_data());
    other.ran(&format!("{SMALL} --set train.seed=9 --until train"));
    for file in files_under(&other.path(".renorm/artifacts")) {
        let name = file.strip_prefix(other.path("")).unwrap().to_str().unwrap();
        project.write(name, fs::read(&file).unwrap());
    }
    project.ran(&format!("{SMALL} --until train"));
    forge(&project, "train", |record| {
        record["outputs"] = other.records("train")[0]["outputs"].clone()
    });
    assert_eq!(project.ran(SMALL), "transfer:1 score:1");
    project
}

#[test]
fn a_bad_result_is_found_by_recomputing_and_evicted_with_what_came_of_it() {
    let project = with_bad_weights();
    project.ok("verify");
    project.ok("evict --stage train --dry-run").says(&["would evict 3 tasks"]);
    project.fails(
        "verify --recompute --evict",
        1,
        &["train: `weights` differs", "evicted 3 tasks"],
    );
    project.ok("results").says(&["relied on 3 results that someone has since evicted"]);
    project.ok("lineage").says(&["evicted)"]);
    project.ok(&format!("status {SMALL}")).says(&["its result was evicted"]);
    assert_eq!(project.ran(SMALL), "train:1 transfer:1 score:1");
    project.ok("verify --recompute").says(&["7 identical bit for bit, 0 different"]);
}

#[test]
fn only_other_hardware_gets_a_tolerance() {
    let project = Project::with_data();
    project.ran(SMALL);
    forge(&project, "score", |record| {
        record["measures"]["accuracy"] =
            (record["measures"]["accuracy"].as_f64().unwrap() * 1.0001).into();
    });
    project.ran(SMALL);
    project.fails("verify --recompute", 1, &["`accuracy` differs by 1.0e-4, on the same hardware"]);
    forge(&project, "score", |record| record["author"]["hardware"] = "another CPU".into());
    project.ran(SMALL);
    project.ok("verify --recompute").says(&["1 within 1.0e-4"]);
    project.fails("verify --recompute --tolerance 1e-5", 1, &["from that of another CPU"]);
}

#[test]
fn an_exported_run_is_imported_and_recomputed_elsewhere() {
    let (project, reader) = (Project::with_data(), Project::new());
    project.ran(SMALL);
    project.ok("export -o crate").says(&["snapshots of your own files", "edges.parquet"]);
    project.fails("export -o crate", 2, &["is not empty"]);
    let import = format!("import {}", project.path("crate").display());
    reader.ok(&import);
    assert_eq!(reader.results(""), project.results(""));
    reader.ok("verify --recompute").says(&["7 identical"]);

    flip_a_byte(&project.path("crate/results.csv"));
    flip_a_byte(&files_under(&project.path("crate/store/artifacts"))[0]);
    Project::new().fails(&import, 1, &["results.csv is damaged", ".parquet is damaged"]);
}
