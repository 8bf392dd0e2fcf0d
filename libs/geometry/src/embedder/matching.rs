//! Which nodes to merge for the next level.

use renorm_graph::{Blocks, Random};

use super::level::Level;
use super::tune;
use crate::circle::{Position, offset};

/// Each node that is still alone joins the neighbour, or the neighbour's cluster, that it has the
/// most affinity with for their size. So the count at least halves, even on a star.
pub fn clusters(level: &Level, guide: Option<&[Position]>, mut random: Random) -> Blocks {
    const ALONE: u32 = u32::MAX;
    let volumes: Vec<f32> =
        (0..level.nodes()).map(|node| level.links(node).iter().map(|l| l.affinity).sum()).collect();
    let (ps, pv, pg) = (tune("PS", 0.5), tune("PV", 0.5), tune("PG", 1.0));
    let bulk: Vec<f32> = (0..level.nodes())
        .map(|node| (level.sizes[node] as f32).powf(ps) * volumes[node].powf(pv))
        .collect();
    let (mut cluster_of, mut bulks) = (vec![ALONE; level.nodes()], Vec::<f32>::new());
    let mut isolated = None;
    let mut order = random.permutation(level.nodes());
    if tune("SORT", 1.0) > 0.0 {
        let strongest: Vec<f32> = (0..level.nodes())
            .map(|node| {
                level
                    .links(node)
                    .iter()
                    .map(|l| l.affinity / bulk[l.to as usize])
                    .fold(0.0, f32::max)
                    / bulk[node]
            })
            .collect();
        order.sort_by(|&a, &b| strongest[b as usize].total_cmp(&strongest[a as usize]));
    }
    for node in order.into_iter().map(|node| node as usize) {
        if cluster_of[node] != ALONE {
            continue;
        }
        let score = |link: &super::level::Link| {
            let other = link.to as usize;
            let near = guide.map_or(1.0, |x| {
                (1.0 + (offset(x[node], x[other]) * link.tightness).abs()).powf(-pg)
            });
            near * link.affinity / bulks.get(cluster_of[other] as usize).unwrap_or(&bulk[other])
        };
        let best = level
            .links(node)
            .iter()
            .map(|link| (score(link), link.to))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        // A finished component pairs up with another.
        let Some(partner) = best.map(|best| best.1 as usize).or_else(|| isolated.take()) else {
            isolated = Some(node);
            continue;
        };
        if cluster_of[partner] == ALONE {
            cluster_of[partner] = bulks.len() as u32;
            bulks.push(bulk[partner]);
        }
        cluster_of[node] = cluster_of[partner];
        bulks[cluster_of[node] as usize] += bulk[node];
    }
    if let Some(node) = isolated {
        cluster_of[node] = bulks.len() as u32;
    }
    Blocks::new(cluster_of)
}
