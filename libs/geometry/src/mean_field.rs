//! The model with its angles averaged out, on classes of nodes that share a pull.

use std::collections::BTreeMap;

const LOWEST_ENERGY: f64 = -15.0;
const STEP: f64 = 0.05;
const STEPS: usize = 1200;

/// Some nodes that are treated alike. The count need not be whole.
#[derive(Clone, Copy)]
pub struct Class {
    pub count: f64,
    pub pull: f64,
}

/// Merges pulls that lie within `width`.
pub fn classes(pulls: impl IntoIterator<Item = f64>, width: f64) -> Vec<Class> {
    let mut bins: BTreeMap<i64, (f64, f64)> = BTreeMap::new();
    for pull in pulls {
        let (count, sum) = bins.entry((pull / width).floor() as i64).or_default();
        (*count, *sum) = (*count + 1.0, *sum + pull);
    }
    bins.into_values().map(|(count, sum)| Class { count, pull: sum / count }).collect()
}

/// Tabulates `G(χ) = ∫₀^χ du / (1 + u^β)` against the energy `β ln χ`.
pub struct MeanField {
    pub beta: f64,
    /// `β ln d` at the far side of the circle.
    pub farthest: f64,
    ln_g: Vec<f64>,
}

impl MeanField {
    pub fn new(beta: f64, circumference: f64) -> Self {
        let chi = |step: usize| ((LOWEST_ENERGY + STEP * step as f64) / beta).exp();
        let (mut g, mut ln_g) = (chi(0), Vec::with_capacity(STEPS + 1));
        for step in 0..=STEPS {
            ln_g.push(g.ln());
            g += (chi(step + 1) - chi(step))
                * probability(LOWEST_ENERGY + STEP * (step as f64 + 0.5));
        }
        Self { beta, farthest: beta * (circumference / 2.0).ln(), ln_g }
    }

    fn ln_g(&self, energy: f64) -> f64 {
        if energy < LOWEST_ENERGY {
            return energy / self.beta;
        }
        let at = ((energy - LOWEST_ENERGY) / STEP).min(STEPS as f64);
        let step = (at as usize).min(STEPS - 1);
        self.ln_g[step] + (at - step as f64) * (self.ln_g[step + 1] - self.ln_g[step])
    }

    /// The chance of a link between two nodes at random angles, whose pulls add up to `pull`.
    pub fn probability(&self, pull: f64) -> f64 {
        let energy = self.farthest - pull;
        (self.ln_g(energy) - energy / self.beta).exp()
    }

    /// The length of such a link at a quantile, as a share of half the circle.
    pub fn link_length(&self, pull: f64, quantile: f64) -> f64 {
        let farthest = self.farthest - pull;
        let ln_g = self.ln_g(farthest) + quantile.ln();
        let energy = match self.ln_g.partition_point(|&entry| entry < ln_g).min(STEPS) {
            0 => ln_g * self.beta,
            next => {
                let within = (ln_g - self.ln_g[next - 1]) / (self.ln_g[next] - self.ln_g[next - 1]);
                LOWEST_ENERGY + STEP * ((next - 1) as f64 + within.min(1.0))
            }
        };
        ((energy - farthest) / self.beta).exp().min(1.0)
    }

    pub fn expected_degree(&self, pull: f64, others: &[Class]) -> f64 {
        others.iter().map(|other| other.count * self.probability(pull + other.pull)).sum()
    }

    /// What to add to every pair's pull for the `degrees` of all of `a` towards `b` to add up.
    pub fn shift_for(&self, a: &[Class], b: &[Class], degrees: f64) -> f64 {
        let total = |shift: f64| {
            a.iter().map(|a| a.count * self.expected_degree(a.pull + shift, b)).sum::<f64>()
        };
        bisect(-1000.0, 1000.0, 40, |shift| total(shift) - degrees)
    }

    /// The pulls that give classes of `counts` nodes their expected `degrees`.
    pub fn fit(&self, counts: &[f64], degrees: &[f64]) -> Vec<Class> {
        let exponent = self.beta.max(1.0);
        let most = 0.99 * counts.iter().sum::<f64>();
        let mut classes: Vec<Class> = counts
            .iter()
            .zip(degrees)
            .map(|(&count, degree)| Class { count, pull: exponent * degree.ln() })
            .collect();
        for _ in 0..100 {
            let excess = |(class, degree): (&Class, &f64)| {
                (self.expected_degree(class.pull, &classes) / degree.min(most)).ln()
            };
            let excesses: Vec<f64> = classes.iter().zip(degrees).map(excess).collect();
            // Both ends of each link move, so a full step would overshoot.
            classes
                .iter_mut()
                .zip(&excesses)
                .for_each(|(class, excess)| class.pull -= 0.6 * exponent * excess);
            if excesses.iter().all(|excess| excess.abs() < 2e-3) {
                break;
            }
        }
        classes
    }
}

pub fn probability(energy: f64) -> f64 {
    1.0 / (1.0 + energy.exp())
}

/// Where a rising function crosses zero, or the nearer end if it does not.
pub fn bisect(
    mut low: f64,
    mut high: f64,
    steps: usize,
    mut rising: impl FnMut(f64) -> f64,
) -> f64 {
    for _ in 0..steps {
        let middle = (low + high) / 2.0;
        *(if rising(middle) < 0.0 { &mut low } else { &mut high }) = middle;
    }
    (low + high) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_matches_the_closed_forms() {
        // G is the arctangent at β = 2, and ln(1 + χ) at β = 1.
        let (two, one) = (MeanField::new(2.0, 2000.0), MeanField::new(1.0, 2000.0));
        for scale in [1e-3, 1.0, 40.0, 5000.0f64] {
            let (far, close) =
                (1000.0 / scale, |found: f64, exact: f64| (found / exact - 1.0).abs() < 2e-3);
            assert!(close(two.probability(2.0 * scale.ln()), far.atan() / far), "{scale}");
            assert!(close(one.probability(scale.ln()), far.ln_1p() / far), "{scale}");
            assert!(
                close(two.link_length(2.0 * scale.ln(), 0.3), (0.3 * far.atan()).tan() / far),
                "{scale}"
            );
        }
    }
}
