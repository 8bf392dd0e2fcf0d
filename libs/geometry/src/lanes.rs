//! Logarithms and exponentials that vectorize, unlike the C library's.

pub use renorm_device::vectorized;

/// `log2 x`, at most 0.09 too low: a float's bits are a piecewise linear logarithm.
#[inline(always)]
pub fn rough_log2(x: f32) -> f32 {
    x.to_bits() as i32 as f32 * (1.0 / (1 << 23) as f32) - 127.0
}

/// The inverse of [`rough_log2`].
#[inline(always)]
pub fn rough_exp2(x: f32) -> f32 {
    f32::from_bits(((x + 127.0) * (1 << 23) as f32) as u32)
}

/// `log2 x` for `x > 0`, to 7e-5.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    let mantissa = f32::from_bits(x.to_bits() & 0x007f_ffff | 0x3f80_0000);
    ((x.to_bits() >> 23) as i32 - 127) as f32 + log2_1p(mantissa - 1.0)
}

/// `log2(1 + x)` for `x` in `[0, 1]`, to 7e-5 of its value.
#[inline(always)]
fn log2_1p(x: f32) -> f32 {
    x * polynomial(x, [0.058_377, -0.224_511, 0.440_215, -0.716_633, 1.442_601])
}

/// `2^x` for `x ≤ 0`, to 1e-4 of its value, and no less than `2^−60`.
#[inline(always)]
pub fn exp2_negative(x: f32) -> f32 {
    // Adding this rounds to an integer, and leaves that integer in the low bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    let x = if x < -60.0 { -60.0 } else { x };
    let shifted = x + ROUNDER;
    let fraction =
        polynomial(x - (shifted - ROUNDER), [0.055_089, 0.242_604, 0.693_276, 0.999_929]);
    fraction * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// `log2(1 + 2^x)`
#[inline(always)]
pub fn softplus2(x: f32) -> f32 {
    (if x > 0.0 { x } else { 0.0 }) + log2_1p(exp2_negative(-x.abs()))
}

/// `1 / (1 + 2^−x)`
#[inline(always)]
pub fn logistic2(x: f32) -> f32 {
    let small = exp2_negative(-x.abs());
    (if x > 0.0 { 1.0 } else { small }) / (1.0 + small)
}

/// The coefficients start at the highest power.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut value = coefficients[0];
    for &coefficient in &coefficients[1..] {
        value = value.mul_add(x, coefficient);
    }
    value
}

/// A number in `(0, 1)` for each lane of a draw, from 32-bit arithmetic only.
#[inline(always)]
pub fn uniform(draw: u32, lane: usize) -> f32 {
    let mut x = draw.wrapping_add((lane as u32).wrapping_mul(0x9e37_79b1));
    x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
    ((x >> 9) as i32 as f32 + 0.5) * (1.0 / (1 << 23) as f32)
}

/// The first index of the smallest value.
#[inline(always)]
pub fn smallest<const N: usize>(values: [f32; N]) -> usize {
    let mut best = (0, values[0]);
    for (lane, &value) in values.iter().enumerate() {
        best = std::hint::select_unpredictable(value < best.1, (lane, value), best);
    }
    best.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_approximations_hold_their_bounds() {
        for x in (-5000..5000).map(|step| step as f32 / 100.0) {
            let power = f64::from(x).exp2();
            let relative = |found: f32, exact: f64| (f64::from(found) / exact - 1.0).abs();
            assert!((log2(power as f32) - x).abs() < 7e-5, "{x}");
            assert!((-1e-4..0.09).contains(&(x - rough_log2(power as f32))), "{x}");
            assert!(relative(softplus2(x), power.ln_1p() / std::f64::consts::LN_2) < 2e-4, "{x}");
            assert!(relative(logistic2(x), power / (1.0 + power)) < 2e-4, "{x}");
        }
    }
}
