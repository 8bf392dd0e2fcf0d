//! Runs a plan against a store.
//!
//! `scheduler` decides what is attempted when, and `executor` makes one attempt.

mod budget;
mod executor;
mod fetch;
mod forecast;
mod lookup;
mod progress;
mod rows;
mod scheduler;
mod sources;
mod tables;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result};
use jiff::Timestamp;
use renorm_stage::Table;

pub use forecast::{Forecast, forecast};
pub use rows::{Row, owner_of, results_of, rows_of};
pub use sources::Network;

use self::executor::Executor;
use self::scheduler::Outcome;
use crate::pipeline::Plan;
use crate::store::{Author, Claims, Run, RunAxis, RunStage, RunTask, Shelf, State, Store};

pub struct Resources {
    /// Tasks at once.
    pub jobs: usize,
    /// Threads, over all tasks.
    pub threads: usize,
    /// Bytes, over all tasks.
    pub memory: u64,
    /// Whether to show errors and notes only.
    pub quiet: bool,
}

/// Runs every task that is not cached, and records the run. Failed tasks are part of the record.
pub fn run(plan: &Plan, store: &Store, resources: &Resources, network: &Network) -> Result<Run> {
    let (started, clock) = (Timestamp::now(), Instant::now());
    let claims = Claims::new(store);
    release_on_interrupt(&claims)?;

    let progress = progress::for_stderr(plan.tasks.len(), resources.quiet);
    let executor = Executor::new(plan, store, claims, resources.memory, network, &*progress);
    let outcomes = scheduler::run(plan, &executor, resources, &*progress);
    drop(executor);
    drop(progress);

    let pipeline = &plan.pipeline;
    let axes = pipeline.axes.iter().map(|axis| RunAxis {
        name: axis.name.value.clone(),
        values: axis.values.iter().map(|placed| placed.value.clone()).collect(),
    });
    let stages = pipeline.steps.iter().zip(&plan.grids).map(|(step, grid)| RunStage {
        name: step.name.value.clone(),
        uses: step.stage.name.to_owned(),
        axes: step.axes.clone(),
        tasks: grid.clone(),
    });
    let tasks = plan.tasks.iter().zip(outcomes).map(|(task, outcome)| {
        let mut inputs: Vec<usize> = task.links.iter().map(|link| link.task).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let (state, done, error) = match outcome {
            Outcome::Done { done, ran } => {
                (if ran { State::Ran } else { State::Cached }, Some(done), None)
            }
            Outcome::Failed(error) => (State::Failed, None, Some(error)),
            Outcome::Skipped => (State::Skipped, None, None),
        };
        let measures = done.as_ref().map(|done| done.record.measures.clone()).unwrap_or_default();
        RunTask { stage: task.step, state, inputs, key: done.map(|done| done.key), measures, error }
    });
    let mut run = Run {
        id: String::new(),
        started,
        seconds: clock.elapsed().as_secs_f64(),
        author: Author::current().clone(),
        jobs: resources.jobs,
        pipeline: pipeline.document.file_name().to_owned(),
        text: pipeline.document.text.clone(),
        axes: axes.collect(),
        stages: stages.collect(),
        tasks: tasks.collect(),
    };
    store.put_run(&mut run)?;
    Ok(run)
}

/// What finished is in the store already, so an interrupted process has only its claims to drop.
fn release_on_interrupt(claims: &Arc<Claims>) -> Result<()> {
    static CURRENT: Mutex<Option<Arc<Claims>>> = Mutex::new(None);
    if CURRENT.lock().unwrap().replace(claims.clone()).is_none() {
        ctrlc::set_handler(|| {
            CURRENT.lock().unwrap().iter().for_each(|claims| claims.release_all());
            progress::print("\ninterrupted; the next run goes on from the tasks that finished");
            std::process::exit(130);
        })?;
    }
    Ok(())
}

/// An output of one of a run's tasks; `None` if its blob turns out to be missing or damaged.
pub fn read_output(store: &Store, task: &RunTask, output: &str) -> Result<Option<Table>> {
    let Some(record) = store.record(task.key.context("the task did not finish")?)? else {
        return Ok(None);
    };
    let stored = record.outputs.get(output).with_context(|| format!("no output `{output}`"))?;
    store.read_blob(Shelf::Artifacts, stored.blob.hash)?.map(Table::from_parquet).transpose()
}
