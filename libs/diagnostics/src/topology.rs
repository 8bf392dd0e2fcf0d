//! A graph's local and global structure, and the errors between two graphs'.

use std::collections::BTreeMap;

use renorm_graph::spectra::{self, DegreeClass};
use renorm_graph::{Graph, Labels};

use crate::spectral_gap;

pub const ERRORS: [&str; 5] = [
    "degree_error",
    "clustering_spectrum_error",
    "neighbour_degree_error",
    "clustering_error",
    "spectral_gap_error",
];

pub struct Topology {
    pub nodes: usize,
    pub classes: BTreeMap<usize, DegreeClass>,
    /// Over the nodes of degree 2 or more.
    pub clustering: f64,
    pub spectral_gap: f64,
}

impl Topology {
    pub fn of(graph: &Graph) -> Self {
        let classes = spectra::by_degree(&spectra::properties(graph));
        let closed: f64 = classes.values().map(|class| class.share * class.clustering()).sum();
        let clustering = classes.range(2..).next().map_or(0.0, |(_, class)| closed / class.tail);
        Self { nodes: graph.nodes(), classes, clustering, spectral_gap: spectral_gap(graph) }
    }

    /// The [`ERRORS`] of a replica. The spectra are compared at the degrees that both graphs have.
    pub fn errors_of(&self, replica: &Self) -> [f64; 5] {
        let spectrum_error = |from: usize, value: fn(&DegreeClass) -> f64| {
            let squares: Vec<f64> = (self.classes.range(from..))
                .filter_map(|(degree, class)| {
                    Some((value(class) - value(replica.classes.get(degree)?)).powi(2))
                })
                .collect();
            (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
        };
        [
            self.anderson_darling(replica),
            spectrum_error(2, DegreeClass::clustering),
            spectrum_error(1, DegreeClass::neighbour_degree),
            (replica.clustering / self.clustering - 1.0).abs(),
            ((replica.spectral_gap + 1e-6) / (self.spectral_gap + 1e-6)).ln().abs(),
        ]
    }

    /// The two-sample statistic of the degrees, in Scholz and Stephens's form for ties.
    fn anderson_darling(&self, other: &Self) -> f64 {
        let mut counts: BTreeMap<usize, [f64; 2]> = BTreeMap::new();
        for (side, graph) in [self, other].into_iter().enumerate() {
            for (&degree, class) in &graph.classes {
                counts.entry(degree).or_default()[side] = class.share * graph.nodes as f64;
            }
        }
        let (m, n) = (self.nodes as f64, other.nodes as f64);
        let (total, mut below, mut own_below, mut sum) = (m + n, 0.0, 0.0, 0.0);
        for [own, others] in counts.values().filter(|_| counts.len() > 1) {
            let tied = own + others;
            let (rank, own_rank) = (below + tied / 2.0, own_below + own / 2.0);
            sum += tied * (total * own_rank - m * rank).powi(2)
                / (rank * (total - rank) - total * tied / 4.0);
            (below, own_below) = (below + tied, own_below + own);
        }
        sum * (total - 1.0) / (total * m * n)
    }
}

/// Of the edges with two labelled ends, the share whose labels agree.
pub fn homophily(graph: &Graph, labels: &Labels) -> f64 {
    let agreements =
        graph.edges().filter_map(|(a, b)| Some(labels.0[a as usize]? == labels.0[b as usize]?));
    let (same, all) =
        agreements.fold((0.0, 0.0), |(same, all), agree| (same + f64::from(agree), all + 1.0));
    same / all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_errors_of_two_small_graphs() {
        let tailed = Topology::of(&Graph::from_edges(4, [(0, 1), (1, 2), (0, 2), (2, 3)]));
        let path = Topology::of(&Graph::from_edges(5, (1..5).map(|node| (node, node - 1))));
        assert_eq!(tailed.errors_of(&tailed), [0.0; 5]);
        assert!((tailed.clustering - 7.0 / 9.0).abs() < 1e-12);
        let [degree, spectrum, _, mean, _] = tailed.errors_of(&path);
        // SciPy's statistic for [1, 2, 2, 3] and [1, 1, 2, 2, 2], before it standardizes it.
        assert!((degree - 0.650_000).abs() < 1e-6, "{degree}");
        assert_eq!((spectrum, mean), (1.0, 1.0));
    }
}
