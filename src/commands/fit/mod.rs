//! `renorm fit`

mod report;
mod search;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use renorm_stage::Table;

use self::report::Report;
use self::search::{Candidate, Search};
use super::files::{remove_stale, write_folder};
use super::graph::{EdgeOptions, LabelOptions};
use super::listing::show_json;
use super::options::EngineOptions;
use super::single::{Finished, Job};
use crate::model::{self, CARD, Card, PARTS};
use crate::terminal::{say, show};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  renorm fit --edges edges.csv --features features.csv --labels labels.csv -o model
  renorm fit --edges books.gml --labels books.gml --label-column value -o model")]
pub struct Arguments {
    /// A list of edges, Matrix Market, GraphML, GML, Pajek, Parquet or .npz
    #[arg(long, value_name = "FILE")]
    edges: PathBuf,
    /// A table with a row for each node. Without one, the model holds for this graph only
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// A table with the classes of some nodes
    #[arg(long, value_name = "FILE")]
    labels: PathBuf,
    /// The folder of the model
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    /// Replace files in the folder that are not those of an earlier model
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    training: Training,
    #[command(flatten)]
    edge_options: EdgeOptions,
    #[command(flatten)]
    label_options: LabelOptions,
    /// The column of the labels' file that says train, val or test [default: `split`, if there is one]
    #[arg(long, value_name = "NAME")]
    split_column: Option<String>,
    /// Split at random though the file has a split
    #[arg(long, conflicts_with = "split_column")]
    ignore_split: bool,
    /// Columns to leave out
    #[arg(long, value_name = "NAME,..", requires = "features", help_heading = "Reading features")]
    ignore: Vec<String>,
    /// Columns that are categories though they hold numbers
    #[arg(long, value_name = "NAME,..", requires = "features", help_heading = "Reading features")]
    categorical: Vec<String>,
    #[command(flatten)]
    engine: EngineOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct Training {
    /// The networks to choose among [default: gcn,sage]
    #[arg(long, value_name = "NAME,..", value_delimiter = ',', value_parser = ["gcn", "sage", "gat", "mlp"])]
    model: Vec<String>,
    /// The levels to choose among. 0 trains on the whole graph [default: by its size]
    #[arg(long, value_name = "N,..", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(0..=30))]
    level: Vec<u32>,
    /// The share of the labels that is only scored, where the file has no split
    #[arg(long, value_name = "SHARE", default_value_t = 0.15)]
    test: f64,
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    epochs: u32,
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u32,
    #[arg(long, value_name = "NAME", default_value = "cpu", value_parser = ["cpu", "cuda"])]
    device: String,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        ensure!((0.0..=0.9).contains(&self.training.test), "--test must be a share from 0 to 0.9");
        let (folder, reading) = (&self.output, self.reading());
        ensure!(!folder.is_file(), "{} is a file; -o names a folder", folder.display());
        let replaces = self.force || Card::read(folder).is_ok();
        ensure!(
            replaces || !folder.join(CARD).exists(),
            "{} holds other data; --force replaces it",
            folder.join(CARD).display()
        );

        self.engine.session(&reading, |session| {
            let read = session.probe(&reading)?;
            let classes: Table = read.output("read", "classes")?;
            let classes: Vec<String> =
                classes.text("name")?.into_iter().map(String::from).collect();
            ensure!(
                classes.len() > 1,
                "{}: every label is {:?}; there must be two classes or more",
                self.labels.display(),
                classes[0]
            );
            let mut search = Search::new(reading.clone(), &read, &self.training);
            if search.is_large {
                session.resources.jobs = self.engine.resources.jobs.map_or(1, Into::into);
            }
            let compared = search.compare(session)?;
            let best = compared
                .iter()
                .rev()
                .max_by(|a, b| a.1.partial_cmp(&b.1).expect("shares"))
                .expect("a candidate");
            let made = session.finish(&search.conclude(&best.0))?;

            let report = Report::new(&made, &search, &classes, &best.0, &compared)?;
            let (card, parts) = self.model(&made, &search, classes, &best.0, &report)?;
            write_folder(folder, &card.files(&parts)?, replaces)?;
            let unused =
                PARTS.into_iter().filter(|part| replaces && parts.iter().all(|own| own.0 != *part));
            remove_stale(unused.map(|part| folder.join(model::file_of(part))))?;
            say(&format!("wrote {}", folder.display()));
            if self.json { show_json(&report) } else { Ok(show(&report.text())?) }
        })
    }

    fn reading(&self) -> Job {
        let (mut job, list) =
            (Job::new("fit"), |names: &[String]| (!names.is_empty()).then(|| names.join(",")));
        self.edge_options.add(job.step("read: {}"), "read", &self.edges);
        self.label_options.add(&mut job, "read", &self.labels);
        self.features.iter().for_each(|path| _ = job.set_path("read.features", path));
        job.set("read.split_column", &self.split_column)
            .set("read.ignore_split", self.ignore_split.then_some(true))
            .set("read.ignore", list(&self.ignore))
            .set("read.categorical", list(&self.categorical));
        job
    }

    fn model(
        &self,
        made: &Finished,
        search: &Search,
        classes: Vec<String>,
        best: &Candidate,
        report: &Report,
    ) -> Result<(Card, Vec<(&'static str, Table)>)> {
        let (parts, alpha) = match *best {
            Candidate::Propagation { alpha } => {
                (vec![("labels", search.training.output(made)?)], Some(alpha))
            }
            Candidate::Network { .. } => {
                let (step, part) = if search.has_features {
                    ("read", "encoding")
                } else {
                    ("structure", "features")
                };
                (
                    vec![
                        ("weights", made.output("final", "weights")?),
                        (part, made.output(step, part)?),
                    ],
                    None,
                )
            }
        };
        let graph = || {
            model::graph_hash(
                made.record("read")?.outputs["graph"].content,
                &made.output("read", "nodes")?,
            )
        };
        let graph = (!search.has_features).then(graph).transpose()?;
        Ok((Card::new(classes, alpha, graph, serde_json::to_value(report)?), parts))
    }
}
