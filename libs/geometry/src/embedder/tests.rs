use super::*;
use crate::generator::draw_graph;
use crate::quality::{c_score, log_likelihood};

fn options() -> Options {
    Options::new(Random::new(0, "embed"))
}

fn run(graph: &Graph, options: Options) -> Embedding {
    embed(graph, options, &|done, total| assert!(done <= total)).unwrap()
}

/// The largest component of a graph of the model, with its true coordinates.
fn drawn(nodes: usize, gamma: f64, beta: f64, degree: f64) -> (Graph, Coordinates) {
    let (graph, truth) = draw_graph(nodes, gamma, beta, degree, Random::new(1, "test"));
    let kept = structure::largest_component(&graph);
    let pick = |all: &[f64]| kept.iter().map(|&node| all[node as usize]).collect();
    let truth = Coordinates { kappa: pick(&truth.kappa), theta: pick(&truth.theta), ..truth };
    (graph.induced(&kept), truth)
}

#[test]
fn graphs_of_the_model_are_recovered() {
    // The last two fold without the moves of whole arcs.
    for (gamma, beta, degree) in
        [(2.2, 1.3, 20.0), (2.5, 1.5, 10.0), (4.0, 2.0, 6.0), (2.7, 3.0, 7.0)]
    {
        let (graph, truth) = drawn(3000, gamma, beta, degree);
        let Embedding { coordinates: found, weak_clustering } = run(&graph, options());
        let score = c_score(&found.theta, &truth.theta);
        assert!(score > 0.96 && weak_clustering.is_none(), "β {beta}: C-score {score}");
        assert!((found.beta / beta - 1.0).abs() < 0.04, "β {beta}: {}", found.beta);
        assert!(log_likelihood(&graph, &found) > log_likelihood(&graph, &truth));
    }
}

#[test]
fn a_beta_below_one_is_found_and_remarked_on() {
    let graph = drawn(3000, 3.5, 0.8, 20.0).0;
    let Embedding { coordinates, weak_clustering } = run(&graph, options());
    assert!((coordinates.beta - 0.8).abs() < 0.04 && weak_clustering.is_some());
    let floored = run(&graph, Options { min_beta: 1.01, ..options() });
    assert_eq!(floored.coordinates.beta, 1.01);
}

#[test]
fn kappa_gives_each_node_its_degree() {
    let graph = drawn(1000, 2.5, 1.5, 10.0).0;
    let worst_error = |fit_kappa| {
        let found = run(&graph, Options { fit_kappa, ..options() }).coordinates;
        let (energy, nodes) = (found.energies(), graph.nodes() as u32);
        let error = |i: u32| {
            let chances =
                (0..nodes).filter(|&j| j != i).map(|j| mean_field::probability(energy(i, j)));
            (chances.sum::<f64>() / graph.degree(i as usize) as f64).ln().abs()
        };
        (0..nodes).map(error).fold(0.0, f64::max)
    };
    let (fitted, unfitted) = (worst_error(true), worst_error(false));
    assert!(fitted < 0.25 && unfitted > 2.0 * fitted, "{fitted}, {unfitted}");
}

#[test]
fn the_asymptotic_mu_changes_no_probability() {
    let graph = drawn(500, 2.5, 1.5, 10.0).0;
    let draft = |asymptotic_mu| {
        let options =
            Options { effort: Effort::Draft, fit_kappa: false, asymptotic_mu, ..options() };
        run(&graph, Options { beta: Some(2.0), ..options }).coordinates
    };
    let (solved, closed) = (draft(false), draft(true));
    assert!((closed.mu * PI * graph.mean_degree() - 1.0).abs() < 1e-12 && solved.mu > closed.mu);
    assert!(solved.pulls().iter().zip(closed.pulls()).all(|(a, b)| (a - b).abs() < 1e-9));
}

#[test]
fn a_draft_keeps_neighbourhoods_together() {
    let (graph, truth) = drawn(20_000, 2.5, 1.5, 10.0);
    let draft = run(&graph, Options { effort: Effort::Draft, fit_kappa: false, ..options() });
    let inside = |coordinates: &Coordinates| {
        let arcs = renorm_graph::Blocks::consecutive(&coordinates.order(), 512.0);
        let arc = |node: u32| arcs.block_of()[node as usize];
        graph.edges().filter(|&(a, b)| arc(a) == arc(b)).count() as f64
    };
    assert!(inside(&draft.coordinates) > 0.95 * inside(&truth));
}

#[test]
fn earlier_coordinates_are_polished_in_place() {
    let (graph, truth) = drawn(1000, 2.5, 1.5, 10.0);
    let found = run(&graph, Options { start: Some(truth.clone()), ..options() }).coordinates;
    assert_eq!((found.beta, found.mu, found.radius), (truth.beta, truth.mu, truth.radius));
    let moved = found.theta.iter().zip(&truth.theta).map(|(&a, &b)| circle::separation(a, b));
    assert!(moved.sum::<f64>() / 1000.0 < 0.05);
    assert!(log_likelihood(&graph, &found) > log_likelihood(&graph, &truth));
}

#[test]
fn any_graph_gets_finite_coordinates() {
    let grid = (0..900)
        .flat_map(|n| [(n, n + u32::from(n % 30 < 29)), (n, if n < 870 { n + 30 } else { n })]);
    let graphs = [
        Graph::from_edges(0, []),
        Graph::from_edges(1, []),
        Graph::from_edges(300, []),
        Graph::from_edges(2, [(0, 1)]),
        Graph::from_edges(3, [(0, 1), (1, 2), (0, 2)]),
        Graph::from_edges(900, (0..300).map(|pair| (2 * pair, 2 * pair + 1))),
        Graph::from_edges(2000, (1..2000).map(|leaf| (0, leaf))),
        Graph::from_edges(1000, (1..1000).map(|node| (node, node - 1))),
        Graph::from_edges(1000, (1..1000).map(|node| (node, (node - 1) / 3))),
        Graph::from_edges(900, grid),
        Graph::from_edges(250, (0..250).flat_map(|a| (0..a).map(move |b| (a, b)))),
        Graph::from_edges(300, (0..100).flat_map(|a| (100..300).map(move |b| (a, b)))),
    ];
    for (index, graph) in graphs.iter().enumerate() {
        for beta in [None, Some(0.1), Some(1.0), Some(25.0)] {
            let found = run(graph, Options { beta, ..options() }).coordinates;
            let valid = found.nodes() == graph.nodes()
                && found.kappa.iter().all(|&kappa| kappa.is_normal() && kappa > 0.0)
                && found.theta.iter().all(|theta| (0.0..TAU).contains(theta))
                && found.hyperbolic_radii().iter().all(|radius| radius.is_finite())
                && log_likelihood(graph, &found).is_finite();
            assert!(valid, "graph {index} at β {beta:?}");
        }
    }
}
