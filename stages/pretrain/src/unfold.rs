//! `unfold`: the numbers of the illustration of anchoring and Continuation.

use anyhow::Result;
use renorm_graph::Random;
use renorm_links::unfolding::{Shell, shells};
use renorm_stage::{Code, Input, Kind, Mistake, Output, Outputs, Stage, Table, Task, require};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Unfold {
    /// Rounds of averaging.
    layers: u32,
    seed: u64,
}

impl Default for Unfold {
    fn default() -> Self {
        Self { layers: 3, seed: 0 }
    }
}

impl Stage for Unfold {
    const NAME: &str = "unfold";
    const CODE: &Code = &crate::CODE;
    const INPUTS: &[Input] = &[];
    const OUTPUTS: &[Output] = &[Output::new("shells", Kind::TABLE)];

    fn check(&self) -> Result<(), Mistake> {
        require(self.layers <= 100, "layers", "at most 100")
    }

    fn run(&self, _: &Task) -> Result<Outputs> {
        let shells = shells(self.layers as usize, Random::new(self.seed, Self::NAME));
        let column = |value: fn(&Shell) -> f64| shells.iter().map(value).collect();
        let table = Table::default()
            .with("nodes", column(|shell| shell.nodes as f64))
            .with("anchored", column(|shell| shell.anchored.into()))
            .with("continued", column(|shell| shell.continued.into()))
            .with("percentile", column(|shell| shell.percentile))
            .with("radius", column(|shell| shell.radius));
        Ok(Outputs::default().with("shells", &table))
    }
}
