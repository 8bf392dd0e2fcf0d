//! `renorm status`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::json;

use super::options::{NetworkOptions, PipelineOptions, StoreOption};
use crate::engine::{self, Forecast};
use crate::store::Store;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pipeline: PipelineOptions,
    /// List every task, where the default counts those with the same reason
    #[arg(long)]
    all: bool,
    /// Print an array with each task's `stage`, `task`, `state` and `reason`
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreOption,
    #[command(flatten)]
    network: NetworkOptions,
}

fn words(forecast: &Forecast) -> (&'static str, &str) {
    match forecast {
        Forecast::Cached => ("cached", ""),
        Forecast::Runs(reason) => ("will run", reason),
        Forecast::Waits(reason) => ("may run", reason),
        Forecast::Fails(reason) => ("will fail", reason),
    }
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let plan = self.pipeline.plan()?;
        let store = Store::open(self.store.root(&plan.pipeline.document.folder))?;
        let forecasts = engine::forecast(&plan, &store, &self.network.network())?;
        let tasks = forecasts.iter().map(words).enumerate();
        let mut out = std::io::BufWriter::new(std::io::stdout().lock());

        if self.json {
            let objects = tasks.map(|(id, (state, reason))| {
                let stage = &plan.step(id).name.value;
                json!({"stage": stage, "task": plan.label(id), "state": state, "reason": reason})
            });
            writeln!(out, "{}", objects.collect::<serde_json::Value>())?;
        } else {
            let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
            for (id, words) in tasks {
                let group = if self.all { id } else { plan.tasks[id].step };
                groups.entry((group, words)).or_default().push(id);
            }
            let name = |ids: &[usize]| match ids {
                [only] => plan.label(*only),
                _ => format!("{} ({} tasks)", plan.step(ids[0]).name.value, ids.len()),
            };
            let width = groups.values().map(|ids| name(ids).len()).max().unwrap_or(0);
            for ((_, (state, reason)), ids) in &groups {
                writeln!(
                    out,
                    "{}",
                    format!("{state:9}  {:width$}  {reason}", name(ids)).trim_end()
                )?;
            }
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}
