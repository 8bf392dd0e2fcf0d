//! The folder that `renorm fit` writes, and `renorm predict` reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use renorm_stage::{Hash, Table};
use serde::{Deserialize, Serialize};

pub const CARD: &str = "model.json";
/// The outputs of the stage `load` that a folder may hold.
pub const PARTS: [&str; 4] = ["weights", "encoding", "features", "labels"];
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Card {
    renorm_model: u32,
    /// The name of each class, by its number.
    pub classes: Vec<String>,
    /// For label propagation, which has no weights.
    pub alpha: Option<f64>,
    /// For a model without features: the hash of the one graph that it holds for.
    pub graph: Option<Hash>,
    /// The hash of each part's file.
    parts: BTreeMap<String, Hash>,
    /// For people: how it was made, and how well it did.
    pub report: serde_json::Value,
}

pub fn file_of(part: &str) -> String {
    format!("model-{part}.parquet")
}

/// Of the links and the ids. A split may come and go.
pub fn graph_hash(graph_content: Hash, nodes: &Table) -> Result<Hash> {
    let ids = Table::default().with_text("id", nodes.text("id")?).content_hash();
    Ok(Hash::of(format!("{graph_content}{ids}").as_bytes()))
}

impl Card {
    pub fn new(
        classes: Vec<String>,
        alpha: Option<f64>,
        graph: Option<Hash>,
        report: serde_json::Value,
    ) -> Self {
        Self { renorm_model: FORMAT, classes, alpha, graph, parts: BTreeMap::new(), report }
    }

    /// The folder's files, the card last.
    pub fn files(mut self, parts: &[(&str, Table)]) -> Result<Vec<(String, Vec<u8>)>> {
        let mut files = Vec::new();
        for (part, table) in parts {
            let bytes = table.to_parquet()?;
            self.parts.insert(part.to_string(), Hash::of(&bytes));
            files.push((file_of(part), bytes));
        }
        files.push((CARD.into(), serde_json::to_vec_pretty(&self)?));
        Ok(files)
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(CARD);
        let read = || {
            let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&path)?)?;
            let format = json["renorm_model"].as_u64().context("it is not a model of renorm's")?;
            ensure!(format <= FORMAT.into(), "it has format {format}; upgrade renorm");
            Ok(serde_json::from_value(json)?)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Each part that it has, and its file, which is checked.
    pub fn parts(&self, folder: &Path) -> Result<Vec<(&'static str, PathBuf)>> {
        let checked = |part: &'static str| {
            let path = folder.join(file_of(part));
            let bytes =
                std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            ensure!(
                Hash::of(&bytes) == self.parts[part],
                "{} is damaged, or is another model's",
                path.display()
            );
            Ok((part, path))
        };
        PARTS.into_iter().filter(|part| self.parts.contains_key(*part)).map(checked).collect()
    }
}
