//! `renorm export`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use renorm_gnn::Weights;
use renorm_stage::Artifact;

use super::choice::{RunChoice, TaskChoice};
use super::files::write_folder;
use crate::engine;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    run: RunChoice,
    #[command(flatten)]
    task: TaskChoice,
    /// The file to write
    #[arg(long, short, value_name = "FILE", default_value = "weights.safetensors")]
    output: PathBuf,
    /// Replace a different file of that name
    #[arg(long)]
    force: bool,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let (store, run) = self.run.find()?;
        let table =
            engine::read_output(&store, &run.tasks[self.task.one(&run, "train")?], "weights")?;
        let table =
            table.context("the weights are no longer in the store; run the pipeline again")?;
        let bytes = renorm_gnn::export::safetensors(&Weights::from_table(&table)?)?;
        write_folder("".as_ref(), &[(&self.output, bytes)], self.force)?;
        eprintln!("wrote {}", self.output.display());
        Ok(ExitCode::SUCCESS)
    }
}
