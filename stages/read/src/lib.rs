//! The stages that read a user's own files. Each is keyed by content, wherever the file lies.

mod coordinates;
mod graph;

pub use crate::coordinates::ReadCoordinates;
pub use crate::graph::Read;

renorm_stage::code!();
