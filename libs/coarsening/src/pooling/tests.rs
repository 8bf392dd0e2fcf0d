use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use renorm_graph::structure;

use super::*;
use crate::random_graph;

/// As published: each node's coordinates are the eigenvectors, times their eigenvalues.
fn plain_similarities(graph: &Graph) -> Mat<f64> {
    let (n, components) = (graph.nodes(), structure::components(graph));
    let laplacian = Mat::from_fn(n, n, |i, j| match graph.has_edge(i as u32, j as u32) {
        true => -1.0 / ((graph.degree(i) * graph.degree(j)) as f64).sqrt(),
        false => f64::from(i == j),
    });
    let eigen = laplacian.self_adjoint_eigen(Side::Lower).unwrap();
    let points = eigen.U() * eigen.S();
    let joined =
        |i: usize, j: usize| f64::from(components.block_of()[i] == components.block_of()[j]);
    Mat::from_fn(n, n, |i, j| joined(i, j) * (-(points.row(i) - points.row(j)).norm_l2()).exp())
}

fn plain_measure(z: &Mat<f64>, measure: Measure) -> f64 {
    match measure {
        Measure::Magnitude => z.partial_piv_lu().solve(Mat::<f64>::ones(z.nrows(), 1)).sum(),
        Measure::Spread => z.row_iter().map(|row| 1.0 / row.sum()).sum(),
    }
}

#[test]
fn scores_match_their_definition() {
    // The last is large enough for the inverse to come in pieces.
    for (seed, nodes, edges, stride) in [(0, 40, 45, 1), (1, 30, 150, 1), (2, 330, 700, 60)] {
        let graph = random_graph(seed, nodes, edges);
        let z = plain_similarities(&graph);
        for measure in [Measure::Magnitude, Measure::Spread] {
            for ((kept, gone), found) in
                graph.edges().zip(scores(&graph, measure).unwrap()).step_by(stride)
            {
                let mut after = z.clone();
                for &w in
                    graph.neighbours(gone as usize).iter().filter(|&&w| !graph.has_edge(kept, w))
                {
                    let (kept, gone, w) = (kept as usize, gone as usize, w as usize);
                    after[(kept, w)] = z[(kept, w)].max(z[(gone, w)]);
                    after[(w, kept)] = after[(kept, w)];
                }
                let old = |index: usize| index + usize::from(index >= gone as usize);
                let after = Mat::from_fn(nodes - 1, nodes - 1, |i, j| after[(old(i), old(j))]);
                let expected = plain_measure(&after, measure) - plain_measure(&z, measure);
                assert!((found - expected).abs() < 1e-9, "{kept}-{gone}: {found} ≠ {expected}");
            }
        }
    }
}

#[test]
fn rounds_reach_the_target_with_connected_blocks() {
    let graph = random_graph(3, 200, 700);
    for measure in [Measure::Magnitude, Measure::Spread] {
        let found = blocks(&graph, measure, 25, Random::new(0, ""), &|_, _| ()).unwrap();
        assert_eq!(found.count(), 25);
        assert!(
            (0..25).all(|b| structure::components(&graph.induced(found.members(b))).count() == 1)
        );
    }
}

#[test]
fn a_graph_past_the_limits_is_refused() {
    let error = |graph: Graph, measure| scores(&graph, measure).unwrap_err().to_string();
    let path = Graph::from_edges(30_000, (1..30_000).map(|node| (node, node - 1)));
    assert!(error(path, Measure::Magnitude).contains("at most 25000 nodes"));
    let star = Graph::from_edges(80_000, (1..80_000).map(|leaf| (0, leaf)));
    assert!(error(star, Measure::Spread).contains("paths of two steps"));
}
