//! `renorm inspect`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use renorm_results::json_number;
use serde_json::Value;

use super::graph::{GraphOptions, LabelOptions};
use super::listing::show_json;
use super::options::EngineOptions;
use crate::terminal::{columns, show};

/// Below this adjusted homophily, neighbours say little of a node's class.
const LOW_HOMOPHILY: f64 = 0.3;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  renorm inspect edges.csv --labels labels.csv
  renorm inspect books.gml --label-column value --json")]
pub struct Arguments {
    /// A table of labels, to measure homophily [default: the graph's file, with --label-column]
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    graph: GraphOptions,
    #[command(flatten)]
    columns: LabelOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let mut job = self.graph.job("inspect");
        let labels =
            self.labels.as_ref().or(self.columns.label_column.as_ref().map(|_| &self.graph.path));
        ensure!(labels.is_none() || !self.graph.is_dataset(), "a dataset has its own labels");
        labels.iter().for_each(|path| self.columns.add(&mut job, "graph", path));
        job.step(match labels.is_some() || self.graph.is_dataset() {
            true => "inspect: {graph: graph, labels: graph}",
            false => "inspect: {graph: graph}",
        });
        self.engine.run(&job, |made| {
            let tasks = made.tasks("graph").chain(made.tasks("inspect"));
            let mut measures: IndexMap<&str, f64> =
                tasks.flat_map(|task| &task.measures).map(|(n, &v)| (&n[..], v)).collect();
            measures.retain(|name, _| !name.ends_with("_seconds"));
            let (suits, remarks) = judge(&measures);
            if self.json {
                let mut object: IndexMap<_, Value> =
                    measures.iter().map(|(&name, &value)| (name, json_number(value))).collect();
                object.extend([
                    ("suits", suits.into()),
                    ("remarks", remarks.into()),
                    ("notes", made.record("graph")?.notes.into()),
                ]);
                return show_json(&object);
            }
            let spell = |value: f64| {
                if value.fract() == 0.0 { value.to_string() } else { format!("{value:.3}") }
            };
            let rows = measures.iter().map(|(name, &value)| [name.replace('_', " "), spell(value)]);
            Ok(show(&format!("{}\n{}\n", columns(rows), remarks.join("\n")))?)
        })
    }
}

/// Whether the method is likely to suit the graph, if that can be told, and why.
fn judge(measures: &IndexMap<&str, f64>) -> (Option<bool>, Vec<&'static str>) {
    let geometric = measures.get("beta").is_some_and(|&beta| beta > 1.0);
    let homophilous = measures.get("adjusted_homophily").map(|&found| found >= LOW_HOMOPHILY);
    let geometry = match geometric {
        true => {
            "The graph is clustered enough for a hyperbolic embedding to keep neighbours together."
        }
        false => {
            "Its geometry is weak (beta is 1 or less), so a small part keeps few of its links."
        }
    };
    let homophily = match homophilous {
        Some(true) => "Linked nodes tend to share a class, which is what the networks rely on.",
        Some(false) => {
            "Its homophily is low, so a model that ignores the graph may do as well; `fit` reports one."
        }
        None => {
            "Give labels to see whether linked nodes share a class, which is the other condition."
        }
    };
    let suits = if geometric { homophilous } else { Some(false) };
    let verdict = suits.map(|suits| match suits {
        true => "Training small is likely to suit it.",
        false => {
            "Training small may cost accuracy here; `fit` chooses how small on validation nodes."
        }
    });
    (suits, [geometry, homophily].into_iter().chain(verdict).collect())
}
