//! From values to places along an axis, with round ticks.

use crate::rounded;

pub struct Scale {
    logarithmic: bool,
    /// Of the values, or of their logarithms.
    low: f64,
    high: f64,
}

impl Scale {
    /// Spans the values, with a margin.
    pub fn new(values: impl Iterator<Item = f64>, logarithmic: bool) -> Self {
        let values = values.map(|value| if logarithmic { value.log10() } else { value });
        let (low, high) = values
            .filter(|value| value.is_finite())
            .fold((f64::MAX, f64::MIN), |(a, b), v| (a.min(v), b.max(v)));
        let (low, high) = if low > high { (0.0, 1.0) } else { (low, high) };
        let margin = if high - low > 1e-9 * high.abs() {
            0.06 * (high - low)
        } else {
            0.05 * high.abs().max(1.0)
        };
        Self { logarithmic, low: low - margin, high: high + margin }
    }

    /// From 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.logarithmic { value.max(f64::MIN_POSITIVE).log10() } else { value };
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    pub fn ticks(&self) -> Vec<(f64, String)> {
        let span = self.high - self.low;
        if self.logarithmic && span > 0.7 {
            let factors: &[f64] = if span > 2.2 { &[1.0] } else { &[1.0, 2.0, 5.0] };
            let decades =
                (self.low.floor() as i32..=self.high as i32).step_by(span as usize / 6 + 1);
            let values =
                decades.flat_map(|decade| factors.iter().map(move |f| f * 10f64.powi(decade)));
            return values
                .filter(|v| (self.low..=self.high).contains(&v.log10()))
                .map(|v| (v, rounded(v)))
                .collect();
        }
        let [low, high] =
            [self.low, self.high].map(|end| if self.logarithmic { 10f64.powf(end) } else { end });
        let decade = 10f64.powf(((high - low) / 6.0).log10().floor());
        let steps = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * decade);
        let step = steps.into_iter().find(|step| (high - low) / step <= 6.0).unwrap_or(steps[3]);
        let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
        multiples
            .map(|n| n as f64 * step)
            .map(|value| (value, format!("{value:.decimals$}")))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round() {
        let ticks = |values: [f64; 2], log| {
            Scale::new(values.into_iter(), log)
                .ticks()
                .into_iter()
                .map(|tick| tick.1)
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(ticks([0.0, 5.0], false), "0 1 2 3 4 5");
        assert_eq!(ticks([0.81, 0.93], false), "0.85 0.90");
        assert_eq!(ticks([0.004, 12.0], true), "0.01 0.1 1 10");
        assert_eq!(ticks([1.0, 1.0], false), "0.96 0.98 1.00 1.02 1.04");
    }
}
