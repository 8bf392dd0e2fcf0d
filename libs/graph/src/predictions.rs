//! A class for every node.

use anyhow::Result;
use renorm_stage::{Artifact, Table};

#[derive(Default)]
pub struct Predictions {
    pub labels: Vec<u32>,
    /// Of each node's label.
    pub probabilities: Vec<f32>,
    /// If asked for: the classes, and node after node the probability of each.
    pub distributions: Option<(Vec<u32>, Vec<f32>)>,
}

impl Predictions {
    /// From each node's weights for `classes`, to which its probabilities are proportional.
    pub fn from_weights<'a>(
        classes: &[u32],
        rows: impl Iterator<Item = &'a [f32]>,
        keep_all: bool,
    ) -> Self {
        let mut all = Vec::new();
        let predict = |row: &[f32]| {
            let best =
                (0..row.len()).fold(0, |best, at| if row[at] > row[best] { at } else { best });
            let total: f32 = row.iter().sum();
            all.extend(row.iter().filter(|_| keep_all).map(|weight| weight / total));
            (classes[best], row[best] / total)
        };
        let (labels, probabilities) = rows.map(predict).unzip();
        Self { labels, probabilities, distributions: keep_all.then(|| (classes.to_vec(), all)) }
    }
}

impl Artifact for Predictions {
    fn to_table(&self) -> Table {
        let table = Table::default()
            .with("label", self.labels.clone())
            .with("probability", self.probabilities.clone());
        let Some((classes, all)) = &self.distributions else { return table };
        table
            .with_rows("probabilities", classes.len(), all.clone())
            .with_attribute("classes", classes)
    }

    fn from_table(table: &Table) -> Result<Self> {
        let all = || {
            anyhow::Ok((
                table.attribute("classes")?,
                table.lists::<f32>("probabilities")?.1.to_vec(),
            ))
        };
        Ok(Self {
            labels: table.column("label")?.to_vec(),
            probabilities: table.column("probability")?.to_vec(),
            distributions: table
                .names()
                .any(|name| name == "probabilities")
                .then(all)
                .transpose()?,
        })
    }
}
