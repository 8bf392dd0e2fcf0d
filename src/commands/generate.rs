//! `renorm generate`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use renorm_formats::{Dataset, folder};
use renorm_graph::{Graph, Nodes};

use super::single::{EngineOptions, flag, write_file};

#[derive(clap::Args)]
pub struct Arguments {
    /// [default: 4096]
    #[arg(long, value_name = "N")]
    nodes: Option<u32>,
    /// The exponent of the degree distribution, above 2 [default: 2.5]
    #[arg(long, value_name = "G")]
    gamma: Option<f64>,
    /// The inverse temperature; higher gives more clustering [default: 1.5]
    #[arg(long, value_name = "B")]
    beta: Option<f64>,
    /// The mean degree [default: 10]
    #[arg(long, value_name = "K")]
    degree: Option<f64>,
    /// [default: 1000]
    #[arg(long, value_name = "N")]
    features: Option<u32>,
    /// The mean number of features that a node has [default: 10]
    #[arg(long, value_name = "K")]
    feature_degree: Option<f64>,
    /// How closely features follow the geometry [default: the graph's beta]
    #[arg(long, value_name = "B")]
    feature_beta: Option<f64>,
    /// [default: 6]
    #[arg(long, value_name = "N")]
    classes: Option<u32>,
    /// How closely labels follow the geometry; 0 is random [default: 6]
    #[arg(long, value_name = "A", allow_negative_numbers = true)]
    alpha: Option<f64>,
    /// [default: 0]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// The folder to write
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// Replace a different dataset in that folder
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let overrides = [
            flag("generate.nodes", self.nodes),
            flag("generate.gamma", self.gamma),
            flag("generate.beta", self.beta),
            flag("generate.degree", self.degree),
            flag("generate.features", self.features),
            flag("generate.feature_degree", self.feature_degree),
            flag("generate.feature_beta", self.feature_beta),
            flag("generate.classes", self.classes),
            flag("generate.alpha", self.alpha),
            flag("generate.seed", self.seed),
        ];
        let made = self.engine.run("generate", "stages: {generate: }", overrides, |made| {
            let graph: Graph = made.output("generate", "graph")?;
            Ok(Dataset {
                features: Some(made.output("generate", "features")?),
                labels: made.output("generate", "labels")?,
                nodes: Nodes::numbered(graph.nodes()),
                graph,
            })
        })?;
        let Some(dataset) = made else { return Ok(ExitCode::FAILURE) };

        let files = folder::write(&dataset)?;
        for (name, bytes) in &files {
            let path = self.output.join(name);
            let safe =
                self.force || !path.exists() || std::fs::read(&path).is_ok_and(|old| old == *bytes);
            ensure!(safe, "{} holds other data; --force replaces it", path.display());
        }
        files.iter().try_for_each(|(name, bytes)| write_file(&self.output.join(name), bytes))?;
        let (nodes, edges) = (dataset.graph.nodes(), dataset.graph.edge_count());
        eprintln!("wrote {nodes} nodes and {edges} edges to {}", self.output.display());
        Ok(ExitCode::SUCCESS)
    }
}
