//! `renorm run`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use renorm_results::Format;
use serde_json::{Map, Value, json};

use super::options::{NetworkOptions, PipelineOptions, ResourceOptions, StoreOption};
use crate::engine;
use crate::store::{Run, State, Store};

/// The measures that a run ends with; `renorm results` has them all.
const HEADLINE: [&str; 5] =
    ["accuracy", "replica_nodes", "replica_edges", "train_seconds", "embed_seconds"];

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pipeline: PipelineOptions,
    /// Print the counts of tasks as one JSON object, in place of the results
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    resources: ResourceOptions,
    #[command(flatten)]
    store: StoreOption,
    #[command(flatten)]
    network: NetworkOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let (plan, resources) = (self.pipeline.plan()?, self.resources.resources()?);
        let store = Store::open_or_create(self.store.root(&plan.pipeline.document.folder))?;
        let run = engine::run(&plan, &store, &resources, &self.network.network())?;

        let [ran, cached, failed, skipped] =
            [State::Ran, State::Cached, State::Failed, State::Skipped]
                .map(|state| run.count(state, None));
        let trouble = if failed > 0 {
            format!(", {failed} failed, {skipped} skipped")
        } else {
            String::new()
        };
        eprintln!("run {}: {ran} ran, {cached} cached{trouble}, in {:.2} s", run.id, run.seconds);

        let report = match self.json {
            true => format!("{}\n", summary(&run)).into_bytes(),
            false => engine::results_of(&run)
                .focus(&HEADLINE)
                .mean_over(&["seed".into()])?
                .render(Format::Table)?,
        };
        let printed = std::io::stdout().write_all(&report);
        // A closed pipe must not hide a failure.
        if failed > 0 { Ok(ExitCode::FAILURE) } else { Ok(printed.map(|()| ExitCode::SUCCESS)?) }
    }
}

fn summary(run: &Run) -> Value {
    let counts = |stage| {
        let count = |state| run.count(state, stage);
        json!({
            "ran": count(State::Ran),
            "cached": count(State::Cached),
            "failed": count(State::Failed),
            "skipped": count(State::Skipped),
        })
    };
    let stages = run
        .stages
        .iter()
        .enumerate()
        .map(|(index, stage)| (stage.name.clone(), counts(Some(index))));
    let mut summary = counts(None);
    summary["run"] = run.id.clone().into();
    summary["tasks"] = run.tasks.len().into();
    summary["stages"] = stages.collect::<Map<_, _>>().into();
    summary
}
