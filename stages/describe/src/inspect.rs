//! `inspect`: the quick measures that say whether the method suits a graph.

use anyhow::{Result, ensure};
use renorm_geometry::embedder;
use renorm_graph::{Graph, Labels, kind, structure};
use renorm_stage::{Code, Input, Output, Outputs, Scores, Size, Stage, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Inspect {}

impl Stage for Inspect {
    const NAME: &str = "inspect";
    const CODE: &Code = &crate::CODE;
    const INPUTS: &[Input] =
        &[Input::new("graph", &[kind::GRAPH]), Input::optional("labels", &[kind::LABELS])];
    const OUTPUTS: &[Output] = &[Scores::OUTPUT];

    fn memory(&self, input: &dyn Fn(&str) -> Size) -> u64 {
        40 * input("graph").rows
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let graph: Graph = task.input("graph")?;
        let mut degrees: Vec<usize> = (0..graph.nodes()).map(|node| graph.degree(node)).collect();
        degrees.sort_unstable();
        ensure!(!degrees.is_empty(), "the graph has no nodes");
        let (largest, common) =
            (structure::largest_component(&graph), structure::common_neighbours(&graph));
        let clustering: Vec<f64> =
            structure::local_clustering(&graph, &common).into_iter().flatten().collect();
        let counts = [
            ("components", structure::components(&graph).count()),
            ("largest_nodes", largest.len()),
            (
                "largest_edges",
                largest.iter().map(|&node| graph.degree(node as usize)).sum::<usize>() / 2,
            ),
            ("isolated", degrees.partition_point(|&degree| degree == 0)),
            ("median_degree", degrees[degrees.len() / 2]),
            ("max_degree", degrees[degrees.len() - 1]),
        ];
        let mut scores = Vec::from(counts.map(|(name, count)| (name, count as f64)));
        scores.extend([
            ("mean_degree", graph.mean_degree()),
            ("clustering", clustering.iter().sum::<f64>() / clustering.len().max(1) as f64),
            ("beta", embedder::inferred_beta(&graph, &common)),
        ]);
        if let Some(labels) = task.optional_input::<Labels>("labels")? {
            ensure!(labels.0.len() == graph.nodes(), "the labels are of another graph");
            let homophily = renorm_diagnostics::topology::homophily(&graph, &labels);
            let chance = chance_agreement(&graph, &labels);
            scores.extend([
                ("classes", labels.classes().len() as f64),
                ("homophily", homophily),
                ("adjusted_homophily", (homophily - chance) / (1.0 - chance)),
            ]);
        }
        Ok(Scores::from_iter(scores).into())
    }
}

/// The share of the edges between labelled nodes that would join one class if they were rewired.
fn chance_agreement(graph: &Graph, labels: &Labels) -> f64 {
    let mut ends = std::collections::BTreeMap::<u32, f64>::new();
    for pair in
        graph.edges().filter_map(|(a, b)| Some([labels.0[a as usize]?, labels.0[b as usize]?]))
    {
        pair.into_iter().for_each(|class| *ends.entry(class).or_default() += 1.0);
    }
    ends.values().map(|count| count * count).sum::<f64>() / ends.values().sum::<f64>().powi(2)
}
