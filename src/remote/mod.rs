//! Other stores: a folder, a bucket or a web server. Each has the layout of a local store.
//!
//! `transfer` copies runs between any two, and `cache` lets a run take its hits from one.

mod address;
mod aws;
mod cache;
mod depot;
mod objects;
mod transfer;

pub use address::{Remote, without_secrets};
pub use cache::Cache;
pub use transfer::{Tally, Transfer, in_parallel};

/// Requests at once.
pub const CONNECTIONS: usize = 16;
