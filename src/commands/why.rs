//! `renorm why`

use std::process::ExitCode;

use anyhow::Result;

use super::choice::{RunChoice, TaskChoice, find_run};
use super::listing::{Line, ListingOptions};
use crate::audit::Causes;
use crate::store::State;
use crate::terminal::{moment, say};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    run: RunChoice,
    /// The run to compare with [default: the one before, of the same pipeline file]
    #[arg(long, value_name = "RUN")]
    since: Option<String>,
    #[command(flatten)]
    task: TaskChoice,
    #[command(flatten)]
    listing: ListingOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let (cache, run) = self.run.find()?;
        let earlier = match self.since.as_deref() {
            Some(name) => Some(cache.store.run(&find_run(&cache.store, Some(name))?)?),
            None => cache.store.run_before(&run.head)?,
        };
        let causes =
            earlier.as_ref().map(|earlier| Causes::new(&cache, &run, earlier)).transpose()?;
        let since = earlier
            .map_or("the first of its pipeline".into(), |e| format!("since run {}", e.head.id));
        say(&format!("run {}, {since}", run.head.id));

        let labels = run.labels();
        let line = |id: usize| {
            let task = &run.tasks[id];
            let (state, reason) = match (task.state, task.made, &causes) {
                (State::Failed, ..) => ("failed", task.error.clone().unwrap_or_default()),
                (State::Skipped, ..) | (_, None, _) => ("skipped", "what it reads failed".into()),
                (State::Cached, Some(made), _) => {
                    let when = self.task.is_given().then(|| format!(", {}", moment(made.started)));
                    (
                        "cached",
                        format!("made by {}{}", run.authors[made.author], when.unwrap_or_default()),
                    )
                }
                (State::Ran, _, None) => ("ran", "new".into()),
                (State::Ran, _, Some(causes)) => match &causes.0[id] {
                    Some(cause) => ("ran", cause.reason()),
                    None => ("ran", "nothing changed, but its result was lost or evicted".into()),
                },
            };
            Line { stage: &run.stages[task.stage].name, task: labels[id].clone(), state, reason }
        };
        self.listing.show(self.task.all(&run, None)?.into_iter().map(line).collect())?;
        Ok(ExitCode::SUCCESS)
    }
}
