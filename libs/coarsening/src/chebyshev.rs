//! Smooth functions on an interval, as sums of Chebyshev polynomials.

use std::f64::consts::PI;

pub struct Series {
    interval: [f64; 2],
    pub coefficients: Vec<f64>,
}

impl Series {
    /// The series of this many terms that meets `f` at as many points.
    pub fn of(interval: [f64; 2], terms: usize, f: impl Fn(f64) -> f64) -> Self {
        let [low, high] = interval;
        let angle = |point: usize| PI * (point as f64 + 0.5) / terms as f64;
        let values: Vec<f64> = (0..terms)
            .map(|point| f(low + (high - low) * (1.0 + angle(point).cos()) / 2.0))
            .collect();
        let coefficient = |term: usize| {
            let sum: f64 = (0..terms).map(|p| values[p] * (term as f64 * angle(p)).cos()).sum();
            sum / terms as f64 * if term == 0 { 1.0 } else { 2.0 }
        };
        Self { interval, coefficients: (0..terms).map(coefficient).collect() }
    }

    /// By Clenshaw's recurrence.
    pub fn at(&self, x: f64) -> f64 {
        let x = 2.0 * (x - self.interval[0]) / (self.interval[1] - self.interval[0]) - 1.0;
        let step = |(next, after): (f64, f64), &c: &f64| (2.0 * x * next - after + c, next);
        let (first, second) = self.coefficients.iter().rev().fold((0.0, 0.0), step);
        first - x * second
    }
}
