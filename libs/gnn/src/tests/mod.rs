//! The fast paths against plain definitions.

mod gradients;
mod layers;

use crate::comparison::{random_graph, random_sparse, random_values};
