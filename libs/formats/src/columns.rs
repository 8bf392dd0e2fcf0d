//! Columns of Parquet files that other programs wrote, whatever numeric type they chose.

use anyhow::{Context, Result, bail};
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::DataType;
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rayon::prelude::*;

use crate::limits::check_unpacked;
use crate::names::Mentions;

pub struct Columns {
    names: Vec<String>,
    pub(crate) batches: Vec<RecordBatch>,
}

impl Columns {
    pub fn read(bytes: &Bytes) -> Result<Self> {
        // Without the writer's Arrow schema, categories and large strings all read as plain text.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let builder =
            ParquetRecordBatchReaderBuilder::try_new_with_options(bytes.clone(), options)?;
        let file = builder.metadata().file_metadata();
        let leaves = builder.metadata().row_groups().iter().flat_map(|group| group.columns());
        let claimed =
            leaves.map(|leaf| leaf.uncompressed_size().max(leaf.num_values().saturating_mul(4)));
        let cells = file.num_rows().saturating_mul(file.schema_descr().num_columns() as i64);
        check_unpacked(claimed.fold(0, i64::saturating_add).max(cells.saturating_mul(4)) as u64)?;
        let names = builder.schema().fields().iter().map(|field| field.name().clone()).collect();
        let batches = builder.with_batch_size(1 << 16).build()?.collect::<Result<_, _>>()?;
        Ok(Self { names, batches })
    }

    pub fn rows(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The ids in some columns, row by row, in parts.
    pub(crate) fn ids(&self, columns: &[usize]) -> Result<Vec<Mentions>> {
        let part = |(index, batch): (usize, &RecordBatch)| {
            let cells = |&column: &usize| {
                as_ids(batch.column(column))
                    .with_context(|| format!("column `{}`", self.names[column]))
            };
            let cells = columns.iter().map(cells).collect::<Result<Vec<_>>>()?;
            let mut part = Mentions::default();
            for row in 0..batch.num_rows() {
                for (cells, &column) in cells.iter().zip(columns) {
                    match cells[row] {
                        Some(Id::Number(id)) => part.push_number(id),
                        Some(Id::Text(id)) if !id.is_empty() => part.push(id),
                        _ => {
                            let before: usize =
                                self.batches[..index].iter().map(RecordBatch::num_rows).sum();
                            bail!(
                                "row {}: `{}` is empty or not whole",
                                before + row,
                                self.names[column]
                            );
                        }
                    }
                }
            }
            Ok(part)
        };
        let parts: Vec<_> = self.batches.par_iter().enumerate().map(part).collect();
        parts.into_iter().collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.arrays(name).is_ok()
    }

    fn arrays(&self, name: &str) -> Result<impl Iterator<Item = &ArrayRef> + use<'_>> {
        let exact = self.names.iter().position(|found| found == name);
        let index = exact
            .or_else(|| self.names.iter().position(|found| found.trim().eq_ignore_ascii_case(name)))
            .with_context(|| format!("no column `{name}` among {:?}", self.names))?;
        Ok(self.batches.iter().map(move |batch| batch.column(index)))
    }

    /// Converts each cell of a numeric column; an empty cell is NaN. `None` refuses the cell, as
    /// not being `expected`.
    pub fn numbers<T>(
        &self,
        name: &str,
        expected: &str,
        convert: impl Fn(f64) -> Option<T>,
    ) -> Result<Vec<T>> {
        let mut converted = Vec::with_capacity(self.rows());
        for array in self.arrays(name)? {
            for cell in as_reals(array).with_context(|| format!("column `{name}`"))? {
                let Some(value) = convert(cell) else {
                    let found = if cell.is_nan() { "empty".into() } else { cell.to_string() };
                    bail!("row {}: `{name}` is {found}, not {expected}", converted.len());
                };
                converted.push(value);
            }
        }
        Ok(converted)
    }

    /// Each cell of a column of lists of numbers.
    pub fn lists(&self, name: &str) -> Result<Vec<Vec<f64>>> {
        let mut cells = Vec::with_capacity(self.rows());
        for array in self.arrays(name)? {
            let lists = array
                .as_list_opt::<i32>()
                .with_context(|| format!("column `{name}` holds no lists"))?;
            let values = as_reals(lists.values()).with_context(|| format!("column `{name}`"))?;
            cells.extend(
                lists.offsets().windows(2).map(|e| values[e[0] as usize..e[1] as usize].to_vec()),
            );
        }
        Ok(cells)
    }

    /// The cells of a text column; an empty cell is empty text.
    pub fn text(&self, name: &str) -> Result<Vec<&str>> {
        let mut cells = Vec::with_capacity(self.rows());
        for array in self.arrays(name)? {
            match array.as_string_opt::<i32>() {
                Some(text) => cells.extend(text.iter().map(Option::unwrap_or_default)),
                None if array.logical_null_count() == array.len() => {
                    cells.resize(cells.len() + array.len(), "");
                }
                None => bail!("column `{name}` holds {}, not text", array.data_type()),
            }
        }
        Ok(cells)
    }
}

#[derive(Clone, Copy)]
enum Id<'a> {
    Number(i128),
    Text(&'a str),
}

fn as_ids(array: &ArrayRef) -> Result<Vec<Option<Id<'_>>>> {
    fn whole<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &ArrayRef) -> Vec<Option<Id<'_>>> {
        array.as_primitive::<T>().iter().map(|cell| Some(Id::Number(cell?.into()))).collect()
    }
    // Past 2^53, a real number has lost the last digits of an id.
    let exact =
        |cell: f64| (cell.fract() == 0.0 && cell.abs() < 9e15).then_some(Id::Number(cell as i128));
    Ok(match array.data_type() {
        DataType::Int64 => whole::<Int64Type>(array),
        DataType::UInt64 => whole::<UInt64Type>(array),
        DataType::Utf8 => array.as_string::<i32>().iter().map(|cell| cell.map(Id::Text)).collect(),
        _ => as_reals(array)?.into_iter().map(exact).collect(),
    })
}

pub(crate) fn as_reals(array: &ArrayRef) -> Result<Vec<f64>> {
    macro_rules! read {
        ($type:ty) => {
            array.as_primitive::<$type>().iter().map(|v| v.map_or(f64::NAN, |v| v as f64)).collect()
        };
    }
    Ok(match array.data_type() {
        DataType::Null => vec![f64::NAN; array.len()],
        DataType::Boolean => {
            array.as_boolean().iter().map(|v| v.map_or(f64::NAN, f64::from)).collect()
        }
        DataType::Int8 => read!(Int8Type),
        DataType::Int16 => read!(Int16Type),
        DataType::Int32 => read!(Int32Type),
        DataType::Int64 => read!(Int64Type),
        DataType::UInt8 => read!(UInt8Type),
        DataType::UInt16 => read!(UInt16Type),
        DataType::UInt32 => read!(UInt32Type),
        DataType::UInt64 => read!(UInt64Type),
        DataType::Float32 => read!(Float32Type),
        DataType::Float64 => read!(Float64Type),
        DataType::Float16 => array
            .as_primitive::<Float16Type>()
            .iter()
            .map(|v| v.map_or(f64::NAN, f64::from))
            .collect(),
        &DataType::Decimal128(_, scale) => {
            let unscaled: Vec<f64> = read!(Decimal128Type);
            unscaled.into_iter().map(|value| value / 10f64.powi(scale.into())).collect()
        }
        DataType::Utf8 => bail!("holds text, not numbers"),
        other => bail!("holds {other}, not numbers"),
    })
}

pub fn write(columns: Vec<(&str, ArrayRef)>) -> Result<Vec<u8>> {
    let batch = RecordBatch::try_from_iter(columns)?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false);
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build()))?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?)
}
