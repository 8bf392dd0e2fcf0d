//! `renorm run --executor slurm`, `attach`, `cancel`, and the hidden `worker`

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;

use super::listing::show_json;
use super::options::{EngineOptions, StoreOption};
use super::outcome::OutcomeOptions;
use crate::engine::{self, Engine, Forecast};
use crate::pipeline::Plan;
use crate::slurm::{self, Allocation, Job, Kind, OnInterrupt};
use crate::store::{Head, RunId, Store};
use crate::terminal::{counted, say, show};

const DEFAULT_WORKERS: usize = 4;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Executor {
    Local,
    Slurm,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Slurm (where --threads and --memory are each worker's)")]
pub struct SlurmOptions {
    /// Where tasks run. Slurm's nodes must see the store, the files and this program
    #[arg(long, value_enum, default_value = "local")]
    executor: Executor,
    #[command(flatten)]
    cluster: Cluster,
}

#[derive(Default, PartialEq, clap::Args)]
struct Cluster {
    /// Workers for tasks on the CPU [default: 4]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroUsize>,
    /// [default: the cluster's]
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// Each worker's limit, as Slurm writes it, such as 4:00:00
    #[arg(long, value_name = "TIME")]
    time: Option<String>,
    /// Workers for tasks with `device: cuda`, if there are any [default: 1]
    #[arg(long, value_name = "N")]
    gpu_workers: Option<NonZeroUsize>,
    /// [default: that of --partition]
    #[arg(long, value_name = "NAME")]
    gpu_partition: Option<String>,
    /// Each GPU worker's, such as 1 or a100:1 [default: 1]
    #[arg(long, value_name = "[TYPE:]N")]
    gpus: Option<String>,
    /// Another option for sbatch, as in --sbatch=--account=lab
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Print the job's id and return at once; `renorm attach` comes back to it
    #[arg(long)]
    detach: bool,
}

impl SlurmOptions {
    pub fn is_chosen(&self) -> Result<bool> {
        let chosen = self.executor == Executor::Slurm;
        ensure!(
            chosen || self.cluster == Cluster::default(),
            "Slurm's options need --executor slurm"
        );
        Ok(chosen)
    }

    /// `None` if every task is cached.
    pub fn submit(
        &self,
        plan: &Plan,
        engine: &Engine,
        options: &EngineOptions,
    ) -> Result<Option<Job>> {
        let forecasts = engine::forecast(plan, engine.cache, engine.network)?;
        let open = plan.tasks.iter().zip(forecasts).filter(|(_, f)| !matches!(f, Forecast::Cached));
        let (on_gpu, on_cpu): (Vec<_>, Vec<_>) = open.partition(|(task, _)| task.uses_gpu());
        let job = Job {
            head: Head { commit: engine::git_commit(plan), ..engine::outline(plan).head },
            document: plan.pipeline.document.clone(),
            request: plan.pipeline.request.clone(),
            code: Job::code_of(plan),
            tasks: on_cpu.len() + on_gpu.len(),
            has_gpu_workers: !on_gpu.is_empty(),
        };
        if job.tasks == 0 {
            return Ok(None);
        }
        let (store, id) = (&engine.cache.store, &job.head.id);
        job.save(store)?;
        // GPU workers first, so that the others never find them missing. One of those files the run.
        for (kind, tasks) in [(Kind::Gpu, on_gpu.len()), (Kind::Cpu, on_cpu.len().max(1))] {
            let allocation = self.cluster.allocation(kind, tasks, options);
            if allocation.workers > 0 {
                let array = slurm::submit(store, id, &allocation).inspect_err(|_| {
                    // The error to report is the first.
                    let _ = slurm::cancel(id, false);
                    let _ = std::fs::remove_dir_all(Job::folder(store, id));
                })?;
                let workers =
                    counted(allocation.workers, &format!("{} worker", kind.name().to_uppercase()));
                say(&format!("job {id}: submitted {workers} as Slurm's {array}"));
            }
        }
        Ok(Some(job))
    }

    pub fn follow(
        &self,
        store: &Store,
        job: &Job,
        quiet: bool,
        outcome: &OutcomeOptions,
    ) -> Result<ExitCode> {
        if !self.cluster.detach {
            say("Ctrl-C cancels it; if you close the terminal, `renorm attach` comes back");
            let run = slurm::watch(store, job, quiet, OnInterrupt::Cancel)?;
            return run.map_or(Ok(ExitCode::FAILURE), |run| outcome.show(&run));
        }
        match outcome.json {
            true => show_json(&json!({"run": job.head.id}))?,
            false => show(&format!("{}\n", job.head.id))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Cluster {
    fn allocation(&self, kind: Kind, tasks: usize, options: &EngineOptions) -> Allocation {
        let (resources, network) = (&options.resources, options.network.network());
        let (workers, partition, gpus, jobs) = match kind {
            Kind::Cpu => {
                let workers = self.workers.map_or(DEFAULT_WORKERS, NonZeroUsize::get);
                (workers, self.partition.as_ref(), None, resources.jobs)
            }
            Kind::Gpu => (
                self.gpu_workers.map_or(1, NonZeroUsize::get),
                self.gpu_partition.as_ref().or(self.partition.as_ref()),
                Some(self.gpus.as_deref().unwrap_or("1")),
                NonZeroUsize::new(1),
            ),
        };
        let for_sbatch = [
            partition.map(|name| format!("--partition={name}")),
            self.time.as_ref().map(|time| format!("--time={time}")),
            resources.threads.map(|threads| format!("--cpus-per-task={threads}")),
            resources.memory.map(|size| format!("--mem={}M", size.as_u64().div_ceil(1 << 20))),
            gpus.map(|gpus| format!("--gres=gpu:{gpus}")),
        ];
        let arguments =
            [jobs.map(|n| format!("--jobs={n}")), network.offline.then(|| "--offline".into())];
        let environment =
            [("RENORM_MIRROR", network.mirror), ("RENORM_REMOTE", options.cache.remote.clone())];
        Allocation {
            kind,
            workers: workers.min(tasks),
            options: for_sbatch.into_iter().flatten().chain(self.sbatch.clone()).collect(),
            arguments: arguments.into_iter().flatten().collect(),
            environment: environment.into_iter().filter_map(|(name, v)| Some((name, v?))).collect(),
        }
    }
}

#[derive(clap::Args)]
pub struct JobChoice {
    /// A job's id or the start of it [default: your latest]
    job: Option<String>,
    #[command(flatten)]
    store: StoreOption,
}

impl JobChoice {
    fn find(&self) -> Result<(Job, Store)> {
        let store = self.store.existing()?;
        Ok((Job::find(&store, self.job.as_deref().unwrap_or_default())?, store))
    }

    pub fn cancel(self) -> Result<ExitCode> {
        let id = self.find()?.0.head.id;
        slurm::cancel(&id, false)?;
        say(&format!("cancelled the workers of job {id}; what they finished is cached"));
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Attach {
    #[command(flatten)]
    job: JobChoice,
    #[command(flatten)]
    outcome: OutcomeOptions,
}

impl Attach {
    pub fn execute(self) -> Result<ExitCode> {
        let (job, store) = self.job.find()?;
        let run = slurm::watch(&store, &job, false, OnInterrupt::Leave)?;
        run.map_or(Ok(ExitCode::FAILURE), |run| self.outcome.show(&run))
    }
}

#[derive(clap::Args)]
pub struct Worker {
    #[arg(value_parser = |text: &str| RunId::try_from(text.to_owned()))]
    job: RunId,
    #[arg(long)]
    gpu: bool,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Worker {
    pub fn execute(self) -> Result<ExitCode> {
        let (resources, network) =
            (self.engine.resources.resources()?, self.engine.network.network());
        let cache = self.engine.cache.for_work(Path::new(""))?;
        let engine = Engine { cache: &cache, resources: &resources, network: &network };
        slurm::work(&engine, &self.job, if self.gpu { Kind::Gpu } else { Kind::Cpu })?;
        Ok(ExitCode::SUCCESS)
    }
}
