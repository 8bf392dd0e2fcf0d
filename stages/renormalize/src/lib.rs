//! `renormalize`: a replica of a graph, half the size at each level.
//!
//! It needs the topology only. The trainer pools features and labels over the `blocks`, so one
//! replica serves every split and feature scaling.

use anyhow::Result;
use renorm_geometry::{COORDINATES, Coordinates, Replica, renormalize};
use renorm_graph::{Blocks, Graph, Random, kind, structure};
use renorm_stage::{Code, Input, Mistake, Needs, Output, Outputs, Size, Stage, Task, require};
use serde::{Deserialize, Serialize};

renorm_stage::code!();

#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Renormalize {
    method: Method,
    level: u32,
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Method {
    /// Geometric renormalization, pruned back to the original mean degree.
    Gr,
    /// The same, after the links are rewired and the angles are dealt out anew.
    Random,
}

impl Default for Renormalize {
    fn default() -> Self {
        Self { method: Method::Gr, level: 3, seed: 0 }
    }
}

impl Stage for Renormalize {
    const NAME: &str = "renormalize";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] =
        &[Input::new("graph", &[kind::GRAPH]), Input::new("coordinates", &[COORDINATES])];
    const OUTPUTS: &[Output] = &[
        Output::new("graph", kind::GRAPH),
        Output::new("blocks", kind::BLOCKS),
        Output::optional("coordinates", COORDINATES),
    ];

    fn check(&self) -> Result<(), Mistake> {
        require(self.level <= 30, "level", "at most 30")
    }

    fn needs(&self) -> Needs {
        Needs::ignoring(if self.level == 0 { &["method", "seed", "coordinates"] } else { &[] })
    }

    fn memory(&self, input: &dyn Fn(&str) -> Size) -> u64 {
        40 * input("graph").rows
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let graph: Graph = task.input("graph")?;
        let mut outputs = Outputs::default();
        let (blocks, replica) = match self.level {
            0 => (Blocks::singletons(graph.nodes()), graph),
            _ => {
                let coordinates = task.input::<Coordinates>("coordinates")?.of(&graph)?;
                let replica = task.timed("renormalize_seconds", || self.shrink(graph, coordinates));
                outputs = outputs.with("coordinates", &replica.coordinates);
                (replica.blocks, replica.graph)
            }
        };
        Ok(outputs
            .with("graph", &replica)
            .with("blocks", &blocks)
            .measure("replica_nodes", replica.nodes() as f64)
            .measure("replica_edges", replica.edge_count() as f64))
    }
}

impl Renormalize {
    fn shrink(&self, mut graph: Graph, mut coordinates: Coordinates) -> Replica {
        let random = Random::new(self.seed, Self::NAME);
        if self.method == Method::Random {
            graph = structure::rewire(&graph, random.named("links"));
            random.named("angles").shuffle(&mut coordinates.theta);
        }
        renormalize(&graph, &coordinates, 1 << self.level, random.of(self.level as usize))
    }
}
