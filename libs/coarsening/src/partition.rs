//! Clusters of equal size with few links between them, by METIS (Karypis and Kumar, 1998).

use std::sync::Mutex;

use anyhow::{Context, Result};
use renorm_graph::{Blocks, Graph, Random};

/// The clusters come from recursive bisection, so those with near numbers lie near each other.
pub fn partition(graph: &Graph, clusters: usize, mut random: Random) -> Result<Blocks> {
    // METIS keeps one random state for the whole process.
    static TURN: Mutex<()> = Mutex::new(());
    // With smaller clusters, a bisection may be left with nothing to divide.
    let clusters = clusters.min(graph.nodes() / 2);
    if clusters < 2 || graph.edge_count() == 0 {
        return Ok(Blocks::new(
            (0..graph.nodes()).map(|node| (node * clusters / graph.nodes()) as u32).collect(),
        ));
    }
    let offsets =
        graph.offsets().iter().map(|&offset| offset.try_into().ok()).collect::<Option<Vec<_>>>();
    let offsets = offsets.context("METIS takes at most 2^30 edges")?;
    let neighbours: Vec<_> = graph.adjacency().iter().map(|&node| node as metis::Idx).collect();
    let (mut cluster_of, _turn) = (vec![0; graph.nodes()], TURN.lock().unwrap());
    metis::Graph::new(1, clusters as metis::Idx, &offsets, &neighbours)?
        .set_option(metis::option::Seed((random.bits() >> 33) as metis::Idx))
        .part_recursive(&mut cluster_of)?;
    Ok(Blocks::new(cluster_of.into_iter().map(|cluster| cluster as u32).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ring_of_cliques_is_cut_between_them() {
        let cliques = (0..80).flat_map(|a| (a % 8..a).step_by(8).map(move |b| (a, b)));
        let graph = Graph::from_edges(80, cliques.chain((0..8).map(|a| (a, (a + 1) % 8))));
        let blocks = partition(&graph, 8, Random::new(0, "")).unwrap();
        assert!(
            blocks.count() == 8
                && (0..80).all(|a| blocks.block_of()[a] == blocks.block_of()[a % 8])
        );
    }
}
