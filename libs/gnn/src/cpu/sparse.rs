//! Products with a sparse matrix.

use std::ops::Range;

use renorm_graph::Sparse;

use super::rows::finish_layer;
use super::work::{add_scaled, produce, sum_lanes, vectorized, window};
use crate::backend::{Activation, LANES};

/// The work of one piece, in entries; a row costs about as much as [`ROW_COST`] of them.
const PIECE_COST: usize = 12_000;
const ROW_COST: usize = 8;

pub struct Pattern {
    pub(super) offsets: Vec<usize>,
    pub(super) columns: Vec<u32>,
    /// Runs of rows with about equal work, since a hub's row can outweigh thousands.
    pub(super) pieces: Vec<Range<usize>>,
}

impl Pattern {
    pub fn of(matrix: &Sparse) -> Self {
        let (offsets, rows) = (matrix.offsets(), matrix.rows());
        let cost_before = |row: usize| offsets[row] + ROW_COST * row;
        // An even count, so that two threads finish a small matrix together.
        let count = (cost_before(rows) / PIECE_COST).next_multiple_of(2).max(1);
        let mut pieces: Vec<Range<usize>> = Vec::new();
        for row in 0..rows {
            match pieces.len() * cost_before(rows) > cost_before(row) * count {
                true => pieces.last_mut().expect("a piece has begun").end = row + 1,
                false => pieces.push(row..row + 1),
            }
        }
        Self { offsets: offsets.to_vec(), columns: matrix.columns().to_vec(), pieces }
    }

    #[inline(always)]
    pub(super) fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }

    /// Where `row` lies among the entries of a piece that starts at row `first`.
    #[inline(always)]
    pub(super) fn span_from(&self, first: usize, row: usize) -> Range<usize> {
        self.offsets[row] - self.offsets[first]..self.offsets[row + 1] - self.offsets[first]
    }
}

pub fn product(
    pattern: &Pattern,
    values: &[f32],
    x: &[f32],
    width: usize,
    onto: Option<Vec<f32>>,
    layer: Option<(&[f32], Option<Activation>)>,
) -> Vec<f32> {
    let kernel = |rows: Range<usize>, output: &mut [f32]| {
        let mut from = 0;
        while from < width {
            let tile = match width - from {
                64.. => product_tile::<64>,
                32.. => product_tile::<32>,
                16.. => product_tile::<16>,
                _ => product_tile::<8>,
            };
            from += tile(pattern, values, &x[from..], width, rows.clone(), &mut output[from..]);
        }
        if let Some((bias, activation)) = layer {
            finish_layer(output, rows.start * width, bias, activation);
        }
    };
    produce(onto, &pattern.pieces, |row| row * width, kernel).0
}

/// Adds the first `N` columns of the product, summed in registers, and returns `N`.
fn product_tile<const N: usize>(
    pattern: &Pattern,
    values: &[f32],
    x: &[f32],
    width: usize,
    rows: Range<usize>,
    output: &mut [f32],
) -> usize {
    vectorized(
        #[inline(always)]
        || {
            for (row, output) in rows.zip(output.chunks_mut(width)) {
                let span = pattern.span(row);
                let mut sum = *window::<N>(output, 0);
                for (&column, &value) in pattern.columns[span.clone()].iter().zip(&values[span]) {
                    add_scaled(&mut sum, value, window(x, column as usize * width));
                }
                output[..N].copy_from_slice(&sum);
            }
        },
    );
    N
}

pub fn sampled_product(pattern: &Pattern, left: &[f32], right: &[f32], width: usize) -> Vec<f32> {
    let kernel = |rows: Range<usize>, output: &mut [f32]| {
        let mut from = 0;
        while from < width {
            let tile = match width - from {
                32.. => sampled_tile::<32>,
                16.. => sampled_tile::<16>,
                _ => sampled_tile::<8>,
            };
            from += tile(pattern, &left[from..], &right[from..], width, rows.clone(), output);
        }
    };
    produce(None, &pattern.pieces, |row| pattern.offsets[row], kernel).0
}

/// Adds the first `N` terms of each entry's dot product, and returns `N`.
fn sampled_tile<const N: usize>(
    pattern: &Pattern,
    left: &[f32],
    right: &[f32],
    width: usize,
    rows: Range<usize>,
    output: &mut [f32],
) -> usize {
    vectorized(
        #[inline(always)]
        || {
            for row in rows.clone() {
                let own = *window::<N>(left, row * width);
                let output = &mut output[pattern.span_from(rows.start, row)];
                for (&column, output) in pattern.columns[pattern.span(row)].iter().zip(output) {
                    let other = window::<N>(right, column as usize * width);
                    let mut sum = [0.0; LANES];
                    for at in 0..N {
                        sum[at % LANES] = own[at].mul_add(other[at], sum[at % LANES]);
                    }
                    *output += sum_lanes(sum);
                }
            }
        },
    );
    N
}
