//! Sparse matrices in compressed rows. Node features are one, with a row for each node.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use renorm_stage::{Artifact, Table};

/// Columns ascend within each row.
#[derive(Clone, Debug, PartialEq)]
pub struct Sparse {
    width: usize,
    offsets: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

impl Sparse {
    /// The most columns that a matrix from outside may have; the first layer has a row for each.
    pub const MAX_WIDTH: usize = 1 << 24;

    /// A matrix with no rows yet.
    pub fn new(width: usize) -> Self {
        Self { width, offsets: vec![0], columns: Vec::new(), values: Vec::new() }
    }

    /// The same, with room for so many rows and entries. Growing would hold a large one twice.
    pub fn with_room(width: usize, rows: usize, entries: usize) -> Self {
        let mut matrix = Self::new(width);
        matrix.offsets.reserve_exact(rows);
        matrix.columns.reserve_exact(entries);
        matrix.values.reserve_exact(entries);
        matrix
    }

    /// One below the other.
    pub fn stacked(width: usize, parts: Vec<Self>) -> Self {
        let (rows, entries) =
            parts.iter().fold((0, 0), |sum, part| (sum.0 + part.rows(), sum.1 + part.values.len()));
        let mut all = Self::with_room(width, rows, entries);
        parts.into_iter().for_each(|part| all.append(&part));
        all
    }

    /// Appends a row, whose columns must ascend.
    pub fn push_row(&mut self, entries: impl IntoIterator<Item = (u32, f32)>) {
        entries.into_iter().for_each(|(column, value)| {
            assert!((column as usize) < self.width, "column {column} is out of range");
            self.columns.push(column);
            self.values.push(value);
        });
        self.offsets.push(self.columns.len());
    }

    pub fn from_rows<R>(width: usize, rows: impl IntoIterator<Item = R>) -> Self
    where
        R: IntoIterator<Item = (u32, f32)>,
    {
        let mut matrix = Self::new(width);
        rows.into_iter().for_each(|row| matrix.push_row(row));
        matrix
    }

    /// Checks arrays from outside, sorts each row, adds up repeats and drops zeros.
    pub fn from_csr(
        width: usize,
        offsets: &[usize],
        columns: &[u32],
        values: &[f32],
    ) -> Result<Self> {
        ensure!(width <= Self::MAX_WIDTH, "{width} columns; the limit is {}", Self::MAX_WIDTH);
        let covers = offsets.first() == Some(&0) && offsets.last() == Some(&columns.len());
        ensure!(
            covers && offsets.is_sorted() && columns.len() == values.len(),
            "the row offsets, column indices and values do not fit together"
        );
        let (mut matrix, mut entries) =
            (Self::with_room(width, offsets.len() - 1, values.len()), Vec::new());
        for (row, ends) in offsets.windows(2).enumerate() {
            entries.clear();
            entries.extend((ends[0]..ends[1]).map(|at| (columns[at], values[at])));
            entries.sort_by_key(|&(column, _)| column);
            entries.dedup_by(|next, kept| {
                let repeat = next.0 == kept.0;
                kept.1 += if repeat { next.1 } else { 0.0 };
                repeat
            });
            for &(column, value) in &entries {
                if column as usize >= width {
                    bail!("row {row} has an entry in column {column} of only {width}");
                }
                ensure!(value.is_finite(), "row {row}, column {column} is {value}");
            }
            matrix.push_row(entries.iter().copied().filter(|&(_, value)| value != 0.0));
        }
        Ok(matrix)
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// Where a row lies in [`Sparse::columns`] and [`Sparse::values`].
    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }

    #[inline]
    pub fn row(&self, row: usize) -> impl Iterator<Item = (u32, f32)> + Clone + use<'_> {
        let span = self.span(row);
        self.columns[span.clone()].iter().copied().zip(self.values[span].iter().copied())
    }

    pub fn row_values_mut(&mut self, row: usize) -> &mut [f32] {
        let span = self.span(row);
        &mut self.values[span]
    }

    pub fn select_rows(&self, rows: &[u32]) -> Self {
        let entries = rows.iter().map(|&row| self.span(row as usize).len()).sum();
        let mut selected = Self::with_room(self.width, rows.len(), entries);
        for span in rows.iter().map(|&row| self.span(row as usize)) {
            selected.columns.extend(&self.columns[span.clone()]);
            selected.values.extend(&self.values[span]);
            selected.offsets.push(selected.columns.len());
        }
        selected
    }

    pub fn append(&mut self, below: &Self) {
        assert_eq!(self.width, below.width);
        let start = self.columns.len();
        self.offsets.extend(below.offsets[1..].iter().map(|offset| start + offset));
        self.columns.extend(&below.columns);
        self.values.extend(&below.values);
    }

    pub fn transposed(&self) -> Self {
        let (offsets, columns, values) = self.transpose(|at| self.values[at]);
        Self { width: self.rows(), offsets, columns, values }
    }

    /// The transpose, and for each of its entries the index of that entry here.
    pub fn transposed_origins(&self) -> (Self, Vec<u32>) {
        let (offsets, columns, origins) = self.transpose(|at| at as u32);
        let values = origins.iter().map(|&at| self.values[at as usize]).collect();
        (Self { width: self.rows(), offsets, columns, values }, origins)
    }

    fn transpose<T: Copy + Default>(
        &self,
        value: impl Fn(usize) -> T,
    ) -> (Vec<usize>, Vec<u32>, Vec<T>) {
        let mut offsets = vec![0; self.width + 2];
        self.columns.iter().for_each(|&column| offsets[column as usize + 2] += 1);
        (2..offsets.len()).for_each(|at| offsets[at] += offsets[at - 1]);
        // Each row's start, one place late, moves on to its end as the row fills.
        let (mut columns, mut values) =
            (vec![0; self.columns.len()], vec![T::default(); self.values.len()]);
        for row in 0..self.rows() {
            for at in self.span(row) {
                let next = &mut offsets[self.columns[at] as usize + 1];
                (columns[*next], values[*next]) = (row as u32, value(at));
                *next += 1;
            }
        }
        offsets.pop();
        (offsets, columns, values)
    }
}

/// A stable counting sort of (row, item) pairs, giving row offsets and the items.
pub fn group_by_row<T: Copy + Default>(
    rows: usize,
    entries: impl Iterator<Item = (u32, T)> + Clone,
) -> (Vec<usize>, Vec<T>) {
    let mut offsets = vec![0; rows + 1];
    entries.clone().for_each(|(row, _)| offsets[row as usize + 1] += 1);
    (0..rows).for_each(|row| offsets[row + 1] += offsets[row]);
    let (mut next, mut items) = (offsets.clone(), vec![T::default(); offsets[rows]]);
    entries.for_each(|(row, item)| {
        items[next[row as usize]] = item;
        next[row as usize] += 1;
    });
    (offsets, items)
}

impl Artifact for Sparse {
    fn to_table(&self) -> Table {
        Table::default()
            .with_lists("columns", &self.offsets, self.columns.clone())
            .with_lists("values", &self.offsets, self.values.clone())
            .with_attribute("width", self.width)
    }

    fn from_table(table: &Table) -> Result<Self> {
        let width = table.attribute("width")?;
        let (offsets, columns) = table.lists::<u32>("columns")?;
        let (value_offsets, values) = table.lists::<f32>("values")?;
        let fits = columns.iter().max().is_none_or(|&column| (column as usize) < width);
        ensure!(fits && offsets == value_offsets, "the columns and values do not fit together");
        Ok(Self { width, offsets, columns: columns.to_vec(), values: values.to_vec() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_arrays_are_made_canonical() {
        let read = Sparse::from_csr(3, &[0, 4, 4], &[2, 0, 2, 1], &[1.0, 5.0, 2.0, 0.0]).unwrap();
        assert_eq!(read, Sparse::from_rows(3, [vec![(0, 5.0), (2, 3.0)], vec![]]));
        assert_eq!(read.transposed().transposed(), read);
    }

    #[test]
    fn bad_arrays_are_refused() {
        let error = |offsets, columns, values| {
            Sparse::from_csr(2, offsets, columns, values).unwrap_err().to_string()
        };
        assert!(error(&[0, 2], &[0], &[1.0]).contains("do not fit"));
        assert!(error(&[0, 1], &[2], &[1.0]).contains("column 2 of only 2"));
        assert_eq!(error(&[0, 0, 1], &[1], &[f32::NAN]), "row 1, column 1 is NaN");
    }
}
