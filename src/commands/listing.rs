//! Tasks with their states and reasons, as `status` and `why` print them.

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use crate::terminal::{columns, show};

#[derive(clap::Args)]
pub struct ListingOptions {
    /// List every task, where the default counts those with the same reason
    #[arg(long)]
    all: bool,
    /// Print an array with each task's `stage`, `task`, `state` and `reason`
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
pub struct Line<'a> {
    pub stage: &'a str,
    pub task: String,
    pub state: &'static str,
    pub reason: String,
}

impl ListingOptions {
    pub fn show(&self, lines: Vec<Line>) -> Result<()> {
        if self.json {
            return show_json(&lines);
        }
        let mut groups: IndexMap<_, Vec<&Line>> = IndexMap::new();
        for (index, line) in lines.iter().enumerate() {
            let key = (self.all.then_some(index), line.stage, line.state, &line.reason);
            groups.entry(key).or_default().push(line);
        }
        let rows = groups.into_iter().map(|((_, stage, state, reason), lines)| match lines[..] {
            [only] => [state.into(), only.task.clone(), reason.clone()],
            _ => [state.into(), format!("{stage} ({} tasks)", lines.len()), reason.clone()],
        });
        Ok(show(&columns(rows))?)
    }
}

pub fn show_json(value: &impl Serialize) -> Result<()> {
    Ok(show(&(serde_json::to_string(value)? + "\n"))?)
}
