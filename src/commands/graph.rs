//! The files that a command reads a graph from.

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
    #[command(flatten)]
    edges: EdgeOptions,
}

impl GraphOptions {
    /// Whether it is a dataset, which has labels of its own.
    pub fn is_dataset(&self) -> bool {
        self.path.is_dir()
            || !self.path.exists() && !self.path.to_string_lossy().contains(['.', '/'])
    }

    /// A job whose step `graph` has the outputs `graph` and `nodes`.
    pub fn job(&self, command: &'static str) -> Job {
        let (mut job, path) = (Job::new(command), &self.path);
        if self.is_dataset() {
            // A folder may have the name of a dataset in the catalogue.
            let dataset = if path.is_dir() { &Path::new(".").join(path) } else { path };
            job.step("graph: {uses: download}").set_path("graph.dataset", dataset);
        } else {
            self.edges.add(job.step("graph: {uses: read}"), "graph", path);
        }
        job.set("graph.largest_component", self.largest_component.then_some(true));
        job
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading edges")]
pub struct EdgeOptions {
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
    /// In GML and Pajek, call nodes by their numbers and not by their labels
    #[arg(long)]
    numbered: bool,
}

impl EdgeOptions {
    /// Sets them on a step that uses `read`.
    pub fn add(&self, job: &mut Job, step: &str, path: &Path) {
        job.set_path(&format!("{step}.edges"), path)
            .set(&format!("{step}.header"), self.header)
            .set(&format!("{step}.source"), &self.source)
            .set(&format!("{step}.target"), &self.target)
            .set(&format!("{step}.text_ids"), self.text_ids.then_some(true))
            .set(&format!("{step}.numbered"), self.numbered.then_some(true));
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading labels")]
pub struct LabelOptions {
    /// The column of ids; each table takes the first that it has [default: told from the file]
    #[arg(long, value_name = "NAME,..")]
    pub id_column: Option<String>,
    /// The column of labels [default: told from the file]
    #[arg(long, value_name = "NAME")]
    pub label_column: Option<String>,
    /// The one text that stands for no label [default: NA and the like, and -1 beside classes from 0]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    unlabelled: Option<String>,
}

impl LabelOptions {
    /// Sets them on a step that uses `read`.
    pub fn add(&self, job: &mut Job, step: &str, path: &Path) {
        job.set_path(&format!("{step}.labels"), path)
            .set(&format!("{step}.id_column"), &self.id_column)
            .set(&format!("{step}.label_column"), &self.label_column)
            .set(&format!("{step}.unlabelled"), &self.unlabelled);
    }
}

/// Adds a step that reads coordinates for the nodes of `graph`.
pub fn read_coordinates(job: &mut Job, step: &str, path: &Path) {
    job.step(&format!("{step}: {{uses: read_coordinates, nodes: graph}}"));
    job.set_path(&format!("{step}.file"), path);
}
