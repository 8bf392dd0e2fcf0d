//! `synthesize`: one graph of a family that link predictors learn from, to choose their settings on.

use anyhow::Result;
use renorm_graph::{Random, kind};
use renorm_links::synthetic::Family;
use renorm_stage::{Code, Input, Mistake, Output, Outputs, Stage, Task, require};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Synthesize {
    family: Family,
    nodes: u32,
    temperature: f64,
    seed: u64,
}

impl Default for Synthesize {
    fn default() -> Self {
        Self { family: Family::Hierarchical, nodes: 5000, temperature: 0.5, seed: 0 }
    }
}

impl Stage for Synthesize {
    const NAME: &str = "synthesize";
    const CODE: &Code = &crate::CODE;
    const INPUTS: &[Input] = &[];
    const OUTPUTS: &[Output] = &[Output::new("graph", kind::GRAPH)];

    fn check(&self) -> Result<(), Mistake> {
        require((100..=10_000_000).contains(&self.nodes), "nodes", "from 100 to 10,000,000")?;
        require((0.05..=0.95).contains(&self.temperature), "temperature", "from 0.05 to 0.95")
    }

    fn run(&self, _: &Task) -> Result<Outputs> {
        let random = Random::new(self.seed, Self::NAME).of(self.family as usize);
        let graph = self.family.draw(self.nodes as usize, self.temperature, random);
        Ok(Outputs::default().with("graph", &graph).measure("edges", graph.edge_count() as f64))
    }
}
