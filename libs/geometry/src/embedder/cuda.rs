//! The sweeps on a GPU. The sorting between them stays on the host.

#![expect(unsafe_code, reason = "launches; each passes the arrays that `kernels.cu` indexes")]

use anyhow::Result;
use renorm_device::cuda::{DeviceRepr, Gpu, Module};
use renorm_graph::Graph;

use super::level::{Level, Link};
use super::refiner::{Mover, Refiner, Shaker};
use super::{anneal, polish};
use crate::circle::TURN;
use crate::field::Tolerance;

pub fn open() -> Result<Gpu> {
    Gpu::open(&Module { name: "renorm-geometry", source: include_str!("kernels.cu") })
}

/// Where a band lies in the joined arrays. Its masses lie one further for each band before.
#[derive(Clone, Copy)]
#[repr(C)]
struct Band {
    start: u32,
    count: u32,
    top: f32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Turn {
    random: u64,
    first: u32,
    stride: u32,
    nodes: u32,
    bands: u32,
    beta: f32,
    reach: f32,
    spacing: f32,
    damping: f32,
    tolerance: Tolerance,
    tails: [f32; 33],
}

// SAFETY: all three are plain numbers, laid out as in C.
unsafe impl DeviceRepr for Link {}
unsafe impl DeviceRepr for Band {}
unsafe impl DeviceRepr for Turn {}

impl Refiner for Gpu {
    fn shaker<'a>(&'a self, level: &'a Level) -> Result<Shaker<'a>> {
        let (offsets, links) = (self.upload(&level.offsets)?, self.upload(&level.links)?);
        let (sizes, spacing) = (self.upload(&level.sizes)?, 2.0 * level.spacing() as f32);
        Ok(Box::new(move |host, noise, random| {
            let (positions, moved) = (&self.upload(host)?, &self.room::<u32>(host.len())?);
            let stride = anneal::TURNS as u32;
            for first in 0..stride.min(host.len() as u32) {
                let count = (host.len() - first as usize).div_ceil(anneal::TURNS);
                unsafe {
                    self.launch(
                        "shake",
                        count,
                        &[
                            &first,
                            &stride,
                            &&offsets,
                            &&links,
                            &&sizes,
                            &positions,
                            &spacing,
                            &noise,
                            &random.state(),
                            &moved,
                        ],
                    )?;
                    self.launch("settle", count, &[&first, &stride, &moved, &positions])?;
                }
            }
            host.copy_from_slice(&self.download(positions)?);
            Ok(())
        }))
    }

    fn mover<'a>(&'a self, graph: &'a Graph) -> Result<Mover<'a>> {
        let (offsets, neighbours) =
            (self.upload(graph.offsets())?, self.upload(graph.adjacency())?);
        Ok(Box::new(move |turn| {
            let (field, nodes) = (&turn.field, graph.nodes());
            let (mut bands, mut positions, mut pulls, mut masses) =
                (vec![], vec![], vec![], vec![]);
            for band in &field.bands {
                let (start, count) = (positions.len() as u32, band.pulls.len() as u32);
                bands.push(Band { start, count, top: band.top });
                positions.extend_from_slice(&band.positions);
                pulls.extend_from_slice(&band.pulls);
                masses.extend_from_slice(&band.masses);
            }
            let place = |&(band, place): &(u32, u32)| bands[band as usize].start + place;
            let places: Vec<u32> = field.places.iter().map(place).collect();
            let settings = Turn {
                random: turn.random.state(),
                first: turn.first as u32,
                stride: polish::TURNS as u32,
                nodes: nodes as u32,
                bands: bands.len() as u32,
                beta: field.beta,
                reach: turn.reach,
                spacing: (TURN / nodes as f64) as f32,
                damping: turn.damping,
                tolerance: turn.tolerance,
                tails: field.tails,
            };
            let (bands, places, masses) =
                (&self.upload(&bands)?, &self.upload(&places)?, &self.upload(&masses)?);
            let (positions, pulls) = (&self.upload(&positions)?, &self.upload(&pulls)?);
            let count = (nodes - turn.first).div_ceil(polish::TURNS);
            let (moved, fitted) = (&self.room::<u32>(count)?, &self.room::<f32>(count)?);
            unsafe {
                self.launch(
                    "polish",
                    count,
                    &[
                        &settings,
                        &&offsets,
                        &&neighbours,
                        &bands,
                        &places,
                        &positions,
                        &pulls,
                        &masses,
                        &moved,
                        &fitted,
                    ],
                )?;
            }
            Ok(self.download(moved)?.into_iter().zip(self.download(fitted)?).collect())
        }))
    }
}
