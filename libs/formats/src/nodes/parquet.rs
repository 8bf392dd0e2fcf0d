//! A table of nodes in Parquet. A column of vectors counts as one column for each element.

use anyhow::{Context, Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt64Type};
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use bytes::Bytes;

use super::cell::Cell;
use super::rows::{Rows, Visitor};
use crate::columns::{Columns, as_reals};
use crate::text::quoted;

/// The rows that are converted at once.
const SLICE: usize = 1024;

pub struct Parquet {
    columns: Columns,
    names: Vec<String>,
    /// For each of the file's columns, how many of ours it gives.
    widths: Vec<usize>,
    pub notes: Vec<String>,
}

impl Parquet {
    pub fn new(bytes: &Bytes) -> Result<Self> {
        let columns = Columns::read(bytes)?;
        let first = columns.batches.first().context("there are no rows")?;
        let (mut names, mut widths, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for (name, array) in columns.names().iter().zip(first.columns()) {
            let before = names.len();
            match array.as_list_opt::<i32>() {
                Some(lists) if as_reals(&lists.values().slice(0, 0)).is_ok() => {
                    let length = lists.offsets().lengths().max().unwrap_or(0);
                    names.extend((0..length).map(|element| format!("{name}[{element}]")));
                }
                // pandas keeps an index with no name there.
                _ if name == "__index_level_0__" => names.push(String::new()),
                _ if cells(&array.slice(0, 0)).is_ok() => names.push(name.clone()),
                _ => notes.push(format!(
                    "the column {} is left out: it holds {}",
                    quoted(name),
                    array.data_type()
                )),
            }
            widths.push(names.len() - before);
        }
        Ok(Self { columns, names, widths, notes })
    }
}

fn cells(array: &ArrayRef) -> Result<Vec<Cell<'_>>> {
    let whole = |cell: Option<i128>| cell.map_or(Cell::EMPTY, Cell::Whole);
    Ok(match array.data_type() {
        DataType::Utf8 => {
            array.as_string::<i32>().iter().map(|text| Cell::Text(text.unwrap_or(""))).collect()
        }
        DataType::Boolean => {
            let word = |truth: Option<bool>| {
                truth.map_or("", |truth| if truth { "true" } else { "false" })
            };
            array.as_boolean().iter().map(word).map(Cell::Text).collect()
        }
        DataType::Int64 => {
            array.as_primitive::<Int64Type>().iter().map(|n| whole(n.map(Into::into))).collect()
        }
        DataType::UInt64 => {
            array.as_primitive::<UInt64Type>().iter().map(|n| whole(n.map(Into::into))).collect()
        }
        _ => as_reals(array)?.into_iter().map(Cell::Real).collect(),
    })
}

impl Rows for Parquet {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn pieces(&self) -> usize {
        self.columns.batches.len()
    }

    fn visit(&self, piece: usize, visitor: Visitor) -> Result<()> {
        let batches = &self.columns.batches;
        let (batch, before) =
            (&batches[piece], batches[..piece].iter().map(|b| b.num_rows()).sum::<usize>());
        for start in (0..batch.num_rows()).step_by(SLICE) {
            let slice = batch.slice(start, SLICE.min(batch.num_rows() - start));
            // Each column's cells, row after row.
            let mut columns = Vec::new();
            for (array, &width) in
                slice.columns().iter().zip(&self.widths).filter(|(_, width)| **width > 0)
            {
                let Some(lists) = array.as_list_opt::<i32>() else {
                    columns.push((1, cells(array)?));
                    continue;
                };
                let mut elements = Vec::new();
                for (row, list) in lists.iter().enumerate() {
                    let values = list.map_or(Ok(vec![f64::NAN; width]), |list| as_reals(&list))?;
                    let (place, length) = (self.spell(before + start + row), values.len());
                    ensure!(
                        length == width,
                        "{place}: a vector has {length} elements, and others {width}"
                    );
                    elements.extend(values.into_iter().map(Cell::Real));
                }
                columns.push((width, elements));
            }
            let mut row = Vec::with_capacity(self.names.len());
            for at in 0..slice.num_rows() {
                row.clear();
                columns
                    .iter()
                    .for_each(|(width, cells)| row.extend(&cells[at * width..][..*width]));
                if visitor(before + start + at, &row)?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn spell(&self, row: usize) -> String {
        format!("row {row}")
    }
}
