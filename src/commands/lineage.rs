//! `renorm lineage`

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::choice::{RunChoice, TaskChoice, last_stage};
use super::listing::show_json;
use crate::audit::{self, Ancestor};
use crate::engine::measure_columns;
use crate::terminal::{columns, moment, show};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  renorm lineage --measure accuracy --where model=gcn --where method=gr --where level=3
  renorm lineage --task 4f2a9c")]
pub struct Arguments {
    #[command(flatten)]
    run: RunChoice,
    /// Start from this column of the results [default: the last stage]
    #[arg(long, value_name = "NAME", conflicts_with = "stage")]
    measure: Option<String>,
    #[command(flatten)]
    task: TaskChoice,
    /// Print an array with each task's whole record
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let (cache, run) = self.run.find()?;
        let mut stage = last_stage(&run);
        if let Some(measure) = &self.measure {
            let (names, column_of) = measure_columns(&run);
            let found = column_of.into_iter().find(|&(_, column)| names[column] == *measure);
            let unknown = || format!("no measure `{measure}` among {}", names.join(", "));
            stage = &run.stages[found.with_context(unknown)?.0.0].name;
        }
        let mut tasks = self.task.all(&run, Some(stage))?;
        tasks.retain(|&id| run.tasks[id].made.is_some());
        ensure!(!tasks.is_empty(), "none of these tasks finished; `renorm why` says why");
        let ancestors = audit::lineage(&cache, &run, &tasks)?;
        match self.json {
            true => show_json(&ancestors)?,
            false => show(&ancestors.iter().map(block).collect::<Vec<_>>().join("\n"))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn block(Ancestor { label, key, evicted, task, reads, record, .. }: &Ancestor) -> String {
    let (author, list) = (&record.author, |pairs: Vec<String>| pairs.join(" "));
    let job = author.job.as_ref().map(|job| format!(", Slurm job {job}")).unwrap_or_default();
    let mut facts = vec![
        ("measures", list(record.measures.iter().map(|(n, v)| format!("{n}={v}")).collect())),
        ("parameters", list(task.parameters.iter().map(|(n, v)| format!("{n}={v}")).collect())),
        (
            "made",
            format!("{} by {author}{job}, in {:.2} s", moment(record.started), record.seconds),
        ),
        ("with", format!("renorm {}, on {}", author.version, author.hardware)),
    ];
    for (name, from) in reads {
        let content = task.inputs[name].short();
        facts.push(("input", format!("{name} ← {} of {} ({content})", from.output, from.label)));
    }
    for origin in record.origins.values() {
        let blob = origin.snapshot;
        facts.push((
            "file",
            format!("{} ({} bytes, BLAKE3 {})", origin.place, blob.bytes, blob.hash),
        ));
    }
    if reads.is_empty() && record.origins.is_empty() {
        facts.push(("input", "none: its parameters and renorm itself hold all of it".into()));
    }
    let rows = facts
        .into_iter()
        .filter(|fact| !fact.1.is_empty())
        .map(|(name, text)| [format!("  {name}"), text]);
    format!(
        "{label} (task {}{})\n{}",
        key.short(),
        if *evicted { ", evicted" } else { "" },
        columns(rows)
    )
}
