//! Sweeps that are not a full grid, and parts of a sweep.

use crate::fixture::Project;

fn project(params: &str, sweep: &str) -> Project {
    Project::with_pipeline(&format!(
        "params: {{{params}}}
sweep: {{{sweep}}}
stages:
  generate: {{nodes: $nodes, degree: 4, features: 20}}
  split: {{labels: generate, train: $share, seed: $seed}}
  propagate: {{graph: generate, labels: split.train}}
  score: {{predictions: propagate, labels: split.test}}
"
    ))
}

/// The rows of the results, as `nodes/share/seed`.
fn rows(project: &Project, arguments: &str) -> String {
    project.ran(arguments);
    let rows = project.results("").into_iter();
    rows.map(|row| format!("{}/{}/{}", row["nodes"], row["share"], row["seed"]))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn zipped_axes_advance_together() {
    let project =
        project("nodes: [40, 50, 60], share: [0.5, 0.7, 0.5], seed: 0", "zip: [nodes, share]");
    assert_eq!(rows(&project, ""), "40/0.5/0 50/0.7/0 60/0.5/0");
    assert_eq!(rows(&project, "--set nodes=50"), "50/0.7/0");
    assert_eq!(rows(&project, "--where share=0.5"), "40/0.5/0 60/0.5/0");
    assert_eq!(rows(&project, "--set share=0.6 --set nodes=60,40"), "60/0.6/0 40/0.6/0");
    project.fails(
        "run --set nodes=70,80",
        2,
        &["`share` has 3 values and `nodes` has 2", "pipeline.yaml:2"],
    );
}

#[test]
fn a_long_zip_is_as_small_as_its_rows() {
    let list = |value: fn(u32) -> String| (0..2000).map(value).collect::<Vec<_>>().join(",");
    let (nodes, share, seed) =
        (list(|i| (40 + i).to_string()), list(|i| format!("0.5{i}1")), list(|i| i.to_string()));
    let params = format!("nodes: [{nodes}], share: [{share}], seed: [{seed}]");
    project(&params, "zip: [[nodes, share, seed]]").ok("status").says(&["score (2000 tasks)"]);
    project(&params, "").fails("status", 2, &["over 1000000 tasks"]);
}

#[test]
fn include_adds_and_exclude_removes() {
    let sweep = "exclude: [{nodes: 50, seed: [0, 1]}, {nodes: 60}], include: [{nodes: 70, seed: 1}, {share: 0.8, nodes: 40}]";
    let project = project("nodes: [40, 50, 60], share: 0.5, seed: [0, 1, 2]", sweep);
    assert_eq!(project.ran("--until generate"), "generate:3");
    assert_eq!(
        rows(&project, ""),
        "40/0.5/0 40/0.5/1 40/0.5/2 40/0.8/0 40/0.8/1 40/0.8/2 50/0.5/2 70/0.5/1"
    );
    assert_eq!(rows(&project, "--set nodes=50"), "50/0.5/2");
    assert_eq!(rows(&project, "--where seed=1 --where share=0.5"), "40/0.5/1 70/0.5/1");
    project.fails("run --where nodes=60", 2, &["leave no combination"]);
    project.fails("run --where nodes=41", 2, &["--where nodes=41", "unknown value"]);
    project.fails("run --until scores", 2, &["did you mean `score`"]);
}

#[test]
fn a_rule_with_a_mistake_is_refused() {
    let params = "nodes: [40, 50], share: [0.5, 0.6], seed: 0";
    for (sweep, phrase) in [
        ("exclude: [{nodes: 45}]", "unknown value of `nodes`"),
        ("exclude: [{node: 40}]", "did you mean `nodes`"),
        ("exclude: [{}]", "names no axis"),
        ("zip: [[nodes, share], [share, seed]]", "zipped twice"),
        ("zip: [nodes, share], include: [{nodes: 70}]", "no value of `share`"),
    ] {
        project(params, sweep).fails("run", 2, &[phrase, "pipeline.yaml:2"]);
    }
}

#[test]
fn a_gathering_stage_takes_the_members_that_exist() {
    let project =
        project("nodes: [40, 50], share: 0.5, seed: [0, 1, 2]", "exclude: {nodes: 50, seed: 0}");
    project.write(
        "pipeline.yaml",
        project.read("pipeline.yaml") + "  summarize: {scores: score, over: seed}",
    );
    project.ran("");
    let records = project.records("summarize");
    let mut members: Vec<_> =
        records.iter().map(|r| r["task"]["inputs"].as_object().unwrap().len()).collect();
    members.sort();
    assert_eq!(members, [2, 3]);
}

#[test]
fn tasks_are_known_by_their_parameters_and_not_by_their_order() {
    let project = project("nodes: [40, 50], share: 0.5, seed: [0, 1]", "");
    project.ran("--until split");
    assert_eq!(project.ran("--set nodes=50,40 --set seed=1,0"), "propagate:4 score:4");
}

#[test]
fn init_writes_a_pipeline_and_keeps_another() {
    let project = project("nodes: 40, share: 0.5, seed: [0, 1]", "");
    project.fails("init", 2, &["holds other data"]);
    project.ok("init new");
    assert_eq!(project.read("new/pipeline.schema.json"), project.ok("schema").stdout);
    project.ok("status new/pipeline.yaml").says(&["will run download"]);
}

#[test]
fn names_stay_text_in_the_dag() {
    let project =
        Project::with_pipeline(r#"stages: {'a"<b>': {uses: generate}, split: {labels: 'a"<b>'}}"#);
    project.ok("dag").says(&[r#"s0["a#34;#60;b#62; ×1"]"#, "s0 --> s1"]);
    project.ok("dag --format dot").says(&[r#"s0 [label="a\"<b> ×1"]"#, "s0 -> s1"]);
}
