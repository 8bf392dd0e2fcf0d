//! The order of the nodes round the circle, from coarse to fine.
//!
//! Moves of single nodes cannot undo a fold that is much longer than a link. But every fold is
//! short at some level of coarsening, where moves of single clusters undo it.

use anyhow::Result;
use renorm_graph::Random;

use super::level::Level;
use super::refiner::{Cpu, Refiner};
use super::{Effort, anneal, arcs, matching};
use crate::circle::{self, Position};

/// The levels of up to this many nodes settle the most and cost the least, so they get several tries.
const COARSE_NODES: usize = 200;
const TRIES: usize = 4;
/// Coarse levels with fewer nodes would leave most of a GPU idle, and stay on the CPU.
const DEVICE_NODES: usize = 20_000;
/// Sweeps of annealing at the finest level, and at each of the others.
const SWEEPS: [usize; 2] = [80, 20];
/// The links that a draft may visit in annealing one level.
const DRAFT_BUDGET: usize = 2_000_000;
/// Annealing cools from the first to the second. The model's own temperature is 1.
const TEMPERATURES: [f32; 2] = [2.0, 0.4];

pub struct Arranger<'a> {
    pub refiner: &'a dyn Refiner,
    pub beta: f32,
    pub effort: Effort,
    /// Of the finest level.
    pub nodes: usize,
    pub progress: &'a dyn Fn(f64),
}

impl Arranger<'_> {
    pub fn arrange(&self, level: Level, random: Random) -> Result<Vec<Position>> {
        if level.nodes() > COARSE_NODES {
            return self.refine(level, random, Self::arrange);
        }
        let tries = (0..TRIES).map(|index| self.arrange_once(level.clone(), random.of(index)));
        let tries = tries.collect::<Result<Vec<_>>>()?.into_iter();
        let costed = tries.map(|positions| (anneal::cost(&level, &positions), positions));
        Ok(costed.min_by(|a, b| a.0.total_cmp(&b.0)).expect("at least one try").1)
    }

    fn arrange_once(&self, level: Level, random: Random) -> Result<Vec<Position>> {
        if level.nodes() > 3 {
            return self.refine(level, random, Self::arrange_once);
        }
        let mut positions = vec![0; level.nodes()];
        level.spread(&mut positions);
        Ok(positions)
    }

    /// Lets `coarse` arrange the level's clusters, then moves their members.
    fn refine(
        &self,
        level: Level,
        random: Random,
        coarse: fn(&Self, Level, Random) -> Result<Vec<Position>>,
    ) -> Result<Vec<Position>> {
        let blocks = matching::clusters(&level, random.named("matching"));
        let of_blocks = coarse(self, level.contracted(&blocks), random.named("coarser"))?;
        let mut positions: Vec<Position> =
            blocks.block_of().iter().map(|&block| of_blocks[block as usize]).collect();

        // In angular order, a node's neighbours are near it in memory too.
        let order = circle::order(&positions);
        let level = level.renumbered(&order);
        let mut sorted: Vec<Position> =
            order.iter().map(|&node| positions[node as usize]).collect();
        level.spread(&mut sorted);
        self.improve(&level, &mut sorted, random.named("anneal"))?;
        order.iter().zip(sorted).for_each(|(&node, position)| positions[node as usize] = position);
        Ok(positions)
    }

    fn improve(&self, level: &Level, positions: &mut [Position], random: Random) -> Result<()> {
        // Members start in a heap, and first drift towards their neighbours, ever more locally.
        let gap = (circle::TURN / level.nodes() as f64) as f32;
        let ranges: &[f32] =
            if self.effort == Effort::Full { &[8.0, 5.0, 3.0, 1.7] } else { &[8.0, 3.0] };
        ranges.iter().for_each(|range| anneal::smooth(level, positions, range * gap));

        let mut sweeps = SWEEPS[usize::from(level.nodes() < self.nodes)];
        if self.effort == Effort::Draft {
            sweeps = SWEEPS[1].min(DRAFT_BUDGET / (level.link_count() + level.nodes()));
        }
        let ([hot, cold], unit) = (TEMPERATURES, 2.0 / self.beta);
        let moves_arcs = self.effort == Effort::Full && level.nodes() > COARSE_NODES;
        let small = level.nodes() < self.nodes.min(DEVICE_NODES) || sweeps == 0;
        let shake = if small { &Cpu } else { self.refiner }.shaker(level)?;
        for sweep in 1..=sweeps {
            let (share, random) = (sweep as f32 / sweeps as f32, random.of(sweep));
            shake(positions, unit * (hot + (cold - hot) * share), random)?;
            level.spread(positions);
            if moves_arcs && [sweeps * 3 / 5, sweeps * 9 / 10].contains(&sweep) {
                for count in [48, 16] {
                    arcs::reorder(
                        level,
                        positions,
                        count,
                        unit * hot,
                        random.named("arcs").of(count),
                    );
                }
            }
            // Each level has about twice the nodes of the one before.
            (self.progress)(
                f64::from(1.0 + share) / 2.0 * level.nodes() as f64 / self.nodes as f64,
            );
        }
        Ok(())
    }
}
