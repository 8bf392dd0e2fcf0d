//! Questions about past runs: why a task ran, where a number came from, and whether it holds.

mod causes;
mod comparison;
mod integrity;
mod lineage;
mod recompute;
mod ro_crate;

pub use causes::Causes;
pub use comparison::compare;
pub use integrity::{Findings, check};
pub use lineage::{Ancestor, lineage};
pub use recompute::{Recomputer, Verdict};
pub use ro_crate::{STORE_IN_CRATE, crate_files, readable_files};
