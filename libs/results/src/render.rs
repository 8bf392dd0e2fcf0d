//! Results as text for people, and as files for programs.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use comfy_table::CellAlignment;
use renorm_stage::Value;

use crate::{Column, Results};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Table,
    Csv,
    Json,
    Parquet,
}

impl Format {
    pub const ALL: [(&str, Self); 4] = [
        ("table", Self::Table),
        ("csv", Self::Csv),
        ("json", Self::Json),
        ("parquet", Self::Parquet),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|pair| pair.1)
    }
}

impl Results {
    pub fn render(&self, format: Format) -> Result<Vec<u8>> {
        match format {
            Format::Table => Ok(self.table().into_bytes()),
            Format::Csv => self.csv(),
            Format::Json => self.json(),
            Format::Parquet => self.parquet(),
        }
    }

    /// Axes with one value go in a caption, to keep the table narrow.
    fn table(&self) -> String {
        if self.measures.is_empty() {
            return String::new();
        }
        let (varying, constant): (Vec<_>, Vec<_>) =
            self.axes.iter().partition(|axis| axis.varies());
        let mut caption: Vec<String> = (constant.iter())
            .filter_map(|axis| Some(format!("{}={}", axis.name, axis.cells.first()?.as_ref()?)))
            .collect();
        let spread =
            self.spread.as_ref().filter(|spread| spread.counts.iter().any(|&n| n > Some(1.0)));
        caption.extend(
            spread.map(|spread| format!("(mean ± deviation over {})", spread.over.join(", "))),
        );

        let mut table = comfy_table::Table::new();
        table.load_style(comfy_table::presets::NOTHING);
        let names =
            varying.iter().map(|axis| &axis.name).chain(self.measures.iter().map(|m| &m.name));
        table.set_header(names.map(String::as_str).chain(spread.map(|_| "n")));
        let decimals: Vec<usize> = self.measures.iter().map(decimals).collect();
        for row in 0..self.rows {
            let mut cells: Vec<String> =
                varying.iter().map(|axis| text(&axis.cells[row])).collect();
            for (at, (measure, &decimals)) in self.measures.iter().zip(&decimals).enumerate() {
                let deviation = spread.and_then(|spread| spread.deviations[at][row]);
                cells.push(match (measure.cells[row], deviation) {
                    (None, _) => "-".into(),
                    (Some(mean), Some(deviation)) if deviation > 1e-12 * mean.abs() => {
                        format!("{mean:.decimals$} ± {deviation:.decimals$}")
                    }
                    (Some(value), _) => format!("{value:.decimals$}"),
                });
            }
            cells.extend(spread.map(|spread| spread.counts[row].unwrap_or(0.0).to_string()));
            table.add_row(cells);
        }
        for (at, column) in table.column_iter_mut().enumerate() {
            column.set_padding((if at == 0 { 0 } else { 2 }, 0));
            column.set_cell_alignment(if at < varying.len() {
                CellAlignment::Left
            } else {
                CellAlignment::Right
            });
        }
        format!("{}\n{}\n", caption.join(" "), table.trim_fmt()).trim_start_matches('\n').to_owned()
    }

    /// Every column for a file: the axes, each measure and its `_std`, and `n`.
    fn flat(&self) -> Vec<Column<Value>> {
        let numbers = |name: String, cells: &[Option<f64>]| {
            let finite = cells.iter().map(|cell| cell.filter(|value| value.is_finite()));
            Column { name, cells: finite.map(|cell| cell.map(Value::Real)).collect() }
        };
        let copy =
            |axis: &Column<Value>| Column { name: axis.name.clone(), cells: axis.cells.clone() };
        let mut columns: Vec<_> = self.axes.iter().map(copy).collect();
        for (at, Column { name, cells }) in self.measures.iter().enumerate() {
            columns.push(numbers(name.clone(), cells));
            columns.extend(
                self.spread.iter().map(|s| numbers(format!("{name}_std"), &s.deviations[at])),
            );
        }
        columns.extend(self.spread.iter().map(|spread| numbers("n".into(), &spread.counts)));
        columns
    }

    fn json(&self) -> Result<Vec<u8>> {
        let columns = self.flat();
        let object = |row: usize| -> serde_json::Map<_, _> {
            let value = |cell: &Option<Value>| match *cell {
                Some(Value::Real(real)) => json_number(real),
                _ => serde_json::json!(cell),
            };
            columns.iter().map(|column| (column.name.clone(), value(&column.cells[row]))).collect()
        };
        let mut bytes = serde_json::to_vec_pretty(&(0..self.rows).map(object).collect::<Vec<_>>())?;
        bytes.push(b'\n');
        Ok(bytes)
    }

    fn csv(&self) -> Result<Vec<u8>> {
        let (columns, mut writer) = (self.flat(), csv::Writer::from_writer(Vec::new()));
        writer.write_record(columns.iter().map(|column| inert(&column.name)))?;
        for row in 0..self.rows {
            writer.write_record(columns.iter().map(|column| match &column.cells[row] {
                Some(Value::Text(words)) => inert(words),
                other => text(other),
            }))?;
        }
        Ok(writer.into_inner()?)
    }

    fn parquet(&self) -> Result<Vec<u8>> {
        let columns = self.flat();
        let batch = RecordBatch::try_from_iter(columns.iter().map(|c| (&c.name, array(&c.cells))))?;
        let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None)?;
        writer.write(&batch)?;
        Ok(writer.into_inner()?)
    }
}

/// Counts read better without `.0`.
pub fn json_number(value: f64) -> serde_json::Value {
    if value == f64::from(value as i32) { (value as i32).into() } else { value.into() }
}

fn text(cell: &Option<Value>) -> String {
    cell.as_ref().map(Value::to_string).unwrap_or_default()
}

/// Keeps a spreadsheet from running text as a formula.
pub fn inert(text: &str) -> String {
    let formula =
        text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    format!("{}{text}", if formula { "'" } else { "" })
}

fn decimals(measure: &Column<f64>) -> usize {
    let mut values = measure.cells.iter().flatten();
    let coarse =
        values.clone().all(|value| value.fract() == 0.0) || values.any(|value| value.abs() >= 1e3);
    if coarse && !measure.name.ends_with("seconds") { 0 } else { 3 }
}

/// The narrowest type that holds every cell.
fn array(cells: &[Option<Value>]) -> ArrayRef {
    fn all<T>(
        cells: &[Option<Value>],
        cast: impl Fn(&Value) -> Option<T>,
    ) -> Option<Vec<Option<T>>> {
        cells
            .iter()
            .map(|cell| cell.as_ref().map_or(Some(None), |value| cast(value).map(Some)))
            .collect()
    }
    let integer =
        |value: &Value| if let Value::Integer(integer) = *value { Some(integer) } else { None };
    let real = |value: &Value| {
        if let Value::Real(real) = *value { Some(real) } else { integer(value).map(|i| i as f64) }
    };
    let boolean =
        |value: &Value| if let Value::Bool(boolean) = *value { Some(boolean) } else { None };
    if let Some(cells) = all(cells, integer) {
        Arc::new(Int64Array::from(cells))
    } else if let Some(cells) = all(cells, real) {
        Arc::new(Float64Array::from(cells))
    } else if let Some(cells) = all(cells, boolean) {
        Arc::new(BooleanArray::from(cells))
    } else {
        Arc::new(
            cells.iter().map(|cell| cell.as_ref().map(Value::to_string)).collect::<StringArray>(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn means() -> Results {
        let mut results = Results::new(["dataset", "seed"].map(String::from), ["accuracy".into()]);
        for (dataset, seed, accuracy) in [
            ("=A1", 0, Some(0.5)),
            ("b", 0, Some(0.25)),
            ("=A1", 1, Some(0.75)),
            ("b", 1, None),
            ("=A1", 2, Some(1.0)),
        ] {
            let axes = [(0, Value::Text(dataset.into())), (1, Value::Integer(seed))];
            results.push(axes, accuracy.map(|accuracy| (0, accuracy)));
        }
        results.mean_over(&["seed".into()]).unwrap()
    }

    #[test]
    fn means_skip_missing_cells_and_text_stays_text() {
        let csv = String::from_utf8(means().render(Format::Csv).unwrap()).unwrap();
        assert_eq!(csv, "dataset,accuracy,accuracy_std,n\n'=A1,0.75,0.25,3\nb,0.25,,1\n");
    }

    #[test]
    fn a_table_shows_the_spread() {
        let lines = [
            "(mean ± deviation over seed)",
            "dataset       accuracy  n",
            "=A1      0.750 ± 0.250  3",
            "b                0.250  1",
        ];
        assert_eq!(means().table().lines().collect::<Vec<_>>(), lines);
    }
}
