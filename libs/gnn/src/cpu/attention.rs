//! GAT's softmax over each node's edges.

use std::ops::Range;

use super::Cpu;
use super::pattern::Pattern;
use super::rows::larger;
use super::work::{even_pieces, exp_bounded, produce, update, vectorized};
use crate::backend::{Attention, NEGATIVE_SLOPE, padded};

pub struct Edges<'a> {
    pattern: &'a Pattern,
    own_columns: &'a [u32],
    scores: &'a [f32],
    heads: usize,
    /// Each column's score as a source, packed so that the random reads stay in cache.
    sources: Vec<f32>,
}

impl<'a> From<Attention<'a, Cpu>> for Edges<'a> {
    fn from(Attention { pattern, own_columns, scores, heads }: Attention<'a, Cpu>) -> Self {
        let pack = |columns: Range<usize>, sources: &mut [f32]| {
            for (column, source) in columns.zip(sources) {
                *source = scores[source_index(column, heads)];
            }
        };
        let pieces = even_pieces(scores.len() / padded(2 * heads), 1 << 14);
        let sources = produce(None, &pieces, |column| column, pack).0;
        Self { pattern, own_columns, scores, heads, sources }
    }
}

/// Where a column's score as a source lies; its score as a target follows.
#[inline(always)]
fn source_index(column: usize, heads: usize) -> usize {
    let head = if heads == 1 { 0 } else { column % heads };
    column * padded(2 * heads) + 2 * head
}

impl Edges<'_> {
    #[inline(always)]
    fn target_index(&self, row: usize) -> usize {
        source_index(self.own_columns[row] as usize, self.heads) + 1
    }

    /// `target + source` for each entry of a row.
    #[inline(always)]
    fn sums(&self, row: usize) -> impl Iterator<Item = f32> {
        let target = self.scores[self.target_index(row)];
        let columns = self.pattern.columns[self.pattern.span(row)].iter();
        columns.map(move |&column| target + self.sources[column as usize])
    }

    pub fn weights(&self) -> Vec<f32> {
        let pattern = self.pattern;
        let kernel = |rows: Range<usize>, weights: &mut [f32]| {
            for row in rows.clone() {
                let (weights, mut peak) =
                    (&mut weights[pattern.span_from(rows.start, row)], f32::MIN);
                for (weight, sum) in weights.iter_mut().zip(self.sums(row)) {
                    *weight = larger(sum, NEGATIVE_SLOPE * sum);
                    peak = larger(peak, *weight);
                }
                weights.iter_mut().for_each(|weight| *weight -= peak);
            }
            // Rows are short, so the exponential runs over the whole piece at once.
            vectorized(
                #[inline(always)]
                || {
                    for weight in weights.iter_mut() {
                        *weight = exp_bounded(*weight);
                    }
                },
            );
            for row in rows.clone() {
                let weights = &mut weights[pattern.span_from(rows.start, row)];
                let factor = weights.iter().sum::<f32>().recip();
                weights.iter_mut().for_each(|weight| *weight *= factor);
            }
        };
        produce(None, &pattern.pieces, |row| pattern.offsets[row], kernel).0
    }

    pub fn backward(
        &self,
        transposed: &Pattern,
        origins: &[u32],
        weights: &[f32],
        mut gradient: Vec<f32>,
    ) -> Vec<f32> {
        // Through the softmax, d_j ← w_j (d_j − Σ w d), then through the LeakyReLU.
        let pattern = self.pattern;
        let kernel = |rows: Range<usize>, gradient: &mut [f32]| {
            let row_total = |row| {
                let gradient = &mut gradient[pattern.span_from(rows.start, row)];
                let weights = &weights[pattern.span(row)];
                let mean: f32 = gradient.iter().zip(weights).map(|(d, w)| d * w).sum();
                let mut total = 0.0;
                for ((d, w), sum) in gradient.iter_mut().zip(weights).zip(self.sums(row)) {
                    *d = w * (*d - mean) * [NEGATIVE_SLOPE, 1.0][usize::from(sum > 0.0)];
                    total += *d;
                }
                total
            };
            rows.clone().map(row_total).collect::<Vec<f32>>()
        };
        let targets = update(&mut gradient, &pattern.pieces, |row| pattern.offsets[row], kernel);

        let width = padded(2 * self.heads);
        let column_totals = |columns: Range<usize>, scores: &mut [f32]| {
            for column in columns.clone() {
                let entries = origins[transposed.span(column)].iter();
                scores[source_index(column, self.heads) - columns.start * width] =
                    entries.map(|&at| gradient[at as usize]).sum();
            }
        };
        let mut scores =
            produce(None, &transposed.pieces, |column| column * width, column_totals).0;
        for (row, &total) in targets.iter().flatten().enumerate() {
            scores[self.target_index(row)] = total;
        }
        scores
    }
}
