//! Classical scores of a pair, exact, with nothing trained.

use rayon::prelude::*;
use renorm_device::vectorized;
use renorm_graph::{Graph, Random, group_by_row};

use crate::Pair;
use crate::inputs::{self, ROLES, WIDTH, add};

/// The sources whose walks are followed at once.
const LANES: usize = 16;
const RESTART: f32 = 0.15;
const PAGERANK_STEPS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Heuristic {
    /// The sum over the shared neighbours `z` of 1, `1 / ln k_z`, and `1 / k_z`.
    CommonNeighbours,
    AdamicAdar,
    ResourceAllocation,
    /// `k_a k_b`
    PreferentialAttachment,
    /// The sum over the walks `a–x–y–b` of `1 / √(k_x k_y)`.
    Paths,
    /// `π_a(b) + π_b(a)`, with `π_a = 0.15 Σ_{t ≤ 10} 0.85^t (A D⁻¹)^t e_a`
    PageRank,
    /// The cosine of the most diffused noise, over `draws`.
    Diffusion,
}

impl Heuristic {
    pub fn scores(self, graph: &Graph, pairs: &[Pair], draws: usize, random: Random) -> Vec<f32> {
        let degree = |node: u32| graph.degree(node as usize) as f32;
        // A walk is weighted at each node that it leaves, after the first or from the first on.
        let (steps, weight): (usize, fn(f32) -> f32) = match self {
            Self::PreferentialAttachment => {
                return pairs.iter().map(|&(a, b)| degree(a) * degree(b)).collect();
            }
            Self::Diffusion => return cosines(graph, pairs, draws, random),
            Self::CommonNeighbours => (2, |_| 1.0),
            Self::AdamicAdar => (2, |k| k.max(2.0).ln().recip()),
            Self::ResourceAllocation => (2, f32::recip),
            Self::Paths => (3, |k| k.sqrt().recip()),
            Self::PageRank => (PAGERANK_STEPS, |k| (1.0 - RESTART) / k),
        };
        let weights: Vec<f32> =
            (0..graph.nodes() as u32).map(|node| weight(degree(node).max(1.0))).collect();
        let (offsets, by_source) =
            group_by_row::<u32>(graph.nodes(), pairs.iter().map(|pair| pair.0).zip(0..));
        let sources: Vec<usize> =
            (0..graph.nodes()).filter(|&node| offsets[node] < offsets[node + 1]).collect();
        let walk = |sources: &[usize]| {
            let asked = sources.iter().enumerate().flat_map(|(lane, &a)| {
                by_source[offsets[a]..offsets[a + 1]].iter().map(move |&at| (lane, at as usize))
            });
            let mut found: Vec<(usize, usize, f32)> =
                asked.map(|(lane, at)| (lane, at, 0.0)).collect();
            let (mut state, mut next) =
                (vec![[0.0; LANES]; graph.nodes()], vec![[0.0; LANES]; graph.nodes()]);
            for (lane, &source) in sources.iter().enumerate() {
                state[source][lane] =
                    if self == Self::PageRank { 1.0 } else { weights[source].recip() };
            }
            for _ in 0..steps {
                step(graph, &weights, &state, &mut next);
                std::mem::swap(&mut state, &mut next);
                for (lane, at, score) in &mut found {
                    let (a, b) = pairs[*at];
                    let reached = state[b as usize][*lane];
                    // Walks are reversible: k_a π_a(b) = k_b π_b(a).
                    *score = match self {
                        Self::PageRank => {
                            *score + RESTART * reached * (1.0 + degree(a) / degree(b).max(1.0))
                        }
                        _ => reached,
                    };
                }
            }
            found
        };
        let mut scores = vec![0.0; pairs.len()];
        let found: Vec<_> = sources.par_chunks(LANES).map(walk).collect();
        found.into_iter().flatten().for_each(|(_, at, score)| scores[at] = score);
        scores
    }
}

fn step(graph: &Graph, weights: &[f32], state: &[[f32; LANES]], next: &mut [[f32; LANES]]) {
    vectorized(
        #[inline(always)]
        || {
            for (node, next) in next.iter_mut().enumerate() {
                let mut sum = [0.0; LANES];
                for &other in graph.neighbours(node) {
                    add(&mut sum, weights[other as usize], &state[other as usize]);
                }
                *next = sum;
            }
        },
    );
}

fn cosines(graph: &Graph, pairs: &[Pair], draws: usize, random: Random) -> Vec<f32> {
    let (mut scores, roles) = (vec![0.0; pairs.len()], vec![[0.0; ROLES]; graph.nodes()]);
    for draw in 0..draws {
        let inputs = inputs::draw(graph, &roles, random.of(draw));
        let noise = |node: u32| &inputs[node as usize * WIDTH..][WIDTH - inputs::NOISE..WIDTH];
        scores.par_iter_mut().zip(pairs).for_each(|(score, &(a, b))| {
            *score += noise(a).iter().zip(noise(b)).map(|(a, b)| a * b).sum::<f32>();
        });
    }
    scores
}
