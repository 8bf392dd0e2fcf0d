//! `renorm status`

use std::process::ExitCode;

use anyhow::Result;

use super::listing::{Line, ListingOptions};
use super::options::{CacheOptions, NetworkOptions, PipelineOptions};
use crate::engine::{self, Forecast};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pipeline: PipelineOptions,
    #[command(flatten)]
    listing: ListingOptions,
    #[command(flatten)]
    cache: CacheOptions,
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
        let cache = self.cache.for_reading(&plan.pipeline.document.folder)?;
        let forecasts = engine::forecast(&plan, &cache, &self.network.network())?;
        let lines = forecasts.iter().map(words).enumerate().map(|(id, (state, reason))| Line {
            stage: &plan.step(id).name.value,
            task: plan.label(id),
            state,
            reason: reason.to_owned(),
        });
        self.listing.show(lines.collect())?;
        Ok(ExitCode::SUCCESS)
    }
}
