//! The command line.

mod choice;
mod doctor;
mod download;
mod embed;
mod export;
mod files;
mod generate;
mod graph;
mod options;
mod renormalize;
mod report;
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
    /// Write a run's figures as one HTML page, and each as SVG and CSV
    Report(report::Arguments),
    /// Write trained weights as safetensors, for PyTorch Geometric
    Export(export::Arguments),
    /// Show this machine's threads, devices and store, and check its GPU against its CPU
    Doctor(doctor::Arguments),
    /// Write a dataset of the catalogue as a folder
    Download(download::Arguments),
    /// Write a HypBench graph with features and labels, as a dataset folder
    Generate(generate::Arguments),
    /// Infer a graph's hyperbolic coordinates, in place of Mercator
    Embed(embed::Arguments),
    /// Write a graph's replica at each level
    Renormalize(renormalize::Arguments),
}

impl Command {
    pub fn execute(self) -> Result<ExitCode> {
        match self {
            Self::Run(arguments) => arguments.execute(),
            Self::Status(arguments) => arguments.execute(),
            Self::Results(arguments) => arguments.execute(),
            Self::Report(arguments) => arguments.execute(),
            Self::Export(arguments) => arguments.execute(),
            Self::Doctor(arguments) => arguments.execute(),
            Self::Download(arguments) => arguments.execute(),
            Self::Generate(arguments) => arguments.execute(),
            Self::Embed(arguments) => arguments.execute(),
            Self::Renormalize(arguments) => arguments.execute(),
        }
    }
}
