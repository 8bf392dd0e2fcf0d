//! The stages that measure a graph's structure, and how well a replica keeps it.

mod describe;
mod error;

pub use crate::describe::Describe;
pub use crate::error::TopologyError;

renorm_stage::code!();
