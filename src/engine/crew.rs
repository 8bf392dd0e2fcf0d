//! How a process shares one run with others.

use anyhow::Result;

use crate::pipeline::TaskId;

pub trait Crew: Sync {
    /// Whether this process needs the task's result at all.
    fn needs(&self, _task: TaskId) -> bool {
        true
    }

    /// Whether this process may compute a task that has no result. An error if it failed elsewhere.
    fn takes(&self, _task: TaskId) -> Result<bool> {
        Ok(true)
    }

    /// Comes before the others can see the result, or take the task up.
    fn attempted(&self, _task: TaskId, _seconds: Result<f64, &anyhow::Error>) {}
}

pub struct Alone;

impl Crew for Alone {}
