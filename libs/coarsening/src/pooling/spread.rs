//! How a contraction changes the spread, in time near `Σ k²`.
//!
//! A sum over a component that treats every node as far is a smooth function of one row's length.
//! So it is interpolated, and only the near entries are put right one by one.

use rayon::prelude::*;

use super::similarity::{Contraction, Similarity, far};
use crate::chebyshev::Series;

const TERMS: usize = 14;

/// For each node `v`, `Σ_i term(i, Z_iv)` over its component.
fn sums(z: &Similarity, term: impl Fn(usize, f64) -> f64 + Sync) -> Vec<f64> {
    let as_far =
        |node: u32, length: f64| term(node as usize, far(z.lengths[node as usize], length));
    let series = |component| {
        let members = z.components.members(component);
        Series::of([1.0, 2.0], TERMS, |length| {
            members.iter().map(|&node| as_far(node, length)).sum()
        })
    };
    let series: Vec<Series> = (0..z.components.count()).into_par_iter().map(series).collect();
    z.over_rows(|node, near| {
        let length = z.lengths[node];
        let correction = |&i: &u32| term(i as usize, near.values[i as usize]) - as_far(i, length);
        series[z.components.block_of()[node] as usize].at(length)
            + near.nodes.iter().map(correction).sum::<f64>()
    })
}

pub fn change(z: &Similarity) -> impl Fn(Contraction) -> f64 + Sync {
    let rows = sums(z, |_, entry| entry);
    // What row `i` adds once it loses an entry. A row that loses its diagonal is the one that goes.
    let without = |i: usize, entry: f64| if entry == 1.0 { 0.0 } else { 1.0 / (rows[i] - entry) };
    let removals = sums(z, |i, entry| without(i, entry) - 1.0 / rows[i]);
    let graph = z.graph;
    move |Contraction { kept, gone, of_gone, gains }| {
        let growth = |(node, gain): (usize, f64)| {
            let place = graph.neighbours(gone).partition_point(|&other| (other as usize) < node);
            let row = rows[node] - of_gone[place];
            1.0 / (row + gain) - 1.0 / row
        };
        let total = gains.iter().map(|gain| gain.1).sum();
        removals[gone] + gains.iter().copied().chain([(kept, total)]).map(growth).sum::<f64>()
    }
}
