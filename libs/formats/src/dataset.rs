//! What every dataset reader takes and gives.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use renorm_graph::{Graph, Labels, Nodes, Role, Sparse, structure};

/// A dataset's files, by name.
#[derive(Clone, Copy)]
pub struct Files<'a>(pub &'a BTreeMap<String, Bytes>);

impl Files<'_> {
    /// Parses the file whose name ends in `suffix`, if it is there. Errors name the file.
    pub fn parse_optional<T>(
        self,
        suffix: &str,
        parse: impl FnOnce(&Bytes) -> Result<T>,
    ) -> Result<Option<T>> {
        let file = self.0.iter().find(|(name, _)| name.ends_with(suffix));
        file.map(|(name, bytes)| parse(bytes).with_context(|| name.clone())).transpose()
    }

    pub fn parse<T>(self, suffix: &str, parse: impl FnOnce(&Bytes) -> Result<T>) -> Result<T> {
        self.parse_optional(suffix, parse)?.with_context(|| format!("{suffix} is missing"))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    pub graph: Graph,
    pub features: Option<Sparse>,
    pub labels: Labels,
    pub nodes: Nodes,
}

impl Dataset {
    /// Checks that the parts agree on the nodes, of which there are as many as labels.
    pub(crate) fn new(
        edges: Vec<(u32, u32)>,
        features: Option<Sparse>,
        labels: Labels,
    ) -> Result<Self> {
        let count = labels.0.len();
        ensure!(count > 0, "the dataset has no nodes");
        check_ends(&edges, count)?;
        let rows = features.as_ref().map_or(count, Sparse::rows);
        ensure!(rows == count, "there are {rows} rows of features for {count} nodes");
        let graph = Graph::from_edges(count, edges);
        Ok(Self { graph, features, labels, nodes: Nodes::numbered(count) })
    }

    pub(crate) fn assign(
        &mut self,
        role: Role,
        nodes: impl IntoIterator<Item = u32>,
    ) -> Result<()> {
        for node in nodes {
            let slot = self.nodes.roles.get_mut(node as usize);
            *slot.with_context(|| format!("the split names node {node}, which is absent"))? =
                Some(role);
        }
        Ok(())
    }

    pub fn largest_component(self) -> Self {
        let kept = structure::largest_component(&self.graph);
        if kept.len() == self.graph.nodes() {
            return self;
        }
        Self {
            graph: self.graph.induced(&kept),
            features: self.features.map(|features| features.select_rows(&kept)),
            labels: self.labels.select(&kept),
            nodes: self.nodes.select(&kept),
        }
    }
}

pub(crate) fn check_ends(edges: &[(u32, u32)], nodes: usize) -> Result<()> {
    for (row, &(a, b)) in edges.iter().enumerate() {
        let end = a.max(b) as usize;
        ensure!(end < nodes, "row {row} links node {end}, but there are only {nodes} nodes");
    }
    Ok(())
}

/// The positions of a matrix's entries, as edges.
pub(crate) fn entries_as_edges(adjacency: &Sparse) -> Vec<(u32, u32)> {
    let row = |a| adjacency.row(a).map(move |(b, _)| (a as u32, b));
    (0..adjacency.rows()).flat_map(row).collect()
}

/// A sparse matrix from dense rows of one length.
pub(crate) fn from_dense<R: AsRef<[f32]>>(rows: impl IntoIterator<Item = R>) -> Result<Sparse> {
    let mut rows = rows.into_iter().peekable();
    let width = rows.peek().map_or(0, |row| row.as_ref().len());
    let mut matrix = Sparse::new(width);
    for (index, row) in rows.enumerate() {
        let row = row.as_ref();
        ensure!(row.len() == width, "row {index} has {} values, not {width}", row.len());
        ensure!(row.iter().all(|value| value.is_finite()), "row {index} is not all finite");
        matrix.push_row((0..).zip(row.iter().copied()).filter(|&(_, value)| value != 0.0));
    }
    Ok(matrix)
}

/// Parses each line that is not blank. Errors name the line.
pub(crate) fn parse_lines<T>(bytes: &[u8], parse: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
    let lines = (1..).zip(std::str::from_utf8(bytes)?.lines().map(str::trim));
    (lines.filter(|(_, line)| !line.is_empty()))
        .map(|(number, line)| parse(line).with_context(|| format!("line {number}")))
        .collect()
}
