//! The graph that a command works on.

use std::path::{Path, PathBuf};

use super::single::Job;

#[derive(clap::Args)]
pub struct GraphOptions {
    /// A file of edges, a dataset folder, or a name from the catalogue
    #[arg(value_name = "FILE")]
    pub path: PathBuf,
    /// Keep the largest connected component only
    #[arg(long)]
    largest_component: bool,
    /// Whether the first row names the columns [default: told from the file]
    #[arg(long, value_name = "BOOL")]
    header: Option<bool>,
    /// The column of each edge's first end, by its name or its number from 1
    #[arg(long, value_name = "NAME", requires = "target")]
    source: Option<String>,
    /// The column of each edge's second end
    #[arg(long, value_name = "NAME", requires = "source")]
    target: Option<String>,
    /// Accept a few ids that are not numbers among many that are
    #[arg(long)]
    text_ids: bool,
}

impl GraphOptions {
    /// A job whose step `graph` has the outputs `graph` and `nodes`.
    pub fn job(&self, command: &'static str) -> Job {
        let (mut job, path) = (Job::new(command), &self.path);
        if path.is_dir() {
            // A folder may have the name of a dataset in the catalogue.
            job.step("graph: {uses: download}")
                .set_path("graph.dataset", &Path::new(".").join(path));
        } else if !path.exists() && !path.to_string_lossy().contains(['.', '/']) {
            job.step("graph: {uses: download}").set_path("graph.dataset", path);
        } else {
            job.step("graph: {uses: read}")
                .set_path("graph.edges", path)
                .set("graph.header", self.header)
                .set("graph.source", &self.source)
                .set("graph.target", &self.target)
                .set("graph.text_ids", [self.text_ids]);
        }
        job.set("graph.largest_component", [self.largest_component]);
        job
    }
}

/// Adds a step that reads coordinates for the nodes of `graph`.
pub fn read_coordinates(job: &mut Job, step: &str, path: &Path) {
    job.step(&format!("{step}: {{uses: read_coordinates, nodes: graph}}"));
    job.set_path(&format!("{step}.file"), path);
}
