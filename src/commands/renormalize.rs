//! `renorm renormalize`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use renorm_formats::mercator;
use renorm_graph::{Blocks, Graph, Nodes};

use super::files::{remove_stale, write_folder};
use super::graph::{GraphOptions, read_coordinates};
use super::options::EngineOptions;
use super::single::Finished;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    graph: GraphOptions,
    /// The folder to write [default: FILE without its extension, and with .levels]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// How many levels to write
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=30))]
    levels: u32,
    /// An .inf_coord file, in place of embedding the graph
    #[arg(long, value_name = "FILE")]
    coordinates: Option<PathBuf>,
    /// [default: gr]
    #[arg(long, value_parser = ["gr", "random", "random-t", "random-g", "lrg", "mag-edge-pool", "spread-edge-pool"])]
    method: Option<String>,
    /// How many times smaller each level is [default: 2]
    #[arg(long, value_name = "R")]
    ratio: Option<f64>,
    /// [default: 0]
    #[arg(short, long, value_name = "S")]
    seed: Option<u64>,
    /// Replace different replicas in that folder
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let mut job = self.graph.job("renormalize");
        match &self.coordinates {
            Some(path) => read_coordinates(&mut job, "embed", path),
            None => _ = job.step("embed: {graph: graph}"),
        }
        job.step("renormalize: {graph: graph, coordinates: embed}")
            .set("renormalize.level", 1..=self.levels)
            .set("renormalize.method", &self.method)
            .set("renormalize.ratio", self.ratio)
            .set("renormalize.seed", self.seed);
        self.engine.run(&job, |made| self.write(made))
    }

    fn write(&self, made: &Finished) -> Result<()> {
        let (mut files, mut memberships) = (Vec::<(String, _)>::new(), Vec::new());
        let mut summary = String::from("level     nodes     edges\n");
        for (index, level) in (1..=self.levels).enumerate() {
            let graph: Graph = made.output_at("renormalize", index, "graph")?;
            let blocks: Blocks = made.output_at("renormalize", index, "blocks")?;
            files.push((format!("level_{level}.edge"), mercator::write_edges(&graph).into()));
            if made.record_at("renormalize", index)?.outputs.contains_key("coordinates") {
                let ids = (0..graph.nodes()).collect();
                let coordinates = made.output_at("renormalize", index, "coordinates")?;
                let text = mercator::write_coordinates(&ids, &coordinates, &Default::default());
                files.push((format!("level_{level}.inf_coord"), text.into()));
            }
            let block_of: Vec<f64> = blocks.block_of().iter().map(|&block| block.into()).collect();
            memberships.push((format!("level_{level}"), block_of));
            summary += &format!("{level:5} {:9} {:9}\n", graph.nodes(), graph.edge_count());
        }
        let Nodes { ids, .. } = made.output("graph", "nodes")?;
        let columns: Vec<_> =
            memberships.iter().map(|(name, blocks)| (&name[..], &blocks[..])).collect();
        files.push(("blocks.txt".into(), mercator::write_table(Some(&ids), &columns).into()));

        let folder =
            self.output.clone().unwrap_or_else(|| self.graph.path.with_extension("levels"));
        let replaces = self.force && folder.join("blocks.txt").exists();
        write_folder(&folder, &files, self.force)?;
        let names = (1..=30)
            .flat_map(|level| ["edge", "inf_coord"].map(|kind| format!("level_{level}.{kind}")));
        let stale =
            names.filter(|name| replaces && files.iter().all(|(written, _)| written != name));
        remove_stale(stale.map(|name| folder.join(name)))?;
        eprintln!("wrote {}", folder.display());
        Ok(std::io::stdout().write_all(summary.as_bytes())?)
    }
}
