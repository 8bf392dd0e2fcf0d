//! One element of a job's array.
//!
//! A CPU worker stays until the whole sweep has ended, so it can take up a dead worker's task. A GPU
//! worker computes GPU tasks only, and leaves when they have ended.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;

use super::job::{Event, Job, Journal};
use super::queue::{self, Kind};
use crate::engine::{Crew, Engine};
use crate::pipeline::{Pipeline, Plan, TaskId};
use crate::store::{RunId, State};
use crate::terminal::say;

/// How often a worker that waits for the other kind asks whether any is left.
const ROLL_CALL: Duration = Duration::from_secs(30);

pub fn work(engine: &Engine, id: &RunId, kind: Kind) -> Result<()> {
    let store = &engine.cache.store;
    let job = Job::load(store, id)?;
    if job.is_over(store) {
        return Ok(());
    }
    let plan = Plan::new(Pipeline::read(job.document.clone(), &job.request)?)?;
    ensure!(Job::code_of(&plan) == job.code, "renorm was rebuilt since the job was submitted");
    let shift = Shift {
        job: &job,
        plan: &plan,
        kind,
        needed: plan.with_ancestors(|task| kind == Kind::Cpu || task.uses_gpu()),
        log: Mutex::new(Log { journal: Journal::new(store, id), ended: HashMap::new() }),
        roll_call: Mutex::new((Instant::now(), 0)),
    };
    let mut run = engine.work(&plan, &shift)?;
    if kind == Kind::Cpu && !job.is_over(store) {
        let mut log = shift.log.into_inner().unwrap();
        log.catch_up()?;
        for (id, task) in run.tasks.iter_mut().enumerate() {
            if task.state == State::Cached && log.ended.contains_key(&id) {
                task.state = State::Ran;
            }
        }
        run.head = job.head.clone();
        run.head.seconds = Timestamp::now().duration_since(job.head.started).as_secs_f64();
        store.put_run(&mut run)?;
        queue::cancel(id, true)?;
    }
    Ok(())
}

struct Shift<'a> {
    job: &'a Job,
    plan: &'a Plan,
    kind: Kind,
    needed: Vec<bool>,
    log: Mutex<Log<'a>>,
    /// When it last was, and how many in a row found no worker of the other kind.
    roll_call: Mutex<(Instant, u32)>,
}

struct Log<'a> {
    journal: Journal<'a>,
    ended: HashMap<TaskId, Result<f64, String>>,
}

impl Log<'_> {
    fn catch_up(&mut self) -> Result<()> {
        self.ended
            .extend(self.journal.news()?.into_iter().map(|event| (event.task, event.seconds)));
        Ok(())
    }
}

impl Shift<'_> {
    /// Only after two roll calls, so that what they published before they left has been seen.
    fn all_have_left(&self, kind: Kind) -> bool {
        let (last, empty) = &mut *self.roll_call.lock().unwrap();
        if last.elapsed() > ROLL_CALL {
            let none = queue::states(&self.job.head.id, &[kind]).is_ok_and(|all| all.is_empty());
            (*last, *empty) = (Instant::now(), if none { *empty + 1 } else { 0 });
        }
        *empty > 1
    }
}

impl Crew for Shift<'_> {
    fn needs(&self, task: TaskId) -> bool {
        self.needed[task]
    }

    fn takes(&self, task: TaskId) -> Result<bool> {
        let mut log = self.log.lock().unwrap();
        log.catch_up()?;
        if let Some(Err(error)) = log.ended.get(&task) {
            bail!("{error}");
        }
        drop(log);
        let on_gpu = self.job.has_gpu_workers && self.plan.tasks[task].uses_gpu();
        let kind = if on_gpu { Kind::Gpu } else { Kind::Cpu };
        let deserted = kind != self.kind && self.all_have_left(kind);
        ensure!(
            !deserted,
            "every {} worker ended before this task was done",
            kind.name().to_uppercase()
        );
        Ok(kind == self.kind)
    }

    fn attempted(&self, task: TaskId, seconds: Result<f64, &anyhow::Error>) {
        let (label, seconds) =
            (self.plan.label(task), seconds.map_err(|error| format!("{error:#}")));
        if let Err(error) = self.log.lock().unwrap().journal.append(&Event { task, label, seconds })
        {
            say(&format!("note: cannot report progress: {error:#}"));
        }
    }
}
