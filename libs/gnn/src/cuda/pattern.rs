//! A sparse matrix's positions on the GPU, cut so that no thread walks a whole hub.

use anyhow::Result;
use renorm_device::cuda::{CudaSlice, Gpu};
use renorm_graph::Sparse;

/// A row of up to this many entries is one segment.
const SHORT: usize = 32;
/// The slot of a segment that is its row's only one; `ALONE` in the kernels.
const ALONE: u32 = u32::MAX;

/// A thread works on one *segment* of a row. A long row has about √length segments of about that
/// length, so neither one of them nor the sum over them takes long.
pub struct Pattern {
    pub(super) rows: usize,
    pub(super) columns: CudaSlice<u32>,
    /// The row of each entry.
    pub(super) entry_rows: CudaSlice<u32>,
    /// For each segment: its first entry, the end of its entries, its row, and its slot among the
    /// partial results of the long rows.
    pub(super) segments: CudaSlice<u32>,
    /// Each row's first segment, and their count.
    pub(super) firsts: CudaSlice<u32>,
    /// The rows of several segments.
    pub(super) long_rows: CudaSlice<u32>,
    pub(super) segment_count: usize,
    pub(super) slot_count: usize,
}

impl Pattern {
    pub fn of(gpu: &Gpu, matrix: &Sparse) -> Result<Self> {
        let (mut segments, mut firsts, mut long_rows) = (Vec::new(), vec![0], Vec::new());
        let (mut entry_rows, mut slot_count) = (Vec::new(), 0);
        for row in 0..matrix.rows() {
            let span = matrix.span(row);
            entry_rows.resize(span.end, row as u32);
            if span.len() <= SHORT {
                segments.push([span.start as u32, span.end as u32, row as u32, ALONE]);
            } else {
                let size = span.len().isqrt().max(SHORT);
                for start in span.clone().step_by(size) {
                    segments.push(
                        [start, span.end.min(start + size), row, slot_count].map(|n| n as u32),
                    );
                    slot_count += 1;
                }
                long_rows.push(row as u32);
            }
            firsts.push(segments.len() as u32);
        }
        Ok(Self {
            rows: matrix.rows(),
            columns: gpu.upload(matrix.columns())?,
            entry_rows: gpu.upload(&entry_rows)?,
            segments: gpu.upload(segments.as_flattened())?,
            firsts: gpu.upload(&firsts)?,
            long_rows: gpu.upload(&long_rows)?,
            segment_count: segments.len(),
            slot_count,
        })
    }
}
