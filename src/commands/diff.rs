//! `renorm diff`

use std::process::ExitCode;

use anyhow::{Context, Result};

use super::choice::{find_run, folder_of};
use super::listing::show_json;
use super::options::CacheOptions;
use crate::audit;
use crate::terminal::{columns, counted, say, show};

#[derive(clap::Args)]
pub struct Arguments {
    /// A run's id or the start of it [default: the run before NEW, of the same pipeline file]
    old: Option<String>,
    /// [default: your latest]
    new: Option<String>,
    /// Compare timings too
    #[arg(long)]
    timings: bool,
    /// Print one object with the `settings`, `tasks` and `measures` that differ
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    cache: CacheOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let cache = self.cache.for_reading(folder_of(self.old.as_deref()))?;
        let find = |name| cache.store.run(&find_run(&cache.store, name)?);
        let new = find(self.new.as_deref())?;
        let old = match self.old.as_deref() {
            Some(name) => find(Some(name))?,
            None => cache
                .store
                .run_before(&new.head)?
                .context("there is no earlier run to compare with")?,
        };
        let mut found = audit::compare(&cache, &old, &new)?;
        found.measures.retain(|measure| self.timings || !measure.name.ends_with("_seconds"));
        say(&format!("from run {} to run {}", old.head.id, new.head.id));
        if self.json {
            show_json(&found)?;
            return Ok(ExitCode::SUCCESS);
        }

        let settings = found.settings.into_iter().map(|setting| {
            let [old, new] =
                [setting.old, setting.new].map(|value| value.unwrap_or("unset".into()));
            [setting.name, format!("{old} → {new}")]
        });
        let tasks = found.tasks.into_iter().map(|group| {
            [
                group.state.into(),
                format!("{} ({})", group.stage, counted(group.tasks, "task")),
                group.reason,
            ]
        });
        let measures = found.measures.into_iter().map(|measure| {
            let [old, new, change] =
                [measure.old, measure.new, measure.new - measure.old].map(rounded);
            [measure.task, measure.name, format!("{old} → {new}"), format!("{change:+}")]
        });
        let sections = [columns(settings), columns(tasks), columns(measures)];
        show(&sections.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n"))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// To four digits, unless it is whole.
fn rounded(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.3e}").parse().unwrap_or(value) }
}
