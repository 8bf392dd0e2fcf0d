//! From a pipeline file to a plan of tasks. Every mistake is refused here, before any work.
//!
//! `yaml` parses, `declaration` checks names and wiring, and `plan` fans the steps out over their
//! axes. A *step* is one entry under `stages:`; the *stage* is the code that it uses.

mod declaration;
mod diagnostic;
mod grid;
mod plan;
mod yaml;

pub use declaration::{Override, Pipeline};
pub use diagnostic::{Document, Refusal};
pub use grid::Grid;
pub use plan::{Located, Plan, Task, TaskId};
