//! Sums over all other nodes, in logarithmic time for each.
//!
//! Far pairs have `p ≈ e^(a_i) e^(a_j) d^−β`, so a run of far nodes acts like one of their mean
//! mass `e^a`, counted as often as they are many. This is the rule of renormalization itself.
//! Near nodes are taken one by one.
//!
//! Here lengths are in units of position, and energies and pulls in bits.

use std::f64::consts::LOG2_E;

use crate::circle::{self, Position, TURN};
use crate::lanes::{exp2_negative, log2, logistic2, softplus2, vectorized};

pub const LANES: usize = 8;

/// A pull, converted for a circle of this length.
pub fn to_field_pull(pull: f64, beta: f64, circumference: f64) -> f32 {
    (LOG2_E * pull + beta / 2.0 * (TURN / circumference).log2()) as f32
}

pub fn from_field_pull(pull: f32, beta: f64, circumference: f64) -> f64 {
    (f64::from(pull) - beta / 2.0 * (TURN / circumference).log2()) / LOG2_E
}

/// Nodes of like pull, sorted by position.
#[derive(Default)]
pub struct Band {
    pub positions: Vec<Position>,
    pub pulls: Vec<f32>,
    /// The running sum of `2^(pull − top)`, from 0.
    pub masses: Vec<f64>,
    pub top: f32,
}

pub struct Field {
    pub beta: f32,
    pub bands: Vec<Band>,
    /// For each node, its band and its place there.
    pub places: Vec<(u32, u32)>,
    /// For `d = 2^i`, `log2` of the mean of `(x/d)^−β` over the circle, counting only `d < x` one way.
    pub tails: [f32; 33],
}

/// How much a sum may be simplified.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tolerance {
    /// Nodes are merged only above this energy.
    pub energy: f32,
    /// The farthest of a merged run is at most this many times as far as the nearest.
    pub ratio: f32,
    /// From this many times the distance at which merging starts, nodes count as evenly spread.
    pub horizon: f32,
}

/// All nodes but one, as that one sees them. The lengths are multiples of [`LANES`].
#[derive(Default)]
pub struct View {
    pub offsets: Vec<f32>,
    pub pulls: Vec<f32>,
    pub counts: Vec<f32>,
}

impl Field {
    pub fn new(beta: f64, positions: &[Position], pulls: &[f32]) -> Self {
        let beta = beta as f32;
        let (lowest, width) = (pulls.iter().copied().fold(f32::MAX, f32::min), 1.5 * beta.max(1.0));
        let (mut bands, mut places) = (Vec::<Band>::new(), vec![(0, 0); positions.len()]);
        for node in circle::order(positions).into_iter().map(|node| node as usize) {
            let index = ((pulls[node] - lowest) / width) as usize;
            while bands.len() <= index {
                let top = lowest + width * (bands.len() + 1) as f32;
                bands.push(Band { masses: vec![0.0], top, ..Band::default() });
            }
            let band = &mut bands[index];
            places[node] = (index as u32, band.positions.len() as u32);
            band.masses.push(
                band.masses[band.pulls.len()] + f64::from(exp2_negative(pulls[node] - band.top)),
            );
            band.positions.push(positions[node]);
            band.pulls.push(pulls[node]);
        }
        let tail = |octave: usize| {
            let (d, exponent) = ((octave as f64).exp2(), 1.0 - f64::from(beta));
            let span = (TURN / 2.0 / d).ln().max(1e-3);
            let integral =
                if exponent == 0.0 { span } else { (exponent * span).exp_m1() / exponent };
            (integral * d / TURN).log2() as f32
        };
        Self { beta, bands, places, tails: std::array::from_fn(tail) }
    }

    /// Fills `view` with what `node` would see from `position`. Runs are merged only from `margin`
    /// beyond where they could be, so the view also serves positions within that margin.
    pub fn look(
        &self,
        node: usize,
        position: Position,
        margin: f32,
        tolerance: Tolerance,
        view: &mut View,
    ) {
        vectorized(
            #[inline(always)]
            || self.fill(node, position, margin, tolerance, view),
        );
    }

    #[inline(always)]
    fn fill(
        &self,
        node: usize,
        position: Position,
        margin: f32,
        tolerance: Tolerance,
        view: &mut View,
    ) {
        let (own_band, own_place) = (self.places[node].0 as usize, self.places[node].1 as usize);
        let pull = self.bands[own_band].pulls[own_place];
        view.clear();
        // The expected links to nodes beyond the horizon.
        let mut beyond = 0.0;
        for (index, band) in
            self.bands.iter().enumerate().filter(|(_, band)| !band.pulls.is_empty())
        {
            let near = ((tolerance.energy + pull + band.top) / self.beta).exp2() + margin;
            let start = view.offsets.len();
            let (count, next) =
                (band.pulls.len(), band.positions.partition_point(|&other| other < position));
            let (ahead, a) = band.walk::<true>(position, next, count, near, tolerance, view);
            let (_, b) = band.walk::<false>(position, next, count - ahead, near, tolerance, view);
            for cut in [a, b].into_iter().flatten() {
                let octave = log2(cut);
                let [low, high] = [0, 1].map(|step| self.tails[octave as usize + step]);
                let energy = self.beta * octave - pull - band.top;
                let tail = low + (high - low) * octave.fract();
                beyond += band.masses[count] as f32 * exp2_negative(tail - energy);
            }
            if index == own_band {
                // The node is near itself, so it was taken alone.
                let own = (circle::offset(position, band.positions[own_place]), pull);
                if let Some(at) = (start..view.offsets.len())
                    .find(|&at| (view.offsets[at], view.pulls[at]) == own)
                {
                    view.counts[at] -= 1.0;
                }
            }
        }
        if beyond > 0.0 {
            // As very many nodes at the far side, each with a very small chance.
            let far = (TURN / 2.0) as f32;
            view.push(
                far,
                separation_energy(self.beta, far) - pull - 20.0,
                beyond * (1 << 20) as f32,
            );
        }
        while !view.offsets.len().is_multiple_of(LANES) {
            view.push(1.0, 0.0, 0.0);
        }
    }
}

impl Band {
    /// Adds up to `most` nodes, ahead of `from` or behind it, up to half a turn. Returns how many,
    /// and the distance that they reach if the horizon cut the walk short.
    #[inline(always)]
    fn walk<const AHEAD: bool>(
        &self,
        from: Position,
        next: usize,
        most: usize,
        near: f32,
        Tolerance { ratio, horizon, .. }: Tolerance,
        view: &mut View,
    ) -> (usize, Option<f32>) {
        let count = self.positions.len();
        let distance = |at: usize| match AHEAD {
            true => self.positions[at].wrapping_sub(from) as f32,
            false => from.wrapping_sub(self.positions[at]) as f32,
        };
        let (sign, half_turn) = (if AHEAD { 1.0 } else { -1.0 }, (TURN / 2.0) as f32);
        let (mut taken, mut size, mut reached) = (0, 1, horizon * near);
        while taken < most {
            let first = if AHEAD { next + taken } else { next + count - 1 - taken };
            let first = if first >= count { first - count } else { first };
            let nearest = distance(first);
            if nearest > horizon * near && horizon * near < half_turn / 4.0 {
                return (taken, Some(reached));
            } else if AHEAD && nearest > half_turn {
                break;
            }
            if nearest < near {
                view.push(sign * nearest, self.pulls[first], 1.0);
                taken += 1;
                continue;
            }
            // A run stops at the end of the arrays, so that its mass is one difference.
            let room = (most - taken).min(if AHEAD { count - first } else { first + 1 });
            let last = |size: usize| if AHEAD { first + size - 1 } else { first + 1 - size };
            size = (((ratio - 1.0) * 0.8 * taken as f32) as usize).clamp(1, room).min(4 * size);
            while size > 1 && distance(last(size)) > (ratio * nearest).min(half_turn) {
                size /= 2;
            }
            let start = first.min(last(size));
            let mass = (self.masses[start + size] - self.masses[start]) as f32;
            // The geometric mean of the ends gives the exact mean of d^−β at β = 2.
            view.push(
                sign * (nearest * distance(last(size))).sqrt(),
                self.top + log2(mass / size as f32),
                size as f32,
            );
            (taken, reached) = (taken + size, reached.max(distance(last(size))));
        }
        (taken, (horizon * near < half_turn / 4.0).then_some(reached))
    }
}

/// `β log2 d`. Ties are put as far apart as 1e-9 radians, to keep the logarithm finite.
#[inline(always)]
pub fn separation_energy(beta: f32, offset: f32) -> f32 {
    const CLOSEST: f32 = (1e-9 / std::f64::consts::TAU * TURN) as f32;
    beta * log2(if offset.abs() > CLOSEST { offset.abs() } else { CLOSEST })
}

#[expect(clippy::redundant_closure, reason = "a bare function would not be inlined")]
impl View {
    fn clear(&mut self) {
        [&mut self.offsets, &mut self.pulls, &mut self.counts].into_iter().for_each(Vec::clear);
    }

    #[inline(always)]
    fn push(&mut self, offset: f32, pull: f32, count: f32) {
        self.offsets.push(offset);
        self.pulls.push(pull);
        self.counts.push(count);
    }

    /// `Σ term(−energy)` over the view, for a node with `pull`, moved by `step`.
    #[inline(always)]
    fn sum(&self, beta: f32, step: f32, pull: f32, term: impl Fn(f32) -> f32) -> f32 {
        let [offsets, pulls, counts] =
            [&self.offsets, &self.pulls, &self.counts].map(|v| v.as_chunks::<LANES>().0);
        let mut sums = [0.0; LANES];
        for ((offsets, pulls), counts) in offsets.iter().zip(pulls).zip(counts) {
            for lane in 0..LANES {
                let energy = separation_energy(beta, offsets[lane] - step) - pull - pulls[lane];
                sums[lane] = counts[lane].mul_add(term(-energy), sums[lane]);
            }
        }
        sums.iter().sum()
    }

    pub fn expected_degree(&self, beta: f32, step: f32, pull: f32) -> f32 {
        vectorized(
            #[inline(always)]
            || {
                self.sum(
                    beta,
                    step,
                    pull,
                    #[inline(always)]
                    |x| logistic2(x),
                )
            },
        )
    }

    /// `−Σ log2(1 − p)`: what it would cost if the node had no link at all.
    pub fn cost_of_no_links(&self, beta: f32, step: f32, pull: f32) -> f32 {
        vectorized(
            #[inline(always)]
            || {
                self.sum(
                    beta,
                    step,
                    pull,
                    #[inline(always)]
                    |x| softplus2(x),
                )
            },
        )
    }
}
