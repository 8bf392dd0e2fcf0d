//! The Laplacian renormalization group (Villegas, Gili, Caldarelli and Gabrielli, 2023).
//!
//! With `K = exp(−τL)`, nodes `i` and `j` join if `K_ij ≥ min(K_ii, K_jj)`. So column `i` alone
//! tells whom `i` joins, and a Chebyshev series gives that column without any dense matrix.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use renorm_device::vectorized;
use renorm_graph::{Blocks, Graph, structure};

use crate::chebyshev::Series;

/// The most multiplications for one τ, which is some ten minutes on two cores.
const MAX_WORK: f64 = 5e12;
/// The columns that are computed together.
const LANES: usize = 8;
const ACCURACY: f64 = 1e-12;

type Lanes = [f64; LANES];

pub fn blocks(graph: &Graph, tau: f64, progress: &(dyn Fn(u64, u64) + Sync)) -> Result<Blocks> {
    // No eigenvalue of L exceeds the largest sum of degrees over an edge.
    let sums = graph.edges().map(|(a, b)| graph.degree(a as usize) + graph.degree(b as usize));
    let (top, nodes) = (sums.max().unwrap_or(1) as f64, graph.nodes());
    let terms = (tau * top * -ACCURACY.ln()).sqrt() as usize + 12;
    let work = nodes as f64 * (3 * nodes + 2 * graph.edge_count()) as f64 * terms as f64;
    ensure!(
        work <= MAX_WORK && terms <= 20_000,
        "`lrg` at tau {tau:.3} would take {work:.1e} multiplications on this graph; the limit is {MAX_WORK:.0e}"
    );
    let series = Series::of([0.0, top], terms, |eigenvalue| (-tau * eigenvalue).exp());

    let done = std::sync::atomic::AtomicU64::new(0);
    let joins = |first: usize| {
        let columns = vectorized(
            #[inline(always)]
            || columns(graph, &series.coefficients, top, first),
        );
        let mut joins = Vec::new();
        for (lane, node) in (first..nodes).take(LANES).enumerate() {
            let own = columns[node][lane];
            joins.extend(
                (0..nodes).filter(|&j| columns[j][lane] >= own).map(|j| (node as u32, j as u32)),
            );
        }
        progress(
            done.fetch_add(1, std::sync::atomic::Ordering::Relaxed),
            nodes.div_ceil(LANES) as u64,
        );
        joins
    };
    let mut blocks = Blocks::singletons(nodes);
    // In rounds, since at large τ nearly all pairs join, and too many to hold at once.
    for round in (0..nodes).step_by(LANES).collect::<Vec<_>>().chunks(64) {
        let found: Vec<(u32, u32)> =
            round.par_iter().flat_map_iter(|&first| joins(first)).collect();
        let known = (0..)
            .zip(blocks.block_of())
            .map(|(node, &block)| (node, blocks.members(block as usize)[0]));
        blocks = structure::components(&Graph::from_edges(nodes, known.chain(found)));
    }
    Ok(blocks)
}

/// The blocks whose count is nearest `target`, of a few τ, and that τ. The count moves in jumps.
pub fn blocks_for(
    graph: &Graph,
    target: usize,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<(Blocks, f64)> {
    let (mut tau, mut low, mut high) = (1.0f64, None::<(f64, f64)>, None);
    let mut best: Option<(f64, Blocks, f64)> = None;
    for _ in 0..8 {
        let found = blocks(graph, tau, progress)?;
        let excess = (found.count() as f64 / target as f64).ln();
        if best.as_ref().is_none_or(|best| excess.abs() < best.0) {
            best = Some((excess.abs(), found, tau));
        }
        *(if excess > 0.0 { &mut low } else { &mut high }) = Some((tau, excess));
        tau = match (low, high) {
            _ if excess.abs() < 0.05 => break,
            (Some((a, above)), Some((b, below))) => {
                a + (b - a) * (above / (above - below)).clamp(0.2, 0.8)
            }
            (_, None) => 2.0 * tau,
            (None, _) => tau / 3.0,
        };
    }
    Ok(best.map(|(_, blocks, tau)| (blocks, tau)).expect("at least one try"))
}

/// The columns of `K` from `first` on, by Clenshaw's recurrence in `M = 2L/top − I`.
#[inline(always)]
fn columns(graph: &Graph, coefficients: &[f64], top: f64, first: usize) -> Vec<Lanes> {
    let (mut next, mut after) =
        (vec![[0.0; LANES]; graph.nodes()], vec![[0.0; LANES]; graph.nodes()]);
    for (term, coefficient) in coefficients.iter().enumerate().rev() {
        let factor = if term == 0 { 1.0 } else { 2.0 };
        let off_diagonal = -2.0 * factor / top;
        for (node, after) in after.iter_mut().enumerate() {
            let mut sum: Lanes = [0.0; LANES];
            for &other in graph.neighbours(node) {
                let other = &next[other as usize];
                for lane in 0..LANES {
                    sum[lane] += other[lane];
                }
            }
            let diagonal = -off_diagonal * graph.degree(node) as f64 - factor;
            for lane in 0..LANES {
                after[lane] = diagonal
                    .mul_add(next[node][lane], off_diagonal.mul_add(sum[lane], -after[lane]));
            }
        }
        for (lane, row) in after[first..].iter_mut().take(LANES).enumerate() {
            row[lane] += coefficient;
        }
        std::mem::swap(&mut next, &mut after);
    }
    next
}

#[cfg(test)]
mod tests {
    use faer::{Mat, Side};

    use super::*;
    use crate::random_graph;

    #[test]
    fn the_blocks_are_those_of_the_dense_exponential() {
        for (seed, tau) in [(0, 0.3), (1, 0.8), (2, 1.5), (3, 2.5)] {
            let (n, graph) = (151, random_graph(seed, 151, 220));
            let entry = |i, j| {
                if i == j {
                    graph.degree(i) as f64
                } else {
                    -f64::from(graph.has_edge(i as u32, j as u32))
                }
            };
            let eigen = Mat::from_fn(n, n, entry).self_adjoint_eigen(Side::Lower).unwrap();
            let (u, s) = (eigen.U(), eigen.S());
            let k = |i, j| (0..n).map(|e| u[(i, e)] * u[(j, e)] * (-tau * s[e]).exp()).sum::<f64>();
            let pairs = (0..n).flat_map(|i| (0..i).map(move |j| (i, j)));
            let joined = pairs
                .filter(|&(i, j)| k(i, j) >= k(i, i).min(k(j, j)))
                .map(|(i, j)| (i as u32, j as u32));
            let expected = structure::components(&Graph::from_edges(n, joined));
            assert!(expected.count() < n && expected.count() > 20, "{}", expected.count());
            assert_eq!(blocks(&graph, tau, &|_, _| ()).unwrap(), expected, "τ {tau}");
        }
    }

    #[test]
    fn a_target_size_is_approached_and_a_huge_graph_refused() {
        let (found, _) = blocks_for(&random_graph(0, 400, 900), 100, &|_, _| ()).unwrap();
        assert!((90..=110).contains(&found.count()), "{}", found.count());
        let path = Graph::from_edges(500_000, (1..500_000).map(|node| (node, node - 1)));
        assert!(
            blocks(&path, 1.0, &|_, _| ()).unwrap_err().to_string().contains("the limit is 5e12")
        );
    }
}
