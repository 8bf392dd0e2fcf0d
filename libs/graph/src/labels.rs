//! Classes of some of a graph's nodes.

use anyhow::{Result, ensure};
use renorm_stage::{Artifact, Table};

use crate::Random;

/// One entry for each node. Class numbers need not be contiguous, and their count is not stored:
/// it would carry something of the test labels into the training labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Labels(pub Vec<Option<u32>>);

impl Labels {
    /// The labelled nodes and their classes.
    pub fn known(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..).zip(&self.0).filter_map(|(node, &class)| Some((node, class?)))
    }

    /// The classes that occur, in ascending order.
    pub fn classes(&self) -> Vec<u32> {
        let distinct: std::collections::BTreeSet<u32> = self.0.iter().flatten().copied().collect();
        distinct.into_iter().collect()
    }

    pub fn select(&self, nodes: &[u32]) -> Self {
        Self(nodes.iter().map(|&node| self.0[node as usize]).collect())
    }

    /// Deals the labels out at random: `share` of them, and the rest.
    pub fn split(&self, share: f64, random: Random) -> [Self; 2] {
        let mut first: Vec<u32> = self.known().map(|(node, _)| node).collect();
        random.of(first.len()).shuffle(&mut first);
        let rest = first.split_off((share * first.len() as f64).round() as usize);
        [self.only(first), self.only(rest)]
    }

    /// The same labels, with those outside `nodes` forgotten.
    pub fn only(&self, nodes: impl IntoIterator<Item = u32>) -> Self {
        let mut kept = vec![None; self.0.len()];
        nodes.into_iter().for_each(|node| kept[node as usize] = self.0[node as usize]);
        Self(kept)
    }
}

impl Artifact for Labels {
    fn to_table(&self) -> Table {
        let (nodes, classes): (Vec<u32>, Vec<u32>) = self.known().unzip();
        let table = Table::default().with("node", nodes).with("label", classes);
        table.with_attribute("nodes", self.0.len())
    }

    fn from_table(table: &Table) -> Result<Self> {
        let mut labels = vec![None; table.attribute("nodes")?];
        for (&node, &class) in table.column::<u32>("node")?.iter().zip(table.column("label")?) {
            ensure!((node as usize) < labels.len(), "a label has no node");
            labels[node as usize] = Some(class);
        }
        Ok(Self(labels))
    }
}
