//! Commands that make one thing. Each is a small pipeline, so it is cached and recorded too.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use renorm_stage::{Artifact, Value};

use super::options::EngineOptions;
use crate::engine::Engine;
use crate::pipeline::{Document, Override, Pipeline, Plan, Request};
use crate::remote::Cache;
use crate::store::{Record, Run, RunTask, State};

/// A pipeline that a command puts together. What the user typed goes in as overrides, never into
/// the text.
pub struct Job {
    command: &'static str,
    text: String,
    overrides: Vec<Override>,
}

impl Job {
    pub fn new(command: &'static str) -> Self {
        Self { command, text: "stages:\n".into(), overrides: Vec::new() }
    }

    /// Adds a line under `stages`.
    pub fn step(&mut self, line: &str) -> &mut Self {
        self.text += &format!("  {line}\n");
        self
    }

    /// Sets `step.parameter` as the flag of the same name asks, unless there are no values.
    pub fn set(&mut self, name: &str, values: impl IntoIterator<Item: ToString>) -> &mut Self {
        let words: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
        let flag = name.rsplit('.').next().unwrap_or(name).replace('_', "-");
        self.overrides.extend((!words.is_empty()).then(|| Override {
            name: name.to_owned(),
            values: words.iter().map(|word| Value::from_word(word)).collect(),
            argument: format!("--{flag} {}", words.join(",")),
        }));
        self
    }

    pub fn set_path(&mut self, name: &str, path: &Path) -> &mut Self {
        let argument = path.display().to_string();
        let values = vec![Value::Text(argument.clone())];
        self.overrides.push(Override { name: name.to_owned(), values, argument });
        self
    }
}

pub struct Finished<'a> {
    pub run: &'a Run,
    cache: &'a Cache,
}

/// An artifact was damaged in the store.
#[derive(Debug)]
struct Lost;

impl std::fmt::Display for Lost {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the store keeps losing or damaging an artifact")
    }
}

impl Finished<'_> {
    fn task(&self, step: &str, index: usize) -> &RunTask {
        let stage = self.run.stages.iter().find(|stage| stage.name == step);
        let cell = stage.and_then(|stage| stage.cells.iter().nth(index));
        &self.run.tasks[cell.expect("the job's own step ran").1]
    }

    /// An output of a step that has one task.
    pub fn output<A: Artifact>(&self, step: &str, output: &str) -> Result<A> {
        self.output_at(step, 0, output)
    }

    pub fn output_at<A: Artifact>(&self, step: &str, index: usize, output: &str) -> Result<A> {
        let table = self.cache.output(self.task(step, index), output)?;
        A::from_table(&table.context(Lost)?)
    }

    pub fn record(&self, step: &str) -> Result<Record> {
        self.record_at(step, 0)
    }

    pub fn record_at(&self, step: &str, index: usize) -> Result<Record> {
        let made = self.task(step, index).made.context(Lost)?;
        Ok(self.cache.record_of(&made)?.context(Lost)?.record)
    }
}

impl EngineOptions {
    /// Runs the job, and hands it to `finish` if no task failed. That may be called again, if it
    /// finds an artifact damaged.
    pub fn run(&self, job: &Job, finish: impl Fn(&Finished) -> Result<()>) -> Result<ExitCode> {
        let name = format!("renorm {}", job.command);
        let document = Document { name, text: job.text.clone(), folder: PathBuf::new() };
        let request = Request { overrides: job.overrides.clone(), ..Request::default() };
        let plan = Plan::new(Pipeline::read(document, &request)?)?;
        let resources = self.resources.resources()?;
        let (cache, network) = (self.cache.for_work(Path::new(""))?, self.network.network());
        let mut retries = 0..plan.tasks.len();
        loop {
            let run =
                Engine { cache: &cache, resources: &resources, network: &network }.run(&plan)?;
            if let Some(failed) = run.tasks.iter().position(|task| task.state == State::Failed) {
                let sources = &plan.tasks[failed].variant.sources;
                let bad_input = sources.iter().any(|source| source.path.is_some());
                return Ok(ExitCode::from(if bad_input { 2 } else { 1 }));
            }
            match finish(&Finished { run: &run, cache: &cache }) {
                Err(error) if error.is::<Lost>() && retries.next().is_some() => {}
                result => return result.map(|()| ExitCode::SUCCESS),
            }
        }
    }
}
