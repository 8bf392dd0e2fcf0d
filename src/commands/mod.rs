//! The command line.

mod authoring;
mod choice;
mod diff;
mod doctor;
mod download;
mod embed;
mod export;
mod files;
mod fit;
mod gc;
mod generate;
mod graph;
mod hyperbolicity;
mod inspect;
mod lineage;
mod links;
mod listing;
mod manual;
mod options;
mod outcome;
mod predict;
mod renormalize;
mod report;
mod results;
mod run;
mod runs;
mod share;
mod show;
mod single;
mod slurm;
mod status;
mod table;
mod verify;
mod why;

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

/// Train a graph neural network on a small replica of a graph, and deploy it on the whole graph.
#[derive(clap::Parser)]
#[command(
    name = "renorm",
    version,
    after_help = "\
Examples:
  renorm fit --edges edges.csv --features features.csv --labels labels.csv -o model
  renorm predict model --edges edges.csv --features features.csv -o predictions.csv
  renorm run --set dataset=cora --set seed=0,1,2"
)]
pub enum Command {
    /// Describe a graph, and say whether the method is likely to suit it
    Inspect(inspect::Arguments),
    /// Train a classifier of nodes on your own files
    Fit(fit::Arguments),
    /// Give every node of a graph a label, with a model from `fit`
    Predict(predict::Arguments),
    /// Find the likeliest new links of a graph, or score given pairs
    Links(links::Arguments),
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
    /// Write the default pipeline and its schema, to start from
    Init(authoring::Init),
    /// Print the JSON Schema of pipeline files, for editors
    Schema,
    /// Print a pipeline's stages as Mermaid or DOT
    Dag(authoring::Dag),
    /// Follow a sweep on Slurm until it ends; Ctrl-C leaves it running
    Attach(slurm::Attach),
    /// Cancel the workers of a sweep on Slurm
    Cancel(slurm::JobChoice),
    #[command(hide = true)]
    Worker(slurm::Worker),
    /// List the runs in the store
    Runs(runs::List),
    /// Find the files of a task's artifacts, and preview them
    Show(show::Arguments),
    /// Say which parameter, input or code made each task of a run compute
    ///
    /// For a run that is yet to come, see `renorm status`.
    Why(why::Arguments),
    /// Trace results back to the bytes that they came from
    Lineage(lineage::Arguments),
    /// Compare the settings, tasks and measures of two runs
    Diff(diff::Arguments),
    /// Check the store's hashes, or recompute a run
    Verify(verify::Verify),
    /// Take results out of the cache, with all that came of them
    Evict(verify::Evict),
    /// Write a run as an RO-Crate, or trained weights as safetensors
    Export(export::Export),
    /// Check an exported run, and add it to the store
    Import(export::Import),
    /// Upload runs to a remote, with all that they relied on
    Push(share::Push),
    /// Download runs from a remote, with all that they relied on
    Pull(share::Pull),
    /// Remove the data that no pinned, recent or running run needs
    Gc(gc::Arguments),
    /// Keep all of a run from `gc`
    Pin(runs::Pin),
    /// Undo `pin`
    Unpin(runs::Pin),
    /// Show this machine's threads, devices and store, and check its GPU against its CPU
    Doctor(doctor::Arguments),
    /// Write a dataset of the catalogue as a folder
    Download(download::Arguments),
    /// Write a HypBench graph with features and labels, as a dataset folder
    Generate(generate::Arguments),
    /// Infer a graph's hyperbolic coordinates, in place of Mercator
    Embed(embed::Arguments),
    /// Measure how much each node's neighbourhood is like a tree, as Gromov's delta
    Hyperbolicity(hyperbolicity::Arguments),
    /// Write a graph's replica at each level
    Renormalize(renormalize::Arguments),
    /// Print a shell's completions
    Completions(manual::Completions),
    /// Print or write the manual pages
    Man(manual::Man),
}

impl Command {
    pub fn execute(self) -> Result<ExitCode> {
        match self {
            Self::Run(arguments) => arguments.execute(),
            Self::Status(arguments) => arguments.execute(),
            Self::Results(arguments) => arguments.execute(),
            Self::Report(arguments) => arguments.execute(),
            Self::Export(arguments) => arguments.execute(),
            Self::Import(arguments) => arguments.execute(),
            Self::Init(arguments) => arguments.execute(),
            Self::Dag(arguments) => arguments.execute(),
            Self::Attach(arguments) => arguments.execute(),
            Self::Worker(arguments) => arguments.execute(),
            Self::Runs(arguments) => arguments.execute(),
            Self::Show(arguments) => arguments.execute(),
            Self::Why(arguments) => arguments.execute(),
            Self::Lineage(arguments) => arguments.execute(),
            Self::Diff(arguments) => arguments.execute(),
            Self::Verify(arguments) => arguments.execute(),
            Self::Evict(arguments) => arguments.execute(),
            Self::Push(arguments) => arguments.execute(),
            Self::Pull(arguments) => arguments.execute(),
            Self::Gc(arguments) => arguments.execute(),
            Self::Schema => authoring::schema(),
            Self::Cancel(job) => job.cancel(),
            Self::Pin(run) => run.set(true),
            Self::Unpin(run) => run.set(false),
            Self::Inspect(arguments) => arguments.execute(),
            Self::Fit(arguments) => arguments.execute(),
            Self::Predict(arguments) => arguments.execute(),
            Self::Completions(arguments) => arguments.execute(Self::command()),
            Self::Man(arguments) => arguments.execute(Self::command()),
            Self::Links(arguments) => arguments.execute(),
            Self::Hyperbolicity(arguments) => arguments.execute(),
            Self::Doctor(arguments) => arguments.execute(),
            Self::Download(arguments) => arguments.execute(),
            Self::Generate(arguments) => arguments.execute(),
            Self::Embed(arguments) => arguments.execute(),
            Self::Renormalize(arguments) => arguments.execute(),
        }
    }
}
