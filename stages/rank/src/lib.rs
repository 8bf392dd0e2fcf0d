//! The stages that measure a link predictor.

mod hide;
mod rank;

pub use crate::hide::Hide;
pub use crate::rank::Rank;

renorm_stage::code!();
