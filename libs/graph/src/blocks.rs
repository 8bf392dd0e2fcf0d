//! Partitions of a graph's nodes, and what each block inherits from its members.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use renorm_stage::{Artifact, Table};

use crate::sparse::group_by_row;
use crate::{Graph, Labels, Random, Sparse};

#[derive(Clone, Debug, PartialEq)]
pub struct Blocks {
    block_of: Vec<u32>,
    offsets: Vec<usize>,
    members: Vec<u32>,
}

impl Blocks {
    pub fn new(block_of: Vec<u32>) -> Self {
        let count = block_of.iter().max().map_or(0, |&last| last as usize + 1);
        let (offsets, members) = group_by_row(count, block_of.iter().copied().zip(0..));
        Self { block_of, offsets, members }
    }

    /// Every node alone.
    pub fn singletons(nodes: usize) -> Self {
        Self::new((0..nodes as u32).collect())
    }

    /// Runs of `size` nodes along `order`; the last one may be shorter. A size that is not whole
    /// gives a mix of the two nearest.
    pub fn consecutive(order: &[u32], size: f64) -> Self {
        let mut block_of = vec![0; order.len()];
        for (rank, &node) in order.iter().enumerate() {
            block_of[node as usize] = (rank as f64 / size.max(1.0)) as u32;
        }
        Self::new(block_of)
    }

    /// Whether these are [`Blocks::singletons`], so that merging them would change nothing.
    pub fn are_singletons(&self) -> bool {
        self.block_of.iter().copied().eq(0..self.block_of.len() as u32)
    }

    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn block_of(&self) -> &[u32] {
        &self.block_of
    }

    pub fn members(&self, block: usize) -> &[u32] {
        &self.members[self.offsets[block]..self.offsets[block + 1]]
    }

    /// Links two blocks if any of their members are linked.
    pub fn contract(&self, graph: &Graph) -> Graph {
        let block = |node: u32| self.block_of[node as usize];
        Graph::from_edges(self.count(), graph.edges().map(|(a, b)| (block(a), block(b))))
    }

    /// Gives each block the mean of its members' rows.
    pub fn mean(&self, features: &Sparse) -> Sparse {
        let blocks: Vec<usize> = (0..self.count()).collect();
        let part = |blocks: &[usize]| {
            let mut part = Sparse::new(features.width());
            // A dense sum, and a bit for each column in use, which yields them in order.
            let mut sum = vec![0.0; features.width()];
            let mut used = vec![0u64; features.width().div_ceil(64)];
            let mut words = Vec::new();
            for &block in blocks {
                let members = self.members(block);
                for (column, value) in members.iter().flat_map(|&m| features.row(m as usize)) {
                    let word = &mut used[column as usize / 64];
                    if *word == 0 {
                        words.push(column / 64);
                    }
                    *word |= 1 << (column % 64);
                    sum[column as usize] += value;
                }
                words.sort_unstable();
                let columns = words.drain(..).flat_map(|word| {
                    set_bits(std::mem::take(&mut used[word as usize])).map(move |b| 64 * word + b)
                });
                let size = members.len() as f32;
                part.push_row(columns.map(|c| (c, std::mem::take(&mut sum[c as usize]) / size)));
            }
            part
        };
        let parts: Vec<Sparse> = blocks.par_chunks(self.count() / 16 + 1).map(part).collect();
        let mut means = Sparse::new(features.width());
        parts.into_iter().for_each(|part| means.append(&part));
        means
    }

    /// Gives each block its members' commonest label, with ties broken at random.
    pub fn majority(&self, labels: &Labels, random: Random) -> Labels {
        let mut votes = Vec::new();
        let winner = |block| {
            votes.clear();
            votes.extend(self.members(block).iter().filter_map(|&m| labels.0[m as usize]));
            votes.sort_unstable();
            let mut random = random.of(block);
            let classes = votes.chunk_by(|a, b| a == b);
            classes.map(|same| (same.len(), random.bits(), same[0])).max().map(|best| best.2)
        };
        Labels((0..self.count()).map(winner).collect())
    }
}

fn set_bits(mut word: u64) -> impl Iterator<Item = u32> {
    (0..word.count_ones()).map(move |_| {
        let bit = word.trailing_zeros();
        word &= word - 1;
        bit
    })
}

impl Artifact for Blocks {
    fn to_table(&self) -> Table {
        Table::default().with("block", self.block_of.clone())
    }

    fn from_table(table: &Table) -> Result<Self> {
        let block_of = table.column::<u32>("block")?;
        ensure!(block_of.iter().all(|&b| (b as usize) < block_of.len()), "more blocks than nodes");
        Ok(Self::new(block_of.to_vec()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks() -> Blocks {
        Blocks::consecutive(&[4, 0, 2, 1, 3], 2.0)
    }

    #[test]
    fn blocks_inherit_links_and_mean_features() {
        let graph = Graph::from_edges(5, [(0, 4), (0, 1), (4, 2), (3, 1)]);
        assert_eq!(blocks().contract(&graph), Graph::from_edges(3, [(0, 1), (1, 2)]));
        let rows = [vec![(70, 2.0)], vec![], vec![], vec![(1, 3.0)], vec![(0, 1.0), (70, 4.0)]];
        let means = [vec![(0, 0.5), (70, 3.0)], vec![], vec![(1, 3.0)]];
        assert_eq!(blocks().mean(&Sparse::from_rows(99, rows)), Sparse::from_rows(99, means));
    }

    #[test]
    fn ties_fall_either_way_and_unlabelled_members_do_not_vote() {
        let labels = Labels(vec![Some(7), Some(1), None, None, Some(8)]);
        let draws: Vec<_> =
            (0..40).map(|seed| blocks().majority(&labels, Random::new(seed, "")).0).collect();
        assert!(draws.iter().all(|draw| draw[1..] == [Some(1), None]));
        let sevens = draws.iter().filter(|draw| draw[0] == Some(7)).count();
        assert!((10..=30).contains(&sevens), "{sevens}");
    }
}
