//! What a run would do, and why. Nothing is computed, downloaded or written.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use renorm_stage::Hash;

use super::lookup::{Describer, Done};
use super::sources::{Network, Sources};
use crate::pipeline::{Grid, Plan, TaskId};
use crate::store::{Description, Run, Store};

pub enum Forecast {
    Cached,
    Runs(String),
    /// It reads a task that is not cached, and runs only if that one's output turns out new.
    Waits(String),
    Fails(String),
}

pub fn forecast(plan: &Plan, store: &Store, network: &Network) -> Result<Vec<Forecast>> {
    let (describer, sources) = (Describer::new(plan), Sources { store, network });
    let earlier = match store.latest_run_of(plan.pipeline.document.file_name())? {
        Some(run) => counterparts(plan, &run),
        None => HashMap::new(),
    };
    let mut results: Vec<Option<Arc<Done>>> = vec![None; plan.tasks.len()];
    let mut judge = |id: TaskId| -> Result<Forecast> {
        let task = &plan.tasks[id];
        if let Some(link) = task.links.iter().find(|link| results[link.task].is_none()) {
            return Ok(Forecast::Waits(format!("after {}", plan.step(link.task).name.value)));
        }
        let upstream: Vec<_> =
            task.links.iter().flat_map(|link| results[link.task].clone()).collect();
        let inputs = describer.inputs(id, &upstream)?;
        let Some(files) = sources.identify(task)? else {
            return Ok(Forecast::Runs("a file has yet to be downloaded".into()));
        };
        let description = describer.describe(id, &inputs, &files);
        let key = description.key();
        let Some(record) = store.lookup(&description, key)? else {
            return reason(store, &description, earlier.get(&id).copied()).map(Forecast::Runs);
        };
        results[id] = Some(Arc::new(Done { key, record, absent: files.absent }));
        Ok(Forecast::Cached)
    };
    let judged = (0..plan.tasks.len()).map(&mut judge);
    Ok(judged
        .map(|result| result.unwrap_or_else(|error| Forecast::Fails(format!("{error:#}"))))
        .collect())
}

fn reason(store: &Store, task: &Description, earlier: Option<Hash>) -> Result<String> {
    if store.record(task.key())?.is_some() {
        return Ok("an output is missing".into());
    }
    Ok(match earlier.map(|key| store.record(key)).transpose()?.flatten() {
        Some(earlier) => task.changes_since(&earlier.task).join("; "),
        None => "new".into(),
    })
}

/// For each task, the key of the one in its place in an earlier run. An axis with a single value
/// in both runs is a setting that may have changed; any other must have the same value.
fn counterparts(plan: &Plan, run: &Run) -> HashMap<TaskId, Hash> {
    let axes = &plan.pipeline.axes;
    let mut found = HashMap::new();
    for (step, cells) in plan.pipeline.steps.iter().zip(&plan.grids) {
        let Some(stage) = run.stages.iter().find(|stage| stage.name == step.name.value) else {
            continue;
        };
        let grid = Grid::new(step.axes.clone(), |axis| axes[axis].values.len());
        let old_grid = Grid::new(stage.axes.clone(), |axis| run.axes[axis].values.len());
        let (mut point, mut old_point) = (vec![0; axes.len()], vec![0; run.axes.len()]);
        for (combination, id) in cells.iter().enumerate().filter_map(|(at, id)| Some((at, (*id)?)))
        {
            grid.place(combination, &mut point);
            let placed = stage.axes.iter().try_for_each(|&old| {
                let (name, old_values) = (&run.axes[old].name, &run.axes[old].values);
                if let Some(&axis) = step.axes.iter().find(|&&axis| axes[axis].name.value == *name)
                    && axes[axis].values.len() + old_values.len() > 2
                {
                    let value = &axes[axis].values[point[axis]].value;
                    old_point[old] = old_values.iter().position(|old| old == value)?;
                }
                Some(())
            });
            let key =
                placed.and_then(|()| run.tasks[stage.tasks[old_grid.combination(&old_point)]?].key);
            found.extend(key.map(|key| (id, key)));
        }
    }
    found
}
