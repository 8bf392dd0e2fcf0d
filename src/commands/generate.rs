//! `renorm generate`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use renorm_formats::{Dataset, folder, mercator};
use renorm_graph::{Graph, Nodes};

use super::files::write_folder;
use super::options::EngineOptions;
use super::single::Job;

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
        let mut job = Job::new("generate");
        job.step("generate:")
            .set("generate.nodes", self.nodes)
            .set("generate.gamma", self.gamma)
            .set("generate.beta", self.beta)
            .set("generate.degree", self.degree)
            .set("generate.features", self.features)
            .set("generate.feature_degree", self.feature_degree)
            .set("generate.feature_beta", self.feature_beta)
            .set("generate.classes", self.classes)
            .set("generate.alpha", self.alpha)
            .set("generate.seed", self.seed);
        self.engine.run(&job, |made| {
            let graph: Graph = made.output("generate", "graph")?;
            let (nodes, edges) = (graph.nodes(), graph.edge_count());
            let dataset = Dataset {
                features: Some(made.output("generate", "features")?),
                labels: made.output("generate", "labels")?,
                nodes: Nodes::numbered(nodes),
                graph,
            };
            let truth = made.output("generate", "coordinates")?;
            let (files, truth) = rayon::join(
                || folder::write(&dataset),
                || mercator::write_coordinates(&dataset.nodes.ids, &truth, &Default::default()),
            );
            let mut files = files?;
            files.push(("truth.inf_coord", truth.into_bytes()));
            write_folder(&self.output, &files, self.force)?;
            eprintln!("wrote {nodes} nodes and {edges} edges to {}", self.output.display());
            Ok(())
        })
    }
}
