//! Commands that make one thing. Each is a small pipeline, so it is cached and recorded too.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use jiff::Timestamp;
use renorm_stage::{Artifact, Hash, Value};

use super::options::EngineOptions;
use crate::engine::{Alone, Engine, Network, Resources};
use crate::pipeline::{Document, Override, Pipeline, Plan, Request};
use crate::remote::Cache;
use crate::store::{Record, Run, RunTask, State};

/// A pipeline that a command puts together. What the user typed goes in as overrides, never into
/// the text.
#[derive(Clone)]
pub struct Job {
    command: &'static str,
    params: String,
    stages: String,
    overrides: Vec<Override>,
}

impl Job {
    pub fn new(command: &'static str) -> Self {
        Self { command, params: String::new(), stages: String::new(), overrides: Vec::new() }
    }

    /// Adds a line under `params`.
    pub fn axis(&mut self, name: &str, values: &[impl ToString]) -> &mut Self {
        let values: Vec<String> = values.iter().map(ToString::to_string).collect();
        self.params += &format!("  {name}: [{}]\n", values.join(", "));
        self
    }

    /// Adds a line under `stages`.
    pub fn step(&mut self, line: &str) -> &mut Self {
        self.stages += &format!("  {line}\n");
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

    fn plan(&self) -> Result<Plan> {
        let text = format!("params:\n{}stages:\n{}", self.params, self.stages);
        let document =
            Document { name: format!("renorm {}", self.command), text, folder: PathBuf::new() };
        let request = Request { overrides: self.overrides.clone(), ..Request::default() };
        Ok(Plan::new(Pipeline::read(document, &request)?)?)
    }
}

/// Why a command stopped, beside what is wrong with its arguments.
#[derive(Debug)]
enum Stop {
    /// An artifact was damaged in the store.
    Lost,
    /// A task failed, and has said why. With the exit status.
    Failed(u8),
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the store keeps losing or damaging an artifact")
    }
}

/// A job in which no task failed.
pub struct Finished<'a> {
    pub run: Run,
    cache: &'a Cache,
}

impl Finished<'_> {
    /// Of a step, in the order of its axes' values.
    pub fn tasks(&self, step: &str) -> impl Iterator<Item = &RunTask> {
        let stage = self.run.stages.iter().find(|stage| stage.name == step);
        stage.into_iter().flat_map(|stage| stage.cells.iter()).map(|(_, id)| &self.run.tasks[id])
    }

    fn task(&self, step: &str, index: usize) -> &RunTask {
        self.tasks(step).nth(index).expect("the job's own step ran")
    }

    /// Of a step that has one task, if the job has that step.
    pub fn measure(&self, step: &str, name: &str) -> Option<f64> {
        self.tasks(step).next()?.measures.get(name).copied()
    }

    /// An output of a step that has one task.
    pub fn output<A: Artifact>(&self, step: &str, output: &str) -> Result<A> {
        self.output_at(step, 0, output)
    }

    pub fn output_at<A: Artifact>(&self, step: &str, index: usize, output: &str) -> Result<A> {
        A::from_table(&self.cache.output(self.task(step, index), output)?.context(Stop::Lost)?)
    }

    pub fn record(&self, step: &str) -> Result<Record> {
        self.record_at(step, 0)
    }

    pub fn record_at(&self, step: &str, index: usize) -> Result<Record> {
        let made = self.task(step, index).made.context(Stop::Lost)?;
        Ok(self.cache.record_of(&made)?.context(Stop::Lost)?.record)
    }
}

/// Runs a job that grows as its results come in, and records it once.
pub struct Session<'a> {
    cache: &'a Cache,
    pub resources: Resources,
    network: Network,
    started: (Timestamp, Instant),
    /// The keys of the tasks that were computed so far.
    ran: HashSet<Hash>,
}

impl<'a> Session<'a> {
    /// Runs a part of the job, to see how it should go on.
    pub fn probe(&mut self, job: &Job) -> Result<Finished<'a>> {
        self.run(job, false)
    }

    pub fn finish(&mut self, job: &Job) -> Result<Finished<'a>> {
        self.run(job, true)
    }

    fn run(&mut self, job: &Job, is_whole: bool) -> Result<Finished<'a>> {
        let (plan, (started, clock)) = (job.plan()?, self.started);
        let engine =
            Engine { cache: self.cache, resources: &self.resources, network: &self.network };
        let mut work = || {
            let mut run = engine.work(&plan, &Alone)?;
            for (key, state) in
                run.tasks.iter_mut().filter_map(|task| Some((task.made?.key, &mut task.state)))
            {
                if *state == State::Ran || self.ran.contains(&key) {
                    self.ran.insert(key);
                    *state = State::Ran;
                }
            }
            (run.head.started, run.head.seconds) = (started, clock.elapsed().as_secs_f64());
            Ok(run)
        };
        let run = if is_whole { engine.record(&plan, work)? } else { work()? };
        if let Some(failed) = run.tasks.iter().position(|task| task.state == State::Failed) {
            let bad_input =
                plan.tasks[failed].variant.sources.iter().any(|source| source.path.is_some());
            anyhow::bail!(Stop::Failed(if bad_input { 2 } else { 1 }));
        }
        Ok(Finished { run, cache: self.cache })
    }
}

impl EngineOptions {
    /// Runs the job, and hands it to `finish` if no task failed.
    pub fn run(&self, job: &Job, finish: impl Fn(&Finished) -> Result<()>) -> Result<ExitCode> {
        self.session(job, |session| finish(&session.finish(job)?))
    }

    /// `work` is called again if it finds an artifact damaged. A mistake in the `first` part of its
    /// job leaves no store behind.
    pub fn session(
        &self,
        first: &Job,
        work: impl Fn(&mut Session) -> Result<()>,
    ) -> Result<ExitCode> {
        let mut retries = 0..first.plan()?.tasks.len() + 8;
        let (resources, cache) = (self.resources.resources()?, self.cache.for_work(Path::new(""))?);
        let (network, started) = (self.network.network(), (Timestamp::now(), Instant::now()));
        let mut session =
            Session { cache: &cache, resources, network, started, ran: HashSet::new() };
        loop {
            let Err(error) = work(&mut session) else { return Ok(ExitCode::SUCCESS) };
            match error.downcast_ref() {
                Some(Stop::Lost) if retries.next().is_some() => {}
                Some(&Stop::Failed(status)) => return Ok(status.into()),
                _ => return Err(error),
            }
        }
    }
}
