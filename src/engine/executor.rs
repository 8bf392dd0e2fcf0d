//! One attempt at one task: look it up, claim it, compute it, publish it.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use renorm_stage::{Host, Member, Outputs, Size};

use super::budget::Budget;
use super::lookup::{Describer, Done};
use super::progress::{Activity, Progress};
use super::sources::{Files, Network, Sources};
use super::tables::Tables;
use crate::pipeline::{Plan, TaskId};
use crate::store::{Author, Claims, Description, Record, Store, Stored};

/// A stage is taken to hold this many times its inputs: as tables, as its own types, and as what
/// it makes of them.
const COPIES_OF_INPUTS: u64 = 4;
const MAX_TABLE_CACHE: u64 = 256 << 20;

pub enum Attempt {
    Cached(Done),
    Ran(Done),
    /// Another worker holds the claim.
    Busy,
    /// An input's blob is missing or damaged, so the task that made it must run again.
    InputLost,
}

pub struct Executor<'a> {
    plan: &'a Plan,
    store: &'a Store,
    describer: Describer<'a>,
    sources: Sources<'a>,
    tables: Tables<'a>,
    claims: Arc<Claims>,
    budget: Budget,
    progress: &'a dyn Progress,
}

impl<'a> Executor<'a> {
    pub fn new(
        plan: &'a Plan,
        store: &'a Store,
        claims: Arc<Claims>,
        memory: u64,
        network: &'a Network,
        progress: &'a dyn Progress,
    ) -> Self {
        let cache = (memory / 8).min(MAX_TABLE_CACHE);
        let (describer, sources) = (Describer::new(plan), Sources { store, network });
        let (tables, budget) = (Tables::new(store, cache), Budget::new(memory - cache));
        Self { plan, store, describer, sources, tables, claims, budget, progress }
    }

    /// `upstream` has the result at each of the task's links.
    pub fn attempt(&self, id: TaskId, upstream: &[Arc<Done>], threads: usize) -> Result<Attempt> {
        // A bug in one task must not take down the others.
        catch_unwind(AssertUnwindSafe(|| self.try_attempt(id, upstream, threads)))
            .unwrap_or_else(|_| Err(anyhow!("renorm panicked; please report this as a bug")))
    }

    fn try_attempt(&self, id: TaskId, upstream: &[Arc<Done>], threads: usize) -> Result<Attempt> {
        let (task, inputs) = (&self.plan.tasks[id], self.describer.inputs(id, upstream)?);
        if let Some(files) = self.sources.identify(task)? {
            let description = self.describer.describe(id, &inputs, &files);
            let key = description.key();
            if let Some(record) = self.store.lookup(&description, key)? {
                return Ok(Attempt::Cached(Done { key, record, absent: files.absent }));
            }
        }

        let activity = self.progress.begin(self.plan.label(id));
        let mut files = self.sources.load(task, &|done, total| activity.advance(done, total))?;
        let description = self.describer.describe(id, &inputs, &files);
        let (key, absent) = (description.key(), std::mem::take(&mut files.absent));
        let _memory = self.budget.reserve(self.memory(id, &inputs, &files));
        let Some(_claim) = self.claims.try_claim(key)? else { return Ok(Attempt::Busy) };
        if let Some(record) = self.store.lookup(&description, key)? {
            return Ok(Attempt::Cached(Done { key, record, absent }));
        }
        // A pool of its own: in a shared one, a thread waiting in a join would steal from another
        // task, and spoil the timing of both.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        Ok(match pool.install(|| self.compute(id, description, &inputs, files, &*activity))? {
            Some(record) => Attempt::Ran(Done { key, record: self.store.publish(record)?, absent }),
            None => Attempt::InputLost,
        })
    }

    fn memory(&self, id: TaskId, inputs: &[Stored], files: &Files) -> u64 {
        let task = &self.plan.tasks[id];
        let size = |input: &str| {
            let found = task.links.iter().zip(inputs).find(|(link, _)| link.input == input);
            found.map_or(Size::default(), |(_, stored)| Size {
                rows: stored.rows,
                bytes: stored.size,
            })
        };
        // Files are often compressed.
        let files = files.contents.values().map(|bytes| 4 * bytes.len() as u64);
        let held: u64 = inputs.iter().map(|stored| stored.size).chain(files).sum();
        (self.plan.step(id).stage.memory)(&task.variant.parameters, &size)
            .saturating_add(COPIES_OF_INPUTS * held)
    }

    /// Runs the stage and stores its outputs. `None` if an input is lost.
    fn compute(
        &self,
        id: TaskId,
        description: Description,
        stored: &[Stored],
        files: Files,
        activity: &dyn Activity,
    ) -> Result<Option<Record>> {
        let (task, stage) = (&self.plan.tasks[id], self.plan.step(id).stage);
        let (started, clock) = (Timestamp::now(), Instant::now());
        let mut inputs: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (link, stored) in task.links.iter().zip(stored) {
            let Some(table) = self.tables.read(stored)? else { return Ok(None) };
            inputs
                .entry(link.input)
                .or_default()
                .push(Member { label: link.member.clone(), table });
        }

        let host = TaskHost { activity, timings: Mutex::default() };
        let given = renorm_stage::Task { inputs, files: files.contents, host: &host };
        let mut result = (stage.run)(&description.parameters, &given);
        if let Some(place) = task.variant.sources.first().and_then(|source| source.named_path()) {
            result = result.with_context(|| place.display().to_string());
        }
        let Outputs { tables, measures, notes } = result?;
        drop(given);

        for name in stage.outputs.iter().filter(|o| !o.optional).map(|output| output.name) {
            ensure!(tables.contains_key(name), "the stage made no `{name}`");
        }
        let outputs =
            tables.iter().map(|(&name, table)| Ok((name.into(), self.tables.write(table)?)));
        let measures = measures.into_iter().chain(host.timings.into_inner().unwrap());
        Ok(Some(Record {
            task: description,
            outputs: outputs.collect::<Result<_>>()?,
            measures: measures.filter(|(_, value)| value.is_finite()).collect(),
            notes,
            origins: files.origins,
            author: Author::current().clone(),
            started,
            seconds: clock.elapsed().as_secs_f64(),
            threads: rayon::current_num_threads(),
        }))
    }
}

struct TaskHost<'a> {
    activity: &'a dyn Activity,
    timings: Mutex<Vec<(String, f64)>>,
}

impl Host for TaskHost<'_> {
    fn time(&self, measure: &'static str, work: &mut dyn FnMut()) {
        let clock = Instant::now();
        work();
        self.timings.lock().unwrap().push((measure.to_owned(), clock.elapsed().as_secs_f64()));
    }

    fn progress(&self, done: u64, total: u64) {
        self.activity.advance(done, total);
    }
}
