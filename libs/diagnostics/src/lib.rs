//! Measures of graphs, and of how alike two graphs or two models are.

pub mod models;
mod spectral_gap;
mod tail;
pub mod topology;

pub use crate::spectral_gap::spectral_gap;
pub use crate::tail::degree_exponent;

renorm_stage::code!();
