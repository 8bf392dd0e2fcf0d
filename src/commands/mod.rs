//! The command line.

mod generate;
mod options;
mod results;
mod run;
mod single;
mod status;

use std::process::ExitCode;

use anyhow::Result;

/// Train a graph neural network on a small replica of a graph, and deploy it on the whole graph.
#[derive(clap::Parser)]
#[command(name = "renorm", version)]
pub enum Command {
    /// Run a pipeline, computing only what is not cached
    Run(run::Arguments),
    /// Show what a run would compute, and why
    ///
    /// Whether a task that reads an outdated one must run is known only once that one has run.
    Status(status::Arguments),
    /// Print the measures of a run
    Results(results::Arguments),
    /// Write a HypBench graph with features and labels, as a dataset folder
    Generate(generate::Arguments),
}

impl Command {
    pub fn execute(self) -> Result<ExitCode> {
        match self {
            Self::Run(arguments) => arguments.execute(),
            Self::Status(arguments) => arguments.execute(),
            Self::Results(arguments) => arguments.execute(),
            Self::Generate(arguments) => arguments.execute(),
        }
    }
}
