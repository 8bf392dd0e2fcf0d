//! `renorm predict`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use renorm_graph::Predictions;
use renorm_stage::Table;

use super::graph::EdgeOptions;
use super::options::EngineOptions;
use super::single::{Finished, Job};
use super::table::{Column, TableOptions};
use crate::model::{self, Card};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  renorm predict model --edges edges.csv --features features.csv -o predictions.csv
  renorm predict model --edges later.csv --features later.parquet --representations nodes.parquet")]
pub struct Arguments {
    /// The folder that `renorm fit` wrote
    #[arg(value_name = "DIR")]
    model: PathBuf,
    /// A list of edges, Matrix Market, GraphML, GML, Pajek, Parquet or .npz
    #[arg(long, value_name = "FILE")]
    edges: PathBuf,
    /// A table with the columns that the model was fitted on, in any order
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// The column of ids in the features [default: told from the file]
    #[arg(long, value_name = "NAME")]
    id_column: Option<String>,
    /// A file for each node's id, label and probabilities: CSV, .tsv or .parquet [default: print CSV]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write each node's last hidden layer
    #[arg(long, value_name = "FILE")]
    representations: Option<PathBuf>,
    #[command(flatten)]
    table: TableOptions,
    #[arg(long, value_name = "NAME", default_value = "cpu", value_parser = ["cpu", "cuda"])]
    device: String,
    #[command(flatten)]
    edge_options: EdgeOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let (card, name) = (Card::read(&self.model)?, self.model.display());
        match card.graph {
            Some(_) => ensure!(
                self.features.is_none(),
                "{name} was fitted without features; leave out --features"
            ),
            None => {
                ensure!(self.features.is_some(), "{name} was fitted with features; give --features")
            }
        }
        ensure!(
            self.output.is_none() || self.output != self.representations,
            "name two different files"
        );
        self.table.check(self.output.as_deref(), &["id", "label", "p_"])?;
        self.table.check(self.representations.as_deref(), &["id", "h0"])?;

        let mut job = Job::new("predict");
        job.step("load: {}").step(if card.graph.is_some() {
            "read: {}"
        } else {
            "read: {encoding: load}"
        });
        card.parts(&self.model)?
            .iter()
            .for_each(|(part, path)| _ = job.set_path(&format!("load.{part}"), path));
        self.edge_options.add(&mut job, "read", &self.edges);
        self.features.iter().for_each(|path| _ = job.set_path("read.features", path));
        job.set("read.id_column", &self.id_column);

        self.engine.session(&job, |session| {
            if let Some(own) = card.graph {
                let read = session.probe(&job)?;
                let given = model::graph_hash(read.record("read")?.outputs["graph"].content, &read.output("read", "nodes")?)?;
                ensure!(
                    given == own,
                    "{name} was fitted without features, so it holds for its own graph only, and {} is another; fit again",
                    self.edges.display()
                );
            }
            self.write(&session.finish(job.clone().step(&self.step(&card)))?, &card)
        })
    }

    fn step(&self, card: &Card) -> String {
        let (features, device) = (if card.graph.is_some() { "load" } else { "read" }, &self.device);
        let stage = match card.alpha {
            Some(alpha) => format!("propagate, labels: load, alpha: {alpha}"),
            None => format!(
                "transfer, weights: load, features: {features}, representations: {}, device: {device}",
                self.representations.is_some()
            ),
        };
        format!("predict: {{uses: {stage}, graph: read, probabilities: true}}")
    }

    fn write(&self, made: &Finished, card: &Card) -> Result<()> {
        let (nodes, predictions): (Table, Predictions) =
            (made.output("read", "nodes")?, made.output("predict", "predictions")?);
        let (ids, (classes, all)) =
            (nodes.text("id")?, predictions.distributions.context("no probabilities")?);
        ensure!(
            classes.iter().all(|&class| (class as usize) < card.classes.len()),
            "{} lacks a class",
            model::CARD
        );
        let labels: Vec<&str> =
            predictions.labels.iter().map(|&label| &card.classes[label as usize][..]).collect();
        let shares =
            classes.iter().map(|&class| format!("p_{}", card.classes[class as usize])).collect();
        let columns = [
            Column::Text("id", &ids),
            Column::Text("label", &labels),
            Column::Numbers(shares, &all),
        ];
        self.table.write(self.output.as_deref(), &columns)?;

        let Some(path) = &self.representations else { return Ok(()) };
        // Label propagation has no other state than its probabilities.
        let hidden = card
            .alpha
            .is_none()
            .then(|| made.output::<Table>("predict", "representations"))
            .transpose()?;
        let values = hidden
            .as_ref()
            .map_or(Ok(&all[..]), |table| table.lists("values").map(|lists| lists.1))?;
        let names = (0..values.len() / ids.len()).map(|unit| format!("h{unit}")).collect();
        self.table.write(Some(path), &[Column::Text("id", &ids), Column::Numbers(names, values)])
    }
}
