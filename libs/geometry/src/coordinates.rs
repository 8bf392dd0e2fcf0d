//! A graph's place in the model.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use renorm_graph::Graph;
use renorm_stage::{Artifact, Kind, Table};

use crate::circle::{Position, position, separation};
use crate::field::to_field_pull;

pub const COORDINATES: Kind = Kind("coordinates");

#[derive(Clone, Debug, PartialEq)]
pub struct Coordinates {
    pub beta: f64,
    pub mu: f64,
    /// Of the circle.
    pub radius: f64,
    /// Hidden degrees.
    pub kappa: Vec<f64>,
    /// In `[0, 2π)`.
    pub theta: Vec<f64>,
}

impl Coordinates {
    pub fn nodes(&self) -> usize {
        self.theta.len()
    }

    /// Refuses the coordinates of another graph, as far as the count of nodes shows it.
    pub fn of(self, graph: &Graph) -> Result<Self> {
        let (own, nodes) = (self.nodes(), graph.nodes());
        ensure!(own == nodes, "there are coordinates for {own} nodes, but the graph has {nodes}");
        Ok(self)
    }

    pub(crate) fn pulls(&self) -> Vec<f64> {
        let (exponent, root) = (self.beta.max(1.0), self.mu.sqrt());
        self.kappa.par_iter().map(|kappa| exponent * (root * kappa).ln()).collect()
    }

    /// A pair is linked with a chance of one half at the product of its nodes' reaches.
    pub(crate) fn reaches(&self) -> Vec<f32> {
        self.pulls().par_iter().map(|pull| (pull / self.beta).exp() as f32).collect()
    }

    /// The positions and pulls of `nodes`, in the units of a [`Field`](crate::field::Field).
    pub(crate) fn for_field(&self, nodes: &[u32]) -> (Vec<Position>, Vec<f32>) {
        let pulls = self.pulls();
        let of_node = |&node: &u32| {
            let pull = to_field_pull(pulls[node as usize], self.beta, TAU * self.radius);
            (position(self.theta[node as usize]), pull)
        };
        nodes.par_iter().map(of_node).unzip()
    }

    /// The energy of any pair.
    pub(crate) fn energies(&self) -> impl Fn(u32, u32) -> f64 + Sync {
        let pulls = self.pulls();
        move |i, j| {
            let (i, j) = (i as usize, j as usize);
            self.beta * (self.radius * separation(self.theta[i], self.theta[j])).ln()
                - pulls[i]
                - pulls[j]
        }
    }

    /// The nodes by ascending angle, then number.
    pub fn order(&self) -> Vec<u32> {
        let mut keys: Vec<(f64, u32)> = self.theta.iter().copied().zip(0..).collect();
        keys.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        keys.into_iter().map(|(_, node)| node).collect()
    }

    pub fn smallest_kappa(&self) -> f64 {
        self.kappa.iter().copied().fold(f64::INFINITY, f64::min)
    }

    /// Of the hyperbolic disk, whose rim holds the smallest hidden degree.
    pub fn disk_radius(&self) -> f64 {
        2.0 * self.beta.min(1.0) * (2.0 * self.radius).ln()
            - 2.0 * (self.mu * self.smallest_kappa().powi(2)).ln()
    }

    /// Each node's distance from the centre of the disk. The largest hubs stop at the centre.
    pub fn hyperbolic_radii(&self) -> Vec<f64> {
        let (disk, smallest) = (self.disk_radius(), self.smallest_kappa());
        self.kappa.iter().map(|kappa| (disk - 2.0 * (kappa / smallest).ln()).max(0.0)).collect()
    }
}

impl Artifact for Coordinates {
    fn to_table(&self) -> Table {
        Table::default()
            .with("kappa", self.kappa.clone())
            .with("theta", self.theta.clone())
            .with_attribute("beta", self.beta)
            .with_attribute("mu", self.mu)
            .with_attribute("radius", self.radius)
    }

    fn from_table(table: &Table) -> Result<Self> {
        Ok(Self {
            beta: table.attribute("beta")?,
            mu: table.attribute("mu")?,
            radius: table.attribute("radius")?,
            kappa: table.column("kappa")?.to_vec(),
            theta: table.column("theta")?.to_vec(),
        })
    }
}
