//! The published datasets. `RENORM_MIRROR` must name a mirror, and `RENORM_TEST_GRAPHS` the same
//! datasets as folders that were converted independently.

use std::path::PathBuf;

use renorm_formats::Dataset;
use renorm_stage::Artifact;

use crate::fixture::{Project, read_dataset};

pub fn folder_from(variable: &str) -> PathBuf {
    std::fs::canonicalize(std::env::var_os(variable).expect(variable)).expect(variable)
}

pub fn with_mirror(mut project: Project) -> Project {
    project.environment.push(("RENORM_MIRROR", folder_from("RENORM_MIRROR").display().to_string()));
    project
}

#[test]
#[ignore = "needs the published datasets"]
fn every_mirrored_dataset_loads_equal_to_its_folder() {
    let names =
        "cora citeseer pubmed photo computers cs physics flickr airport disease_nc disease_lp";
    for name in names.split(' ') {
        let project = with_mirror(Project::with_pipeline(&format!(
            "stages: {{download: {{dataset: {name}}}}}"
        )));
        project.ok("run");
        let (expected, table) =
            (read_dataset(&folder_from("RENORM_TEST_GRAPHS").join(name)), |output| {
                project.table("download", output)
            });
        let found = Dataset {
            graph: Artifact::from_table(&table("graph")).unwrap(),
            features: expected
                .features
                .as_ref()
                .map(|_| Artifact::from_table(&table("features")).unwrap()),
            labels: Artifact::from_table(&table("labels")).unwrap(),
            nodes: Artifact::from_table(&table("nodes")).unwrap(),
        };
        assert!(found == expected, "{name}");
    }
}

#[test]
#[ignore = "needs the published datasets"]
fn features_that_the_mirror_lacks_are_read_once_they_are_put_in_place() {
    let project = with_mirror(Project::new());
    let arguments =
        "--set dataset=flickr --set model=gcn --set method=gr --set level=0 --set epochs=1";
    let place = ".renorm/downloads/GraphSAINT/flickr/feats.npy";
    project.fails(&format!("run {arguments}"), 1, &["drive.usercontent.google.com", place]);
    let header =
        format!("{:117}\n", "{'descr': '<f8', 'fortran_order': False, 'shape': (89250, 500), }");
    let mut file =
        [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &0.5f64.to_le_bytes()].concat();
    file.resize(128 + 89_250 * 500 * 8, 0);
    project.write(place, file);
    assert_eq!(project.ran(arguments), "download:1 train:1 transfer:1 score:1");
}

#[test]
#[ignore = "needs the published datasets"]
fn the_published_split_of_cora_is_used_on_request() {
    let split = "stages: {download: {dataset: cora}, split: {labels: download, nodes: download, method: published}}";
    let project = with_mirror(Project::with_pipeline(split));
    project.ok("run");
    assert_eq!(["train", "test"].map(|output| project.table("split", output).rows()), [140, 1000]);
}

#[test]
#[ignore = "needs the published datasets"]
fn transfer_keeps_its_accuracy_on_cora_and_photo() {
    let project = with_mirror(Project::new());
    project.ok("run --set dataset=cora,photo --set model=gcn --set level=0,3,5 --set seed=0,1,2");
    let means = project.results("--over seed");
    let accuracy = |dataset: &str, method: &str, level: u32| {
        let row = means
            .iter()
            .find(|r| r["dataset"] == dataset && r["method"] == method && r["level"] == level);
        row.unwrap()["accuracy"].as_f64().unwrap()
    };
    for (dataset, whole, small) in [("cora", 0.86, 0.79), ("photo", 0.94, 0.91)] {
        assert!(
            accuracy(dataset, "gr", 0) >= whole && accuracy(dataset, "gr", 3) >= small,
            "{means:#?}"
        );
        assert!(accuracy(dataset, "random", 5) < accuracy(dataset, "gr", 5) - 0.1, "{means:#?}");
    }
}

#[test]
#[ignore = "needs the published datasets"]
fn a_downloaded_folder_equals_the_converted_one() {
    let project = with_mirror(Project::new());
    project.ok("download citeseer");
    let expected = read_dataset(&folder_from("RENORM_TEST_GRAPHS").join("citeseer"));
    assert!(read_dataset(&project.path("citeseer")) == expected);
}
