//! HypBench (Aliakbarisani, Jankowski, Serrano and Boguñá): an S1 graph, features that are a
//! bipartite S1 graph on the same angles, and labels that follow the angles. Linear in the output.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use rayon::prelude::*;
use renorm_graph::{Graph, Labels, Random, Sparse};

use crate::Coordinates;
use crate::circle::{self, Position, TURN, separation};
use crate::mean_field::{self, MeanField, probability};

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
        let ring = Ring::new(beta, theta, &of_nodes);
        let nodes_of = |feature: usize| {
            let mut random = random.named("links").of(feature);
            let (centre, mut nodes) =
                ((random.bits() as Position, of_features[feature] + shift), Vec::new());
            for band in ring.bands.values() {
                ring.draw_both_ways(band, centre, &mut random, &mut |node| nodes.push(node));
            }
            nodes.sort_unstable();
            nodes.into_iter().map(|node| (node, 1.0))
        };
        let columns: Vec<_> = (0..self.features).into_par_iter().map(nodes_of).collect();
        Sparse::from_rows(self.nodes, columns).transposed().0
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
    let kappa = hidden_degrees(nodes, gamma, degree, random.named("kappa"));
    let pulls = pulls_of(&kappa, beta);
    let shift = shift_for(beta, &pulls, &pulls, degree * nodes as f64 / (nodes - 1) as f64);
    let (mu, theta) = ((shift / beta.max(1.0)).exp(), angles(nodes, random.named("theta")));
    let coordinates = Coordinates { beta, mu, radius: nodes as f64 / TAU, kappa, theta };

    // Each pair is drawn by its node in the higher band, or within a band by the one behind.
    let ring = &Ring::new(beta, &coordinates.theta, &coordinates.pulls());
    let mut edges = Vec::new();
    for (&level, band) in &ring.bands {
        let links = |mut edges: Vec<(u32, u32)>, (rank, own): (usize, &Member)| {
            let (mut random, centre) = (random.of(own.node as usize), (own.position, own.pull));
            let link = &mut |other| edges.push((own.node, other));
            for (_, lower) in ring.bands.range(..level) {
                ring.draw_both_ways(lower, centre, &mut random, link);
            }
            let ahead = |step: usize| &band[(rank + 1 + step) % band.len()];
            let distance = |other: &Member| other.position.wrapping_sub(own.position);
            // One at the same position but before in the band is behind, not a full turn ahead.
            let count =
                band.len() - 1 - (rank - band.partition_point(|m| m.position < own.position));
            ring.draw_one_way(count, ahead, distance, own.pull, &mut random, link);
            edges
        };
        edges.par_extend(band.par_iter().enumerate().fold(Vec::new, links).flatten_iter());
    }
    (Graph::from_edges(nodes, edges), coordinates)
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

struct Member {
    node: u32,
    position: Position,
    pull: f64,
}

/// Nodes in bands of like pull, each sorted by position.
struct Ring {
    beta: f64,
    /// The arc length of one unit of position.
    unit: f64,
    band_width: f64,
    bands: BTreeMap<i64, Vec<Member>>,
}

impl Ring {
    fn new(beta: f64, theta: &[f64], pulls: &[f64]) -> Self {
        let positions: Vec<Position> = theta.iter().copied().map(circle::position).collect();
        let (band_width, mut bands) = (0.7 * beta.max(1.0), BTreeMap::<_, Vec<_>>::new());
        for node in circle::order(&positions) {
            let (position, pull) = (positions[node as usize], pulls[node as usize]);
            bands.entry((pull / band_width).floor() as i64).or_default().push(Member {
                node,
                position,
                pull,
            });
        }
        Self { beta, unit: theta.len() as f64 / TURN, band_width, bands }
    }

    fn draw_both_ways(
        &self,
        band: &[Member],
        (position, pull): (Position, f64),
        random: &mut Random,
        link: &mut impl FnMut(u32),
    ) {
        let (count, next) = (band.len(), band.partition_point(|member| member.position < position));
        let ahead = |step: usize| &band[(next + step) % count];
        self.draw_one_way(count, ahead, |m| m.position.wrapping_sub(position), pull, random, link);
        // Less one, so that the two half turns neither overlap nor leave a gap.
        let behind = |step: usize| &band[(next + count - 1 - step) % count];
        self.draw_one_way(
            count,
            behind,
            |m| position.wrapping_sub(m.position).wrapping_sub(1),
            pull,
            random,
            link,
        );
    }

    /// Draws the links to `count` members of a band, in order of distance, up to half a turn.
    ///
    /// The probability at the last distance, with the band's largest pull, bounds all that follow.
    /// So the walk can skip ahead by a geometric number, and accept by the ratio to that bound.
    fn draw_one_way<'a>(
        &self,
        count: usize,
        member: impl Fn(usize) -> &'a Member,
        distance: impl Fn(&Member) -> u32,
        pull: f64,
        random: &mut Random,
        link: &mut impl FnMut(u32),
    ) {
        let (mut step, mut bound) = (0, 1.0);
        while step < count && distance(member(step)) < 1 << 31 {
            let other = member(step);
            let energy = self.beta * (self.unit * f64::from(distance(other))).ln() - pull;
            if random.uniform() * bound < probability(energy - other.pull) {
                link(other.node);
            }
            bound = probability(
                energy - ((other.pull / self.band_width).floor() + 1.0) * self.band_width,
            );
            step = (step + 1).saturating_add((random.uniform().ln() / (-bound).ln_1p()) as usize);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
