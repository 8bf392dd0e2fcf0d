//! `renorm hyperbolicity`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use renorm_stage::Table;
use serde_json::json;

use super::graph::GraphOptions;
use super::listing::show_json;
use super::options::EngineOptions;
use super::table::{Column, TableOptions};
use crate::terminal::{columns, show};

#[derive(clap::Args)]
#[command(after_help = "\
It prints how many nodes have each delta. 0 is a tree or a clique.

Examples:
  renorm hyperbolicity cora
  renorm hyperbolicity edges.csv --hops 1 --mean -o deltas.csv")]
pub struct Arguments {
    /// The radius of each node's neighbourhood [default: 2]
    #[arg(long, short = 'k', value_name = "K")]
    hops: Option<u32>,
    /// The mean over sets of four nodes, in place of the maximum
    #[arg(long)]
    mean: bool,
    /// The operations that one node may take, before it gets bounds [default: 1e10]
    #[arg(long, value_name = "N", conflicts_with = "mean")]
    budget: Option<f64>,
    /// A file for each node's delta and its bounds: CSV, .tsv or .parquet
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: TableOptions,
    #[command(flatten)]
    graph: GraphOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        const NAMES: [&str; 4] = ["id", "delta", "low", "high"];
        self.table.check(self.output.as_deref(), &NAMES)?;
        let mut job = self.graph.job("hyperbolicity");
        job.step("hyperbolicity: {graph: graph}")
            .set("hyperbolicity.hops", self.hops)
            .set("hyperbolicity.version", self.mean.then_some("mean"))
            .set("hyperbolicity.budget", self.budget);
        self.engine.run(&job, |made| {
            let deltas: Table = made.output("hyperbolicity", "deltas")?;
            if let Some(path) = &self.output {
                let nodes: Table = made.output("graph", "nodes")?;
                let ids = nodes.text("id")?;
                let numbers = NAMES[1..].iter().map(|&name| Ok(Column::Numbers(vec![name.into()], deltas.column(name)?)));
                let all = [Ok(Column::Text("id", &ids))].into_iter().chain(numbers).collect::<Result<Vec<_>>>()?;
                self.table.write(Some(path), &all)?;
            }
            // Means are rounded to hundredths, which leaves maxima as they are.
            let mut counts = BTreeMap::<u32, usize>::new();
            deltas.column::<f32>("delta")?.iter().for_each(|delta| *counts.entry((100.0 * delta).round() as u32).or_default() += 1);
            let histogram = counts.into_iter().map(|(hundredths, nodes)| (f64::from(hundredths) / 100.0, nodes));
            if self.json {
                let measure = |name| made.measure("hyperbolicity", name);
                let histogram: Vec<_> = histogram.map(|(delta, nodes)| json!({"delta": delta, "nodes": nodes})).collect();
                let inexact = measure("inexact_nodes").map(|count| count as u64);
                return show_json(&json!({"histogram": histogram, "mean_delta": measure("mean_delta"), "inexact_nodes": inexact}));
            }
            let rows = histogram.map(|(delta, nodes)| [delta.to_string(), nodes.to_string()]);
            Ok(show(&columns([["delta".into(), "nodes".into()]].into_iter().chain(rows)))?)
        })
    }
}
