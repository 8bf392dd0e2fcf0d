//! Where kernels run: on the CPU's vector units, or on a GPU.

#[cfg(feature = "cuda")]
pub mod cuda;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Rounding differs between devices, so this is part of a task's key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Device {
    #[default]
    Cpu,
    Cuda,
}

/// The error of asking for CUDA in a build without it.
pub const NO_CUDA: &str = "this renorm was built without CUDA; build it with `--features cuda`";

/// Runs `kernel` as compiled for the best instruction set of this machine. The closure and all
/// that it calls must be inlined, or they stay at the baseline.
#[inline(always)]
pub fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(kernel)
}

/// The instruction set that [`vectorized`] uses here.
pub fn vector_instructions() -> &'static str {
    match pulp::Arch::new() {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(_) => "AVX-512",
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V3(_) => "AVX2 and FMA",
        #[cfg(target_arch = "aarch64")]
        pulp::Arch::Neon(_) => "Neon",
        _ => "none beyond the baseline",
    }
}

/// The name and memory of each GPU.
pub fn gpus() -> anyhow::Result<Vec<String>> {
    #[cfg(feature = "cuda")]
    return cuda::describe_all();
    #[cfg(not(feature = "cuda"))]
    anyhow::bail!(NO_CUDA)
}

renorm_stage::code!();
