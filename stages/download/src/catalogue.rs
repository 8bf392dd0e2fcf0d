//! The published datasets of `data/catalogue.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use renorm_formats::{Dataset, Files, gnn_benchmark, graphsaint, hgcn, planetoid, wikics};
use renorm_stage::{Hash, Location, Source};
use serde::Deserialize;

pub static CATALOGUE: LazyLock<BTreeMap<String, Entry>> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../data/catalogue.yaml")).expect("a valid catalogue")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    format: Format,
    counts: Counts,
    #[serde(default)]
    url: String,
    mirror: String,
    files: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Format {
    Planetoid,
    GnnBenchmark,
    Wikics,
    Graphsaint,
    Airport,
    Disease,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Counts {
    nodes: usize,
    edges: usize,
    features: usize,
    classes: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    name: String,
    blake3: Option<Hash>,
    url: Option<String>,
    #[serde(default)]
    only_features: bool,
}

impl Entry {
    pub fn sources(&self) -> Vec<Source> {
        let source = |file: &File| Source {
            name: file.name.clone(),
            location: Location::Remote {
                url: file.url.clone().unwrap_or_else(|| format!("{}{}", self.url, file.name)),
                mirror_path: format!("{}{}", self.mirror, file.name),
                hash: file.blake3,
            },
            only_for: file.only_features.then_some("features"),
        };
        self.files.iter().map(source).collect()
    }

    pub fn read(&self, files: Files) -> Result<Dataset> {
        let dataset = match self.format {
            Format::Planetoid => planetoid::read(files),
            Format::GnnBenchmark => gnn_benchmark::read(files),
            Format::Wikics => wikics::read(files),
            Format::Graphsaint => graphsaint::read(files),
            Format::Airport => hgcn::read_airport(files),
            Format::Disease => hgcn::read_disease(files),
        }?;
        let found = Counts {
            nodes: dataset.graph.nodes(),
            edges: dataset.graph.edge_count(),
            features: dataset.features.as_ref().map_or(self.counts.features, |found| found.width()),
            classes: dataset.labels.classes().len(),
        };
        ensure!(
            found == self.counts,
            "the files hold {found:?}, not the published {:?}",
            self.counts
        );
        Ok(dataset)
    }
}
