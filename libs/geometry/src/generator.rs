//! HypBench (Aliakbarisani, Jankowski, Serrano and Boguñá): an S1 graph, features that are a
//! bipartite S1 graph on the same angles, and labels that follow the angles. Linear in the output.

use std::f64::consts::TAU;

use rayon::prelude::*;
use renorm_graph::{Graph, Labels, Random, Sparse};

use crate::Coordinates;
use crate::circle::{self, Position, separation};
use crate::mean_field::{self, MeanField};
use crate::ring::{Ring, draw_links};

#[derive(Clone, Copy)]
pub struct HypBench {
    pub nodes: usize,
    pub gamma: f64,
    pub beta: f64,
    pub degree: f64,
    pub features: usize,
    pub feature_degree: f64,
    pub feature_gamma: f64,
    pub feature_beta: f64,
    pub classes: usize,
    pub alpha: f64,
}

pub struct Drawn {
    pub graph: Graph,
    pub features: Sparse,
    pub labels: Labels,
    pub coordinates: Coordinates,
}

impl HypBench {
    /// The features' places and the classes' centres depend on the seed alone, so graphs of
    /// different sizes pose the same task.
    pub fn draw(&self, random: Random) -> Drawn {
        let (graph, coordinates) =
            draw_graph(self.nodes, self.gamma, self.beta, self.degree, random.named("graph"));
        let features = self.draw_features(&coordinates.theta, random.named("features"));
        let labels = self.draw_labels(&coordinates.theta, random.named("labels"));
        Drawn { graph, features, labels, coordinates }
    }

    fn draw_features(&self, theta: &[f64], random: Random) -> Sparse {
        let beta = self.feature_beta;
        let pulls = |count, purpose| {
            pulls_of(&hidden_degrees(count, self.feature_gamma, 1.0, random.named(purpose)), beta)
        };
        let (of_nodes, of_features) =
            (pulls(self.nodes, "nodes"), pulls(self.features, "features"));
        let shift = shift_for(beta, &of_nodes, &of_features, self.feature_degree);
        let ring = Ring::new(beta, self.nodes as f64, theta, &of_nodes);
        let nodes_of = |feature: usize| {
            let mut random = random.named("links").of(feature);
            let centre = (random.bits() as Position, of_features[feature] + shift);
            ring.draw_around(centre, &mut random).into_iter().map(|node| (node, 1.0))
        };
        let columns: Vec<_> = (0..self.features).into_par_iter().map(nodes_of).collect();
        Sparse::from_rows(self.nodes, columns).transposed()
    }

    /// A node takes a class with a chance proportional to its angle from that class's centre, to
    /// the power `−α`.
    fn draw_labels(&self, theta: &[f64], random: Random) -> Labels {
        let centres = angles(self.classes, random.named("centres"));
        let label = |(node, &theta): (usize, &f64)| {
            // The largest of log-weights plus Gumbel noise is a draw by those weights.
            let mut random = random.of(node);
            let score = |&centre: &f64| {
                -self.alpha * separation(theta, centre).ln() - (-random.uniform().ln()).ln()
            };
            centres.iter().map(score).zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
        };
        Labels(theta.par_iter().enumerate().map(label).collect())
    }
}

/// An S1 graph whose μ makes the expected mean degree `degree`. Isolated nodes stay.
pub(crate) fn draw_graph(
    nodes: usize,
    gamma: f64,
    beta: f64,
    degree: f64,
    random: Random,
) -> (Graph, Coordinates) {
    let coordinates = draw_coordinates(nodes, gamma, beta, degree, random);
    (draw_links(&coordinates, random), coordinates)
}

/// The hidden degrees, uniform angles and μ of such a graph.
pub fn draw_coordinates(
    nodes: usize,
    gamma: f64,
    beta: f64,
    degree: f64,
    random: Random,
) -> Coordinates {
    let kappa = hidden_degrees(nodes, gamma, degree, random.named("kappa"));
    let pulls = pulls_of(&kappa, beta);
    let shift = shift_for(beta, &pulls, &pulls, degree * nodes as f64 / (nodes - 1) as f64);
    let (mu, theta) = ((shift / beta.max(1.0)).exp(), angles(nodes, random.named("theta")));
    Coordinates { beta, mu, radius: nodes as f64 / TAU, kappa, theta }
}

fn angles(count: usize, mut random: Random) -> Vec<f64> {
    (0..count).map(|_| circle::angle(random.bits() as Position)).collect()
}

/// A Pareto law with the given mean, cut at the natural cut-off.
fn hidden_degrees(count: usize, gamma: f64, mean: f64, random: Random) -> Vec<f64> {
    let (n, g) = (count as f64, (gamma - 2.0) / (gamma - 1.0));
    let smallest = mean * g * (1.0 - 1.0 / n) / (1.0 - n.powf(-g));
    let draw = |item| {
        smallest * (1.0 - random.of(item).uniform() * (1.0 - 1.0 / n)).powf(1.0 / (1.0 - gamma))
    };
    (0..count).into_par_iter().map(draw).collect()
}

/// At μ = 1.
fn pulls_of(kappa: &[f64], beta: f64) -> Vec<f64> {
    kappa.iter().map(|kappa| beta.max(1.0) * kappa.ln()).collect()
}

/// What to add to every pair's pull for `nodes` to have a mean `degree` towards `others`.
fn shift_for(beta: f64, nodes: &[f64], others: &[f64], degree: f64) -> f64 {
    let classes = |pulls: &[f64]| mean_field::classes(pulls.iter().copied(), 0.1 * beta.max(1.0));
    let count = nodes.len() as f64;
    MeanField::new(beta, count).shift_for(&classes(nodes), &classes(others), degree * count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mean_field::probability;

    #[test]
    fn links_occur_as_the_model_says_at_every_energy() {
        for (gamma, beta) in [(2.2, 0.6), (2.5, 1.0), (3.5, 1.5), (2.5, 8.0)] {
            let (graph, truth) = draw_graph(2000, gamma, beta, 20.0, Random::new(1, ""));
            let (energy, mut bins) = (truth.energies(), [(0.0, 0.0); 12]);
            for (i, j) in (0..2000).flat_map(|i| (0..i).map(move |j| (i, j))) {
                let (expected, found) = &mut bins[(energy(i, j) + 3.0).clamp(0.0, 11.0) as usize];
                *expected += probability(energy(i, j));
                *found += f64::from(graph.has_edge(i, j));
            }
            for (expected, found) in bins {
                assert!(
                    (found - expected).abs() <= 4.0 * f64::sqrt(expected),
                    "β {beta}: {bins:?}"
                );
            }
            assert!((graph.mean_degree() - 20.0).abs() < 0.6, "β {beta}: {}", graph.mean_degree());
        }
    }

    #[test]
    fn features_and_labels_follow_the_angles() {
        let Drawn { graph, features, labels, .. } = HypBench {
            nodes: 3000,
            gamma: 2.5,
            beta: 2.5,
            degree: 10.0,
            features: 300,
            feature_degree: 8.0,
            feature_gamma: 2.5,
            feature_beta: 2.5,
            classes: 6,
            alpha: 6.0,
        }
        .draw(Random::new(0, ""));
        assert!((features.values().len() as f64 / 3000.0 - 8.0).abs() < 0.4);
        let alike = graph.edges().filter(|&(a, b)| labels.0[a as usize] == labels.0[b as usize]);
        assert!(alike.count() as f64 > 0.7 * graph.edge_count() as f64);
        let shared = |a: u32, b: u32| {
            features.row(a as usize).filter(|&f| features.row(b as usize).any(|g| f == g)).count()
        };
        let linked: usize = graph.edges().map(|(a, b)| shared(a, b)).sum();
        let unrelated: usize = graph.edges().map(|(a, b)| shared(a, (b + 1) % 3000)).sum();
        assert!(linked > 4 * unrelated, "{linked} against {unrelated}");
    }
}
