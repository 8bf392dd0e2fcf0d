//! Remotes that need no other program: a folder, and a web server.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use crate::audit::{forge, with_bad_weights};
use crate::fixture::{Project, SMALL, files_under, flip_a_byte};
use crate::server::{Server, response};

/// A project that has pushed one small run to the folder `remote` in it.
fn pushed() -> (Project, String) {
    let project = Project::with_data();
    project.ran(SMALL);
    project.ok("push remote");
    let remote = project.path("remote").display().to_string();
    (project, remote)
}

fn in_remote(project: &Project, stage: &str, output: &str) -> PathBuf {
    let local = project.artifact(stage, output);
    project.path("remote").join(local.strip_prefix(project.path(".renorm")).unwrap())
}

fn file_response(root: &Path, path: &str) -> Vec<u8> {
    fs::read(root.join(&path[1..]))
        .map_or(response("404 Not Found", b""), |file| response("200 OK", &file))
}

#[test]
fn a_colleague_pulls_and_computes_nothing() {
    let (project, remote) = pushed();
    let colleague = project.colleague();
    colleague.ok(&format!("pull {remote}")).says(&["1 new run, 7 tasks"]);
    assert_eq!(colleague.ran(SMALL), "");
    assert_eq!(colleague.results(""), project.results(""));
    colleague.ok("verify --recompute");
    colleague.ok(&format!("pull {remote}")).says(&["0 new runs, 0 tasks, 0 files"]);
}

#[test]
fn a_run_fetches_only_what_it_reads_and_uploads_nothing() {
    let (project, remote) = pushed();
    let (mut colleague, before) = (project.colleague(), files_under(remote.as_ref()));
    colleague.environment.push(("RENORM_REMOTE", remote.clone()));
    assert!(!colleague.ok(&format!("status {SMALL}")).stdout.contains("run"));
    assert!(!colleague.path(".renorm").exists());
    assert_eq!(colleague.ran(SMALL), "");
    assert!(files_under(&colleague.path(".renorm/artifacts")).is_empty());

    assert_eq!(colleague.ran(&format!("{SMALL} --set transfer.logits=true")), "transfer:1");
    assert!(colleague.artifact("train", "weights").exists());
    assert!(!colleague.artifact("embed", "coordinates").exists());
    assert_eq!(files_under(remote.as_ref()), before);
    colleague.ok("export -o crate");
}

#[test]
fn push_sends_the_latest_run_and_says_what_is_private() {
    let project = Project::with_data();
    project.ok("generate --nodes 100 -o secret");
    project.ran(SMALL);
    let first = project.ok("push remote --no-snapshots").says(&["7 tasks", "--all adds 1 more"]);
    assert!(!first.stderr.contains("own files") && !project.path("remote/snapshots").exists());
    project.ok("push remote").says(&["snapshots of your own files", "data/edges.parquet"]);
    project.ok("push remote --all").says(&["1 new run, 1 task"]);
}

#[test]
fn damage_on_a_remote_is_never_used_and_can_be_repaired() {
    let (project, remote) = pushed();
    flip_a_byte(&in_remote(&project, "embed", "coordinates"));
    fs::write(in_remote(&project, "split", "test"), "PAR1").unwrap();
    project.colleague().fails(&format!("pull {remote}"), 1, &["is damaged, and was not copied"]);

    let (colleague, deeper) = (project.colleague(), format!("{SMALL} --set level=2"));
    let run =
        colleague.ok(&format!("run --json {deeper} --remote {remote}")).says(&["push --verify"]);
    assert_eq!(run.count("ran"), "split:1 embed:1 renormalize:1 train:1 transfer:1 score:1");
    project.ran(&deeper);
    assert_eq!(colleague.hashes("train").difference(&project.hashes("train")).count(), 0);

    project.ok("push remote --verify").says(&["replacing"]);
    project.colleague().ok(&format!("pull {remote}"));
}

#[test]
fn a_record_under_another_key_is_not_a_hit() {
    let (project, remote) = pushed();
    let records = files_under(&project.path("remote/tasks"));
    let mut contents: Vec<_> = records.iter().map(|path| fs::read(path).unwrap()).collect();
    contents.rotate_left(1);
    records.iter().zip(contents).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    let run = project.colleague().ok(&format!("run --json {SMALL} --remote {remote}"));
    assert_eq!(run.json()["cached"], 0);
}

#[test]
fn no_fetched_name_leads_outside_the_store() {
    let project = Project::with_data();
    project.ran(SMALL);
    forge(&project, "embed", |record| {
        record["outputs"]["coordinates"]["blob"]["hash"] = "../../escape".into()
    });
    project.write(".renorm/index.json", r#"{"runs": ["../../escape"], "evicted": []}"#);
    let root = project.path(".renorm");
    let (server, colleague) =
        (Server::start(move |path, _| file_response(&root, path)), project.colleague());
    colleague.fails(&format!("pull {}", server.url), 2, &["is not the id of a run"]);
    assert_eq!(colleague.ran(&format!("{SMALL} --remote {}", server.url)), "embed:1");
    assert!(!server.requests.lock().unwrap().iter().any(|path| path.contains("escape")));
}

#[test]
fn an_unreachable_remote_costs_one_message() {
    let project = Project::with_data();
    // It accepts connections, and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://me:hunter2@{}/cache?token=hunter2", silent.local_addr().unwrap());
    let run = project.ok(&format!("run --json {SMALL} --remote {url}"));
    assert_eq!(
        (run.stderr.matches("without the remote").count(), &run.json()["ran"]),
        (1, &7.into())
    );
    assert!(!run.stderr.contains("hunter2"));
    assert!(!project.ok(&format!("run {SMALL} --remote {url}")).stderr.contains("remote"));
    project
        .ok(&format!("run {SMALL} --set seed=1 --remote nowhere"))
        .says(&["there is no store at nowhere"]);
    project.fails(&format!("push {url}"), 2, &["is read-only"]);
}

#[test]
fn a_flaky_server_is_asked_again() {
    let (project, remote) = pushed();
    let server = Server::start(move |path, earlier| {
        let whole = file_response(remote.as_ref(), path);
        match earlier {
            0 => response("503 Service Unavailable", b""),
            1 if path.ends_with(".parquet") => whole[..whole.len() - 100].to_vec(),
            _ => whole,
        }
    });
    let colleague = project.colleague();
    colleague.ok(&format!("pull {}", server.url));
    assert_eq!(colleague.ran(SMALL), "");
}

#[test]
fn an_eviction_reaches_the_whole_team() {
    let project = with_bad_weights();
    let (early, remote) = (project.colleague(), project.path("remote").display().to_string());
    project.ok("push remote");
    early.ok(&format!("pull {remote}"));
    project.ok("evict --stage train");
    assert_eq!(project.ran(&format!("{SMALL} --remote remote")), "train:1 transfer:1 score:1");
    project.ok("push remote").says(&["3 evictions"]);

    for colleague in [early, project.colleague()] {
        colleague.ok(&format!("pull {remote}"));
        assert_eq!(colleague.ran(SMALL), "");
        assert_eq!(colleague.hashes("train"), project.hashes("train"));
    }
}

#[test]
fn each_run_keeps_the_records_that_it_relied_on() {
    let (project, remote) = pushed();
    let rival = project.colleague();
    rival.ran(SMALL);
    rival.ok(&format!("push {remote}")).says(&["1 new run, 0 tasks"]);
    let reader = project.colleague();
    reader.ok(&format!("pull {remote}"));
    for author in [project, rival] {
        let run = author.ok("runs --json").json()[0]["id"].as_str().unwrap().to_owned();
        let lineage = format!("lineage {run}");
        assert_eq!(reader.ok(&lineage).stdout, author.ok(&lineage).stdout);
    }
}
