//! What a run would do, and why. Nothing is computed, downloaded or written.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use rayon::prelude::*;

use super::counterparts::{Counterpart, counterparts};
use super::lookup::{Describer, Done};
use super::outline::outline;
use super::sources::{Network, Sources};
use crate::pipeline::{Plan, TaskId};
use crate::remote::{Cache, in_parallel};
use crate::store::{Description, Run, Shelf};

pub enum Forecast {
    Cached,
    Runs(String),
    /// It reads a task that is not cached, and runs only if that one's output turns out new.
    Waits(String),
    Fails(String),
}

pub fn forecast(plan: &Plan, cache: &Cache, network: &Network) -> Result<Vec<Forecast>> {
    let (describer, sources) = (Describer::new(plan), Sources { cache, network });
    let earlier = LazyLock::new(|| {
        let now = outline(plan);
        let earlier = cache.store.run_before(&now.head).ok()??;
        Some((counterparts(&now, &earlier), earlier))
    });
    let judge = |id: TaskId, results: &[Option<Arc<Done>>]| {
        let task = &plan.tasks[id];
        if let Some(link) = task.links.iter().find(|link| results[link.task].is_none()) {
            let step = &plan.step(link.task).name.value;
            return Ok((Forecast::Waits(format!("after {step}")), None));
        }
        let upstream: Vec<_> =
            task.links.iter().flat_map(|link| results[link.task].clone()).collect();
        let inputs = describer.inputs(id, &upstream)?;
        let Some(files) = sources.identify(task)? else {
            return Ok((Forecast::Runs("a file has yet to be downloaded".into()), None));
        };
        let description = describer.describe(id, &inputs, &files);
        anyhow::Ok(match cache.peek(description.key())? {
            Some((file, _)) => (Forecast::Cached, Some(Arc::new(Done::new(file, files.absent)))),
            None => {
                let earlier = earlier.as_ref().map(|(pairs, run)| (&pairs[id], run));
                (Forecast::Runs(reason(cache, &description, earlier)?), None)
            }
        })
    };

    let judge_all = || {
        let (mut forecasts, mut results) = (Vec::new(), Vec::new());
        // No task reads another of its own step.
        for step in plan.tasks.chunk_by(|a, b| a.step == b.step) {
            let ids = (results.len()..results.len() + step.len()).into_par_iter();
            let fails = |error| (Forecast::Fails(format!("{error:#}")), None);
            let judged: (Vec<_>, Vec<_>) =
                ids.map(|id| judge(id, &results).unwrap_or_else(fails)).unzip();
            forecasts.extend(judged.0);
            results.extend(judged.1);
        }
        Ok(forecasts)
    };
    if cache.has_remote() { in_parallel(judge_all) } else { judge_all() }
}

fn reason(
    cache: &Cache,
    task: &Description,
    earlier: Option<(&Counterpart, &Run)>,
) -> Result<String> {
    if cache.store.record(Shelf::Tasks, task.key())?.is_some() {
        return Ok("an output is missing".into());
    }
    let made = match earlier {
        None => return Ok("new".into()),
        Some((Counterpart::None(novelty), _)) => return Ok(novelty.clone()),
        Some((&Counterpart::Task(id), run)) => run.tasks[id].made,
    };
    let Some(made) = made else { return Ok("it did not finish last time".into()) };
    if made.key == task.key() {
        let evicted = cache.store.is_evicted(made.record);
        return Ok(if evicted { "its result was evicted" } else { "its record is missing" }.into());
    }
    let Some(file) = cache.record_of(&made)? else { return Ok("new".into()) };
    let changes = task.changes_since(&file.task()?);
    Ok(changes.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
}
