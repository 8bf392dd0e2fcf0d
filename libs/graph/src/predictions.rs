//! A class for every node.

use anyhow::Result;
use renorm_stage::{Artifact, Table};

#[derive(Default)]
pub struct Predictions {
    pub labels: Vec<u32>,
    /// Of each node's label.
    pub probabilities: Vec<f32>,
}

impl Predictions {
    /// From each node's weights for `classes`, to which its probabilities are proportional.
    pub fn from_weights<'a>(classes: &[u32], rows: impl Iterator<Item = &'a [f32]>) -> Self {
        let predict = |row: &[f32]| {
            let best =
                (0..row.len()).fold(0, |best, at| if row[at] > row[best] { at } else { best });
            (classes[best], row[best] / row.iter().sum::<f32>())
        };
        let (labels, probabilities) = rows.map(predict).unzip();
        Self { labels, probabilities }
    }
}

impl Artifact for Predictions {
    fn to_table(&self) -> Table {
        Table::default()
            .with("label", self.labels.clone())
            .with("probability", self.probabilities.clone())
    }

    fn from_table(table: &Table) -> Result<Self> {
        Ok(Self {
            labels: table.column("label")?.to_vec(),
            probabilities: table.column("probability")?.to_vec(),
        })
    }
}
