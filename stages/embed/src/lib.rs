//! `embed`: hyperbolic coordinates from a graph's links alone.

use anyhow::Result;
use renorm_geometry::COORDINATES;
use renorm_geometry::embedder::{self, Options};
use renorm_graph::{Graph, Random, kind};
use renorm_stage::{Code, Input, Mistake, Output, Outputs, Size, Stage, Task, require};
use serde::{Deserialize, Serialize};

renorm_stage::code!();

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Embed {
    /// Inferred from the clustering if unset.
    beta: Option<f64>,
    seed: u64,
}

impl Stage for Embed {
    const NAME: &str = "embed";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] = &[Input { name: "graph", accepts: &[kind::GRAPH] }];
    const OUTPUTS: &[Output] = &[Output { name: "coordinates", kind: COORDINATES }];

    fn check(&self) -> Result<(), Mistake> {
        require(self.beta.is_none_or(|beta| (0.1..=25.0).contains(&beta)), "beta", "from 0.1 to 25")
    }

    fn memory(&self, input: &dyn Fn(&str) -> Size) -> u64 {
        150 * input("graph").rows
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let graph: Graph = task.input("graph")?;
        let options = Options { beta: self.beta, random: Random::new(self.seed, Self::NAME) };
        let progress = |done, total| task.host.progress(done, total);
        let coordinates =
            task.timed("embed_seconds", || embedder::embed(&graph, options, &progress));
        Ok(Outputs::default()
            .with("coordinates", &coordinates)
            .measure("beta", coordinates.beta)
            .measure("mu", coordinates.mu))
    }
}
