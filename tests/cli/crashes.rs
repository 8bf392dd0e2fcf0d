//! Whatever happens beside a sweep, it ends with the hashes of an undisturbed one.

use std::process::{Child, Stdio};
use std::time::Duration;

use renorm_graph::Random;

use crate::fixture::{Project, files_under};

const SWEEP: &str =
    "--set dataset=data --set model=gcn --set method=gr --set level=1,2 --set epochs=5";

fn sweep(seeds: u32) -> String {
    format!(
        "{SWEEP} --set seed={}",
        (0..seeds).map(|seed| seed.to_string()).collect::<Vec<_>>().join(",")
    )
}

fn start(project: &Project, sweep: &str) -> Child {
    project
        .command(&format!("run {sweep}"))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

fn assert_undisturbed(project: &Project, sweep: &str) {
    project.ok("verify");
    project.ok("verify pipeline.yaml");
    let undisturbed = project.colleague();
    undisturbed.ran(sweep);
    assert_eq!(project.hashes(""), undisturbed.hashes(""));
}

#[test]
fn two_hundred_kills() {
    let (project, mut random) = (Project::with_data(), Random::new(0, "kills"));
    // The sweep grows, and each kill waits for a new record, so all of them fall amid the work.
    let records = || files_under(&project.path(".renorm/tasks")).len();
    let mut last = String::new();
    for _ in 0..200 {
        let before = records();
        last = sweep(before as u32 / 7 + 40);
        let mut child = start(&project, &last);
        while records() == before {
            assert!(child.try_wait().unwrap().is_none());
        }
        std::thread::sleep(Duration::from_micros(random.below(2000) as u64));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    project.ran(&last);
    assert_undisturbed(&project, &last);
}

#[test]
fn gc_beside_a_run() {
    let project = Project::with_data();
    project.ran(&sweep(20));
    let mut child = start(&project, &sweep(300));
    let mut collections = 0;
    while child.try_wait().unwrap().is_none() {
        project.ok("gc --older-than 1s --forget");
        collections += 1;
    }
    assert!(child.wait().unwrap().success() && collections > 0);
    assert_undisturbed(&project, &sweep(300));
}
