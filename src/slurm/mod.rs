//! A sweep on Slurm: a few workers that claim its tasks from the shared store.
//!
//! There is no coordinator. Each worker plans the whole sweep from the job's folder in the store,
//! and the first to see every task ended files the run. So the submitter may leave at any time.

mod job;
mod queue;
mod watch;
mod worker;

pub use job::Job;
pub use queue::{Allocation, Kind, cancel, submit};
pub use watch::{OnInterrupt, watch};
pub use worker::work;
