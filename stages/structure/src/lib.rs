//! `structure`: features for a graph that has none, from its embedding and its degrees.
//!
//! Angles mean nothing outside their own embedding, so neither does a model that reads these.

use std::f64::consts::TAU;

use anyhow::Result;
use renorm_geometry::{COORDINATES, Coordinates};
use renorm_graph::{Graph, Sparse, kind};
use renorm_stage::{Code, Input, Output, Outputs, Stage, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

renorm_stage::code!();

/// The circle is cut into this many arcs, then into this many times more, and so on.
const BRANCHING: usize = 4;
const NODES_PER_FINEST_ARC: usize = 8;
const MAX_ARCS: usize = 1 << 14;
const DEGREE_CLASSES: usize = 32;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Structure {}

impl Stage for Structure {
    const NAME: &str = "structure";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] =
        &[Input::new("graph", &[kind::GRAPH]), Input::new("coordinates", &[COORDINATES])];
    const OUTPUTS: &[Output] = &[Output::new("features", kind::FEATURES)];

    fn run(&self, task: &Task) -> Result<Outputs> {
        let graph: Graph = task.input("graph")?;
        let theta = task.input::<Coordinates>("coordinates")?.of(&graph)?.theta;
        let finest = (graph.nodes() / NODES_PER_FINEST_ARC).clamp(BRANCHING, MAX_ARCS);
        let scales = || (1..).map(|power| BRANCHING.pow(power)).take_while(|&arcs| arcs <= finest);
        let row = |node: usize| {
            let degree = 2.0 * (graph.degree(node) as f64).ln_1p();
            let mut entries =
                Vec::from(between(degree.min(DEGREE_CLASSES as f64 - 1.0), 0, DEGREE_CLASSES));
            let mut first = DEGREE_CLASSES;
            for arcs in scales() {
                entries.extend(between(
                    theta[node].rem_euclid(TAU) / TAU * arcs as f64,
                    first,
                    arcs,
                ));
                first += arcs;
            }
            entries
        };
        let width = DEGREE_CLASSES + scales().sum::<usize>();
        Ok(Outputs::default()
            .with("features", &Sparse::from_rows(width, (0..graph.nodes()).map(row))))
    }
}

/// Shares a weight of 1 between the two columns next to `place`, of `count` in a ring from `first`.
fn between(place: f64, first: usize, count: usize) -> [(u32, f32); 2] {
    let column = |step: usize| (first + (place as usize + step) % count) as u32;
    let mut pair = [(column(0), 1.0 - place.fract() as f32), (column(1), place.fract() as f32)];
    pair.sort_by_key(|entry| entry.0);
    pair
}
