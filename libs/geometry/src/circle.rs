//! Positions on the circle as 32-bit fractions of a turn, whose differences wrap for free and are
//! equally exact everywhere.

use std::f64::consts::{PI, TAU};

pub type Position = u32;

pub const TURN: f64 = (1u64 << 32) as f64;

pub fn position(theta: f64) -> Position {
    (theta.rem_euclid(TAU) / TAU * TURN).round() as u64 as u32
}

pub fn angle(position: Position) -> f64 {
    f64::from(position) / TURN * TAU
}

/// The shorter way from `from` to `to`, with its sign.
#[inline(always)]
pub fn offset(from: Position, to: Position) -> f32 {
    to.wrapping_sub(from) as i32 as f32
}

#[inline(always)]
pub fn shifted(position: Position, offset: f32) -> Position {
    position.wrapping_add(offset as i32 as u32)
}

/// The angle between two angles in `[0, 2π)`. Rounded angles can tie, so it has a floor.
pub fn separation(a: f64, b: f64) -> f64 {
    (PI - (PI - (a - b).abs()).abs()).max(1e-9)
}

/// The nodes by ascending position, then number.
pub fn order(positions: &[Position]) -> Vec<u32> {
    // Positions are spread about evenly, so buckets leave only short runs to sort.
    let buckets = positions.len() as u64;
    let entries = positions.iter().zip(0..).map(|(&position, node): (_, u32)| {
        (
            ((u64::from(position) * buckets) >> 32) as u32,
            u64::from(position) << 32 | u64::from(node),
        )
    });
    let (offsets, mut keys) = renorm_graph::group_by_row(positions.len(), entries);
    offsets.windows(2).for_each(|bucket| keys[bucket[0]..bucket[1]].sort_unstable());
    keys.into_iter().map(|key| key as u32).collect()
}
