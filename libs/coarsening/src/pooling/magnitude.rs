//! How a contraction changes the magnitude, from one inverse `G = Z⁻¹` for all edges.
//!
//! With `w = G·1`, removing node `v` lowers the magnitude by `w_v² / G_vv`. The gains `δ` of the
//! kept node `u` then add `e_u δᵀ + δ e_uᵀ` to `Z`, and Woodbury's identity gives the rest.

use anyhow::{Context, Result};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, solve};
use faer::{Mat, Par};
use rayon::prelude::*;

use super::similarity::{Contraction, Similarity, far};

/// The columns of the inverse in one piece of work, and the pieces in one round.
const COLUMNS: usize = 256;
const PIECES: usize = 8;

pub fn change(z: &Similarity) -> Result<impl Fn(Contraction) -> f64 + Sync> {
    let (components, mut place) = (&z.components, vec![0; z.graph.nodes()]);
    let all_members = || (0..components.count()).map(|component| components.members(component));
    all_members()
        .for_each(|members| (0..).zip(members).for_each(|(at, &node)| place[node as usize] = at));

    let entry = |members: &[u32], i: usize, j: usize| match i == j {
        true => 1.0,
        false => far(z.lengths[members[i] as usize], z.lengths[members[j] as usize]),
    };
    let as_far =
        |members: &[u32]| {
            Mat::from_fn(members.len(), members.len(), |i, j| {
                if i < j { 0.0 } else { entry(members, i, j) }
            })
        };
    let mut matrices: Vec<Mat<f64>> = all_members().map(as_far).collect();
    let earlier = z.over_rows(|node, near| {
        let earlier = near.nodes.iter().filter(|&&other| (other as usize) < node);
        earlier.map(|&other| (other, near.values[other as usize])).collect::<Vec<_>>()
    });
    for (node, entries) in earlier.into_iter().enumerate() {
        let matrix = &mut matrices[components.block_of()[node] as usize];
        entries
            .into_iter()
            .for_each(|(other, value)| matrix[(place[node], place[other as usize])] = value);
    }
    let weights: Vec<Mat<f64>> = matrices.par_iter_mut().map(invert).collect::<Result<_>>()?;

    Ok(move |Contraction { kept, gone, gains, .. }: Contraction| {
        let component = components.block_of()[gone] as usize;
        let g = |i: usize, j: usize| {
            matrices[component][(place[i].max(place[j]), place[i].min(place[j]))]
        };
        let w = |i: usize| weights[component][(place[i], 0)];
        // The same two, once `gone` is removed.
        let g_after = |i, j| g(i, j) - g(i, gone) * g(j, gone) / g(gone, gone);
        let w_after = |i| w(i) - g(i, gone) * w(gone) / g(gone, gone);
        let along =
            |f: &dyn Fn(usize) -> f64| gains.iter().map(|&(i, gain)| gain * f(i)).sum::<f64>();

        let (p, q) = (w_after(kept), along(&w_after));
        let (a, b) = (g_after(kept, kept), 1.0 + along(&|i| g_after(kept, i)));
        let c = along(&|i| along(&|j| g_after(i, j)));
        -w(gone).powi(2) / g(gone, gone)
            - (c * p * p - 2.0 * b * p * q + a * q * q) / (a * c - b * b)
    })
}

/// Turns the lower half of `Z` into that of its inverse, and returns `w`. Each call to faer runs on
/// one thread, so that their number cannot change a sum's order.
fn invert(matrix: &mut Mat<f64>) -> Result<Mat<f64>> {
    let size = matrix.nrows();
    let mut scratch = MemBuffer::new(factor::cholesky_in_place_scratch::<f64>(
        size,
        Par::Seq,
        Default::default(),
    ));
    factor::cholesky_in_place(
        matrix.as_mut(),
        Default::default(),
        Par::Seq,
        MemStack::new(&mut scratch),
        Default::default(),
    )
    .ok()
    .context("the similarities are singular, so the graph has no magnitude")?;
    // The inverse's lower right corner is the inverse from the factor's, so it can overwrite the
    // factor from the left.
    let solved = |matrix: &Mat<f64>, mut right: Mat<f64>| {
        let from = size - right.nrows();
        solve::solve_in_place(
            matrix.get(from.., from..),
            right.as_mut(),
            Par::Seq,
            MemStack::new(&mut []),
        );
        right
    };
    let weights = solved(matrix, Mat::ones(size, 1));
    for round in (0..size).step_by(COLUMNS).collect::<Vec<_>>().chunks(PIECES) {
        let piece =
            |&first: &usize| solved(matrix, Mat::identity(size - first, COLUMNS.min(size - first)));
        let pieces: Vec<Mat<f64>> = round.par_iter().map(piece).collect();
        for (&first, piece) in round.iter().zip(pieces) {
            matrix.get_mut(first.., first..first + piece.ncols()).copy_from(piece);
        }
    }
    Ok(weights)
}
