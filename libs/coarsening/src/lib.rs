//! Ways to coarsen a graph without geometry. Each gives the blocks to merge.

mod chebyshev;
pub mod laplacian;
mod partition;
pub mod pooling;

pub use crate::partition::partition;

renorm_stage::code!();

#[cfg(test)]
fn random_graph(seed: u64, nodes: usize, edges: usize) -> renorm_graph::Graph {
    let mut random = renorm_graph::Random::new(seed, "test graph");
    // Squaring makes hubs of the first nodes.
    let mut end = || (random.uniform().powi(2) * nodes as f64) as u32;
    renorm_graph::Graph::from_edges(nodes, (0..edges).map(|_| (end(), end())))
}
