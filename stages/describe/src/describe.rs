//! `describe`: a graph's properties and spectra, and a replica's errors against its original.

use anyhow::{Result, ensure};
use renorm_diagnostics::degree_exponent;
use renorm_diagnostics::topology::{ERRORS, Topology, homophily};
use renorm_graph::spectra::DegreeClass;
use renorm_graph::{Graph, Labels, Random, Recipe, kind};
use renorm_stage::{Code, Input, Kind, Output, Outputs, Scores, Size, Stage, Table, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Describe {}

impl Stage for Describe {
    const NAME: &str = "describe";
    const CODE: &Code = &crate::CODE;
    const INPUTS: &[Input] = &[
        Input::new("graph", &[kind::GRAPH]),
        Input::optional("features", &[kind::FEATURES]),
        Input::optional("labels", &[kind::LABELS, kind::TRAINING_LABELS]),
        // For a replica: the blocks that take the commonest of those labels, and what it came from.
        Input::optional("blocks", &[kind::BLOCKS]),
        Input::optional("original", &[kind::GRAPH]),
    ];
    const OUTPUTS: &[Output] = &[Scores::OUTPUT, Output::new("spectra", Kind::TABLE)];

    fn memory(&self, input: &dyn Fn(&str) -> Size) -> u64 {
        100 * input("graph").rows.max(input("original").rows)
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let graph: Graph = task.input("graph")?;
        let topology = Topology::of(&graph);
        let mut scores = vec![
            ("mean_degree", graph.mean_degree()),
            ("clustering", topology.clustering),
            ("spectral_gap", topology.spectral_gap),
            ("gamma", degree_exponent(&graph)),
        ];
        if let Some(features) = task.optional_input::<Table>("features")? {
            scores.push(("features", features.attribute("width")?));
        }
        if let Some(mut labels) = task.optional_input::<Labels>("labels")? {
            scores.push(("classes", labels.classes().len() as f64));
            let recipe =
                task.optional_input::<Recipe>("blocks")?.filter(|recipe| recipe.usage.merges());
            if let Some(Recipe { blocks, .. }) =
                recipe.filter(|r| r.blocks.block_of().len() == labels.0.len())
            {
                labels = blocks.majority(&labels, Random::new(0, Self::NAME));
            }
            ensure!(
                labels.0.len() == graph.nodes(),
                "the labels are of another graph; a replica needs its `blocks`"
            );
            scores.push(("homophily", homophily(&graph, &labels)));
        }
        if let Some(original) = task.optional_input::<Graph>("original")? {
            scores.extend(ERRORS.into_iter().zip(Topology::of(&original).errors_of(&topology)));
        }

        let column =
            |value: fn(&DegreeClass) -> f64| topology.classes.values().map(value).collect();
        let spectra = Table::default()
            .with("degree", topology.classes.keys().map(|&degree| degree as f64).collect())
            .with("share", column(|class| class.share))
            .with("tail", column(|class| class.tail))
            .with("clustering", column(DegreeClass::clustering))
            .with("neighbour_degree", column(DegreeClass::neighbour_degree));
        Ok(Outputs::from(Scores::from_iter(scores)).with("spectra", &spectra))
    }
}
