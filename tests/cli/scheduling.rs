//! Failures, interruptions, budgets and several processes.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::fixture::{Project, SMALL, files_under};

#[test]
fn a_failure_stops_only_what_depends_on_it_and_is_not_cached() {
    let project = Project::with_data();
    let arguments = format!("run --json {SMALL} --set train.learning_rate=0.01,1e30");
    let first = project.fails(&arguments, 1, &["learning_rate=1e30", "the loss became"]);
    assert_eq!(
        (first.count("failed"), first.count("skipped")),
        ("train:1".into(), "transfer:1 score:1".into())
    );
    let accuracies: Vec<bool> =
        project.results("").iter().map(|row| row["accuracy"].is_number()).collect();
    assert_eq!(accuracies, [true, false]);
    let second = project.fails(&arguments, 1, &[]);
    assert_eq!((second.count("ran"), second.count("failed")), ("".into(), "train:1".into()));
}

/// Starts a run whose second training takes minutes, and waits until that one is claimed.
fn stuck_in_training(project: &Project) -> Child {
    let mut command = project.command(&format!("run --jobs 1 {SMALL} --set epochs=5,1000000"));
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("train epochs=5")));
    while files_under(&project.path(".renorm/claims")).is_empty() {
        std::thread::yield_now();
    }
    child
}

#[test]
fn after_ctrl_c_the_next_run_goes_on() {
    let project = Project::with_data();
    let mut child = stuck_in_training(&project);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(project.ran(SMALL), "transfer:1 score:1");
}

#[test]
fn the_claim_of_a_killed_process_is_taken_over() {
    let project = Project::with_data();
    let kill = |mut child: Child| child.kill().and_then(|()| child.wait()).unwrap();
    kill(stuck_in_training(&project));
    let mut heir = project.command(&format!("run {SMALL} --set epochs=1000000")).spawn().unwrap();
    while files_under(&project.path(".renorm/claims")).len() < 2 {
        assert!(heir.try_wait().unwrap().is_none());
    }
    kill(heir);
    assert_eq!(project.ran(SMALL), "transfer:1 score:1");
}

#[test]
fn processes_that_share_a_store_compute_each_task_once() {
    let project = Project::with_data();
    let mut command = project.command("run --json --set dataset=data --set epochs=20");
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    let children = [(); 4].map(|()| command.spawn().unwrap());
    let ran = children.map(|child| {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["ran"]
            .as_u64()
            .unwrap()
    });
    assert_eq!(ran.iter().sum::<u64>(), project.records("").len() as u64);
}

#[test]
fn tasks_that_each_fill_the_budget_never_overlap() {
    let project = Project::with_data();
    project.ran(&format!("{SMALL} --set seed=0,1,2,3 --set epochs=100 --jobs 4 --memory 1KiB"));
    let span = |record: &serde_json::Value| {
        let started: jiff::Timestamp = record["started"].as_str().unwrap().parse().unwrap();
        (started, started + std::time::Duration::from_secs_f64(record["seconds"].as_f64().unwrap()))
    };
    let mut spans: Vec<_> = project.records("train").iter().map(span).collect();
    spans.sort();
    assert!(spans.len() == 4 && spans.windows(2).all(|pair| pair[0].1 <= pair[1].0), "{spans:?}");
}
