//! How well coordinates describe a graph, in near-linear time.

use std::collections::BTreeMap;
use std::f64::consts::{LN_2, LN_10, PI};

use rayon::prelude::*;
use renorm_graph::{Graph, Random};

use crate::Coordinates;
use crate::field::{Field, Tolerance, View};

const PRECISE: Tolerance = Tolerance { energy: 4.0, ratio: 1.25, horizon: f32::INFINITY };
/// Above this many nodes, the likelihood is summed over a sample of about as many.
const SAMPLED_NODES: usize = 1 << 15;
const ROUTES: usize = 10_000;
const SAMPLED_PAIRS: usize = 2_000_000;

/// `Σ_links ln p + Σ_others ln(1 − p)`, which is `−Σ_links E + Σ_all ln(1 − p)`, to about 0.1%.
pub fn log_likelihood(graph: &Graph, coordinates: &Coordinates) -> f64 {
    summed_over(graph, coordinates, SAMPLED_NODES)
}

fn summed_over(graph: &Graph, coordinates: &Coordinates, most: usize) -> f64 {
    let energy = coordinates.energies();
    let of_links = |node: usize| {
        let later = graph.neighbours(node).iter().filter(|&&other| other as usize > node);
        later.map(|&other| energy(node as u32, other)).sum()
    };
    let links: Vec<f64> = (0..graph.nodes()).into_par_iter().map(of_links).collect();

    // A node's term grows with its degree, and so does its chance to be in the sample.
    let order = coordinates.order();
    let total = (2 * graph.edge_count() + graph.nodes()) as f64;
    let rate = if graph.nodes() > most { most as f64 / total } else { 1.0 };
    let (mut sample, mut due) = (Vec::new(), 0.5);
    for (rank, &node) in order.iter().enumerate() {
        let chance = (rate * (graph.degree(node as usize) + 1) as f64).min(1.0);
        due += chance;
        if due >= 1.0 {
            due -= 1.0;
            sample.push((rank, chance));
        }
    }
    let (positions, pulls) = coordinates.for_field(&order);
    let field = Field::new(coordinates.beta, &positions, &pulls);
    let of_pairs = |view: &mut View, &(rank, chance): &(usize, f64)| {
        field.look(rank, positions[rank], 1.0, PRECISE, view);
        f64::from(view.cost_of_no_links(coordinates.beta as f32, 0.0, pulls[rank])) / chance
    };
    let pairs: Vec<f64> = sample.par_iter().map_init(View::default, of_pairs).collect();
    -(links.iter().sum::<f64>() + LN_2 * pairs.iter().sum::<f64>() / 2.0)
}

/// Pairs of like rescaled distance `χ = e^(E/β)`.
#[derive(Clone, Copy, Default)]
pub struct DistanceBin {
    pub pairs: f64,
    pub links: f64,
    pub mean_chi: f64,
}

/// Five bins to a decade of χ. Links are all counted. Pairs are sampled by how far apart they lie in
/// the angular order, evenly within each doubling, so the few close ones are not missed.
pub fn distance_bins(graph: &Graph, coordinates: &Coordinates) -> Vec<DistanceBin> {
    let (energy, order, nodes) = (coordinates.energies(), coordinates.order(), graph.nodes());
    let ln_chi = |i, j| energy(i, j) / coordinates.beta;
    let bin = |ln_chi: f64| (5.0 * ln_chi / LN_10).floor() as i64;
    let (mut bins, mut random) = (BTreeMap::<i64, DistanceBin>::new(), Random::new(0, "pairs"));
    for start in (0..).map(|doubling| 1usize << doubling).take_while(|&start| 2 * start <= nodes) {
        let width = start.min(nodes / 2 + 1 - start);
        let draws = (width * nodes).min(SAMPLED_PAIRS / 4);
        for draw in 0..draws {
            let pair = if draws == width * nodes { draw } else { random.below(width * nodes) };
            let (rank, gap) = (pair % nodes, start + pair / nodes);
            // Opposite nodes are met from both ends.
            let weight =
                (width * nodes) as f64 / draws as f64 / if 2 * gap == nodes { 2.0 } else { 1.0 };
            let ln_chi = ln_chi(order[rank], order[(rank + gap) % nodes]);
            let bin = bins.entry(bin(ln_chi)).or_default();
            bin.pairs += weight;
            bin.mean_chi += weight / bin.pairs * (ln_chi.exp() - bin.mean_chi);
        }
    }
    for (i, j) in graph.edges() {
        bins.entry(bin(ln_chi(i, j))).and_modify(|bin| bin.links += 1.0);
    }
    bins.into_values().collect()
}

/// The share of sampled pairs between which a packet arrives by always stepping to the neighbour
/// nearest its target. It is dropped where no neighbour is strictly nearer.
pub fn greedy_success(graph: &Graph, coordinates: &Coordinates) -> f64 {
    if graph.nodes() < 2 {
        return f64::NAN;
    }
    // cosh x = cosh(r − r') + 2 sinh r sinh r' sin²(Δ/2), from values that are taken once a node.
    let point = |(r, theta): (f64, &f64)| (r.exp(), r.sinh(), (theta / 2.0).sin_cos());
    let points: Vec<_> =
        coordinates.hyperbolic_radii().into_par_iter().zip(&coordinates.theta).map(point).collect();
    let cosh_distance = |a: usize, b: usize| {
        let ((exp_a, sinh_a, (sin_a, cos_a)), (exp_b, sinh_b, (sin_b, cos_b))) =
            (points[a], points[b]);
        (exp_a / exp_b + exp_b / exp_a) / 2.0
            + 2.0 * sinh_a * sinh_b * (sin_a * cos_b - cos_a * sin_b).powi(2)
    };
    let arrives = |&route: &usize| {
        let (mut at, target) = distinct_pair(Random::new(0, "routes").of(route), graph.nodes());
        while !graph.has_edge(at as u32, target as u32) {
            let steps = graph
                .neighbours(at)
                .iter()
                .map(|&next| (cosh_distance(next as usize, target), next));
            match steps.min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((distance, next)) if distance < cosh_distance(at, target) => {
                    at = next as usize
                }
                _ => return false,
            }
        }
        true
    };
    (0..ROUTES).into_par_iter().filter(arrives).count() as f64 / ROUTES as f64
}

/// The share of sampled pairs for which the shorter way round turns alike in two sets of angles,
/// in the better of the two mirror images. Chance is 0.5.
pub fn c_score(a: &[f64], b: &[f64]) -> f64 {
    if a.len() < 2 {
        return f64::NAN;
    }
    let random = Random::new(0, "c-score");
    let agrees = |&pair: &usize| {
        let (i, j) = distinct_pair(random.of(pair), a.len());
        let turn = |theta: &[f64]| (theta[j] > theta[i]) == ((theta[j] - theta[i]).abs() < PI);
        turn(a) == turn(b)
    };
    let share =
        (0..SAMPLED_PAIRS).into_par_iter().filter(agrees).count() as f64 / SAMPLED_PAIRS as f64;
    share.max(1.0 - share)
}

fn distinct_pair(mut random: Random, nodes: usize) -> (usize, usize) {
    let first = random.below(nodes);
    (first, (first + 1 + random.below(nodes - 1)) % nodes)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;
    use crate::generator::draw_graph;
    use crate::mean_field::probability;

    #[test]
    fn the_fast_sums_match_those_over_all_pairs() {
        for (gamma, beta, bunched) in
            [(2.1, 0.5, false), (2.5, 1.2, true), (3.5, 1.5, false), (2.5, 4.0, true)]
        {
            let (graph, mut truth) = draw_graph(1500, gamma, beta, 8.0, Random::new(0, ""));
            if bunched {
                truth.theta.iter_mut().for_each(|theta| *theta += 0.15 * (5.0 * *theta).sin());
            }
            let (energy, mut exact) = (truth.energies(), 0.0);
            let (positions, pulls) = truth.for_field(&(0..1500).collect::<Vec<_>>());
            let (field, mut view) = (Field::new(beta, &positions, &pulls), View::default());
            for (i, node) in (0..).zip(0..1500) {
                field.look(node, positions[node], 1.0, PRECISE, &mut view);
                let found = f64::from(view.expected_degree(beta as f32, 0.0, pulls[node]));
                let others = || (0..1500).filter(|&j| j != i);
                let degree: f64 = others().map(|j| probability(energy(i, j))).sum();
                assert!(
                    (found / degree - 1.0).abs() < 0.02,
                    "β {beta}, node {i}: {found} ≠ {degree}"
                );
                let sign = |j| if graph.has_edge(i, j) { 1.0 } else { -1.0 };
                exact +=
                    others().map(|j| probability(sign(j) * energy(i, j)).ln()).sum::<f64>() / 2.0;
            }
            let found = log_likelihood(&graph, &truth);
            assert!((found / exact - 1.0).abs() < 1e-3, "β {beta}: {found} ≠ {exact}");
        }
    }

    #[test]
    fn the_sampled_likelihood_matches_the_sum_over_all_nodes() {
        let (graph, truth) = draw_graph(150_000, 2.3, 1.5, 8.0, Random::new(0, ""));
        let [sampled, whole] = [SAMPLED_NODES, usize::MAX].map(|n| summed_over(&graph, &truth, n));
        assert!(sampled != whole && (sampled / whole - 1.0).abs() < 1e-3, "{sampled} ≠ {whole}");
    }

    #[test]
    fn links_by_distance_follow_the_model() {
        let (graph, truth) = draw_graph(20_000, 2.5, 2.0, 10.0, Random::new(0, ""));
        let bins = distance_bins(&graph, &truth);
        let pairs: f64 = bins.iter().map(|bin| bin.pairs).sum();
        assert!((pairs / (20_000.0 * 19_999.0 / 2.0) - 1.0).abs() < 1e-4);
        for bin in bins.iter().filter(|bin| bin.links > 1000.0) {
            assert!((bin.links / bin.pairs * (1.0 + bin.mean_chi.powi(2)) - 1.0).abs() < 0.15);
        }
    }

    #[test]
    fn the_c_score_ignores_rotation_and_mirroring_but_not_a_fold() {
        let theta = draw_graph(1000, 2.5, 1.5, 1.0, Random::new(0, "")).1.theta;
        let mapped =
            |f: fn(f64) -> f64| theta.iter().map(|&t| f(t).rem_euclid(TAU)).collect::<Vec<_>>();
        assert_eq!(c_score(&theta, &mapped(|t| 1.0 - t)), 1.0);
        assert!(c_score(&theta, &mapped(|t| 2.0 * (t - PI).abs())) < 0.6);
    }
}
