//! `download`: a dataset of the catalogue, the bundled sample, or a folder.

mod catalogue;

use std::collections::BTreeMap;

use anyhow::Result;
use renorm_formats::{Files, folder};
use renorm_graph::kind;
use renorm_stage::{Bytes, Code, Input, Location, Needs, Output, Outputs, Source, Stage, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::catalogue::CATALOGUE;

renorm_stage::code!();

const SAMPLE: &str = "sample";
const SAMPLE_FILES: [(&str, &[u8]); 3] = [
    (folder::EDGES, include_bytes!("../data/sample/edges.parquet")),
    (folder::NODES, include_bytes!("../data/sample/nodes.parquet")),
    (folder::FEATURES, include_bytes!("../data/sample/features.npz")),
];

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Download {
    /// A name, or else a folder.
    dataset: String,
    largest_component: bool,
}

impl Default for Download {
    fn default() -> Self {
        Self { dataset: SAMPLE.into(), largest_component: false }
    }
}

impl Stage for Download {
    const NAME: &str = "download";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] = &[];
    const OUTPUTS: &[Output] = &[
        Output::new("graph", kind::GRAPH),
        Output::optional("features", kind::FEATURES),
        Output::new("labels", kind::LABELS),
        Output::new("nodes", kind::NODES),
    ];

    fn needs(&self) -> Needs {
        if let Some(entry) = CATALOGUE.get(&self.dataset) {
            return Needs { sources: entry.sources(), ignored: Vec::new() };
        } else if self.dataset == SAMPLE {
            return Needs::default();
        }
        let choices: Vec<_> =
            [SAMPLE].into_iter().chain(CATALOGUE.keys().map(String::as_str)).collect();
        let source = |name: &str| Source {
            name: name.into(),
            location: Location::InFolder { parameter: "dataset", choices: choices.clone() },
            only_for: (name == folder::FEATURES).then_some("features"),
        };
        // A folder is keyed by its files' content, wherever it lies.
        let sources = [folder::EDGES, folder::NODES, folder::FEATURES].map(source).into();
        Needs { sources, ignored: vec!["dataset"] }
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let mut dataset = match CATALOGUE.get(&self.dataset) {
            Some(entry) => entry.read(Files(&task.files))?,
            None if task.files.is_empty() => {
                let bundled =
                    SAMPLE_FILES.map(|(name, bytes)| (name.into(), Bytes::from_static(bytes)));
                folder::read(Files(&BTreeMap::from(bundled)))?
            }
            None => folder::read(Files(&task.files))?,
        };
        if self.largest_component {
            dataset = dataset.largest_component();
        }
        let outputs = Outputs::default()
            .with("graph", &dataset.graph)
            .with("labels", &dataset.labels)
            .with("nodes", &dataset.nodes)
            .measure("nodes", dataset.graph.nodes() as f64)
            .measure("edges", dataset.graph.edge_count() as f64);
        Ok(dataset
            .features
            .iter()
            .fold(outputs, |outputs, features| outputs.with("features", features)))
    }
}
