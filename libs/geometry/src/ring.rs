//! Draws the model's links in time linear in their number.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use rayon::prelude::*;
use renorm_graph::{Graph, Random};

use crate::Coordinates;
use crate::circle::{self, Position, TURN};
use crate::mean_field::probability;

/// A graph that links each pair with the model's probability.
pub fn draw_links(coordinates: &Coordinates, random: Random) -> Graph {
    // Each pair is drawn by its node in the higher band, or within a band by the one behind.
    let Coordinates { beta, radius, theta, .. } = coordinates;
    let ring = &Ring::new(*beta, TAU * radius, theta, &coordinates.pulls());
    let mut edges = Vec::new();
    for (&level, band) in &ring.bands {
        let links = |mut edges: Vec<(u32, u32)>, (rank, own): (usize, &Member)| {
            let (mut random, centre) = (random.of(own.node as usize), (own.position, own.pull));
            let link = &mut |other| edges.push((own.node, other));
            for (_, lower) in ring.bands.range(..level) {
                ring.draw_both_ways(lower, centre, &mut random, link);
            }
            let ahead = |step: usize| &band[(rank + 1 + step) % band.len()];
            let distance = |other: &Member| other.position.wrapping_sub(own.position);
            // One at the same position but before in the band is behind, not a full turn ahead.
            let count =
                band.len() - 1 - (rank - band.partition_point(|m| m.position < own.position));
            ring.draw_one_way(count, ahead, distance, own.pull, &mut random, link);
            edges
        };
        edges.par_extend(band.par_iter().enumerate().fold(Vec::new, links).flatten_iter());
    }
    Graph::from_edges(theta.len(), edges)
}

struct Member {
    node: u32,
    position: Position,
    pull: f64,
}

/// Nodes in bands of like pull, each sorted by position.
pub struct Ring {
    beta: f64,
    /// The arc length of one unit of position.
    unit: f64,
    band_width: f64,
    bands: BTreeMap<i64, Vec<Member>>,
}

impl Ring {
    pub fn new(beta: f64, circumference: f64, theta: &[f64], pulls: &[f64]) -> Self {
        let positions: Vec<Position> = theta.iter().copied().map(circle::position).collect();
        let (band_width, mut bands) = (0.7 * beta.max(1.0), BTreeMap::<_, Vec<_>>::new());
        for node in circle::order(&positions) {
            let (position, pull) = (positions[node as usize], pulls[node as usize]);
            bands.entry((pull / band_width).floor() as i64).or_default().push(Member {
                node,
                position,
                pull,
            });
        }
        Self { beta, unit: circumference / TURN, band_width, bands }
    }

    /// The nodes, in ascending order, that something outside the ring links to.
    pub fn draw_around(&self, centre: (Position, f64), random: &mut Random) -> Vec<u32> {
        let mut nodes = Vec::new();
        for band in self.bands.values() {
            self.draw_both_ways(band, centre, random, &mut |node| nodes.push(node));
        }
        nodes.sort_unstable();
        nodes
    }

    fn draw_both_ways(
        &self,
        band: &[Member],
        (position, pull): (Position, f64),
        random: &mut Random,
        link: &mut impl FnMut(u32),
    ) {
        let (count, next) = (band.len(), band.partition_point(|member| member.position < position));
        let ahead = |step: usize| &band[(next + step) % count];
        self.draw_one_way(count, ahead, |m| m.position.wrapping_sub(position), pull, random, link);
        // Less one, so that the two half turns neither overlap nor leave a gap.
        let behind = |step: usize| &band[(next + count - 1 - step) % count];
        self.draw_one_way(
            count,
            behind,
            |m| position.wrapping_sub(m.position).wrapping_sub(1),
            pull,
            random,
            link,
        );
    }

    /// Draws the links to `count` members of a band, in order of distance, up to half a turn.
    ///
    /// The probability at the last distance, with the band's largest pull, bounds all that follow.
    /// So the walk can skip ahead by a geometric number, and accept by the ratio to that bound.
    fn draw_one_way<'a>(
        &self,
        count: usize,
        member: impl Fn(usize) -> &'a Member,
        distance: impl Fn(&Member) -> u32,
        pull: f64,
        random: &mut Random,
        link: &mut impl FnMut(u32),
    ) {
        let (mut step, mut bound) = (0, 1.0);
        while step < count && distance(member(step)) < 1 << 31 {
            let other = member(step);
            let energy = self.beta * (self.unit * f64::from(distance(other))).ln() - pull;
            if random.uniform() * bound < probability(energy - other.pull) {
                link(other.node);
            }
            bound = probability(
                energy - ((other.pull / self.band_width).floor() + 1.0) * self.band_width,
            );
            step = (step + 1).saturating_add((random.uniform().ln() / (-bound).ln_1p()) as usize);
        }
    }
}
