//! Which nodes to merge for the next level.

use rayon::prelude::*;
use renorm_graph::{Blocks, Random};

use super::level::{Level, Link};

const ALONE: u32 = u32::MAX;

/// Each node that is still alone joins the neighbour, or the neighbour's cluster, that it has the
/// most affinity with for their bulk. So the count at least halves, even on a star.
pub fn clusters(level: &Level, random: Random) -> Blocks {
    let bulk = |node| {
        let volume: f32 = level.links(node).iter().map(|link| link.affinity).sum();
        (level.sizes[node] as f32 * volume).sqrt()
    };
    // A node's own bulk, and once it is in a cluster, that cluster.
    let mut nodes: Vec<(f32, u32)> =
        (0..level.nodes()).into_par_iter().map(|node| (bulk(node), ALONE)).collect();

    // The surest merges come first; ties fall at random.
    let urgency = |node: usize| {
        let scores = level.links(node).iter().map(|link| link.affinity / nodes[link.to as usize].0);
        let best = scores.fold(0.0, f32::max) / nodes[node].0.max(f32::MIN_POSITIVE);
        (!best.to_bits(), random.of(node).bits() as u32, node as u32)
    };
    let mut order: Vec<_> = (0..level.nodes()).into_par_iter().map(urgency).collect();
    order.par_sort_unstable();

    let (mut bulks, mut isolated) = (Vec::<f32>::new(), None);
    for node in order.into_iter().map(|(.., node)| node as usize) {
        if nodes[node].1 != ALONE {
            continue;
        }
        let score = |link: &Link| {
            let (own, cluster) = nodes[link.to as usize];
            (link.affinity / bulks.get(cluster as usize).unwrap_or(&own), link.to as usize)
        };
        let best = level.links(node).iter().map(score).max_by(|a, b| a.0.total_cmp(&b.0));
        // A finished component pairs up with another.
        let Some(partner) = best.map(|best| best.1).or_else(|| isolated.take()) else {
            isolated = Some(node);
            continue;
        };
        if nodes[partner].1 == ALONE {
            nodes[partner].1 = bulks.len() as u32;
            bulks.push(nodes[partner].0);
        }
        nodes[node].1 = nodes[partner].1;
        bulks[nodes[node].1 as usize] += nodes[node].0;
    }
    if let Some(node) = isolated {
        nodes[node].1 = bulks.len() as u32;
    }
    Blocks::new(nodes.into_iter().map(|(_, cluster)| cluster).collect())
}
