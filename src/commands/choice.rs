//! How commands name a past run, and tasks in it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::options::StoreOption;
use crate::pipeline::Grid;
use crate::store::{Run, RunStage, Store};

#[derive(clap::Args)]
pub struct RunChoice {
    /// A run's id or the start of it, or a pipeline file for its latest run [default: the latest]
    run: Option<String>,
    #[command(flatten)]
    store: StoreOption,
}

impl RunChoice {
    pub fn find(&self) -> Result<(Store, Run)> {
        let wanted = self.run.as_deref().unwrap_or_default();
        let file = Some(Path::new(wanted)).filter(|path| path.is_file());
        let store =
            Store::open(self.store.root(file.and_then(Path::parent).unwrap_or(Path::new(""))))?;
        let run = match file.and_then(Path::file_name) {
            Some(name) => store.latest_run_of(&name.to_string_lossy())?.with_context(|| {
                format!("the store {} has no run of {wanted}", store.root().display())
            })?,
            None => by_id(&store, wanted)?,
        };
        Ok((store, run))
    }
}

/// The latest run if `wanted` is empty.
fn by_id(store: &Store, wanted: &str) -> Result<Run> {
    let (ids, place) = (store.run_ids()?, store.root().display());
    match ids.iter().filter(|id| id.starts_with(wanted)).collect::<Vec<_>>()[..] {
        [latest, ..] if wanted.is_empty() => store.run(latest),
        [only] => store.run(only),
        [] if ids.is_empty() => bail!("the store {place} has no runs; start with `renorm run`"),
        [] => bail!("the store {place} has no run `{wanted}`; the latest is {}", ids[0]),
        [a, b, ..] => bail!("several runs start with `{wanted}`, such as {a} and {b}"),
    }
}

#[derive(clap::Args)]
pub struct TaskChoice {
    /// The stage, by its name in the pipeline
    #[arg(long, value_name = "NAME")]
    stage: Option<String>,
    /// The value of an axis; repeat it until one task is left
    #[arg(long = "where", value_name = "AXIS=VALUE")]
    conditions: Vec<String>,
}

impl TaskChoice {
    /// The index of the one task that fits. `default` is the stage if the user names none.
    pub fn one(&self, run: &Run, default: &str) -> Result<usize> {
        let name = self.stage.as_deref().unwrap_or(default);
        let stage = run.stages.iter().find(|stage| stage.name == name).with_context(|| {
            let names: Vec<_> = run.stages.iter().map(|stage| stage.name.as_str()).collect();
            format!(
                "run {} has no stage `{name}`; give --stage one of {}",
                run.id,
                names.join(", ")
            )
        })?;
        let fitting = self.fitting(run, stage)?;
        let Some((first, point)) = fitting.first() else { bail!("no task of `{name}` fits") };
        if let Some((_, other)) = fitting.iter().find(|(task, _)| task != first) {
            let axis =
                &run.axes[(0..point.len()).find(|&a| point[a] != other[a]).expect("they differ")];
            let values: Vec<_> = axis.values.iter().map(ToString::to_string).collect();
            let count = fitting.iter().map(|(task, _)| task).collect::<BTreeSet<_>>().len();
            bail!("{count} tasks fit; add --where {}={}", axis.name, values.join("|"));
        }
        Ok(*first)
    }

    /// Each task that meets the conditions, with its place on every axis.
    fn fitting(&self, run: &Run, stage: &RunStage) -> Result<Vec<(usize, Vec<usize>)>> {
        let mut fixed = Vec::new();
        for condition in &self.conditions {
            let (name, value) = condition.split_once('=').context("expected --where AXIS=VALUE")?;
            let axis = run.axes.iter().position(|axis| axis.name == name);
            let axis = axis.with_context(|| format!("run {} has no axis `{name}`", run.id))?;
            let values: Vec<_> = run.axes[axis].values.iter().map(ToString::to_string).collect();
            let place = values.iter().position(|known| known == value);
            ensure!(
                place.is_some(),
                "`{name}` is one of {} in this run, not `{value}`",
                values.join(", ")
            );
            fixed.extend(place.filter(|_| stage.axes.contains(&axis)).map(|place| (axis, place)));
        }
        let grid = Grid::new(stage.axes.iter().copied(), |axis| run.axes[axis].values.len());
        let placed = |(combination, task): (usize, &Option<usize>)| {
            let mut point = vec![0; run.axes.len()];
            grid.place(combination, &mut point);
            fixed.iter().all(|&(axis, place)| point[axis] == place).then_some(((*task)?, point))
        };
        Ok(stage.tasks.iter().enumerate().filter_map(placed).collect())
    }
}
