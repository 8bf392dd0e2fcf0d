//! Moves of whole arcs, which undo the folds that sparse graphs keep through every level.
//!
//! A fold breaks the circle at places that few short links cross. So the circle is cut at its
//! weakest places, and the arcs between are reversed and reordered as in a travelling-salesman tour.

use renorm_graph::Random;

use super::level::Level;
use crate::circle::{self, Position, offset};
use crate::lanes::{log2, rough_log2, vectorized};

/// The bridges that one search may visit. Where there are too many for a search, folds are rare.
const BUDGET: usize = 3_000_000;

/// A link between two arcs. Each end is an arc, and a signed distance from that arc's middle.
struct Bridge {
    ends: [(usize, i32); 2],
    count: f32,
    tightness: f32,
}

/// The arcs in order, each with its direction, 1 or −1.
type Tour = Vec<(usize, i32)>;

struct Arcs {
    lengths: Vec<u32>,
    /// Each node's arc, and its distance from that arc's middle.
    places: Vec<(usize, i32)>,
    bridges: Vec<Bridge>,
}

/// Cuts the circle into at most `count` arcs and anneals their order, from temperature `noise` to
/// zero.
pub fn reorder(
    level: &Level,
    positions: &mut [Position],
    count: usize,
    noise: f32,
    mut random: Random,
) {
    let arcs = Arcs::cut(level, positions, count);
    let moves = (BUDGET / arcs.bridges.len().max(1)).min(10 * count * count);
    if arcs.bridges.is_empty() || moves < count * count / 2 {
        return;
    }
    let mut tour: Tour = (0..arcs.lengths.len()).map(|arc| (arc, 1)).collect();
    let (mut proposal, mut layout) = (tour.clone(), Vec::new());
    let mut cost = arcs.cost(&tour, &mut layout);
    let mut best = (cost, tour.clone());
    for index in 0..moves {
        proposal.clone_from(&tour);
        if !arcs.join(&mut proposal, &mut random) {
            continue;
        }
        let slack = noise * (1.0 - index as f32 / moves as f32) * -log2(random.uniform() as f32);
        let proposed = arcs.cost(&proposal, &mut layout);
        if proposed < cost + slack {
            (cost, (tour, proposal)) = (proposed, (proposal, tour));
            if cost < best.0 {
                best = (cost, tour.clone());
            }
        }
    }
    arcs.lay_out(&best.1, &mut layout);
    positions.iter_mut().zip(&arcs.places).for_each(|(at, &place)| *at = locate(&layout, place));
    level.spread(positions);
}

#[inline(always)]
fn locate(layout: &[(Position, i32)], (arc, distance): (usize, i32)) -> Position {
    layout[arc].0.wrapping_add_signed(layout[arc].1.wrapping_mul(distance))
}

impl Arcs {
    fn cut(level: &Level, positions: &[Position], count: usize) -> Self {
        let order = circle::order(positions);
        let cuts = weakest_gaps(level, positions, &order, count);
        let (mut lengths, mut places) = (Vec::new(), vec![(0, 0); order.len()]);
        let edge = |rank: usize| {
            let node = order[rank % order.len()] as usize;
            positions[node]
                .wrapping_sub((level.spacing() * f64::from(level.sizes[node]) / 2.0) as u32)
        };
        for (arc, &first) in cuts.iter().enumerate() {
            let end = cuts.get(arc + 1).copied().unwrap_or(cuts[0] + order.len());
            lengths.push(edge(end).wrapping_sub(edge(first)));
            let middle = edge(first).wrapping_add(lengths[arc] / 2);
            for node in (first..end).map(|rank| order[rank % order.len()] as usize) {
                places[node] = (arc, positions[node].wrapping_sub(middle) as i32);
            }
        }
        let mut bridges = Vec::new();
        for (node, &here) in places.iter().enumerate() {
            for link in level.links(node).iter().filter(|link| places[link.to as usize].0 > here.0)
            {
                let ends = [here, places[link.to as usize]];
                bridges.push(Bridge { ends, count: link.count, tightness: link.tightness });
            }
        }
        Self { lengths, places, bridges }
    }

    /// Gives each arc its middle and its direction.
    fn lay_out(&self, tour: &Tour, layout: &mut Vec<(Position, i32)>) {
        layout.resize(tour.len(), (0, 0));
        let mut start: Position = 0;
        for &(arc, direction) in tour {
            layout[arc] = (start.wrapping_add(self.lengths[arc] / 2), direction);
            start = start.wrapping_add(self.lengths[arc]);
        }
    }

    fn cost(&self, tour: &Tour, layout: &mut Vec<(Position, i32)>) -> f32 {
        self.lay_out(tour, layout);
        vectorized(
            #[inline(always)]
            || {
                let mut cost = 0.0;
                for Bridge { ends: [a, b], count, tightness } in &self.bridges {
                    let stretch = offset(locate(layout, *a), locate(layout, *b)) * tightness;
                    cost += count * rough_log2(stretch.mul_add(stretch, 1.0));
                }
                cost
            },
        )
    }

    /// Moves a run of arcs so that the two of a random bridge meet, at the sides where it ends.
    /// Returns false if they do already.
    fn join(&self, tour: &mut Tour, random: &mut Random) -> bool {
        let reverse = |run: &mut [(usize, i32)]| {
            run.reverse();
            run.iter_mut().for_each(|(_, direction)| *direction = -*direction);
        };
        // An end in the middle of its arc counts for either side.
        let [a, b] = self.bridges[random.below(self.bridges.len())].ends.map(|(arc, distance)| {
            let forward = (random.uniform() - 0.5) * f64::from(self.lengths[arc]) < distance.into();
            (arc, if forward { 1 } else { -1 })
        });
        let (a, b) = if random.bits() & 1 == 0 { (a, b) } else { (b, a) };
        let find =
            |tour: &Tour, arc| tour.iter().position(|entry| entry.0 == arc).expect("in the tour");
        if tour[find(tour, a.0)] != a {
            reverse(tour);
        }
        let first = find(tour, a.0);
        tour.rotate_left(first);
        // Now `a` comes first, with its side ahead. The run has `b` at one end.
        let at = find(tour, b.0);
        if tour[at] == b {
            let from = if random.bits() & 1 == 0 { 1 } else { 1 + random.below(at) };
            reverse(&mut tour[from..=at]);
            tour[1..=at].rotate_left(from - 1);
        } else if at > 1 {
            let last = at + random.below(tour.len() - at);
            tour[1..=last].rotate_left(at - 1);
        } else {
            return false;
        }
        true
    }
}

/// The ranks, ascending, before which the circle is cut. Each is the weakest gap of its stretch.
fn weakest_gaps(level: &Level, positions: &[Position], order: &[u32], count: usize) -> Vec<usize> {
    let nodes = order.len();
    let mut rank = vec![0; nodes];
    order.iter().enumerate().for_each(|(at, &node)| rank[node as usize] = at);
    // A link holds the gaps that it spans by what it would cost to stretch it along an arc.
    let (arc, mut changes) = ((circle::TURN / 3.0 / count as f64) as f32, vec![0.0; nodes + 1]);
    for node in 0..nodes {
        for link in level.links(node) {
            let length = offset(positions[node], positions[link.to as usize]);
            if length > 0.0 {
                let hold =
                    f64::from(link.count * rough_log2(1.0 + arc / (length + 1.0 / link.tightness)));
                let (from, to) = (rank[node], rank[link.to as usize]);
                changes[from + 1] += hold;
                changes[to + 1] -= hold;
                changes[0] += if to < from { hold } else { 0.0 };
            }
        }
    }
    let mut held = 0.0;
    let strength = |(gap, change): (usize, &f64)| {
        held += change;
        (held, gap)
    };
    let mut gaps: Vec<(f64, usize)> = changes[..nodes].iter().enumerate().map(strength).collect();
    let weaker = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    gaps.sort_unstable_by(weaker);
    let (apart, mut cuts) = (nodes / count / 6, Vec::<usize>::new());
    for (_, gap) in gaps {
        if cuts.iter().all(|cut| cut.abs_diff(gap).min(nodes - cut.abs_diff(gap)) > apart) {
            cuts.push(gap);
        }
        if cuts.len() == count {
            break;
        }
    }
    cuts.sort_unstable();
    cuts
}
