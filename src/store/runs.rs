//! The record of a run: its axes, and every task that it relied on.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use jiff::Timestamp;
use renorm_stage::{Hash, Value};
use serde::{Deserialize, Serialize};

use super::{Author, IfPresent, Store};

#[derive(Serialize, Deserialize)]
pub struct Run {
    /// The time at which it was recorded, so that ids sort by age.
    pub id: String,
    pub started: Timestamp,
    pub seconds: f64,
    pub author: Author,
    /// The tasks that could run at once.
    pub jobs: usize,
    /// The pipeline's file name, and its text.
    pub pipeline: String,
    pub text: String,
    /// With the command line's values.
    pub axes: Vec<RunAxis>,
    pub stages: Vec<RunStage>,
    pub tasks: Vec<RunTask>,
}

#[derive(Serialize, Deserialize)]
pub struct RunAxis {
    pub name: String,
    pub values: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
pub struct RunStage {
    pub name: String,
    /// Its kind.
    pub uses: String,
    /// Indices into the run's axes.
    pub axes: Vec<usize>,
    /// An index into the run's tasks for each combination of the axes, the last varying fastest.
    pub tasks: Vec<Option<usize>>,
}

#[derive(Serialize, Deserialize)]
pub struct RunTask {
    /// An index into the run's stages.
    pub stage: usize,
    pub state: State,
    /// Indices of the tasks that it reads.
    pub inputs: Vec<usize>,
    pub key: Option<Hash>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub measures: IndexMap<String, f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Ran,
    Cached,
    Failed,
    /// Something that it needs failed.
    Skipped,
}

impl Run {
    /// The number of tasks in a state, in one stage or in all.
    pub fn count(&self, state: State, stage: Option<usize>) -> usize {
        let counts = |task: &&RunTask| task.state == state && stage.is_none_or(|s| s == task.stage);
        self.tasks.iter().filter(counts).count()
    }
}

impl Store {
    fn run_path(&self, id: &str) -> PathBuf {
        self.root.join(format!("runs/{id}.json"))
    }

    /// Gives the run its id, and files it.
    pub fn put_run(&self, run: &mut Run) -> Result<()> {
        loop {
            run.id = Timestamp::now().strftime("%Y%m%d-%H%M%S-%6f").to_string();
            if self.write(&self.run_path(&run.id), &serde_json::to_vec(run)?, IfPresent::Keep)? {
                return Ok(());
            }
        }
    }

    /// The newest first.
    pub fn run_ids(&self) -> Result<Vec<String>> {
        let folder = self.root.join("runs");
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            result => result.with_context(|| format!("cannot list {}", folder.display()))?,
        };
        let id = |entry: fs::DirEntry| {
            Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned())
        };
        let mut ids: Vec<String> = entries.flatten().filter_map(id).collect();
        ids.sort_by(|a, b| b.cmp(a));
        Ok(ids)
    }

    pub fn run(&self, id: &str) -> Result<Run> {
        let path = self.run_path(id);
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// The newest readable run of the pipeline with this file name.
    pub fn latest_run_of(&self, pipeline: &str) -> Result<Option<Run>> {
        let ids = self.run_ids()?;
        Ok(ids.iter().filter_map(|id| self.run(id).ok()).find(|run| run.pipeline == pipeline))
    }
}
