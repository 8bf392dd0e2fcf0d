//! `renorm show`

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::choice::{RunChoice, TaskChoice, last_stage};
use crate::store::{Item, Shelf};
use crate::terminal::{columns, counted, show};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  renorm show --stage embed
  renorm show --stage download --output labels --path")]
pub struct Arguments {
    #[command(flatten)]
    run: RunChoice,
    #[command(flatten)]
    task: TaskChoice,
    /// Only this output of the task
    #[arg(long, value_name = "NAME")]
    output: Option<String>,
    /// Print only the path of each Parquet file
    #[arg(long)]
    path: bool,
    /// Rows to preview
    #[arg(long, short = 'n', value_name = "N", default_value_t = 5)]
    rows: usize,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let (cache, run) = self.run.find()?;
        let id = self.task.one(&run, last_stage(&run))?;
        let label = run.labels().swap_remove(id);
        let made = run.tasks[id].made.with_context(|| format!("{label} did not finish"))?;
        let mut outputs =
            cache.record_of(&made)?.context("the task's record is lost")?.record.outputs;
        if let Some(name) = &self.output {
            let names = outputs.keys().cloned().collect::<Vec<_>>().join(", ");
            outputs.retain(|output, _| output == name);
            ensure!(!outputs.is_empty(), "{label} has no output `{name}`, but {names}");
        }
        let mut blocks = Vec::new();
        for (name, stored) in outputs {
            let lost =
                || format!("the {name} of {label} is not in the store; run the pipeline again");
            let table = cache.table(stored.blob)?.with_context(lost)?;
            let path = std::path::absolute(
                cache.store.path(&Item::Hashed(Shelf::Artifacts, stored.blob.hash)),
            )?;
            if self.path {
                blocks.push(path.display().to_string());
                continue;
            }
            let (rows, content) = (counted(table.rows(), "row"), stored.content.short());
            let mut text =
                format!("{name} of {label}: {rows}, content {content}\n{}\n", path.display());
            text.extend(table.attributes().map(|(name, json)| format!("{name} = {json:.200}\n")));
            let first = (0..table.rows().min(self.rows)).map(|row| table.spell_row(row));
            let names: Vec<String> = table.names().map(String::from).collect();
            blocks.push(text + &columns([names].into_iter().chain(first)));
        }
        show(&format!("{}\n", blocks.join("\n").trim_end()))?;
        Ok(ExitCode::SUCCESS)
    }
}
