//! `renorm doctor`

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use bytesize::ByteSize;
use renorm_device::Device;
use renorm_geometry::embedder;
use renorm_gnn::comparison;

use super::options::{StoreOption, machine_memory};
use crate::store::{Author, Store};

/// The share of nodes that a sweep of the embedder may move elsewhere than the CPU's does.
const MAX_MOVED_ELSEWHERE: f64 = 0.02;

#[derive(clap::Args)]
pub struct Arguments {
    /// Fail if there is no GPU to check
    #[arg(long)]
    require_gpu: bool,
    #[command(flatten)]
    store: StoreOption,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let (mut out, author) = (std::io::stdout().lock(), Author::current());
        writeln!(out, "renorm   {}", author.version)?;
        writeln!(out, "cpu      {}", author.hardware)?;
        writeln!(out, "threads  {}", rayon::current_num_threads())?;
        writeln!(out, "vectors  {}", renorm_device::vector_instructions())?;
        writeln!(out, "memory   {}", ByteSize(machine_memory()))?;

        let root = self.store.root(Path::new(""));
        let store = Store::open(root.clone()).and_then(|store| store.check());
        let mut healthy = store.is_ok();
        let state = store.unwrap_or_else(|error| format!("FAILED: {error:#}"));
        writeln!(out, "store    {}: {state}", root.display())?;

        match renorm_device::gpus() {
            Ok(gpus) => {
                gpus.iter().try_for_each(|gpu| writeln!(out, "gpu      {gpu}"))?;
                healthy &= check_gpu(&mut out)
                    .or_else(|error| writeln!(out, "FAILED: {error:#}").map(|()| false))?;
            }
            Err(error) => {
                writeln!(out, "gpu      none: {error:#}")?;
                healthy &= !self.require_gpu;
            }
        }
        Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn check_gpu(out: &mut impl Write) -> Result<bool> {
    let mut healthy = true;
    let mut report = |out: &mut dyn Write, name: &str, difference: f64, most: f64| {
        let passes = difference <= most;
        healthy &= passes;
        writeln!(out, "  {:6}  {name:34}  {difference:.1e}", if passes { "ok" } else { "FAILED" })
    };
    writeln!(out, "\nThe first GPU against the CPU, as the largest relative difference:")?;
    for (name, difference) in comparison::against_cpu(&renorm_gnn::cuda()?)? {
        report(out, &name, difference.into(), comparison::TOLERANCE.into())?;
    }
    writeln!(out, "The embedder's sweeps, as the share of nodes that move elsewhere:")?;
    for (name, share) in embedder::against_cpu(Device::Cuda)? {
        report(out, name, share, MAX_MOVED_ELSEWHERE)?;
    }
    Ok(healthy)
}
