//! The exponent γ of the degree distribution: Hill's estimator, with the length of the tail chosen
//! by the double bootstrap of Danielsson et al., as Voitalov et al. (2019) apply it to networks.

use rayon::prelude::*;
use renorm_graph::{Graph, Random};

const RESAMPLES: usize = 200;

/// NaN for fewer than 100 linked nodes.
pub fn degree_exponent(graph: &Graph) -> f64 {
    let mut random = Random::new(0, "tail");
    // Noise breaks the ties between whole degrees, which would make the estimate jump.
    let degrees = (0..graph.nodes()).map(|node| graph.degree(node)).filter(|&degree| degree > 0);
    let logs = degrees.map(|degree| (degree as f64 + random.uniform() - 0.5).ln()).collect();
    exponent(logs, random)
}

fn exponent(mut logs: Vec<f64>, random: Random) -> f64 {
    if logs.len() < 100 {
        return f64::NAN;
    }
    logs.sort_unstable_by(|a, b| b.total_cmp(a));
    let larger = logs.len() as f64 / 2f64.sqrt();
    let [first, second] =
        [larger as usize, logs.len() / 2].map(|size| errors(&logs, size, random.of(size)));
    let best = |errors: &[f64], from: usize| {
        (from..errors.len()).min_by(|&a, &b| errors[a].total_cmp(&errors[b])).unwrap_or(from) as f64
    };
    // The smaller resamples cannot need the longer tail; where they seem to, the minimum is a fluke.
    let lower_bounds = (2..second.len()).step_by(logs.len() / 200 + 1);
    let mut pairs = lower_bounds.map(|from| (best(&first, from), best(&second, from)));
    let (k1, k2) = pairs.find(|(k1, k2)| k2 <= k1).unwrap_or((2.0, 2.0));
    let factor =
        (k1.ln() / (2.0 * larger.ln() - k1.ln())).powf(2.0 * (1.0 - k1.ln() / larger.ln()));
    let tail = ((k1 * k1 / k2 * factor).round() as usize).clamp(2, logs.len() - 1);
    1.0 + 1.0 / (logs[..tail].iter().sum::<f64>() / tail as f64 - logs[tail])
}

/// For each length of the tail, the sum over resamples of `(M₂ − 2M₁²)²`, which a power law makes 0.
fn errors(logs: &[f64], size: usize, random: Random) -> Vec<f64> {
    let of_resample = |index: usize| {
        let (mut random, mut counts) = (random.of(index), vec![0; logs.len()]);
        (0..size).for_each(|_| counts[random.below(logs.len())] += 1);
        let sample =
            logs.iter().zip(counts).flat_map(|(&log, count)| std::iter::repeat_n(log, count));
        let (mut sum, mut squares) = (0.0, 0.0);
        let error = |(k, log): (usize, f64)| {
            let (mean, mean_square) = (sum / k as f64, squares / k as f64);
            (sum, squares) = (sum + log, squares + log * log);
            (mean_square - 2.0 * log * mean + log * log - 2.0 * (mean - log).powi(2)).powi(2)
        };
        sample.take(size * 99 / 100).enumerate().map(error).collect::<Vec<f64>>()
    };
    let mut totals = vec![0.0; size * 99 / 100];
    for first in (0..RESAMPLES).step_by(8) {
        for errors in (first..first + 8).into_par_iter().map(of_resample).collect::<Vec<_>>() {
            totals.iter_mut().zip(errors).for_each(|(total, error)| *total += error);
        }
    }
    totals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_is_found_above_a_body_that_is_no_power_law() {
        for gamma in [2.2, 2.7, 3.5] {
            let mut random = Random::new(0, "");
            let mut draw =
                || (random.uniform().powf(1.0 / (1.0 - gamma)) + random.uniform() - 0.5).ln();
            let found =
                exponent((0..30_000).map(|_| draw()).collect(), Random::new(0, "resamples"));
            assert!((found / gamma - 1.0).abs() < 0.06, "{found} for {gamma}");
        }
    }
}
