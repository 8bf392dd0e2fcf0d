//! Readers and writers of outside files. Readers take bytes, never paths.

mod array;
mod columns;
mod dataset;
pub mod edges;
pub mod folder;
pub mod gnn_benchmark;
pub mod graphsaint;
pub mod hgcn;
pub mod mercator;
mod names;
mod npz;
mod pickle;
pub mod planetoid;
mod sheet;
mod text;
pub mod wikics;

pub use crate::dataset::{Dataset, Files};

renorm_stage::code!();
