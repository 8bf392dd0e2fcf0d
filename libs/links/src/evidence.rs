//! What short walks from one source say of the nodes that they reach.
//!
//! Each step follows a bounded number of edges, from the nodes that pass on the most for each. So a
//! source costs the same in any graph, and a hub is passed over unless there is room for it.

use renorm_graph::Graph;

use crate::inputs::add;

/// The edges that the second step may follow, the third, and so on.
const BUDGETS: [usize; STEPS] = [12_000, 5_000, 2_000, 1_000];
pub const STEPS: usize = 4;

/// Three sums over the walks of one length: of their chance, of `1 / √k` multiplied over their inner
/// nodes, and of 1.
pub type Walks = [f32; 4];
pub const CHANCE: usize = 0;
pub const PATHS: usize = 1;
pub const COUNT: usize = 2;

/// Kept from source to source, since it is as large as the graph.
pub struct Walker<'a> {
    graph: &'a Graph,
    /// Each node's index among those reached, or 0.
    slots: Vec<u32>,
    /// The source, its neighbours, and then the others. The first entry stands for all that are not reached.
    reached: Vec<u32>,
    walks: [Vec<Walks>; STEPS],
    /// Each node that walks go on from: its priority, itself, and what it passes along each edge.
    frontier: Vec<(usize, u32, Walks)>,
}

impl<'a> Walker<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self {
            graph,
            slots: vec![0; graph.nodes()],
            reached: vec![0],
            walks: Default::default(),
            frontier: Vec::new(),
        }
    }

    pub fn walk_from(&mut self, source: u32) {
        let Self { graph, slots, reached, walks, frontier } = self;
        reached.drain(1..).for_each(|node| slots[node as usize] = 0);
        let neighbours = graph.neighbours(source as usize);
        reached.extend([source].iter().chain(neighbours));
        reached.iter().zip(0..).skip(1).for_each(|(&node, slot)| slots[node as usize] = slot);

        let first = [1.0 / neighbours.len() as f32, 1.0, 1.0, 0.0];
        for (step, budget) in BUDGETS.into_iter().enumerate() {
            let (earlier, [sums, ..]) = walks.split_at_mut(step) else { unreachable!() };
            // The edges at each priority, which is the exponent and two more bits of the chance.
            let mut edges = [0u32; 1 << 10];
            let mut enter = |node: u32, walks: &Walks| {
                let degree = graph.degree(node as usize);
                let passed = [
                    walks[CHANCE] / degree as f32,
                    walks[PATHS] / (degree as f32).sqrt(),
                    walks[COUNT],
                    0.0,
                ];
                let priority = (passed[CHANCE].to_bits() >> 21) as usize;
                edges[priority] += degree as u32;
                (priority, node, passed)
            };
            frontier.clear();
            match earlier.last() {
                None => frontier.extend(neighbours.iter().map(|&node| enter(node, &first))),
                // No walk goes on through the source.
                Some(last) => {
                    let arrived =
                        reached.iter().zip(last).skip(2).filter(|(_, walks)| walks[CHANCE] > 0.0);
                    frontier.extend(arrived.map(|(&node, walks)| enter(node, walks)));
                }
            }
            // The priority at which the budget runs out gets what is left of it.
            let (mut lowest, mut left) = (edges.len() - 1, budget);
            while lowest > 0 && edges[lowest] as usize <= left {
                (left, lowest) = (left - edges[lowest] as usize, lowest - 1);
            }

            sums.clear();
            sums.resize(reached.len() + budget + 1, [0.0; 4]);
            let mut count = reached.len();
            reached.resize(sums.len(), 0);
            for (priority, node, passed) in frontier.iter().filter(|entry| entry.0 >= lowest) {
                let others = graph.neighbours(*node as usize);
                if *priority == lowest {
                    let Some(rest) = left.checked_sub(others.len()) else { continue };
                    left = rest;
                }
                // Without branches, since a node is about as often new as not.
                for &other in others {
                    let slot = &mut slots[other as usize];
                    let is_new = *slot == 0;
                    *slot = std::hint::select_unpredictable(is_new, count as u32, *slot);
                    reached[count] = other;
                    count += usize::from(is_new);
                    add(&mut sums[*slot as usize], 1.0, passed);
                }
            }
            reached.truncate(count);
            sums.truncate(count);
        }
    }

    /// The walks of each length, from 2 on, that end at a node.
    pub fn to(&self, node: u32) -> [Walks; STEPS] {
        self.at(self.slots[node as usize] as usize)
    }

    #[inline]
    fn at(&self, slot: usize) -> [Walks; STEPS] {
        std::array::from_fn(|step| self.walks[step].get(slot).copied().unwrap_or_default())
    }

    /// Whether a node is neither the source nor one of its neighbours.
    pub fn is_new(&self, node: u32) -> bool {
        !(1..self.first_new()).contains(&(self.slots[node as usize] as usize))
    }

    fn first_new(&self) -> usize {
        2 + self.graph.degree(self.reached[1] as usize)
    }

    /// The new nodes that were reached, each with its walks.
    pub fn reached(&self) -> impl Iterator<Item = (u32, [Walks; STEPS])> {
        (self.first_new()..self.reached.len()).map(|slot| (self.reached[slot], self.at(slot)))
    }
}
