//! How commands name a past run, and tasks in it.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::options::{CacheOptions, parse_condition};
use crate::pipeline::Override;
use crate::remote::Cache;
use crate::store::{Author, Run, RunId, Shelf, Store};
use crate::terminal::{counted, say};

#[derive(clap::Args)]
pub struct RunChoice {
    /// A run's id or the start of it, or a pipeline file for its latest run [default: your latest]
    pub run: Option<String>,
    #[command(flatten)]
    pub cache: CacheOptions,
}

impl RunChoice {
    pub fn find(&self) -> Result<(Cache, Run)> {
        let cache = self.cache.for_reading(folder_of(self.run.as_deref()))?;
        let run = cache.store.run(&find_run(&cache.store, self.run.as_deref())?)?;
        let evicted: HashSet<_> = cache.store.hashes(Shelf::Evicted)?.into_iter().collect();
        if let count @ 1.. = run.made().filter(|made| evicted.contains(&made.record)).count() {
            let results = counted(count, "result");
            say(&format!(
                "note: run {} relied on {results} that someone has since evicted",
                run.head.id
            ));
        }
        Ok((cache, run))
    }
}

/// Of the pipeline file, if that is how the run is named.
pub fn folder_of(run: Option<&str>) -> &Path {
    run.map(Path::new).filter(|path| path.is_file()).and_then(Path::parent).unwrap_or(Path::new(""))
}

pub fn find_run(store: &Store, wanted: Option<&str>) -> Result<RunId> {
    let (user, place) = (&Author::current().user, store.root().display());
    let Some(wanted) = wanted else {
        let latest = store.latest(user, |_| true)?;
        return latest
            .with_context(|| format!("the store {place} has no runs; start with `renorm run`"));
    };
    match Some(Path::new(wanted)).filter(|path| path.is_file()).and_then(Path::file_name) {
        Some(name) => (store.latest(user, |head| *name == *head.pipeline)?)
            .with_context(|| format!("the store {place} has no run of {wanted}")),
        None => by_start(&store.run_ids()?, wanted, &format!("the store {place}")),
    }
}

pub fn by_start(ids: &[RunId], start: &str, holder: &str) -> Result<RunId> {
    let fitting: Vec<_> = ids.iter().filter(|id| id.as_str().starts_with(start)).collect();
    match (&fitting[..], ids.iter().max()) {
        ([only], _) => Ok((*only).clone()),
        ([], None) => bail!("{holder} has no runs; start with `renorm run`"),
        ([], Some(latest)) => bail!("{holder} has no run `{start}`; the latest is {latest}"),
        ([a, b, ..], _) => bail!("several runs start with `{start}`, such as {a} and {b}"),
    }
}

#[derive(clap::Args)]
pub struct TaskChoice {
    /// Only this stage, by its name in the pipeline
    #[arg(long, value_name = "NAME")]
    pub stage: Option<String>,
    /// Only tasks at these values of an axis
    #[arg(long = "where", value_name = "AXIS=A,B", value_parser = parse_condition)]
    pub conditions: Vec<Override>,
    /// Only the task whose key starts so, as reports and `lineage` show it
    #[arg(long, value_name = "KEY")]
    pub task: Option<String>,
}

impl TaskChoice {
    pub fn is_given(&self) -> bool {
        self.stage.is_some() || self.task.is_some() || !self.conditions.is_empty()
    }

    /// The tasks that fit, in order. `default` is the stage if the user names neither one nor a task.
    pub fn all(&self, run: &Run, default: Option<&str>) -> Result<Vec<usize>> {
        let name = self.stage.as_deref().or(default.filter(|_| self.task.is_none()));
        let names: Vec<_> = run.stages.iter().map(|stage| stage.name.as_str()).collect();
        if let Some(name) = name.filter(|name| !names.contains(name)) {
            bail!(
                "run {} has no stage `{name}`; give --stage one of {}",
                run.head.id,
                names.join(", ")
            );
        }
        let conditions = self.conditions.iter().map(|condition| places_of(run, condition));
        let conditions: Vec<_> = conditions.collect::<Result<_>>()?;
        let has_key = |id: usize| {
            let key = || run.tasks[id].made.map(|made| made.key.to_string()).unwrap_or_default();
            self.task.as_ref().is_none_or(|start| key().starts_with(start))
        };
        let mut found = BTreeSet::new();
        for stage in run.stages.iter().filter(|stage| name.is_none_or(|name| name == stage.name)) {
            for (places, id) in stage.cells.iter().filter(|&(_, id)| has_key(id)) {
                let meets =
                    |(axis, place)| conditions.iter().all(|(a, p)| a != axis || p.contains(place));
                found.extend(stage.cells.axes.iter().zip(places).all(meets).then_some(id));
            }
        }
        ensure!(!found.is_empty(), "no task of run {} fits", run.head.id);
        Ok(found.into_iter().collect())
    }

    pub fn one(&self, run: &Run, default: &str) -> Result<usize> {
        let tasks = self.all(run, Some(default))?;
        let key = |id: usize| run.tasks[id].made.map(|made| made.key);
        let Some(&other) = tasks.iter().find(|&&id| key(id) != key(tasks[0])) else {
            return Ok(tasks[0]);
        };
        let cells = &run.stages[run.tasks[other].stage].cells;
        let [a, b] = [tasks[0], other].map(|id| cells.iter().find(|cell| cell.1 == id));
        let differing = a.zip(b).and_then(|(a, b)| (0..a.0.len()).find(|&at| a.0[at] != b.0[at]));
        let axis =
            &run.axes[cells.axes[differing.context("several tasks fit; give more of the key")?]];
        let values: Vec<_> = axis.values.iter().map(ToString::to_string).collect();
        bail!("{} tasks fit; add --where {}={}", tasks.len(), axis.name, values.join("|"))
    }
}

/// The axis of a condition, and the places on it that meet it.
fn places_of(run: &Run, Override { name, values, .. }: &Override) -> Result<(usize, Vec<usize>)> {
    let axis = run.axes.iter().position(|axis| axis.name == *name);
    let axis = axis.with_context(|| format!("run {} has no axis `{name}`", run.head.id))?;
    let known: Vec<_> = run.axes[axis].values.iter().map(ToString::to_string).collect();
    let place = |value: String| {
        let unknown =
            || format!("`{name}` is one of {} in this run, not `{value}`", known.join(", "));
        known.iter().position(|known| *known == value).with_context(unknown)
    };
    Ok((axis, values.iter().map(ToString::to_string).map(place).collect::<Result<_>>()?))
}

/// The name of the last stage that has tasks.
pub fn last_stage(run: &Run) -> &str {
    run.tasks.last().map_or("", |task| &run.stages[task.stage].name)
}
