//! `renorm links`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use renorm_stage::Table;

use super::graph::GraphOptions;
use super::options::EngineOptions;
use super::table::{Column, TableOptions};

#[derive(clap::Args)]
#[command(after_help = "\
It needs no labels and no training: its model learned from synthetic graphs only.

Examples:
  renorm links edges.csv -o links.csv
  renorm links edges.csv --nodes newcomers.txt --top 50
  renorm links edges.csv --pairs candidates.csv")]
pub struct Arguments {
    /// How many links each node gets [default: 10]
    #[arg(long, short = 'k', value_name = "K", conflicts_with = "pairs")]
    top: Option<u32>,
    /// Only for these nodes: a file with one id on each line, or a table with the column `id`
    #[arg(long, value_name = "FILE", conflicts_with = "pairs")]
    nodes: Option<PathBuf>,
    /// Score the pairs in this file, in place of finding any
    #[arg(long, value_name = "FILE")]
    pairs: Option<PathBuf>,
    /// Score every other node, in place of a shortlist. The time grows with the graph for each node
    #[arg(long, conflicts_with = "pairs")]
    exact: bool,
    /// A file for the source, target and score of each: CSV, .tsv or .parquet [default: print CSV]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    table: TableOptions,
    /// Where the encoder runs [default: cpu]
    #[arg(long, value_name = "NAME", value_parser = ["cpu", "cuda"])]
    device: Option<String>,
    #[command(flatten)]
    graph: GraphOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        self.table.check(self.output.as_deref(), &["source", "target", "link_score"])?;
        let mut job = self.graph.job("links");
        job.step("suggest: {graph: graph, nodes: graph}")
            .set("suggest.top", self.top)
            .set("suggest.exact", self.exact.then_some(true))
            .set("suggest.device", &self.device);
        self.nodes.iter().for_each(|path| _ = job.set_path("suggest.sources", path));
        self.pairs.iter().for_each(|path| _ = job.set_path("suggest.pairs", path));
        self.engine.run(&job, |made| {
            let (nodes, links): (Table, Table) =
                (made.output("graph", "nodes")?, made.output("suggest", "links")?);
            let ids = nodes.text("id")?;
            let named = |end| {
                anyhow::Ok(
                    links
                        .column::<u32>(end)?
                        .iter()
                        .map(|&node| ids[node as usize])
                        .collect::<Vec<_>>(),
                )
            };
            let (sources, targets) = (named("src")?, named("dst")?);
            let scores = Column::Numbers(vec!["link_score".into()], links.column("score")?);
            self.table.write(
                self.output.as_deref(),
                &[Column::Text("source", &sources), Column::Text("target", &targets), scores],
            )
        })
    }
}
