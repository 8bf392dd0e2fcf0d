//! Run, change one thing, run again, and see exactly what was computed.

use std::fs;

use renorm_graph::{Labels, Nodes};
use renorm_stage::Artifact;

use crate::fixture::{Project, SMALL, files_under};

const EVERYTHING: &str = "download:1 split:1 embed:1 renormalize:1 train:1 transfer:1 score:1";

fn after_one_run() -> Project {
    let project = Project::with_data();
    assert_eq!(project.ran(SMALL), EVERYTHING);
    project
}

#[test]
fn the_default_pipeline_needs_no_file_and_no_network() {
    let project = Project::new();
    fs::remove_file(project.path("pipeline.yaml")).unwrap();
    let printed = project.ok("run --set model=gcn --set level=0,5").stdout;
    assert!(
        ["accuracy", "replica_nodes", "train_seconds"].iter().all(|word| printed.contains(word))
    );
    let accuracy: Vec<f64> =
        project.results("").iter().map(|row| row["accuracy"].as_f64().unwrap()).collect();
    let [whole, gr, _, random, _, arcs] = accuracy[..] else { panic!("{accuracy:?}") };
    assert!(
        whole > 0.85 && gr > whole - 0.03 && random < gr - 0.05 && arcs > whole - 0.03,
        "{accuracy:?}"
    );
}

#[test]
fn a_second_run_computes_nothing_and_opens_no_artifact() {
    let project = after_one_run();
    // Reading any of these would now fail its hash.
    for path in files_under(&project.path(".renorm/artifacts")) {
        fs::write(&path, vec![0; fs::read(&path).unwrap().len()]).unwrap();
    }
    let summary = project.ok(&format!("run --json {SMALL}")).json();
    assert_eq!(
        ["tasks", "ran", "cached", "failed"].map(|key| summary[key].as_u64().unwrap()),
        [7, 0, 7, 0]
    );
}

#[test]
fn changing_epochs_reruns_from_the_trainer_on() {
    let project = after_one_run();
    let status = project.ok(&format!("status {SMALL} --set epochs=40")).stdout;
    assert!(status.contains("will run  train        parameter changed: epochs 5 → 40"), "{status}");
    assert!(status.contains("may run   transfer     after train"), "{status}");
    assert_eq!(project.ran(&format!("{SMALL} --set epochs=40")), "train:1 transfer:1 score:1");
}

#[test]
fn a_new_level_or_seed_computes_only_its_own_tasks() {
    let project = after_one_run();
    let levels = format!("{SMALL} --set level=2,1");
    assert!(project.ok(&format!("status {levels}")).stdout.contains("renormalize level=2  new"));
    assert_eq!(project.ran(&levels), "renormalize:1 train:1 transfer:1 score:1");
    assert_eq!(
        project.ran(&format!("{levels} --set seed=0,1")),
        "split:1 renormalize:2 train:2 transfer:2 score:2"
    );
}

#[test]
fn test_labels_cannot_reach_the_weights() {
    let project = after_one_run();
    let weights = project.hashes("train");
    let test = Labels::from_table(&project.table("split", "test")).unwrap();
    let ids = Nodes::from_table(&project.table("download", "nodes")).unwrap().ids;
    // Classes that were never seen, so that even their number changes.
    project.edit_dataset("data", |dataset| {
        test.known().for_each(|(node, _)| {
            dataset.labels.0[ids.get(node as usize).parse::<usize>().unwrap()] =
                Some(100 + node % 7)
        });
    });
    assert!(project.ok(&format!("status {SMALL}")).stdout.contains("file changed: nodes.parquet"));
    assert_eq!(project.ran(SMALL), "download:1 split:1 score:1");
    assert_eq!(project.results("")[0]["accuracy"], 0);

    fs::remove_dir_all(project.path(".renorm")).unwrap();
    assert_eq!(project.ran(SMALL), EVERYTHING);
    assert_eq!(project.hashes("train"), weights);
}

#[test]
fn one_thread_and_two_give_the_same_hashes() {
    let [one, two] = [1, 2].map(|threads| {
        let project = Project::new();
        project.ok(&format!("generate --nodes 9000 -o data --jobs 1 --threads {threads}"));
        project.ok(&format!(
            "run --set dataset=data --set level=0,2 --set epochs=4 --jobs 1 --threads {threads}"
        ));
        assert!(project.records("").iter().all(|record| record["threads"] == threads));
        project.hashes("")
    });
    assert!(one.len() > 30);
    assert_eq!(one, two);
}

#[test]
fn what_a_task_ignores_is_neither_computed_nor_keyed() {
    let project = Project::with_data();
    let level_0 = format!("{SMALL} --set level=0 --set method=gr,random");
    assert_eq!(
        project.ran(&level_0),
        "download:1 split:1 renormalize:1 train:1 transfer:1 score:1"
    );
    assert_eq!(project.results("").len(), 2);
    assert_eq!(project.ran(&format!("{level_0} --set train.heads=4")), "");
}

#[test]
fn a_key_holds_no_path_and_no_spelling() {
    let project = after_one_run();
    fs::rename(project.path("data"), project.path("moved")).unwrap();
    let spelled_out = "--set dataset=moved --set train.hidden=32 --set train.learning_rate=1e-2";
    assert_eq!(project.ran(&format!("{SMALL} {spelled_out}")), "");
}

#[test]
fn a_file_is_read_by_content_whatever_its_time() {
    let project = after_one_run();
    let path = project.path("data/features.npz");
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    project.edit_dataset("data", |dataset| {
        let features = dataset.features.as_mut().unwrap();
        (0..400).for_each(|row| {
            features.row_values_mut(row).iter_mut().take(1).for_each(|v| *v = -9.0)
        });
    });
    fs::File::open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!(project.ran(SMALL), "download:1 train:1 transfer:1 score:1");
    assert_eq!(files_under(&project.path(".renorm/snapshots")).len(), 4);
}

#[test]
fn tasks_with_equal_keys_run_once() {
    let project =
        Project::with_pipeline("stages: {a: {uses: generate}, b: {uses: generate, seed: 0}}");
    let summary = project.ok("run --json --jobs 2").json();
    assert_eq!((&summary["ran"], &summary["cached"]), (&1.into(), &1.into()));
}

#[test]
fn paths_in_a_file_are_relative_to_it() {
    let project = Project::with_data();
    project.write("sub/other.yaml", "stages: {download: {dataset: ../data}}");
    assert_eq!(project.ran("sub/other.yaml"), "download:1");
    assert_eq!(project.ran("sub/other.yaml --set download.dataset=data"), "");
    assert!(project.path("sub/.renorm/format").exists());
    assert_eq!(project.results("sub/other.yaml")[0]["nodes"], 400);
}

#[test]
fn status_writes_nothing() {
    let project = Project::new();
    assert!(project.ok("status").stdout.starts_with("will run  download"));
    assert!(!project.path(".renorm").exists());
}
