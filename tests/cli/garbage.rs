//! `renorm gc`

use crate::fixture::{Project, SMALL, files_under};

fn sizes(project: &Project) -> u64 {
    files_under(&project.path(".renorm")).iter().map(|path| path.metadata().unwrap().len()).sum()
}

#[test]
fn recent_and_pinned_runs_keep_their_data_and_old_ones_their_records() {
    let (project, other) = (Project::with_data(), format!("{SMALL} --set seed=1"));
    project.ran(SMALL);
    project.ok("pin");
    project.ran(&other);
    let (before, lineage) = (sizes(&project), project.ok("lineage").stdout);
    project.ok("gc").says(&["freed 0 B"]);
    project.ok("gc --max-size 1KB").says(&["freed 0 B", "the rest is what pinned, recent"]);
    project.ok("gc --older-than 0s --dry-run").says(&["artifacts 9 files", "would free"]);
    assert_eq!(sizes(&project), before);

    project.ok("gc --older-than 0s").says(&["artifacts 9 files"]);
    project.ok("verify");
    assert_eq!(project.ok("lineage").stdout, lineage);
    assert_eq!(project.ran(SMALL), "");
    assert_eq!(project.ran(&other), "split:1 renormalize:1 train:1 transfer:1 score:1");
}

#[test]
fn by_size_the_longest_unused_goes_first() {
    let project = Project::with_pipeline("stages: {generate: {nodes: 2000}}");
    for seed in [0, 1, 2, 0] {
        project.ran(&format!("--set generate.seed={seed}"));
    }
    project.ok(&format!("gc --older-than 0s --max-size {}", sizes(&project) * 5 / 6));
    let ran = [0, 2, 1].map(|seed| project.ran(&format!("--set generate.seed={seed}")));
    assert_eq!(ran, ["", "", "generate:1"]);
}

#[test]
fn only_forget_removes_runs() {
    let project = Project::with_data();
    project.ran(SMALL);
    project.ok("pin");
    project.ok("unpin");
    project.ok("gc --older-than 0s --forget").says(&["leaving 0 B"]);
    project.fails("results", 2, &["has no runs"]);
    project.fails("gc --older-than 3", 2, &["such as 30d"]);
}

#[test]
fn a_folder_with_files_that_gc_would_remove_never_becomes_a_store() {
    let project = Project::with_data();
    project.write("mine/tmp/notes.txt", "");
    for command in ["run --store mine", "push mine --store scratch"] {
        project.fails(command, 2, &["mine is no store, and has a `tmp` of its own"]);
    }
}
