//! β from the clustering: the value at which the model closes as many triangles as the graph.
//!
//! A node's clustering depends on its hidden degree, not on the degree that it happened to get.
//! Taking one for the other biases β low, so the hidden degrees are first recovered as the mixture
//! of Poisson laws that best explains the observed ones.

use std::collections::BTreeMap;

use rayon::prelude::*;
use renorm_graph::{Graph, structure};

use crate::mean_field::{MeanField, bisect, probability};

const SAMPLES: usize = 1 << 13;
/// Between the hidden degrees of neighbouring classes.
const CLASS_RATIO: f64 = 1.25;

/// A node's weight in the mean clustering is its degree less one, up to this. Equal weights would
/// let the nodes of degree 2, whose clustering is 0 or 1, make most of the noise.
const MAX_WEIGHT: usize = 5;

pub fn observed_clustering(graph: &Graph, common_neighbours: &[u32]) -> f64 {
    let (mut sum, mut weights) = (0.0, 0.0);
    for (node, clustering) in
        structure::local_clustering(graph, common_neighbours).iter().enumerate()
    {
        let weight = graph.degree(node).saturating_sub(1).min(MAX_WEIGHT) as f64;
        (sum, weights) = (sum + weight * clustering.unwrap_or(0.0), weights + weight);
    }
    sum / f64::max(weights, 1.0)
}

/// The mean weight at a Poisson degree: the sum of the chances that it is above 1, 2, and so on.
fn expected_weight(mean: f64) -> f64 {
    let (mut exactly, mut above, mut weight) = ((-mean).exp(), -(-mean).exp_m1(), 0.0);
    for degree in 1..=MAX_WEIGHT {
        exactly *= mean / degree as f64;
        above -= exactly;
        weight += above;
    }
    weight
}

/// The distribution of hidden degrees.
pub struct Mixture {
    degrees: Vec<f64>,
    counts: Vec<f64>,
}

impl Mixture {
    /// By expectation–maximization. Isolated nodes count as unobserved, since a graph that comes
    /// as a list of edges or as a largest component has lost them.
    pub fn of(graph: &Graph) -> Self {
        let mut observed: BTreeMap<usize, f64> = BTreeMap::new();
        for degree in (0..graph.nodes()).map(|node| graph.degree(node)).filter(|&degree| degree > 0)
        {
            *observed.entry(degree).or_default() += 1.0;
        }
        let largest = observed.keys().next_back().map_or(1.0, |&degree| degree as f64);
        let ladder = std::iter::successors(Some(largest), |degree| Some(degree / CLASS_RATIO));
        let degrees: Vec<f64> = ladder.take_while(|&degree| degree >= 0.5).collect();
        let seen = |mean: f64| -(-mean).exp_m1();
        // Poisson likelihoods, relative to that at the observed degree so that none overflows.
        let likelihoods = |&k: &usize| -> Vec<f64> {
            let k = k as f64;
            degrees
                .iter()
                .map(|&mean| ((k * (mean / k).ln() - mean + k).max(-600.0)).exp() / seen(mean))
                .collect()
        };
        let table: Vec<Vec<f64>> = observed.keys().map(likelihoods).collect();
        let mut counts = vec![1.0; degrees.len()];
        for _ in 0..100 {
            let mut next = vec![0.0; degrees.len()];
            for (row, nodes) in table.iter().zip(observed.values()) {
                let total: f64 =
                    row.iter().zip(&counts).map(|(likelihood, count)| likelihood * count).sum();
                (0..next.len())
                    .for_each(|class| next[class] += nodes * row[class] * counts[class] / total);
            }
            counts = next.into_iter().map(|count| count.max(1e-9)).collect();
        }
        let classes = degrees.into_iter().zip(counts).filter(|&(_, count)| count > 1e-3);
        let (degrees, counts) =
            classes.map(|(degree, count)| (degree, count / seen(degree))).unzip();
        Self { degrees, counts }
    }

    /// What the model expects of [`observed_clustering`].
    pub fn clustering(&self, beta: f64) -> f64 {
        if self.counts.is_empty() {
            return 0.0;
        }
        let model = MeanField::new(beta, self.counts.iter().sum());
        let classes = model.fit(&self.counts, &self.degrees);
        let weight = |(count, &mean): (&f64, &f64)| count * expected_weight(mean);
        let centres = Choice::new(self.counts.iter().zip(&self.degrees).map(weight));
        let neighbours: Vec<Choice> = (classes.iter())
            .map(|centre| {
                Choice::new(
                    classes.iter().map(|c| c.count * model.probability(centre.pull + c.pull)),
                )
            })
            .collect();
        let closes = |sample: usize| {
            let [centre, class_a, class_b, length_a, length_b] = quasi_random(sample);
            let centre = centres.pick(centre);
            let [(pull_a, a), (pull_b, b)] =
                [(class_a, length_a), (class_b, length_b)].map(|(class, length)| {
                    let pull = classes[neighbours[centre].pick(class)].pull;
                    (pull, model.link_length(classes[centre].pull + pull, length))
                });
            // On the same side of the centre or on opposite ones, with equal chance.
            let linked = |gap: f64| probability(model.farthest + beta * gap.ln() - pull_a - pull_b);
            (linked((a - b).abs()) + linked((a + b).min(2.0 - a - b))) / 2.0
        };
        let samples: Vec<f64> = (1..SAMPLES + 1).into_par_iter().map(closes).collect();
        samples.iter().sum::<f64>() / SAMPLES as f64
    }

    /// The same samples serve every β, so the clustering is a smooth function of it.
    pub fn beta_for(&self, clustering: f64, [lowest, highest]: [f64; 2]) -> f64 {
        let excess = |ln_beta: f64| self.clustering(ln_beta.exp()) - clustering;
        match excess(lowest.ln()) >= 0.0 {
            true => lowest,
            false => bisect(lowest.ln(), highest.ln(), 11, excess).exp(),
        }
    }
}

/// Points that fill the unit cube evenly: multiples of the square roots of primes.
fn quasi_random(index: usize) -> [f64; 5] {
    [2.0, 3.0, 5.0, 7.0, 11.0].map(|prime: f64| (index as f64 * prime.sqrt()).fract())
}

/// A choice by weights, held as their running sum.
struct Choice(Vec<f64>);

impl Choice {
    fn new(weights: impl Iterator<Item = f64>) -> Self {
        let mut total = 0.0;
        Self(
            weights
                .map(|weight| {
                    total += weight;
                    total
                })
                .collect(),
        )
    }

    fn pick(&self, quantile: f64) -> usize {
        let (total, others) = self.0.split_last().expect("at least one class");
        others.partition_point(|&sum| sum < quantile * total)
    }
}
