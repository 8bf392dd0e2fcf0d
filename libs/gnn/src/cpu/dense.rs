//! Products of a tall matrix and a small one. At these shapes, packing the factors as a general
//! matrix library does would cost more than the product.

use std::ops::Range;

use super::work::{add_scaled, add_up, even_pieces, produce, update, vectorized, window};
use crate::backend::{Product, Transpose};

/// Multiplications in one piece of work.
const PIECE_COST: usize = 1 << 17;

pub fn product(shape: Product, left: &[f32], right: &[f32], onto: Option<Vec<f32>>) -> Vec<f32> {
    let Product { m, k, n, transpose } = shape;
    if transpose == Transpose::Left {
        // The sum runs over the tall side, so each piece gives a partial result. Blocks of 64
        // terms stay in cache while the tiles pass over them.
        let pieces = even_pieces(k, (PIECE_COST / (m * n)).max(k / 64).max(256));
        let partial = |terms: Range<usize>, _: &mut [f32]| {
            let mut partial = vec![0.0; m * n];
            for from in terms.clone().step_by(64) {
                let left = Strided { values: &left[from * m..], row: 1, term: m };
                multiply(left, &right[from * n..terms.end.min(from + 64) * n], n, &mut partial);
            }
            partial
        };
        let partials = update(&mut [], &pieces, |_| 0, partial);
        return add_up(onto.unwrap_or_else(|| vec![0.0; m * n]), &partials);
    }
    let flipped: Vec<f32>;
    let right = if transpose == Transpose::Right {
        flipped = (0..k * n).map(|at| right[at % n * k + at / n]).collect();
        &flipped
    } else {
        right
    };
    let kernel = |rows: Range<usize>, output: &mut [f32]| {
        multiply(Strided { values: &left[rows.start * k..], row: k, term: 1 }, right, n, output);
    };
    let pieces = even_pieces(m, (PIECE_COST / (k * n) + 1).next_multiple_of(24));
    produce(onto, &pieces, |row| row * n, kernel).0
}

/// A left factor, with the distances between its rows and between the terms of a row.
#[derive(Clone, Copy)]
struct Strided<'a> {
    values: &'a [f32],
    row: usize,
    term: usize,
}

/// `output += left · right`, where `right` and `output` are `n` wide.
fn multiply(left: Strided, right: &[f32], n: usize, output: &mut [f32]) {
    let mut from = 0;
    while from < n {
        let strip = match n - from {
            32.. => strip::<2, 32>,
            16.. => strip::<4, 16>,
            _ => strip::<8, 8>,
        };
        from += strip(left, &right[from..], n, &mut output[from..]);
    }
}

/// Adds the first `N` columns of the product, `R` rows at a time, and returns `N`.
fn strip<const R: usize, const N: usize>(
    left: Strided,
    right: &[f32],
    n: usize,
    output: &mut [f32],
) -> usize {
    let rows = output.len().div_ceil(n);
    vectorized(
        #[inline(always)]
        || {
            for row in (0..rows / R).map(|tile| tile * R) {
                tile::<R, N>(left, row, right, n, output);
            }
            for row in rows / R * R..rows {
                tile::<1, N>(left, row, right, n, output);
            }
        },
    );
    N
}

#[inline(always)]
#[expect(unsafe_code)]
fn tile<const R: usize, const N: usize>(
    left: Strided,
    first_row: usize,
    right: &[f32],
    n: usize,
    output: &mut [f32],
) {
    let mut sums = [[0.0; N]; R];
    for (row, sum) in sums.iter_mut().enumerate() {
        *sum = *window(output, (first_row + row) * n);
    }
    let terms = right.len().div_ceil(n);
    let values = &left.values[first_row * left.row..];
    assert!(terms == 0 || (R - 1) * left.row + (terms - 1) * left.term < values.len());
    for term in 0..terms {
        let right = window(right, term * n);
        for (row, sum) in sums.iter_mut().enumerate() {
            // SAFETY: the largest index is checked above. A check here would cost as much as the
            // one multiplication that it guards.
            let factor = unsafe { *values.get_unchecked(row * left.row + term * left.term) };
            add_scaled(sum, factor, right);
        }
    }
    for (row, sum) in sums.iter().enumerate() {
        output[(first_row + row) * n..][..N].copy_from_slice(sum);
    }
}
