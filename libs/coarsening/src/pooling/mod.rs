//! MagEdgePool and SpreadEdgePool (Limbeck, Mezrag, Wolf and Rieck), in their approximate form.
//!
//! An edge's score is how much the graph's magnitude, or spread, changes when it is contracted: one
//! end goes, and the other takes the shorter of their distances to each neighbour that it gains. A
//! round contracts a matching, from the lowest score up.

mod magnitude;
mod similarity;
mod spread;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use renorm_graph::{Blocks, Graph, Random};

use self::similarity::Similarity;

/// The magnitude inverts a dense matrix of each component: 5 GB at this size.
const MAX_DENSE_NODES: usize = 25_000;
/// The most paths of two steps, `Σ k²`, which is the work of one round.
const MAX_PATHS: usize = 5_000_000_000;
/// A matching takes one leaf of a hub in each round. Past this many, it is no longer worth waiting.
const MAX_ROUNDS: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    /// The sum of the entries of `Z⁻¹`.
    Magnitude,
    /// `Σ_i 1 / Σ_j Z_ij`
    Spread,
}

/// Merges nodes until `target` are left, or no edge is.
pub fn blocks(
    graph: &Graph,
    measure: Measure,
    target: usize,
    random: Random,
    progress: &dyn Fn(u64, u64),
) -> Result<Blocks> {
    let (mut block_of, mut graph): (Vec<u32>, _) =
        ((0..graph.nodes() as u32).collect(), graph.clone());
    for round in 0.. {
        if graph.nodes() <= target || graph.edge_count() == 0 {
            break;
        }
        ensure!(
            round < MAX_ROUNDS,
            "{} nodes are left after {MAX_ROUNDS} rounds of pooling",
            graph.nodes()
        );
        let merged =
            matching(&graph, &scores(&graph, measure)?, graph.nodes() - target, random.of(round));
        block_of.iter_mut().for_each(|block| *block = merged.block_of()[*block as usize]);
        graph = merged.contract(&graph);
        progress((block_of.len() - graph.nodes()) as u64, (block_of.len() - target) as u64);
    }
    Ok(Blocks::new(block_of))
}

/// For each edge, in the graph's order. Its larger end is the one that goes.
fn scores(graph: &Graph, measure: Measure) -> Result<Vec<f64>> {
    let paths: usize = (0..graph.nodes()).map(|node| graph.degree(node).pow(2)).sum();
    ensure!(
        paths <= MAX_PATHS,
        "the graph has {paths} paths of two steps; pooling takes at most {MAX_PATHS}"
    );
    let z = Similarity::new(graph);
    Ok(match measure {
        Measure::Spread => z.over_edges(spread::change(&z)),
        Measure::Magnitude => {
            let largest = (0..z.components.count()).map(|c| z.components.members(c).len()).max();
            ensure!(
                largest <= Some(MAX_DENSE_NODES),
                "`mag-edge-pool` takes at most {MAX_DENSE_NODES} nodes in a component, and this graph has {}",
                largest.unwrap_or(0)
            );
            z.over_edges(magnitude::change(&z)?)
        }
    })
}

/// Up to `most` pairs, from the lowest score up, with ties at random.
fn matching(graph: &Graph, scores: &[f64], most: usize, random: Random) -> Blocks {
    // Edges that are alike by symmetry differ in the last bits of a double, and must tie.
    let key = |(index, (edge, &score)): (usize, (_, &f64))| {
        ((score.abs() as f32).to_bits(), random.of(index).bits(), edge)
    };
    let mut edges: Vec<(u32, u64, (u32, u32))> =
        graph.edges().zip(scores).enumerate().map(key).collect();
    edges.par_sort_unstable();
    let mut taken = vec![false; graph.nodes()];
    let free = |&(a, b): &(u32, u32)| {
        let free = !taken[a as usize] && !taken[b as usize];
        [a, b].into_iter().for_each(|end| taken[end as usize] |= free);
        free
    };
    let pairs = edges.into_iter().map(|(.., edge)| edge).filter(free).take(most);
    renorm_graph::structure::components(&Graph::from_edges(graph.nodes(), pairs))
}

#[cfg(test)]
mod tests;
