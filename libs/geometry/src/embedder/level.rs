//! A graph at one level of coarsening: its nodes are clusters, and its links are bundles.

use rayon::prelude::*;
use renorm_graph::{Blocks, Graph};

use crate::circle::{self, Position, TURN};
use crate::lanes::{rough_exp2, rough_log2};

/// Evenly spread nodes cannot come closer than about this many spacings.
const SHORTEST: f32 = 0.7;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Link {
    pub to: u32,
    /// The number of original links.
    pub count: f32,
    /// The evidence that the two ends are close.
    pub affinity: f32,
    /// One over the length up to which stretching the link costs little, in units of position.
    pub tightness: f32,
}

#[derive(Clone)]
pub struct Level {
    /// The mean gap between original nodes, in units of position.
    spacing: f64,
    pub(super) offsets: Vec<usize>,
    pub(super) links: Vec<Link>,
    /// The number of original nodes in each.
    pub sizes: Vec<u32>,
}

impl Level {
    /// The graph itself. `reaches` has each node's factor in its links' lengths, in node spacings.
    pub fn finest(graph: &Graph, common_neighbours: &[u32], reaches: &[f32]) -> Self {
        let spacing = TURN / graph.nodes().max(1) as f64;
        let end = |(node, &reach)| (reach, (graph.degree(node) as f32).sqrt().recip());
        let ends: Vec<(f32, f32)> = reaches.iter().enumerate().map(end).collect();
        Self::build(
            common_neighbours.len(),
            vec![1; graph.nodes()],
            || (),
            |(), node, links| {
                let link = |(&to, &common): (&u32, &u32)| {
                    let (own, other) = (ends[node], ends[to as usize]);
                    let length = ((own.0 * other.0).powi(2) + SHORTEST * SHORTEST).sqrt();
                    Link {
                        to,
                        count: 1.0,
                        affinity: (1.0 + common as f32) * own.1 * other.1,
                        tightness: 1.0 / (spacing as f32 * length.min(graph.nodes() as f32)),
                    }
                };
                let common = &common_neighbours[graph.offsets()[node]..];
                links.extend(graph.neighbours(node).iter().zip(common).map(link));
            },
        )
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

    pub fn spacing(&self) -> f64 {
        self.spacing
    }

    /// The same level, in which `order[i]` becomes node `i`.
    pub fn renumbered(self, order: &[u32]) -> Self {
        let mut rank = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&node, new)| rank[node as usize] = new);
        let sizes = order.iter().map(|&node| self.sizes[node as usize]).collect();
        Self::build(
            self.links.len(),
            sizes,
            || (),
            |(), node, links| {
                let renumbered = |link: &Link| Link { to: rank[link.to as usize], ..*link };
                links.extend(self.links(order[node] as usize).iter().map(renumbered));
            },
        )
    }

    /// `links_of` appends each node's links, given scratch space. They are at most `most` in all.
    fn build<S>(
        most: usize,
        sizes: Vec<u32>,
        scratch: impl Fn() -> S + Sync,
        links_of: impl Fn(&mut S, usize, &mut Vec<Link>) + Sync,
    ) -> Self {
        let nodes = sizes.len();
        let size = nodes.div_ceil(rayon::current_num_threads()).max(256);
        let part = |first: usize| {
            // The first part becomes the whole. Capacity that is never touched costs no memory.
            let (mut links, mut scratch) = (Vec::with_capacity(most), scratch());
            let end = |node| {
                links_of(&mut scratch, node, &mut links);
                links.len()
            };
            ((first..nodes.min(first + size)).map(end).collect::<Vec<_>>(), links)
        };
        let parts: Vec<_> = (0..nodes).into_par_iter().step_by(size).map(part).collect();
        let (mut offsets, mut all) = (vec![0], Vec::new());
        for (ends, links) in parts {
            offsets.extend(ends.iter().map(|end| all.len() + end));
            if all.is_empty() { all = links } else { all.extend(links) }
        }
        let spacing = TURN / sizes.iter().map(|&size| f64::from(size)).sum::<f64>();
        Self { spacing, offsets, links: all, sizes }
    }

    /// The level whose nodes are `blocks`.
    pub fn contracted(&self, blocks: &Blocks) -> Self {
        let size =
            |block| blocks.members(block).iter().map(|&member| self.sizes[member as usize]).sum();
        let sizes: Vec<u32> = (0..blocks.count()).map(size).collect();
        let spacing = self.spacing as f32 / 2.0;
        // For each other block, where its bundle lies if this block has one.
        let slots = || vec![u32::MAX; blocks.count()];
        Self::build(self.links.len(), sizes.clone(), slots, |slots, block, links| {
            let start = links.len();
            for &member in blocks.members(block) {
                for link in self.links(member as usize) {
                    let to = blocks.block_of()[link.to as usize];
                    if to as usize == block {
                        continue;
                    }
                    let slot = &mut slots[to as usize];
                    if !(start..links.len()).contains(&(*slot as usize)) {
                        *slot = links.len() as u32;
                        links.push(Link { to, count: 0.0, affinity: 0.0, tightness: 0.0 });
                    }
                    let bundle = &mut links[*slot as usize];
                    bundle.count += link.count;
                    bundle.affinity += link.affinity;
                    bundle.tightness += link.count * rough_log2(link.tightness);
                }
            }
            // The geometric mean, loosened by not knowing where in the clusters the ends lie.
            for bundle in &mut links[start..] {
                let extent = spacing * (sizes[block] + sizes[bundle.to as usize]) as f32;
                bundle.tightness = rough_exp2(bundle.tightness / bundle.count).min(1.0 / extent);
            }
        })
    }

    /// Keeps the order of `positions`, and gives each node an arc as long as its size. This stands
    /// in for the repulsion of the pairs that are not linked.
    pub fn spread(&self, positions: &mut [Position]) {
        let (spacing, mut before) = (self.spacing, 0.0);
        for node in circle::order(positions).into_iter().map(|node| node as usize) {
            let size = f64::from(self.sizes[node]);
            positions[node] = ((before + size / 2.0) * spacing) as Position;
            before += size;
        }
    }
}
