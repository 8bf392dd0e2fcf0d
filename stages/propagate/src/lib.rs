//! `propagate`: label propagation (Zhou et al., 2003), a control that uses no features.
//!
//! `F ← α D^−½ A D^−½ F + (1 − α) Y`, from `F = Y`.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use renorm_graph::{Graph, Labels, Predictions, kind};
use renorm_stage::{Code, Input, Mistake, Output, Outputs, Stage, Task, require};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

renorm_stage::code!();

/// The most nodes times classes.
const MAX_CELLS: usize = 1 << 30;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Propagate {
    /// How much a node takes from its neighbours, against its own label.
    alpha: f32,
    steps: u32,
    /// Whether to keep the probability of every class.
    probabilities: bool,
}

impl Default for Propagate {
    fn default() -> Self {
        Self { alpha: 0.5, steps: 20, probabilities: false }
    }
}

impl Stage for Propagate {
    const NAME: &str = "propagate";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] =
        &[Input::new("graph", &[kind::GRAPH]), Input::new("labels", &[kind::TRAINING_LABELS])];
    const OUTPUTS: &[Output] = &[Output::new("predictions", kind::PREDICTIONS)];

    fn check(&self) -> Result<(), Mistake> {
        require(self.alpha > 0.0 && self.alpha < 1.0, "alpha", "between 0 and 1")?;
        require(self.steps <= 10_000, "steps", "at most 10,000")
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (graph, labels): (Graph, Labels) = (task.input("graph")?, task.input("labels")?);
        ensure!(labels.0.len() == graph.nodes(), "the labels are of another graph");
        let classes = labels.classes();
        ensure!(!classes.is_empty(), "there are no training labels");
        ensure!(classes.len() * graph.nodes() <= MAX_CELLS, "over 2^30 nodes times classes");
        let predictions =
            task.timed("propagate_seconds", || self.spread(&graph, &labels, &classes));
        Ok(Outputs::default().with("predictions", &predictions))
    }
}

impl Propagate {
    fn spread(&self, graph: &Graph, labels: &Labels, classes: &[u32]) -> Predictions {
        let (width, class) = (classes.len(), |label| classes.partition_point(|&c| c < label));
        let norms: Vec<f32> =
            (0..graph.nodes()).map(|node| (graph.degree(node) as f32).sqrt().recip()).collect();
        let (mut scores, mut counts) = (vec![0.0; graph.nodes() * width], vec![0.0; width]);
        for (node, label) in labels.known() {
            scores[node as usize * width + class(label)] = 1.0;
            counts[class(label)] += 1.0;
        }
        let mut next = scores.clone();
        for _ in 0..self.steps {
            next.par_chunks_mut(width).enumerate().for_each(|(node, row)| {
                row.fill(0.0);
                labels.0[node].iter().for_each(|&label| row[class(label)] = 1.0 - self.alpha);
                for other in graph.neighbours(node).iter().map(|&other| other as usize) {
                    let weight = self.alpha * norms[node] * norms[other];
                    row.iter_mut()
                        .zip(&scores[other * width..])
                        .for_each(|(sum, f)| *sum += weight * f);
                }
            });
            std::mem::swap(&mut scores, &mut next);
        }
        // A node that no label reaches gets the commonest class.
        let reached = |row: &[f32]| row.iter().any(|&score| score > 0.0);
        Predictions::from_weights(
            classes,
            scores.chunks(width).map(|row| if reached(row) { row } else { &counts }),
            self.probabilities,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_take_the_nearer_label_or_else_the_commonest() {
        let path = Graph::from_edges(8, (1..6).map(|node| (node, node - 1)));
        let labels = Labels(vec![Some(4), None, None, None, None, Some(9), Some(9), None]);
        assert_eq!(
            Propagate::default().spread(&path, &labels, &[4, 9]).labels,
            [4, 4, 4, 9, 9, 9, 9, 9]
        );
    }
}
