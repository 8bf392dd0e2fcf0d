//! Each node's neighbourhood in a few numbers, and their means by degree.

use std::collections::BTreeMap;

use crate::{Graph, structure};

/// What [`properties`] gives for each node, in order. Clustering is 0 below degree 2.
pub const PROPERTIES: [&str; 5] =
    ["degree", "neighbour_degree_sum", "neighbour_degree", "triangles", "clustering"];

pub type Properties = [f64; PROPERTIES.len()];

pub fn properties(graph: &Graph) -> Vec<Properties> {
    let clustering = structure::local_clustering(graph, &structure::common_neighbours(graph));
    let of_node = |(node, clustering): (usize, Option<f64>)| {
        let (k, clustering) = (graph.degree(node) as f64, clustering.unwrap_or(0.0));
        let sum: usize = graph.neighbours(node).iter().map(|&j| graph.degree(j as usize)).sum();
        let triangles = (clustering * k * (k - 1.0).max(0.0) / 2.0).round();
        [k, sum as f64, sum as f64 / k.max(1.0), triangles, clustering]
    };
    clustering.into_iter().enumerate().map(of_node).collect()
}

/// The nodes of one degree.
pub struct DegreeClass {
    /// Their share of all nodes.
    pub share: f64,
    /// The share of this degree or more.
    pub tail: f64,
    pub means: Properties,
}

impl DegreeClass {
    pub fn neighbour_degree(&self) -> f64 {
        self.means[2]
    }

    pub fn clustering(&self) -> f64 {
        self.means[4]
    }
}

pub fn by_degree(properties: &[Properties]) -> BTreeMap<usize, DegreeClass> {
    let mut sums: BTreeMap<usize, (usize, Properties)> = BTreeMap::new();
    for node in properties {
        let (count, sums) = sums.entry(node[0] as usize).or_default();
        *count += 1;
        sums.iter_mut().zip(node).for_each(|(sum, value)| *sum += value);
    }
    let (nodes, mut at_least) = (properties.len() as f64, 0.0);
    let class = |(degree, (count, sums)): (usize, (usize, Properties))| {
        let count = count as f64;
        at_least += count;
        let means = sums.map(|sum| sum / count);
        (degree, DegreeClass { share: count / nodes, tail: at_least / nodes, means })
    };
    sums.into_iter().rev().map(class).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triangle_with_a_tail_by_hand() {
        let nodes = properties(&Graph::from_edges(4, [(0, 1), (1, 2), (0, 2), (2, 3)]));
        assert_eq!(nodes[2], [3.0, 5.0, 5.0 / 3.0, 1.0, 1.0 / 3.0]);
        let class = &by_degree(&nodes)[&2];
        assert_eq!((class.share, class.tail, class.means), (0.5, 0.75, [2.0, 5.0, 2.5, 1.0, 1.0]));
    }
}
