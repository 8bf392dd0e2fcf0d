//! The largest excess, exactly: the method of Cohen, Coudert and Lancin (2015), with the pruning of
//! Borassi, Coudert, Crescenzi and Marino (2015), both on sets of bits.
//!
//! A pair is *far apart* if no neighbour of either end is further from the other. Some best quadruple
//! is two such pairs, and its excess is at most the shorter one's length. So pairs are visited by
//! falling length, each against those at least as long, until that length is the excess found.

use std::ops::ControlFlow;

use crate::blocks::blocks;
use crate::distances::{Distances, MAX_NODES, Sets, members};
use crate::{ABSENT, Delta, Subgraph, excess};

/// `diameter` bounds that of the graph.
pub fn delta(graph: &Subgraph, diameter: usize, budget: u64) -> Delta {
    let (mut search, mut high) = (Search { best: 0, budget }, 0);
    let mut places = vec![ABSENT; graph.nodes()];
    for block in blocks(graph) {
        if search.best < diameter {
            let block = Subgraph::induced(&block, |node| graph.neighbours(node), &mut places);
            let affordable = block.nodes() <= MAX_NODES
                && search.spend(diameter * block.neighbours.len() * block.nodes() / 32);
            high = high.max(if affordable { search.block(&block) } else { diameter });
        }
    }
    let [low, high] = [search.best, high.max(search.best)].map(|excess| excess as f32 / 2.0);
    Delta { value: low, low, high }
}

struct Search {
    /// The largest excess so far.
    best: usize,
    budget: u64,
}

impl Search {
    fn spend(&mut self, work: usize) -> bool {
        self.budget.checked_sub(work as u64).map(|left| self.budget = left).is_some()
    }

    /// Returns a bound on the excess of the quadruples that the budget left unseen.
    fn block(&mut self, block: &Subgraph) -> usize {
        let (distances, nodes) = (Distances::of(block), block.nodes());
        let mut partners = Sets::empty(nodes, nodes);
        for length in (1..=distances.diameter()).rev() {
            if length <= self.best {
                break;
            }
            // `b` is in the set of `a` if no neighbour of `a` is further from `b`.
            let no_further = distances.within[length].spread(block, |own, other| own & other);
            let mut pairs = Sets::empty(nodes, nodes);
            for a in 0..nodes {
                let ends = members(
                    distances
                        .shell(a, length)
                        .zip(no_further.of(a))
                        .map(|(shell, own)| shell & own),
                );
                ends.filter(|&b| no_further.has(b, a)).for_each(|b| pairs.insert(a, b));
                partners.of_mut(a).iter_mut().zip(pairs.of(a)).for_each(|(all, new)| *all |= new);
            }
            // A better excess prunes more, so the pass starts again with it.
            while length > self.best {
                match self.pass(&distances, length, &pairs, &partners) {
                    ControlFlow::Break(Some(better)) => self.best = better,
                    ControlFlow::Break(None) => return length,
                    ControlFlow::Continue(()) => break,
                }
            }
        }
        0
    }

    /// Looks for a better excess among `pairs` of one length and their `partners`, until the budget ends.
    fn pass(
        &mut self,
        distances: &Distances,
        length: usize,
        pairs: &Sets,
        partners: &Sets,
    ) -> ControlFlow<Option<usize>> {
        let (nodes, diameter, wanted) =
            (distances.eccentricities.len(), distances.diameter(), self.best + 1);
        // A node of the other pair is at least this far from both ends, and one of its two nodes
        // is far from the centre. For each distance from an end, the nodes that pass those tests:
        let nearest = wanted.div_ceil(2);
        let [mut eligible_at, mut pivot_at] = [(); 2].map(|()| Sets::empty(diameter + 1, nodes));
        let reach = |x: usize| 2 * distances.between(distances.centre, x) + length - self.best;
        let reaches: Vec<usize> = (0..nodes).map(reach).collect();
        for x in (0..nodes).filter(|&x| partners.of(x).iter().any(|&word| word != 0)) {
            for distance in (nearest..=diameter)
                .filter(|d| 2 * (distances.eccentricities[x] + length) >= 3 * wanted + 2 * d)
            {
                eligible_at.insert(distance, x);
                if reaches[x] > distance + nearest {
                    pivot_at.insert(distance, x);
                }
            }
        }
        let [eligible, pivots] = [eligible_at, pivot_at].map(|at| {
            let mut sets = Sets::empty(nodes, nodes);
            for (node, distance) in
                (0..nodes).flat_map(|node| (nearest..=diameter).map(move |d| (node, d)))
            {
                let passing = distances.shell(node, distance).zip(at.of(distance));
                sets.of_mut(node)
                    .iter_mut()
                    .zip(passing)
                    .for_each(|(word, (shell, at))| *word |= shell & at);
            }
            sets
        });

        let between = |a, b| distances.between(a, b);
        let mut mates = vec![0; pairs.words];
        for a in (0..nodes).filter(|&a| pairs.of(a)[a / 64..].iter().any(|&word| word != 0)) {
            // Only the pivots that have a partner to suit `a` matter.
            let suits = |&x: &usize| {
                partners
                    .of(x)
                    .iter()
                    .zip(eligible.of(a))
                    .any(|(partner, eligible)| partner & eligible != 0)
            };
            let mut work = pairs.words;
            mates.fill(0);
            for x in
                members(pivots.of(a).iter().copied()).inspect(|_| work += pairs.words).filter(suits)
            {
                mates[x / 64] |= 1 << (x % 64);
            }
            for b in members(pairs.of(a).iter().copied()).filter(|&b| b > a) {
                work += pairs.words;
                for x in members(mates.iter().zip(pivots.of(b)).map(|(a, b)| a & b)) {
                    work += pairs.words;
                    let both = between(a, x) + between(b, x);
                    if reaches[x] > both
                        && 2 * distances.eccentricities[x] + length >= 2 * wanted + both
                    {
                        let suiting = partners.of(x).iter().zip(eligible.of(a)).zip(eligible.of(b));
                        for y in members(suiting.map(|((partner, a), b)| partner & a & b)) {
                            work += 16;
                            let found = excess(between, [a, b, x, y]);
                            if found >= wanted {
                                return ControlFlow::Break(Some(found));
                            }
                        }
                    }
                }
            }
            if !self.spend(work) {
                return ControlFlow::Break(None);
            }
        }
        ControlFlow::Continue(())
    }
}
