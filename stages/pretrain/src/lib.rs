//! The stages that read no real graph: they draw their own.

mod combine;
mod pretrain;
mod synthesize;
mod unfold;

pub use crate::combine::Combine;
pub use crate::pretrain::Pretrain;
pub use crate::synthesize::Synthesize;
pub use crate::unfold::Unfold;

renorm_stage::code!();
