//! The fast paths against plain definitions.

mod gradients;
mod layers;

use renorm_graph::{Graph, Random, Sparse};

fn random_values(random: &mut Random, count: usize) -> Vec<f32> {
    (0..count).map(|_| 2.0 * random.uniform() as f32 - 1.0).collect()
}

fn random_sparse(random: &mut Random, rows: usize, width: usize, share: f64) -> Sparse {
    let mut row = |_| {
        let values = (0..).zip(random_values(random, width));
        values.filter(|_| random.uniform() < share).collect::<Vec<_>>()
    };
    Sparse::from_rows(width, (0..rows).map(&mut row))
}

/// Node 0 is a hub, and the last node is isolated.
fn random_graph(random: &mut Random, nodes: usize) -> Graph {
    let mut node = || random.below(nodes - 1) as u32;
    let edges = (0..2 * nodes).map(|edge| (if edge % 3 == 0 { 0 } else { node() }, node()));
    Graph::from_edges(nodes, edges)
}
