//! The two kinds of sweep that take most of the time, behind a trait so that a GPU can make them.

use anyhow::Result;
use renorm_device::Device;
use renorm_graph::{Graph, Random};

use super::anneal;
use super::level::Level;
use super::polish::Turn;
use crate::circle::Position;

/// Makes one sweep of [`anneal::shake`], at a temperature.
pub type Shaker<'a> = Box<dyn Fn(&mut [Position], f32, Random) -> Result<()> + 'a>;
/// Gives the result of [`Turn::moves`].
pub type Mover<'a> = Box<dyn Fn(&Turn) -> Result<Vec<(Position, f32)>> + 'a>;

pub trait Refiner {
    fn shaker<'a>(&'a self, level: &'a Level) -> Result<Shaker<'a>>;
    fn mover<'a>(&'a self, graph: &'a Graph) -> Result<Mover<'a>>;
}

pub fn on(device: Device) -> Result<Box<dyn Refiner>> {
    match device {
        Device::Cpu => Ok(Box::new(Cpu)),
        #[cfg(feature = "cuda")]
        Device::Cuda => Ok(Box::new(super::cuda::open()?)),
        #[cfg(not(feature = "cuda"))]
        Device::Cuda => anyhow::bail!(renorm_device::NO_CUDA),
    }
}

pub struct Cpu;

impl Refiner for Cpu {
    fn shaker<'a>(&'a self, level: &'a Level) -> Result<Shaker<'a>> {
        Ok(Box::new(|positions, noise, random| {
            anneal::shake(level, positions, noise, random);
            Ok(())
        }))
    }

    fn mover<'a>(&'a self, graph: &'a Graph) -> Result<Mover<'a>> {
        Ok(Box::new(|turn| Ok(turn.moves(graph))))
    }
}
