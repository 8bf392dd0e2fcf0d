//! Raises the full likelihood, by small moves and by fitting each node's pull to its degree.

use std::f64::consts::TAU;

use anyhow::Result;
use rayon::prelude::*;
use renorm_graph::{Graph, Random};

use super::refiner::Refiner;
use super::{Effort, LEAST_DEGREE};
use crate::Coordinates;
use crate::circle::{self, Position, TURN, offset, shifted};
use crate::field::{Field, LANES, Tolerance, View, from_field_pull, separation_energy};
use crate::lanes::{smallest, softplus2, uniform, vectorized};

const MOVING_SWEEPS: usize = 12;
/// The reach of the first of them, and of the last.
const REACHES: [f32; 2] = [3.0, 0.5];
/// Nodes move in this many turns, each seeing the moves of the turns before.
pub const TURNS: usize = 3;
/// Both ends of a link are fitted at once, so a full step would overshoot.
const DAMPING: f32 = 0.7;

/// The nodes are renumbered by angle, so that one node's view is in cache from the last one's.
pub struct Polisher {
    order: Vec<u32>,
    graph: Graph,
    beta: f64,
    fit_kappa: bool,
    positions: Vec<Position>,
    pulls: Vec<f32>,
}

impl Polisher {
    pub fn new(graph: &Graph, start: &Coordinates, fit_kappa: bool) -> Self {
        let order = start.order();
        let (positions, pulls) = start.for_field(&order);
        Self { graph: graph.induced(&order), order, beta: start.beta, fit_kappa, positions, pulls }
    }

    pub fn write(self, coordinates: &mut Coordinates) {
        let Coordinates { beta, mu, radius, kappa, theta } = coordinates;
        for (rank, node) in self.order.into_iter().map(|node| node as usize).enumerate() {
            let pull = from_field_pull(self.pulls[rank], *beta, TAU * *radius);
            kappa[node] = (pull / beta.max(1.0)).exp() / mu.sqrt();
            theta[node] = circle::angle(self.positions[rank]);
        }
    }

    pub fn run(
        &mut self,
        refiner: &dyn Refiner,
        effort: Effort,
        random: Random,
        progress: &dyn Fn(f64),
    ) -> Result<()> {
        let (moves, nodes) = (refiner.mover(&self.graph)?, self.graph.nodes());
        let moving = if effort == Effort::Full { MOVING_SWEEPS } else { 0 };
        let (sweeps, [widest, narrowest]) = (moving.max(4) + 2, REACHES);
        for sweep in 0..sweeps {
            let reach = match (1..=moving).contains(&sweep) {
                true => widest * (narrowest / widest).powf((sweep - 1) as f32 / moving as f32),
                false => 0.0,
            };
            // Only the last sweep needs to know how the far nodes lie.
            let horizon = if sweep + 1 == sweeps { f32::INFINITY } else { 2.0 };
            for first in 0..TURNS.min(nodes) {
                let moved = moves(&Turn {
                    field: Field::new(self.beta, &self.positions, &self.pulls),
                    positions: &self.positions,
                    pulls: &self.pulls,
                    first,
                    reach,
                    tolerance: Tolerance { energy: 3.0, ratio: 3.0, horizon },
                    damping: if self.fit_kappa { DAMPING * self.beta.max(1.0) as f32 } else { 0.0 },
                    random: random.of(sweep),
                })?;
                for (node, (position, pull)) in (first..nodes).step_by(TURNS).zip(moved) {
                    (self.positions[node], self.pulls[node]) = (position, pull);
                }
            }
            progress((sweep + 1) as f64 / sweeps as f64);
        }
        Ok(())
    }
}

/// One turn of a sweep, in which every third node from `first` moves.
pub struct Turn<'a> {
    pub field: Field,
    pub positions: &'a [Position],
    pub pulls: &'a [f32],
    pub first: usize,
    /// A node moves by at most `reach · √degree` node spacings.
    pub reach: f32,
    pub tolerance: Tolerance,
    pub damping: f32,
    pub random: Random,
}

impl Turn<'_> {
    /// The new position and pull of each of those nodes.
    pub fn moves(&self, graph: &Graph) -> Vec<(Position, f32)> {
        let (nodes, spacing) = (graph.nodes(), (TURN / graph.nodes() as f64) as f32);
        let update = |view: &mut View, node: usize| {
            let (position, pull) = (self.positions[node], self.pulls[node]);
            let degree = graph.degree(node) as f32;
            let margin = (self.reach * degree.max(1.0).sqrt()).min(nodes as f32 / 4.0) * spacing;
            self.field.look(node, position, margin + 1.0, self.tolerance, view);
            let step =
                if self.reach > 0.0 { self.best_step(graph, node, view, margin) } else { 0.0 };
            // Neither no link nor every link is reached at any finite pull.
            let least = LEAST_DEGREE as f32;
            let target = degree.clamp(least, nodes as f32 - 1.0 - least);
            let excess = (view.expected_degree(self.field.beta, step, pull) / target).log2();
            (shifted(position, step), pull - self.damping * excess.clamp(-2.0, 2.0))
        };
        (self.first..nodes).into_par_iter().step_by(TURNS).map_init(View::default, update).collect()
    }

    fn best_step(&self, graph: &Graph, node: usize, view: &View, margin: f32) -> f32 {
        let (beta, pull, draw) =
            (self.field.beta, self.pulls[node], self.random.of(node).bits() as u32);
        vectorized(
            #[inline(always)]
            || {
                const SIZES: [f32; LANES] = [0.0, 1.0, -1.0, 0.4, -0.4, 0.12, -0.12, 0.0];
                let (mut steps, mut costs) = ([0.0; LANES], [0.0; LANES]);
                for lane in 0..LANES {
                    steps[lane] = margin * SIZES[lane] * (0.3 + 0.7 * uniform(draw, lane));
                }
                steps[LANES - 1] = margin * (2.0 * uniform(draw, LANES) - 1.0);
                for &other in graph.neighbours(node) {
                    let offset = offset(self.positions[node], self.positions[other as usize]);
                    for lane in 0..LANES {
                        costs[lane] += separation_energy(beta, offset - steps[lane]);
                    }
                }
                for ((&offset, &other), &count) in
                    view.offsets.iter().zip(&view.pulls).zip(&view.counts)
                {
                    for lane in 0..LANES {
                        let energy = separation_energy(beta, offset - steps[lane]) - (pull + other);
                        costs[lane] = count.mul_add(softplus2(-energy), costs[lane]);
                    }
                }
                steps[smallest(costs)]
            },
        )
    }
}
