//! The stages that measure a graph's structure, and how well a replica keeps it.

mod describe;
mod error;
mod inspect;

pub use crate::describe::Describe;
pub use crate::error::TopologyError;
pub use crate::inspect::Inspect;

renorm_stage::code!();
