//! The `renorm` command. `docs/architecture.md` explains the design.

mod audit;
mod budget;
mod cells;
mod commands;
mod engine;
mod model;
mod pipeline;
mod registry;
mod remote;
mod report;
mod slurm;
mod store;
mod terminal;

use std::io::ErrorKind::{BrokenPipe, QuotaExceeded, StorageFull};
use std::process::ExitCode;

use clap::Parser;

/// The trainer allocates its buffers anew at every step. The system's allocator would return them
/// to the kernel each time, and pay for every page again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    commands::Command::parse().execute().unwrap_or_else(|error| {
        let io = error.downcast_ref::<std::io::Error>();
        if io.is_some_and(|io| io.kind() == BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        match error.downcast_ref::<pipeline::Refusal>() {
            Some(refusal) => eprintln!("{refusal}"),
            None => terminal::say(&format!("error: {error:#}")),
        }
        let disk_is_full = io.is_some_and(|io| matches!(io.kind(), StorageFull | QuotaExceeded));
        ExitCode::from(if disk_is_full { 1 } else { 2 })
    })
}
