//! Means and deviations over some axes.

use anyhow::Result;
use polars::prelude as pl;

use crate::{Column, Results, Spread};

impl Results {
    /// Merges the rows that differ only in the axes `over`. Names that are no axis do nothing.
    #[expect(deprecated, reason = "the lazy engine that replaces these would double the build")]
    pub fn mean_over(self, over: &[String]) -> Result<Self> {
        let (merged, kept): (Vec<_>, Vec<_>) =
            self.axes.into_iter().partition(|axis| over.iter().any(|name| axis.answers_to(name)));
        if merged.is_empty() || self.measures.is_empty() {
            return Ok(Self { axes: kept.into_iter().chain(merged).collect(), ..self });
        }

        // An axis may mix numbers and text, so the groups go by the debug form of a row's values.
        let group = |row: usize| {
            format!("{:?}", kept.iter().map(|axis| &axis.cells[row]).collect::<Vec<_>>())
        };
        let names: Vec<String> = (0..self.measures.len()).map(|at| format!("m{at}")).collect();
        let mut columns =
            vec![pl::Column::new("group".into(), (0..self.rows).map(group).collect::<Vec<_>>())];
        for (name, measure) in names.iter().zip(&self.measures) {
            columns.push(pl::Column::new(name.into(), &measure.cells));
        }
        let frame = pl::DataFrame::new(self.rows, columns)?;
        let groups = frame.group_by_stable(["group"])?.select(&names);

        let members: Vec<Vec<usize>> = (groups.get_groups().iter())
            .map(|group| match group {
                pl::GroupsIndicator::Idx((_, rows)) => {
                    rows.iter().map(|&row| row as usize).collect()
                }
                pl::GroupsIndicator::Slice([first, count]) => {
                    (first as usize..(first + count) as usize).collect()
                }
            })
            .collect();
        let fewest = |rows: &Vec<usize>| {
            let count = |measure: &Column<f64>| {
                rows.iter().filter(|&&row| measure.cells[row].is_some()).count()
            };
            self.measures
                .iter()
                .map(count)
                .filter(|&count| count > 0)
                .min()
                .map(|count| count as f64)
        };
        let numbers = |frame: pl::DataFrame| -> Result<Vec<Vec<Option<f64>>>> {
            frame.columns()[1..].iter().map(|column| Ok(column.f64()?.iter().collect())).collect()
        };
        let spread = Spread {
            over: merged.into_iter().map(|axis| axis.name).collect(),
            deviations: numbers(groups.std(1)?)?,
            counts: members.iter().map(fewest).collect(),
        };
        let axes = kept.into_iter().map(|Column { name, cells }| Column {
            name,
            cells: members.iter().map(|rows| cells[rows[0]].clone()).collect(),
        });
        let means = self.measures.into_iter().zip(numbers(groups.mean()?)?);
        Ok(Self {
            axes: axes.collect(),
            measures: means.map(|(measure, cells)| Column { cells, ..measure }).collect(),
            rows: members.len(),
            spread: Some(spread),
        })
    }
}
