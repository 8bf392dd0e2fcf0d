//! GCN, GraphSAGE and GAT on dfdx, computing what PyTorch Geometric's layers compute.
//!
//! From the bottom up: a [`Backend`] supplies the kernels of one device, `tape` turns them into
//! differentiable operations, and `network` writes the layers once, for every device.

mod backend;
mod batch;
mod cpu;
mod network;
mod optimizer;
mod scaling;
mod tape;
mod training;
mod weights;

#[cfg(test)]
mod tests;

pub use dfdx::tensor::Cpu;
use renorm_stage::Kind;
use serde::{Deserialize, Serialize};

pub use crate::backend::Backend;
pub use crate::batch::Batch;
pub use crate::network::infer;
pub use crate::optimizer::{Method, Schedule};
pub use crate::scaling::{Scaler, Scaling};
pub use crate::training::{Settings, Trainer};
pub use crate::weights::{Architecture, Model, Weights};

pub const WEIGHTS: Kind = Kind("weights");

/// Where a network runs. Rounding differs between devices, so this is part of a task's key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Device {
    #[default]
    Cpu,
}

renorm_stage::code!();
