//! The mean δ over ordered quadruples of uniform nodes, as the JSGNN paper defines it. A quadruple
//! counts only if its first pairing has the largest sum, so this is `8 H / n⁴`, where `H` sums δ over
//! the sets of four.

use renorm_graph::Random;

use crate::distances::{Distances, MAX_NODES};
use crate::{Delta, Subgraph, excess};

/// Exact if there are at most `samples` sets of four.
pub fn delta(ball: &Subgraph, hops: usize, samples: usize, mut random: Random) -> Delta {
    let nodes = ball.nodes();
    if nodes > MAX_NODES {
        return Delta { value: 0.0, low: 0.0, high: hops as f32 / 3.0 };
    }
    let distances = Distances::of(ball);
    let n = nodes as f64;
    let (value, error) = if n * (n - 1.0) * (n - 2.0) * (n - 3.0) / 24.0 <= samples as f64 {
        let matrix: Vec<usize> =
            (0..nodes * nodes).map(|at| distances.between(at / nodes, at % nodes)).collect();
        let triples =
            (0..nodes).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
        let sets = triples.flat_map(|[a, b, c]| (0..c).map(move |d| [a, b, c, d]));
        (
            4.0 * sets.map(|set| excess(|a, b| matrix[a * nodes + b], set)).sum::<usize>() as f64
                / n.powi(4),
            0.0,
        )
    } else {
        let mut draw = |_| {
            excess(|a, b| distances.between(a, b), [(); 4].map(|()| random.below(nodes))) as f64
                / 6.0
        };
        let (sum, squares) =
            (0..samples).map(&mut draw).fold((0.0, 0.0), |(s, q), x| (s + x, q + x * x));
        let (count, mean) = (samples as f64, sum / samples as f64);
        // Where no sample had any excess, one more might have.
        (mean, ((squares / count - mean * mean).max(1.0 / (36.0 * count)) / count).sqrt())
    };
    Delta {
        value: value as f32,
        low: (value - 2.0 * error).max(0.0) as f32,
        high: (value + 2.0 * error) as f32,
    }
}
