//! Holds a device's sweeps against the CPU's.

use anyhow::Result;
use renorm_device::Device;
use renorm_graph::{Random, structure};

use super::level::Level;
use super::polish::Turn;
use super::refiner::{self, Cpu, Refiner};
use crate::circle::{self, Position};
use crate::field::{Field, Tolerance};
use crate::generator::draw_graph;

/// For each kind of sweep, the share of nodes that end up elsewhere than on the CPU. Rounding
/// decides between moves that are as good as each other, so a few may.
pub fn against_cpu(device: Device) -> Result<[(&'static str, f64); 2]> {
    let (other, random) = (refiner::on(device)?, Random::new(0, "comparison"));
    let both: [&dyn Refiner; 2] = [&*other, &Cpu];
    let (mut annealing, mut polishing) = (Vec::new(), Vec::new());
    for beta in [0.7, 1.5, 4.0] {
        // Hubs, and isolated nodes.
        let (graph, truth) = draw_graph(5001, 2.2, beta, 6.0, random);
        let (positions, pulls) = truth.for_field(&(0..5001).collect::<Vec<_>>());
        let close = |a: Position, b: Position| circle::offset(a, b).abs() < 1000.0;

        let level = Level::finest(&graph, &structure::common_neighbours(&graph), &truth.reaches());
        let mut shaken = [positions.clone(), positions.clone()];
        for (refiner, positions) in both.iter().zip(&mut shaken) {
            refiner.shaker(&level)?(positions, 1.0, random)?;
        }
        annealing.extend(shaken[0].iter().zip(&shaken[1]).map(|(&a, &b)| close(a, b)));

        for (first, reach, horizon) in [(0, 2.0, 2.0), (2, 0.0, f32::INFINITY)] {
            let turn = Turn {
                field: Field::new(beta, &positions, &pulls),
                positions: &positions,
                pulls: &pulls,
                first,
                reach,
                tolerance: Tolerance { energy: 3.0, ratio: 3.0, horizon },
                damping: 1.0,
                random,
            };
            let [found, expected] = both.map(|refiner| refiner.mover(&graph)?(&turn));
            let alike = |(a, b): ((_, f32), (_, f32))| close(a.0, b.0) && (a.1 - b.1).abs() < 0.01;
            polishing.extend(found?.into_iter().zip(expected?).map(alike));
        }
    }
    let differing =
        |same: Vec<bool>| same.iter().filter(|&&same| !same).count() as f64 / same.len() as f64;
    Ok([("annealing", differing(annealing)), ("polishing", differing(polishing))])
}
