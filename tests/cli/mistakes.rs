//! A mistake in a pipeline is refused before any work, with its line and a suggestion.

use crate::fixture::Project;

/// Makes one edit to the default pipeline, and expects a refusal that points at `marked`.
#[track_caller]
fn refused(from: &str, to: &str, marked: &str, phrases: &[&str]) {
    let text = include_str!("../../pipeline.yaml").replacen(from, to, 1);
    let line = 1 + text.lines().position(|line| line.contains(marked)).unwrap();
    let project = Project::with_pipeline(&text);
    project.fails("run", 2, &[phrases, &[&format!("pipeline.yaml:{line}:")]].concat());
    assert!(!project.path(".renorm").exists());
}

#[test]
fn unknown_names() {
    refused("\nstages:", "\nstage:", "stage:", &["unknown section", "did you mean `stages`?"]);
    refused("epochs: $", "epoch: $", "epoch:", &["`epoch`", "did you mean `epochs`?"]);
    refused("$level", "$levle", "$levle", &["did you mean `level`?"]);
    refused("  embed:", "  embedd:", "embedd", &["unknown stage", "did you mean `embed`?"]);
    refused("split.test", "split.tset", "tset", &["unknown output", "did you mean `test`?"]);
    refused(
        "[sample]",
        "[Cora]",
        "Cora",
        &["neither a known dataset nor a folder", "did you mean `cora`?"],
    );
    refused("sage, gat", "sage, gta", "gta", &["one of gcn, sage, gat", "did you mean `gat`?"]);
}

#[test]
fn wrong_values() {
    refused(
        "epochs: 200",
        "epochs: many",
        "many",
        &["`epochs` must be a whole number", "not `many`"],
    );
    refused("epochs: 200", "epochs: 2.5", "2.5", &["must be a whole number"]);
    refused("train: 0.6", "train: 60", "train: 60", &["a share above 0 and at most 1, not `60`"]);
    refused("train: 0.6", "train: [0.5, 0.6]", "0.5, 0.6", &["put the list under `params`"]);
    refused("seed: [0]", "seed: []", "seed: []", &["the list is empty"]);
    refused("seed: [0]", "seed: [0, 0]", "[0, 0]", &["lists `0` twice"]);
    refused("  epochs: 200", "  epochs: 200\n  hidden: 64", "hidden", &["no stage uses `hidden`"]);
    refused("  epochs: 200", "  epochs: 200\n  epochs: 300", "300", &["duplicate"]);
}

#[test]
fn wrong_wiring() {
    let missing = ["needs the input `weights`", "add `weights: train.weights`"];
    refused("    weights: train.weights\n", "", "  transfer:", &missing);
    let ring = "embed reads renormalize reads embed";
    refused(
        "embed:\n    graph: download.graph",
        "embed:\n    graph: renormalize",
        "coordinates:",
        &[ring],
    );
    refused(
        "split.train",
        "split.test # here",
        "# here",
        &["takes training labels, not test labels"],
    );
    refused(
        "split.train",
        "download.labels # here",
        "# here",
        &["takes training labels, not labels"],
    );
    refused("split.test", "split # here", "# here", &["several outputs of `split` fit"]);
}

#[test]
fn mistakes_on_the_command_line() {
    let project = Project::new();
    project.fails("run --set levle=1", 2, &["--set levle=1", "did you mean `level`?"]);
    project.fails("run --set hidden=8", 2, &["write `train.hidden`"]);
    project.fails("run --set level=-1", 2, &["--set level=-1", "must be a whole number"]);
    project.fails("run --set level", 2, &["expected NAME=VALUE"]);
    project.fails("run absent.yaml", 2, &["cannot read absent.yaml"]);
    project.fails("generate --gamma 2 -o out", 2, &["--gamma 2", "above 2"]);
    project.fails("results", 2, &["has no runs"]);
}

#[test]
fn files_past_the_limits_are_refused() {
    let values = format!("{:?}", (1..=2000).collect::<Vec<_>>());
    let sweep = format!(
        "params: {{a: {values}, b: {values}}}\nstages: {{generate: {{seed: $a, nodes: $b}}}}"
    );
    Project::with_pipeline(&sweep).fails("run", 2, &["over 1000000 tasks"]);
    Project::with_pipeline(&"[".repeat(100_000)).fails("run", 2, &[]);
    Project::with_pipeline("").fails("run", 2, &["under `stages`"]);
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = format!("\u{feff}{}", include_str!("../../pipeline.yaml").replace('\n', "\r\n"));
    assert_eq!(
        Project::with_pipeline(&text).ok("status").stdout,
        Project::new().ok("status").stdout
    );
}
