//! A graph at one level of coarsening: its nodes are clusters, and its links are bundles.

use rayon::prelude::*;
use renorm_graph::{Blocks, Graph};

use super::tune;
use crate::circle::{self, Position, TURN};
use crate::lanes::{exp2_negative, log2};

#[derive(Clone, Copy)]
pub struct Link {
    pub to: u32,
    /// The number of original links.
    pub count: f32,
    /// The evidence that the two ends are close.
    pub affinity: f32,
    /// One over the length up to which stretching the link costs little, in units of position.
    pub tightness: f32,
}

#[derive(Default)]
pub struct Level {
    offsets: Vec<usize>,
    links: Vec<Link>,
    /// The number of original nodes in each.
    pub sizes: Vec<u32>,
}

impl Level {
    /// The graph itself. `reaches` has each node's factor in its links' lengths, in node spacings.
    pub fn finest(graph: &Graph, common_neighbours: &[u32], reaches: &[f32]) -> Self {
        let spacing = (TURN / graph.nodes() as f64) as f32;
        let (cn, dg, floor) = (tune("CN", 1.0), tune("DG", 0.5), tune("FLOOR", 0.7));
        let links_of = |node: usize| {
            let neighbours =
                graph.neighbours(node).iter().zip(&common_neighbours[graph.offsets()[node]..]);
            neighbours.map(move |(&to, &common)| Link {
                to,
                count: 1.0,
                affinity: (1.0 + cn * common as f32)
                    / (graph.degree(node) as f32 * graph.degree(to as usize) as f32).powf(dg),
                tightness: 1.0
                    / (spacing
                        * (reaches[node] * reaches[to as usize])
                            .hypot(floor)
                            .min(graph.nodes() as f32)),
            })
        };
        let links = (0..graph.nodes()).into_par_iter().flat_map_iter(links_of).collect();
        Self { offsets: graph.offsets().to_vec(), links, sizes: vec![1; graph.nodes()] }
    }

    pub fn nodes(&self) -> usize {
        self.sizes.len()
    }

    pub fn link_count(&self) -> usize {
        self.links.len()
    }

    #[inline(always)]
    pub fn links(&self, node: usize) -> &[Link] {
        &self.links[self.offsets[node]..self.offsets[node + 1]]
    }

    /// The mean gap between original nodes, in units of position.
    pub fn spacing(&self) -> f64 {
        TURN / self.sizes.iter().map(|&size| f64::from(size)).sum::<f64>()
    }

    /// The same level, in which `order[i]` becomes node `i`.
    pub fn renumbered(&self, order: &[u32]) -> Self {
        let mut rank = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&node, new)| rank[node as usize] = new);
        let mut level = Self {
            offsets: vec![0],
            links: Vec::with_capacity(self.links.len()),
            sizes: Vec::new(),
        };
        for node in order.iter().map(|&node| node as usize) {
            level.links.extend(
                self.links(node).iter().map(|link| Link { to: rank[link.to as usize], ..*link }),
            );
            level.offsets.push(level.links.len());
            level.sizes.push(self.sizes[node]);
        }
        level
    }

    /// The level whose nodes are `blocks`.
    pub fn contracted(&self, blocks: &Blocks) -> Self {
        let size =
            |block| blocks.members(block).iter().map(|&member| self.sizes[member as usize]).sum();
        let sizes: Vec<u32> = (0..blocks.count()).map(size).collect();
        let spacing = self.spacing() as f32 * tune("SOFT", 0.5);
        let part = |range: &[usize]| {
            let (mut links, mut ends) = (Vec::<Link>::new(), Vec::new());
            let mut slot = vec![usize::MAX; blocks.count()];
            for &block in range {
                let start = links.len();
                for link in
                    blocks.members(block).iter().flat_map(|&member| self.links(member as usize))
                {
                    let to = blocks.block_of()[link.to as usize];
                    if to as usize == block {
                        continue;
                    }
                    if !(start..links.len()).contains(&slot[to as usize]) {
                        slot[to as usize] = links.len();
                        links.push(Link { to, count: 0.0, affinity: 0.0, tightness: 0.0 });
                    }
                    let bundle = &mut links[slot[to as usize]];
                    bundle.count += link.count;
                    bundle.affinity += link.affinity;
                    bundle.tightness += link.count * log2(link.tightness);
                }
                // The geometric mean, loosened by not knowing where in the clusters the ends lie.
                for bundle in &mut links[start..] {
                    let extent = spacing * (sizes[block] + sizes[bundle.to as usize]) as f32;
                    bundle.tightness =
                        exp2_negative(bundle.tightness / bundle.count).min(1.0 / extent);
                }
                ends.push(links.len());
            }
            (links, ends)
        };
        let all: Vec<usize> = (0..blocks.count()).collect();
        let parts: Vec<_> = all.par_chunks(all.len() / 16 + 256).map(part).collect();
        let mut level = Self {
            offsets: vec![0],
            links: Vec::with_capacity(parts.iter().map(|p| p.0.len()).sum()),
            sizes,
        };
        for (links, ends) in parts {
            level.offsets.extend(ends.iter().map(|end| level.links.len() + end));
            level.links.extend(links);
        }
        level
    }

    /// Keeps the order of `positions`, and gives each node an arc as long as its size. This stands
    /// in for the repulsion of the pairs that are not linked.
    pub fn spread(&self, positions: &mut [Position]) {
        let (spacing, mut before, mut drift) = (self.spacing(), 0.0, 0.0);
        for node in circle::order(positions).into_iter().map(|node| node as usize) {
            let size = f64::from(self.sizes[node]);
            positions[node] = ((before + size / 2.0) * spacing) as Position;
            before += size;
            drift += 0.0;
        }
        let _ = drift;
    }
}
