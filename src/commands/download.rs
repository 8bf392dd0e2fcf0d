//! `renorm download`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use renorm_formats::{Dataset, folder};

use super::files::write_folder;
use super::options::EngineOptions;
use super::single::Job;

#[derive(clap::Args)]
pub struct Arguments {
    /// A name from the catalogue
    dataset: String,
    /// The folder to write [default: the dataset's name]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Replace a different dataset in that folder
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let mut job = Job::new("download");
        job.step("download:").set_path("download.dataset", self.dataset.as_ref());
        self.engine.run(&job, |made| {
            let has_features = made.record("download")?.outputs.contains_key("features");
            let dataset = Dataset {
                graph: made.output("download", "graph")?,
                features: has_features.then(|| made.output("download", "features")).transpose()?,
                labels: made.output("download", "labels")?,
                nodes: made.output("download", "nodes")?,
            };
            let output = self.output.clone().unwrap_or_else(|| self.dataset.clone().into());
            write_folder(&output, &folder::write(&dataset)?, self.force)?;
            let lacking =
                if has_features { "" } else { ", without features, which could not be had" };
            eprintln!("wrote {}{lacking}", output.display());
            Ok(())
        })
    }
}
