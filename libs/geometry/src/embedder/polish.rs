//! Raises the full likelihood, by small moves and by fitting each node's pull to its degree.

use rayon::prelude::*;
use renorm_graph::{Graph, Random};

use super::tune;
use crate::circle::{Position, TURN, offset, shifted};
use crate::field::{Field, LANES, Tolerance, View, separation_energy};
use crate::lanes::{smallest, softplus2, uniform, vectorized};

pub struct Polisher<'a> {
    pub graph: &'a Graph,
    pub beta: f64,
    pub positions: Vec<Position>,
    pub pulls: Vec<f32>,
}

impl Polisher<'_> {
    pub fn sweep(&mut self, reach: f32, random: Random) {
        let turns = tune("PT", 3.0) as usize;
        let tolerance = Tolerance { energy: tune("TE", 3.0), ratio: tune("TR", 2.5) };
        let damp = tune("DAMP", 0.7);
        let beta = self.beta as f32;
        let nodes = self.graph.nodes();
        let spacing = (TURN / nodes as f64) as f32;
        for turn in 0..turns.min(nodes) {
            let field = Field::new(self.beta, &self.positions, &self.pulls);
            let update = |view: &mut View, node: usize| {
                let (position, pull) = (self.positions[node], self.pulls[node]);
                let degree = self.graph.degree(node) as f32;
                let margin = reach * spacing * degree.max(1.0).sqrt();
                vectorized(
                    #[inline(always)]
                    || field.look(node, position, margin + 1.0, tolerance, view),
                );
                let step = if reach > 0.0 {
                    self.best_step(node, view, margin, random.of(node))
                } else {
                    0.0
                };
                let target = degree.clamp(0.1, nodes as f32 - 1.1);
                let excess =
                    (view.expected_degree(beta, step, pull) / target).log2().clamp(-2.0, 2.0);
                (shifted(position, step), pull - damp * beta.max(1.0) * excess)
            };
            let moved: Vec<_> = (turn..nodes)
                .into_par_iter()
                .step_by(turns)
                .map_init(View::default, update)
                .collect();
            for (node, (position, pull)) in (turn..nodes).step_by(turns).zip(moved) {
                (self.positions[node], self.pulls[node]) = (position, pull);
            }
        }
    }

    fn best_step(&self, node: usize, view: &View, margin: f32, mut random: Random) -> f32 {
        let (beta, pull, draw) = (self.beta as f32, self.pulls[node], random.bits() as u32);
        vectorized(
            #[inline(always)]
            || {
                const SIZES: [f32; LANES] = [0.0, 1.0, -1.0, 0.4, -0.4, 0.12, -0.12, 0.0];
                let (mut steps, mut costs) = ([0.0; LANES], [0.0; LANES]);
                for lane in 0..LANES {
                    steps[lane] = margin * SIZES[lane] * (0.3 + 0.7 * uniform(draw, lane));
                }
                steps[LANES - 1] = margin * (2.0 * uniform(draw, LANES) - 1.0);
                for &other in self.graph.neighbours(node) {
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
