//! GCN, GraphSAGE and GAT on dfdx, computing what PyTorch Geometric's layers compute.
//!
//! From the bottom up: a [`Backend`] supplies the kernels of one device, `tape` turns them into
//! differentiable operations, and `network` writes the layers once, for every device.

mod architecture;
pub mod backend;
mod batch;
pub mod comparison;
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
pub mod export;
pub mod formula;
pub mod hyperbolic;
mod learner;
mod network;
mod optimizer;
mod scaling;
mod tape;
mod training;
mod weights;

#[cfg(test)]
mod tests;

use renorm_stage::Kind;

pub use crate::architecture::{Architecture, Model};
pub use crate::backend::Backend;
pub use crate::batch::{Batch, ClassWeights, Hop, Targets};
pub use crate::cpu::Cpu;
pub use crate::learner::{Learner, Matrices, Variables};
pub use crate::network::{activations, infer, infer_layers};
pub use crate::optimizer::{Method, Schedule};
pub use crate::scaling::{Scaler, Scaling};
pub use crate::tape::{Pass, Variable};
pub use crate::training::{Settings, Snapshot, Trainer};
pub use crate::weights::Weights;

pub const WEIGHTS: Kind = Kind("weights");

#[cfg(feature = "cuda")]
pub use crate::cuda::cuda;

/// Always an error; the type only lets callers be written once.
#[cfg(not(feature = "cuda"))]
pub fn cuda() -> anyhow::Result<Cpu> {
    anyhow::bail!(renorm_device::NO_CUDA)
}

renorm_stage::code!();
