//! Coordinates from links alone, in near-linear time.
//!
//! 1. `beta` finds the β at which the model closes as many triangles as the graph.
//! 2. `arrange` orders the nodes by their links, from a coarse version of the graph down.
//! 3. `polish` raises the full likelihood by small moves, and fits each κ to its node's degree.

mod anneal;
mod arcs;
mod arrange;
mod beta;
mod comparison;
#[cfg(feature = "cuda")]
mod cuda;
mod level;
mod matching;
mod polish;
mod refiner;

use std::f64::consts::{PI, TAU};

use anyhow::Result;
use renorm_device::Device;
use renorm_graph::{Graph, Random, structure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::arrange::Arranger;
use self::beta::Mixture;
pub use self::comparison::against_cpu;
use self::level::Level;
use self::polish::Polisher;
use self::refiner::Refiner;
use crate::mean_field::{self, MeanField};
use crate::{Coordinates, circle};

/// The range in which β is sought. Below it, clustering hardly depends on β.
pub const BETA_RANGE: [f64; 2] = [0.3, 25.0];
/// The expected degree that an isolated node is given, since a κ of 0 has no radius.
const LEAST_DEGREE: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Effort {
    /// Neighbourhoods stay together, but the order within them is rough.
    Draft,
    #[default]
    Full,
}

pub struct Options {
    /// Inferred from the clustering if unset.
    pub beta: Option<f64>,
    /// The least β that may be inferred.
    pub min_beta: f64,
    pub effort: Effort,
    /// Whether each κ is fitted to the final angles. Otherwise it is right for random ones.
    pub fit_kappa: bool,
    /// Whether μ is the closed form for large graphs. That rescales κ, and changes no probability.
    pub asymptotic_mu: bool,
    /// Coordinates to polish, in place of steps 1 and 2.
    pub start: Option<Coordinates>,
    pub device: Device,
    pub random: Random,
}

impl Options {
    pub fn new(random: Random) -> Self {
        Self {
            beta: None,
            min_beta: BETA_RANGE[0],
            effort: Effort::Full,
            fit_kappa: true,
            asymptotic_mu: false,
            start: None,
            device: Device::Cpu,
            random,
        }
    }
}

pub struct Embedding {
    pub coordinates: Coordinates,
    /// Set if the graph's clustering is that of a β of 1 or less, where most links are long.
    pub weak_clustering: Option<f64>,
}

/// `progress` is told the share of the work that is done.
pub fn embed(
    graph: &Graph,
    mut options: Options,
    progress: &dyn Fn(u64, u64),
) -> Result<Embedding> {
    let refiner = &*refiner::on(options.device)?;
    let polishes = options.effort == Effort::Full || options.fit_kappa;
    let report = |share: f64| progress((1000.0 * share) as u64, if polishes { 2000 } else { 1000 });
    let mut embedding = match options.start.take() {
        Some(start) => {
            // The old μ and κ would not give the degrees under another β.
            let coordinates = match options.beta.filter(|&beta| beta != start.beta) {
                Some(beta) => Coordinates {
                    theta: start.theta,
                    ..at_random_angles(graph, beta, options.asymptotic_mu)
                },
                None => start,
            };
            Embedding { coordinates, weak_clustering: None }
        }
        None => first_order(graph, &options, refiner, &report)?,
    };
    if polishes && graph.nodes() > 1 {
        let mut polisher = Polisher::new(graph, &embedding.coordinates, options.fit_kappa);
        polisher.run(refiner, options.effort, options.random.named("polish"), &|share| {
            report(1.0 + share)
        })?;
        polisher.write(&mut embedding.coordinates);
    }
    Ok(embedding)
}

/// The nodes in an order that keeps neighbourhoods together, at the least cost.
pub fn rough_order(graph: &Graph, random: Random) -> Result<Vec<u32>> {
    let options = Options {
        beta: Some(1.5),
        effort: Effort::Draft,
        fit_kappa: false,
        ..Options::new(random)
    };
    Ok(embed(graph, options, &|_, _| ())?.coordinates.order())
}

/// The β that [`embed`] would infer. `common` is from [`structure::common_neighbours`].
pub fn inferred_beta(graph: &Graph, common: &[u32]) -> f64 {
    Mixture::of(graph).beta_for(beta::observed_clustering(graph, common), BETA_RANGE)
}

fn first_order(
    graph: &Graph,
    options: &Options,
    refiner: &dyn Refiner,
    progress: &dyn Fn(f64),
) -> Result<Embedding> {
    let common = structure::common_neighbours(graph);
    let (clustering, mixture) = (beta::observed_clustering(graph, &common), Mixture::of(graph));
    let weak_clustering = Some(clustering).filter(|&found| found <= mixture.clustering(1.0));
    let inferred = || mixture.beta_for(clustering, [options.min_beta, BETA_RANGE[1]]);
    let beta = options.beta.unwrap_or_else(inferred);

    let mut coordinates = at_random_angles(graph, beta, options.asymptotic_mu);
    let finest = Level::finest(graph, &common, &coordinates.reaches());
    drop(common);
    // Below 1, the model's own temperature would leave trees and lattices in disorder.
    let arranger = Arranger {
        refiner,
        beta: beta.max(1.0) as f32,
        effort: options.effort,
        nodes: graph.nodes(),
        progress,
    };
    let positions = arranger.arrange(finest, options.random.named("arrange"))?;
    coordinates.theta = positions.into_iter().map(circle::angle).collect();
    Ok(Embedding { coordinates, weak_clustering })
}

/// The μ and κ that give each node its degree if the angles, which are left at 0, are random.
fn at_random_angles(graph: &Graph, beta: f64, asymptotic_mu: bool) -> Coordinates {
    let (length, exponent) = (graph.nodes().max(2) as f64, beta.max(1.0));
    let pull_of = |degree: usize| exponent * (degree as f64).max(LEAST_DEGREE).ln();
    let pulls = || (0..graph.nodes()).map(|node| pull_of(graph.degree(node)));
    let (model, classes) =
        (MeanField::new(beta, length), mean_field::classes(pulls(), 0.1 * exponent));
    let mean_degree = graph.mean_degree().clamp(LEAST_DEGREE, 0.99 * length);
    let mu = match asymptotic_mu {
        false => (model.shift_for(&classes, &classes, mean_degree * length) / exponent).exp(),
        true if beta > 1.0 => beta * (PI / beta).sin() / (TAU * mean_degree),
        true if beta < 1.0 => (1.0 - beta) * (2.0 / length).powf(-beta) / (length * mean_degree),
        true => 1.0 / (2.0 * mean_degree * length.ln()),
    };

    let counts: Vec<f64> = classes.iter().map(|class| class.count).collect();
    let degrees: Vec<f64> = classes.iter().map(|class| (class.pull / exponent).exp()).collect();
    let fitted = model.fit(&counts, &degrees);
    let kappa = |pull: f64| {
        let class = classes.partition_point(|class| class.pull < pull).min(classes.len() - 1);
        ((pull + fitted[class].pull - classes[class].pull) / exponent).exp() / mu.sqrt()
    };
    let (kappa, theta) = (pulls().map(kappa).collect(), vec![0.0; graph.nodes()]);
    Coordinates { beta, mu, radius: length / TAU, kappa, theta }
}

#[cfg(test)]
mod tests;
