//! The matrix `Z = exp(−d)` of diffusion distances, without storing it.
//!
//! At time 1 the diffusion distance is the Euclidean one between rows of the normalized Laplacian,
//! so no eigenvector is needed. Beyond two steps two rows are orthogonal, and their distance
//! depends on their lengths alone.

use rayon::prelude::*;
use renorm_graph::{Blocks, Graph, structure};

pub struct Similarity<'a> {
    pub graph: &'a Graph,
    pub components: Blocks,
    /// Each row's squared length, from 1 to 2.
    pub lengths: Vec<f64>,
}

/// The entries of one row of `Z` that lie within two steps, the diagonal included.
pub struct Near {
    pub nodes: Vec<u32>,
    /// By node; 0 for the others.
    pub values: Vec<f64>,
}

/// A contraction: `gone` goes, and the entry of `kept` with each of some nodes grows by so much.
pub struct Contraction<'a> {
    pub kept: usize,
    pub gone: usize,
    /// The entries of `gone` with its neighbours.
    pub of_gone: &'a [f64],
    pub gains: &'a [(usize, f64)],
}

/// The entry of two nodes of one component that are over two steps apart.
pub fn far(length: f64, other: f64) -> f64 {
    (-(length + other).sqrt()).exp()
}

impl<'a> Similarity<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let length = |node: usize| {
            let shares =
                graph.neighbours(node).iter().map(|&j| 1.0 / graph.degree(j as usize) as f64);
            1.0 + shares.sum::<f64>() / graph.degree(node).max(1) as f64
        };
        Self {
            graph,
            components: structure::components(graph),
            lengths: (0..graph.nodes()).map(length).collect(),
        }
    }

    /// Gives `each` every node with its near entries, and collects the results.
    pub fn over_rows<T: Send>(&self, each: impl Fn(usize, &Near) -> T + Sync) -> Vec<T> {
        let nodes = self.graph.nodes();
        let empty = || Near { nodes: Vec::new(), values: vec![0.0; nodes] };
        let row = |near: &mut Near, node| {
            self.fill(node, near);
            each(node, near)
        };
        (0..nodes).into_par_iter().with_min_len(nodes / 64 + 1).map_init(empty, row).collect()
    }

    fn fill(&self, node: usize, Near { nodes, values }: &mut Near) {
        let (graph, degree) = (self.graph, |node: u32| self.graph.degree(node as usize) as f64);
        nodes.drain(..).for_each(|other| values[other as usize] = 0.0);
        // The rows' product is (Σ_{common l} 1/k_l − 2 A_ij) / √(k_i k_j).
        for &middle in graph.neighbours(node) {
            for &other in graph.neighbours(middle as usize) {
                nodes.extend((values[other as usize] == 0.0).then_some(other));
                values[other as usize] += 1.0 / degree(middle);
            }
        }
        for &other in graph.neighbours(node) {
            nodes.extend((values[other as usize] == 0.0).then_some(other));
            values[other as usize] -= 2.0;
        }
        for &other in nodes.iter() {
            let product = values[other as usize] / (degree(node as u32) * degree(other)).sqrt();
            let square = self.lengths[node] + self.lengths[other as usize] - 2.0 * product;
            values[other as usize] =
                if other as usize == node { 1.0 } else { (-square.sqrt()).exp() };
        }
    }

    /// `change` of each edge's contraction.
    pub fn over_edges(&self, change: impl Fn(Contraction) -> f64 + Sync) -> Vec<f64> {
        let graph = self.graph;
        let of_edges = self.over_rows(|node, near| {
            graph
                .neighbours(node)
                .iter()
                .map(|&other| near.values[other as usize])
                .collect::<Vec<_>>()
        });
        let changes = |kept: usize, near: &Near| {
            let mut gains = Vec::new();
            let contract = |gone: usize| {
                let entries = graph.neighbours(gone).iter().zip(&of_edges[gone]);
                let gained = entries
                    .filter(|&(&w, _)| w as usize != kept && !graph.has_edge(kept as u32, w));
                gains.clear();
                gains.extend(
                    gained
                        .map(|(&w, z)| (w as usize, z - near.values[w as usize]))
                        .filter(|g| g.1 > 0.0),
                );
                change(Contraction { kept, gone, of_gone: &of_edges[gone], gains: &gains })
            };
            let larger = graph
                .neighbours(kept)
                .iter()
                .map(|&gone| gone as usize)
                .filter(|&gone| gone > kept);
            larger.map(contract).collect::<Vec<_>>()
        };
        self.over_rows(changes).concat()
    }
}
