//! The second smallest eigenvalue of the normalized Laplacian, by Lanczos's iteration.

use rayon::prelude::*;
use renorm_graph::{Graph, Random, structure};

const MAX_STEPS: usize = 5000;

/// Of the largest component, since that of a graph in pieces is 0. NaN if it has no edge.
pub fn spectral_gap(graph: &Graph) -> f64 {
    let graph = graph.induced(&structure::largest_component(graph));
    if graph.edge_count() == 0 {
        return f64::NAN;
    }
    let roots: Vec<f64> =
        (0..graph.nodes()).map(|node| (graph.degree(node) as f64).sqrt()).collect();
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    // The roots of the degrees are the first eigenvector, which rounding keeps bringing back.
    let normalize = |vector: &mut Vec<f64>| {
        let share = dot(vector, &roots) / (2 * graph.edge_count()) as f64;
        vector.iter_mut().zip(&roots).for_each(|(value, root)| *value -= share * root);
        let length = dot(vector, vector).sqrt();
        vector.iter_mut().for_each(|value| *value /= length);
        length
    };
    let mut random = Random::new(0, "lanczos");
    let mut current: Vec<f64> = roots.iter().map(|_| random.uniform() - 0.5).collect();
    normalize(&mut current);

    // Each entry of the tridiagonal matrix: on the diagonal, and before it.
    let (mut entries, mut before, mut link) = (Vec::new(), vec![0.0; graph.nodes()], 0.0);
    let mut earlier = f64::INFINITY;
    for step in 1..=MAX_STEPS {
        let scaled: Vec<f64> =
            current.iter().zip(&roots).map(|(value, root)| value / root).collect();
        before.par_iter_mut().enumerate().with_min_len(4096).for_each(|(node, value)| {
            let sum: f64 = graph.neighbours(node).iter().map(|&other| scaled[other as usize]).sum();
            *value = current[node] - sum / roots[node] - link * *value;
        });
        let diagonal = dot(&before, &current);
        entries.push((diagonal, link));
        before.iter_mut().zip(&current).for_each(|(value, own)| *value -= diagonal * own);
        link = normalize(&mut before);
        std::mem::swap(&mut before, &mut current);
        if link < 1e-9 {
            break;
        } else if step % 25 == 0 {
            let least = least_eigenvalue(&entries);
            if std::mem::replace(&mut earlier, least) - least < 1e-6 * least {
                break;
            }
        }
    }
    least_eigenvalue(&entries)
}

/// By bisection: below it, every pivot of the shifted matrix is positive.
fn least_eigenvalue(entries: &[(f64, f64)]) -> f64 {
    let (mut low, mut high) = (0.0, 2.0);
    for _ in 0..55 {
        let shift = (low + high) / 2.0;
        let pivot = |last: f64, &(diagonal, link): &(f64, f64)| {
            Some(diagonal - shift - link * link / last).filter(|&pivot| pivot > 0.0)
        };
        *(if entries.iter().try_fold(1.0, pivot).is_some() { &mut low } else { &mut high }) = shift;
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closed_forms_are_met() {
        let ring = Graph::from_edges(
            703,
            (0..700).map(|node| (node, (node + 1) % 700)).chain([(701, 702)]),
        );
        let complete = Graph::from_edges(9, (0..9).flat_map(|a| (0..a).map(move |b| (a, b))));
        let star = Graph::from_edges(50, (1..50).map(|leaf| (0, leaf)));
        let cases = [
            (ring, 1.0 - (std::f64::consts::TAU / 700.0).cos()),
            (complete, 9.0 / 8.0),
            (star, 1.0),
            (Graph::from_edges(2, [(0, 1)]), 2.0),
        ];
        for (graph, expected) in cases {
            assert!((spectral_gap(&graph) / expected - 1.0).abs() < 1e-6, "{expected}");
        }
    }
}
