//! `renorm run`

use std::process::ExitCode;

use anyhow::Result;

use super::options::{EngineOptions, PipelineOptions};
use super::outcome::OutcomeOptions;
use super::slurm::SlurmOptions;
use crate::engine::Engine;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  renorm run --set dataset=cora,photo --set seed=0,1,2
  renorm run sweep.yaml --where model=gcn --until train
  renorm run --remote s3://lab/cache
  renorm run --executor slurm --workers 8 --partition batch --time 2:00:00")]
pub struct Arguments {
    #[command(flatten)]
    pipeline: PipelineOptions,
    #[command(flatten)]
    outcome: OutcomeOptions,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    slurm: SlurmOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let (plan, resources) = (self.pipeline.plan()?, self.engine.resources.resources()?);
        let on_slurm = self.slurm.is_chosen()?;
        let cache = self.engine.cache.for_work(&plan.pipeline.document.folder)?;
        let engine = Engine {
            cache: &cache,
            resources: &resources,
            network: &self.engine.network.network(),
        };
        if on_slurm && let Some(job) = self.slurm.submit(&plan, &engine, &self.engine)? {
            return self.slurm.follow(&cache.store, &job, resources.quiet, &self.outcome);
        }
        self.outcome.show(&engine.run(&plan)?)
    }
}
