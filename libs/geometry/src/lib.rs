//! The S1 model of Serrano, Krioukov and Boguñá (2008), which is isomorphic to a hyperbolic disk.
//!
//! Nodes lie on a circle, and a pair at arc length `d` is linked with probability
//!
//! ```text
//! p = 1 / (1 + e^E),   E = β ln d − a_i − a_j,   a_i = max(β, 1) · ln(√μ κ_i)
//! ```
//!
//! `E` is the pair's *energy* and `a` a node's *pull*. Written so, the model has one form for β
//! above and below 1. The circle is as long as there are nodes, unless stated otherwise.

mod circle;
mod coordinates;
pub mod embedder;
mod field;
mod generator;
mod lanes;
mod mean_field;
pub mod quality;
mod renormalization;
mod ring;

pub use crate::coordinates::{COORDINATES, Coordinates};
pub use crate::generator::{Drawn, HypBench, draw_coordinates};
pub use crate::renormalization::{Replica, renormalize};
pub use crate::ring::draw_links;

renorm_stage::code!();
