//! How well coordinates describe a graph, in near-linear time.

use std::f64::consts::{LN_2, PI, TAU};

use rayon::prelude::*;
use renorm_graph::{Graph, Random};

use crate::Coordinates;
use crate::circle::{self, Position};
use crate::field::{Field, Tolerance, View, to_field_pull};

const PRECISE: Tolerance = Tolerance { energy: 4.0, ratio: 1.25 };
const ROUTES: usize = 10_000;
const SAMPLED_PAIRS: usize = 2_000_000;

/// Measures each node's view of all the others, given its pull.
fn per_node(
    coordinates: &Coordinates,
    measure: impl Fn(&View, f32, f32) -> f32 + Sync,
) -> Vec<f64> {
    let (beta, order) = (coordinates.beta, coordinates.order());
    let (pulls, circumference) = (coordinates.pulls(), TAU * coordinates.radius);
    // In angular order, one node's view is mostly in cache from the last one's.
    let (positions, pulls): (Vec<Position>, Vec<f32>) = (order.iter().map(|&node| node as usize))
        .map(|node| {
            (
                circle::position(coordinates.theta[node]),
                to_field_pull(pulls[node], beta, circumference),
            )
        })
        .unzip();
    let field = Field::new(beta, &positions, &pulls);
    let measure = |view: &mut View, rank: usize| {
        field.look(rank, positions[rank], 1.0, PRECISE, view);
        measure(view, beta as f32, pulls[rank])
    };
    let by_rank: Vec<f32> =
        (0..order.len()).into_par_iter().map_init(View::default, measure).collect();
    let mut by_node = vec![0.0; order.len()];
    order.iter().zip(by_rank).for_each(|(&node, value)| by_node[node as usize] = value.into());
    by_node
}

pub fn expected_degrees(coordinates: &Coordinates) -> Vec<f64> {
    per_node(coordinates, |view, beta, pull| view.expected_degree(beta, 0.0, pull))
}

/// `Σ_links ln p + Σ_others ln(1 − p)`, which is `−Σ_links E + Σ_all ln(1 − p)`, to about 0.1%.
pub fn log_likelihood(graph: &Graph, coordinates: &Coordinates) -> f64 {
    let energy = coordinates.energies();
    let of_links =
        |node: usize| graph.neighbours(node).iter().map(|&other| energy(node as u32, other)).sum();
    let links: Vec<f64> = (0..graph.nodes()).into_par_iter().map(of_links).collect();
    let pairs = per_node(coordinates, |view, beta, pull| view.cost_of_no_links(beta, 0.0, pull));
    -(links.iter().sum::<f64>() + LN_2 * pairs.iter().sum::<f64>()) / 2.0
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
            for (i, found) in (0..).zip(expected_degrees(&truth)) {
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
    fn the_c_score_ignores_rotation_and_mirroring_but_not_a_fold() {
        let theta = draw_graph(1000, 2.5, 1.5, 1.0, Random::new(0, "")).1.theta;
        let mapped =
            |f: fn(f64) -> f64| theta.iter().map(|&t| f(t).rem_euclid(TAU)).collect::<Vec<_>>();
        assert_eq!(c_score(&theta, &mapped(|t| 1.0 - t)), 1.0);
        assert!(c_score(&theta, &mapped(|t| 2.0 * (t - PI).abs())) < 0.6);
    }
}
