//! The positions of a sparse matrix's entries, laid out for the threads and the caches.

use std::ops::Range;

use rayon::prelude::*;
use renorm_graph::Sparse;

/// The work of one piece, in entries; a row costs about as much as [`ROW_COST`] of them.
const PIECE_COST: usize = 12_000;
const ROW_COST: usize = 8;
/// The bytes of a dense factor that stay in the first-level cache beside the other streams.
const TILE_BYTES: usize = 24 << 10;
/// The entries that a row must have in a tile, on average, for tiling to pay.
const MIN_RUN: f64 = 12.0;

/// A *run* is the part of a row that lies in one tile of columns. A piece's runs go tile by tile,
/// so with one tile they are its rows.
pub struct Pattern {
    /// Every column is below this.
    pub(super) width: usize,
    pub(super) tiles: usize,
    /// Where each run starts among the entries, and their count.
    pub(super) offsets: Vec<usize>,
    pub(super) columns: Vec<u32>,
    /// Ranges of rows with about equal work, since a hub's row can outweigh thousands.
    pub(super) pieces: Vec<Range<usize>>,
}

impl Pattern {
    pub fn of(matrix: &Sparse) -> Self {
        let (offsets, columns) = (matrix.offsets().to_vec(), matrix.columns().to_vec());
        Self {
            width: matrix.width(),
            tiles: 1,
            offsets,
            columns,
            pieces: pieces(matrix, PIECE_COST),
        }
    }

    /// The matrix in tiles whose part of a dense factor of this `width` stays in cache, with the
    /// values in that order. `None` if it is too small or too sparse to gain.
    pub fn tiled(matrix: &Sparse, width: usize) -> Option<(Self, Vec<f32>)> {
        let tiles = matrix.width().div_ceil(TILE_BYTES / 4 / width.min(64));
        let (entries, rows) = (matrix.values().len(), matrix.rows());
        if tiles < 2 || (entries as f64) < MIN_RUN * (tiles * rows) as f64 || rows < 64 {
            return None;
        }
        // A piece needs enough rows to use each tile many times over.
        let pieces = pieces(matrix, PIECE_COST.max(entries / rows * 48));
        let lay_out = |rows: &Range<usize>| {
            let mut rests: Vec<Range<usize>> = rows.clone().map(|row| matrix.span(row)).collect();
            let (mut ends, mut columns, mut values) = (Vec::new(), Vec::new(), Vec::new());
            for limit in (1..=tiles).map(|tile| tile * matrix.width() / tiles) {
                for rest in &mut rests {
                    let inside = matrix.columns()[rest.clone()]
                        .iter()
                        .take_while(|&&c| (c as usize) < limit);
                    let run = rest.start..rest.start + inside.count();
                    columns.extend(&matrix.columns()[run.clone()]);
                    values.extend(&matrix.values()[run.clone()]);
                    rest.start = run.end;
                    ends.push(matrix.offsets()[rows.start] + columns.len());
                }
            }
            (ends, columns, values)
        };
        let parts: Vec<(Vec<usize>, Vec<u32>, Vec<f32>)> = pieces.par_iter().map(lay_out).collect();
        let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for part in parts {
            offsets.extend(part.0);
            columns.extend(part.1);
            values.extend(part.2);
        }
        Some((Self { width: matrix.width(), tiles, offsets, columns, pieces }, values))
    }

    #[inline(always)]
    pub(super) fn span(&self, run: usize) -> Range<usize> {
        self.offsets[run]..self.offsets[run + 1]
    }

    /// Where `row` lies among the entries of a piece that starts at row `first`.
    #[inline(always)]
    pub(super) fn span_from(&self, first: usize, row: usize) -> Range<usize> {
        self.offsets[row] - self.offsets[first]..self.offsets[row + 1] - self.offsets[first]
    }
}

fn pieces(matrix: &Sparse, cost: usize) -> Vec<Range<usize>> {
    let (offsets, rows) = (matrix.offsets(), matrix.rows());
    let cost_before = |row: usize| offsets[row] + ROW_COST * row;
    // An even count, so that two threads finish a small matrix together.
    let count = (cost_before(rows) / cost).next_multiple_of(2).max(1);
    let mut pieces: Vec<Range<usize>> = Vec::new();
    for row in 0..rows {
        match pieces.len() * cost_before(rows) > cost_before(row) * count {
            true => pieces.last_mut().expect("a piece has begun").end = row + 1,
            false => pieces.push(row..row + 1),
        }
    }
    pieces
}
