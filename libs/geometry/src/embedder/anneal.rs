//! Orders one level by its links alone.
//!
//! With the nodes evenly spread, the pairs that are not linked cost the same in any order. A link
//! of length `d` costs `(β/2) ln(1 + (d/s)²)`, which is close to the model's `ln(1 + (d/s)^β)`.

use rayon::prelude::*;
use renorm_graph::Random;

use super::level::{Level, Link};
use crate::circle::{Position, offset, shifted};
use crate::lanes::{log2, rough_log2, smallest, uniform, vectorized};

const CANDIDATES: usize = 16;
/// Nodes move in this many turns, each seeing the moves of the turns before. Within a turn they
/// see none of each other's, so any number of threads gives the same result.
pub const TURNS: usize = 4;

/// The cost of all links, in units of `(β/2) ln 2`.
pub fn cost(level: &Level, positions: &[Position]) -> f64 {
    let of_node = |node: usize| {
        let stretch =
            |link: &Link| offset(positions[node], positions[link.to as usize]) * link.tightness;
        level
            .links(node)
            .iter()
            .map(|link| link.count * log2(1.0 + stretch(link).powi(2)))
            .sum::<f32>()
    };
    (0..level.nodes()).map(|node| f64::from(of_node(node))).sum::<f64>() / 2.0
}

/// Gives each node in turn the result of `update`.
fn sweep<T: Copy + Send + Sync + Default>(
    values: &mut [T],
    piece: usize,
    update: impl Fn(&[T], std::iter::StepBy<std::ops::Range<usize>>, &mut [T]) + Sync,
) {
    let mut moved = Vec::new();
    for turn in 0..TURNS.min(values.len()) {
        moved.resize((values.len() - turn).div_ceil(TURNS), T::default());
        moved.par_chunks_mut(piece).enumerate().for_each(|(index, moved)| {
            update(values, (turn + index * piece * TURNS..values.len()).step_by(TURNS), moved);
        });
        values[turn..]
            .iter_mut()
            .step_by(TURNS)
            .zip(&moved)
            .for_each(|(value, &moved)| *value = moved);
    }
}

/// The nodes in one piece of work.
fn piece(level: &Level) -> usize {
    (4000 * level.nodes() / (level.link_count() + 20 * level.nodes())).max(1)
}

/// Moves each node to the mean of its neighbours, discounting those beyond `range`.
pub fn smooth(level: &Level, positions: &mut [Position], range: f32) {
    sweep(positions, piece(level), |positions, nodes, moved| {
        for (node, moved) in nodes.zip(moved) {
            let (mut pull, mut total) = (0.0, 1e-30);
            for link in level.links(node) {
                let offset = offset(positions[node], positions[link.to as usize]);
                let t2 = link.tightness * link.tightness;
                let weight = link.count * t2 / (1.0 + t2 * (range * range + offset * offset));
                (pull, total) = (pull + weight * offset, total + weight);
            }
            *moved = shifted(positions[node], pull / total);
        }
    });
    level.spread(positions);
}

/// Gives each node a random move, drawn from the Boltzmann distribution at temperature `noise`.
pub fn shake(level: &Level, positions: &mut [Position], noise: f32, random: Random) {
    let spacing = 2.0 * level.spacing() as f32;
    sweep(positions, piece(level), |positions, nodes, moved| {
        vectorized(
            #[inline(always)]
            || {
                for (node, moved) in nodes.zip(moved) {
                    *moved = choose(level, positions, node, spacing, noise, random.of(node));
                }
            },
        );
    });
}

#[inline(always)]
fn choose(
    level: &Level,
    positions: &[Position],
    node: usize,
    spacing: f32,
    noise: f32,
    mut random: Random,
) -> Position {
    let links = level.links(node);
    if links.is_empty() {
        return positions[node];
    }
    // Half the candidates are steps from here, and half lie beside a neighbour.
    let (mut centres, mut tightness) =
        ([positions[node]; CANDIDATES], [1.0 / (spacing * level.sizes[node] as f32); CANDIDATES]);
    for lane in CANDIDATES / 2..CANDIDATES {
        let draw = random.bits();
        let [a, b] = [draw >> 32, draw & 0xffff_ffff]
            .map(|half| &links[((half * links.len() as u64) >> 32) as usize]);
        let link = std::hint::select_unpredictable(a.affinity > b.affinity, a, b);
        (centres[lane], tightness[lane]) = (positions[link.to as usize], link.tightness);
        if lane < CANDIDATES * 3 / 4 {
            tightness[lane - CANDIDATES / 4] = link.tightness;
        }
    }
    let draw = random.bits();
    let (mut candidates, mut costs) = ([0; CANDIDATES], [0.0; CANDIDATES]);
    for lane in 0..CANDIDATES {
        let step = (2.0 * uniform(draw as u32, lane) - 1.0) / tightness[lane];
        candidates[lane] = shifted(centres[lane], step);
        // The least of costs less Gumbel noise is a draw from the Boltzmann distribution.
        costs[lane] = noise * rough_log2(-rough_log2(uniform((draw >> 32) as u32, lane)));
    }
    candidates[0] = positions[node];
    for link in links {
        let other = positions[link.to as usize];
        for lane in 0..CANDIDATES {
            let stretch = offset(candidates[lane], other) * link.tightness;
            costs[lane] =
                link.count.mul_add(rough_log2(stretch.mul_add(stretch, 1.0)), costs[lane]);
        }
    }
    candidates[smallest(costs)]
}
