//! All distances of a small graph, as sets of bits. One search serves every source at once.

use renorm_device::vectorized;

use crate::Subgraph;

/// A larger graph would take over 50 MB for each distance.
pub const MAX_NODES: usize = 20_000;

/// A set of nodes for each node.
#[derive(Clone)]
pub struct Sets {
    pub words: usize,
    bits: Vec<u64>,
}

impl Sets {
    pub fn empty(sets: usize, nodes: usize) -> Self {
        Self { words: nodes.div_ceil(64), bits: vec![0; sets * nodes.div_ceil(64)] }
    }

    #[inline(always)]
    pub fn of(&self, node: usize) -> &[u64] {
        &self.bits[node * self.words..][..self.words]
    }

    #[inline(always)]
    pub fn of_mut(&mut self, node: usize) -> &mut [u64] {
        &mut self.bits[node * self.words..][..self.words]
    }

    #[inline(always)]
    pub fn has(&self, node: usize, member: usize) -> bool {
        self.bits[node * self.words + member / 64] >> (member % 64) & 1 == 1
    }

    pub fn insert(&mut self, node: usize, member: usize) {
        self.of_mut(node)[member / 64] |= 1 << (member % 64);
    }

    /// Joins each node's set with those of its neighbours.
    pub fn spread(&self, graph: &Subgraph, join: impl Fn(u64, u64) -> u64) -> Self {
        let mut joined = self.clone();
        vectorized(
            #[inline(always)]
            || {
                for node in 0..graph.nodes() {
                    let own = joined.of_mut(node);
                    for &other in graph.neighbours(node) {
                        for (own, &other) in own.iter_mut().zip(self.of(other as usize)) {
                            *own = join(*own, other);
                        }
                    }
                }
            },
        );
        joined
    }
}

/// The positions of the bits that are set.
#[inline(always)]
pub fn members(words: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.enumerate().flat_map(|(at, word)| {
        let rests = std::iter::successors((word != 0).then_some(word), |rest| {
            Some(rest & (rest - 1)).filter(|&rest| rest != 0)
        });
        rests.map(move |rest| 64 * at + rest.trailing_zeros() as usize)
    })
}

pub struct Distances {
    /// For each distance up to the diameter, the nodes within it of each node.
    pub within: Vec<Sets>,
    pub eccentricities: Vec<usize>,
    /// The node with the least total distance.
    pub centre: usize,
}

impl Distances {
    pub fn of(graph: &Subgraph) -> Self {
        let nodes = graph.nodes();
        let mut own = Sets::empty(nodes, nodes);
        (0..nodes).for_each(|node| own.insert(node, node));
        let (mut within, mut eccentricities, mut totals) =
            (vec![own], vec![0; nodes], vec![0; nodes]);
        loop {
            let (last, mut complete) = (&within[within.len() - 1], true);
            vectorized(
                #[inline(always)]
                || {
                    for node in 0..nodes {
                        let beyond = nodes
                            - last
                                .of(node)
                                .iter()
                                .map(|word| word.count_ones() as usize)
                                .sum::<usize>();
                        totals[node] += beyond;
                        eccentricities[node] += usize::from(beyond > 0);
                        complete &= beyond == 0;
                    }
                },
            );
            if complete {
                let centre = (0..nodes).min_by_key(|&node| totals[node]).unwrap_or(0);
                return Self { within, eccentricities, centre };
            }
            within.push(last.spread(graph, |own, other| own | other));
        }
    }

    pub fn diameter(&self) -> usize {
        self.within.len() - 1
    }

    #[inline]
    pub fn between(&self, a: usize, b: usize) -> usize {
        self.within[..self.diameter()].iter().map(|sets| usize::from(!sets.has(a, b))).sum()
    }

    /// The words of the set of nodes at exactly `distance`, which is 1 or more, from a node.
    #[inline(always)]
    pub fn shell(&self, node: usize, distance: usize) -> impl Iterator<Item = u64> {
        self.within[distance]
            .of(node)
            .iter()
            .zip(self.within[distance - 1].of(node))
            .map(|(outer, inner)| outer & !inner)
    }
}
