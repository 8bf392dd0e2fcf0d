//! dfdx's optimizers, on single tensors, with a learning-rate schedule.

use anyhow::Result;
use dfdx::prelude::{AdamConfig, HasShape, Momentum, SgdConfig, WeightDecay};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::backend::{Backend, Buffer, Flat, device_error, zeros};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    #[default]
    Adam,
    /// With a momentum of 0.9.
    Sgd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// Half a cosine, from the full rate to zero.
    #[default]
    Cosine,
    Constant,
}

impl Schedule {
    /// The share of the learning rate that applies at `step`, counted from 0.
    pub fn share(self, step: usize, steps: usize) -> f64 {
        match self {
            Self::Cosine => (1.0 + (std::f64::consts::PI * step as f64 / steps as f64).cos()) / 2.0,
            Self::Constant => 1.0,
        }
    }
}

/// What an optimizer remembers of one parameter.
pub(crate) enum Moments<B: Backend> {
    Adam(Buffer<B>, Buffer<B>),
    Sgd(Buffer<B>),
}

impl<B: Backend> Moments<B> {
    pub fn new(method: Method, parameter: &Flat<B>) -> Result<Self> {
        let zeros = || zeros::<B>(parameter.device(), parameter.shape().0);
        Ok(match method {
            Method::Adam => Self::Adam(zeros()?, zeros()?),
            Method::Sgd => Self::Sgd(zeros()?),
        })
    }

    /// Weight decay is PyTorch's: a term in the gradient.
    pub fn update(
        &mut self,
        parameter: &mut Flat<B>,
        gradient: &Buffer<B>,
        step: usize,
        lr: f64,
        weight_decay: f64,
    ) -> Result<()> {
        let weight_decay = (weight_decay > 0.0).then_some(WeightDecay::L2(weight_decay));
        match self {
            Self::Adam(first, second) => AdamConfig { lr, weight_decay, ..AdamConfig::default() }
                .try_update(step as i32 + 1, parameter, first, second, gradient),
            Self::Sgd(velocity) => {
                SgdConfig { lr, weight_decay, momentum: Some(Momentum::Classic(0.9)) }
                    .try_update(parameter, velocity, gradient)
            }
        }
        .map_err(device_error)
    }
}
