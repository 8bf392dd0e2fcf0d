//! Mirrors, and files that cannot be had.

use std::fs;

use serde_json::json;

use crate::fixture::{Project, SMALL};
use crate::server::{Server, response};

const WIKICS: &str = "pmernyei/wiki-cs-dataset/dataset/data.json";

/// A made-up file with the published counts of WikiCS, whose real one has no pinned hash.
fn wikics(first_label: usize) -> Vec<u8> {
    let nodes = 11_701;
    let links = |i: usize| {
        (1..=18 + usize::from(i < 4985)).map(|step| (i + step) % nodes).collect::<Vec<_>>()
    };
    let data = json!({
        "features": vec![vec![0; 300]; nodes],
        "labels": (0..nodes).map(|i| (first_label + i) % 10).collect::<Vec<_>>(),
        "links": (0..nodes).map(links).collect::<Vec<_>>(),
        "train_masks": [], "val_masks": [], "test_mask": [],
    });
    data.to_string().into_bytes()
}

fn downloading(dataset: &str, mirror: &str) -> Project {
    let mut project =
        Project::with_pipeline(&format!("stages: {{download: {{dataset: {dataset}}}}}"));
    project.environment.push(("RENORM_MIRROR", mirror.into()));
    project
}

#[test]
fn a_download_follows_redirects_and_outlasts_passing_faults() {
    let file = wikics(0);
    let server = Server::start(move |path, earlier| match (path, earlier) {
        ("/moved", 0) => response("503 Busy", b""),
        ("/moved", 1) => response("200 OK", &file)[..1000].to_vec(),
        ("/moved", _) => response("200 OK", &file),
        _ => response("302 Found\r\nLocation: /moved", b""),
    });
    let project = downloading("wikics", &server.url);
    assert_eq!(project.ran(""), "download:1");
    assert_eq!(project.results("")[0]["edges"], 215_603);
    assert_eq!(project.ran(""), "");
    assert_eq!(*server.requests.lock().unwrap(), [&format!("/{WIKICS}"), "/moved"].repeat(3));
}

#[test]
fn a_file_that_cannot_be_had_is_named_with_where_to_put_it() {
    let server = Server::start(|_, earlier| match earlier {
        0 => response("404 Not Found", b""),
        _ => response("200 OK\r\nContent-Type: text/html", b"<p>Sign in"),
    });
    let project = downloading("wikics", &server.url);
    let (url, place) = (
        "https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset/data.json",
        format!(".renorm/downloads/{WIKICS}"),
    );
    project.fails("run", 1, &[url, &format!("save it as {place}"), "404"]);
    project.fails("run", 1, &["a web page, not the file"]);
    // With no pinned hash, its content is its key.
    for first_label in [0, 1] {
        project.write(&place, wikics(first_label));
        assert_eq!(project.ran(""), "download:1");
    }
}

#[test]
fn a_file_must_have_its_pinned_hash_and_its_published_counts() {
    let project = downloading("airport", "mirror");
    project.write("mirror/HazyResearch/hgcn/data/airport/airport.p", "other bytes");
    project.fails("run", 1, &["airport.p: it does not have the pinned hash"]);
    let tiny = r#"{"features": [[1]], "labels": [0], "links": [[]], "train_masks": [], "val_masks": [], "test_mask": []}"#;
    project.write(&format!("mirror/{WIKICS}"), tiny);
    project.fails("run --set download.dataset=wikics", 1, &["not the published", "11701"]);
}

#[test]
fn topology_runs_without_features_and_their_absence_is_not_cached() {
    let project = Project::with_data();
    fs::rename(project.path("data/features.npz"), project.path("aside")).unwrap();
    let failed =
        project.fails(&format!("run --json {SMALL}"), 1, &["no features", "data/features.npz"]);
    assert_eq!(failed.count("ran"), "download:1 split:1 embed:1 renormalize:1");
    project.write("topology.yaml", "stages: {download: {dataset: data}, embed: {graph: download}}");
    project.ok("run topology.yaml");

    fs::rename(project.path("aside"), project.path("data/features.npz")).unwrap();
    assert_eq!(project.ran(SMALL), "download:1 train:1 transfer:1 score:1");
}

#[test]
fn a_bad_file_in_a_folder_is_named() {
    let project = Project::with_data();
    project.write("data/edges.parquet", "src,dst\n0,1\n");
    project.fails(&format!("run {SMALL}"), 1, &["data: edges.parquet: Parquet error"]);
    fs::remove_file(project.path("data/nodes.parquet")).unwrap();
    project.fails(&format!("run {SMALL}"), 2, &["there is no file data/nodes.parquet"]);
}
