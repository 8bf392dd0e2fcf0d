//! Graphs to train on. The first four families are the paper's, and train the encoders. The scorer
//! sees the others too, whose links form in other ways than by distance.

use std::f64::consts::TAU;

use renorm_geometry::{draw_coordinates, draw_links};
use renorm_graph::{Graph, Random};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    /// A hyperbolic random graph with large hubs.
    #[default]
    Hierarchical,
    /// One whose angles gather in clusters.
    Clustered,
    /// One with few links and no hubs.
    Flat,
    /// A warmer one, with some links at random.
    Noisy,
    /// The union of two, as where nodes have two kinds of interest.
    Layered,
    /// Small cliques, whose members often meet again.
    Teams,
    /// Each new node links to an earlier one of its community, and to some of that one's neighbours.
    Copying,
    /// Communities and hubs, with no geometry and so few triangles.
    Blocks,
}

impl Family {
    pub const PAPER: [Self; 4] = [Self::Hierarchical, Self::Clustered, Self::Flat, Self::Noisy];
    pub const OTHERS: [Self; 4] = [Self::Layered, Self::Teams, Self::Copying, Self::Blocks];

    /// `temperature` is `1 / β`. Every other setting is drawn too.
    pub fn draw(self, nodes: usize, temperature: f64, mut random: Random) -> Graph {
        let (gamma, degree) = match self {
            Self::Hierarchical => ([2.1, 2.5], [8.0, 30.0]),
            Self::Clustered => ([2.3, 3.0], [8.0, 30.0]),
            Self::Flat => ([3.0, 5.0], [3.0, 8.0]),
            Self::Noisy => ([2.2, 3.0], [6.0, 20.0]),
            Self::Layered => {
                let layer = |part| {
                    Self::PAPER[random.of(part).below(4)].draw(
                        nodes,
                        temperature,
                        random.of(part + 2),
                    )
                };
                return Graph::from_edges(nodes, layer(0).edges().chain(layer(1).edges()));
            }
            Self::Teams | Self::Copying | Self::Blocks => {
                let mut society = Society::new(nodes, random);
                let edges = match self {
                    Self::Teams => society.teams(),
                    Self::Copying => society.copying(),
                    _ => society.blocks(),
                };
                return Graph::from_edges(nodes, edges);
            }
        };
        let (gamma, degree) = (
            random.between(gamma[0], gamma[1]),
            random.between(degree[0], degree[1]).min(nodes as f64 / 5.0),
        );
        let temperature =
            (temperature + if self == Self::Noisy { 0.2 } else { 0.0 }).clamp(0.05, 0.95);
        let mut coordinates = draw_coordinates(nodes, gamma, 1.0 / temperature, degree, random);
        if self == Self::Clustered {
            let clusters: Vec<_> = (0..3 + random.below(10))
                .map(|_| (TAU * random.uniform(), random.between(0.1, 0.3)))
                .collect();
            for theta in &mut coordinates.theta {
                let (centre, deviation) = clusters[random.below(clusters.len())];
                *theta = (centre + deviation * random.normal()).rem_euclid(TAU);
            }
            // Crowding adds links, in about this proportion.
            coordinates.mu *= degree / draw_links(&coordinates, random).mean_degree().max(1.0);
        }
        let graph = draw_links(&coordinates, random);
        if self != Self::Noisy {
            return graph;
        }
        let share = random.between(0.05, 0.15);
        let redrawn = |edge| {
            if random.uniform() < share {
                (random.below(nodes) as u32, random.below(nodes) as u32)
            } else {
                edge
            }
        };
        Graph::from_edges(nodes, graph.edges().map(redrawn))
    }
}

/// Nodes in nested communities, some far more active than others.
struct Society {
    /// The activity of all nodes up to each.
    cumulative: Vec<f64>,
    /// The sizes of a community, and of the group of communities round it.
    sizes: [usize; 2],
    /// The chance that a partner comes from beyond each.
    leaves: f64,
    degree: f64,
    random: Random,
}

impl Society {
    fn new(nodes: usize, mut random: Random) -> Self {
        let (gamma, small) = (random.between(2.1, 4.0), random.between(3.0, 6.0).exp() as usize);
        let mut activity = || {
            random
                .between(1.0 / nodes as f64, 1.0)
                .powf(1.0 / (1.0 - gamma))
                .min(nodes as f64 / 10.0)
        };
        let cumulative = (0..nodes)
            .scan(0.0, |sum, _| Some(*sum + activity()).inspect(|&next| *sum = next))
            .collect();
        let sizes = [small, small * (4 + random.below(12))];
        Self {
            cumulative,
            sizes,
            leaves: random.between(0.1, 0.5),
            degree: random.between(1.2, 3.7).exp(),
            random,
        }
    }

    fn nodes(&self) -> usize {
        self.cumulative.len()
    }

    /// A node by its activity, from the run of `size` nodes that holds `node`.
    fn pick(&mut self, node: u32, size: usize) -> u32 {
        let first = node as usize / size * size;
        let (before, last) = (
            first.checked_sub(1).map_or(0.0, |at| self.cumulative[at]),
            (first + size).min(self.nodes()) - 1,
        );
        let drawn = self.random.between(before, self.cumulative[last]);
        self.cumulative.partition_point(|&sum| sum < drawn).min(last) as u32
    }

    fn anyone(&mut self) -> u32 {
        self.pick(0, self.nodes())
    }

    fn partner(&mut self, node: u32) -> u32 {
        let size = self.sizes.into_iter().find(|_| self.random.uniform() > self.leaves);
        self.pick(node, size.unwrap_or(self.nodes()))
    }

    fn blocks(&mut self) -> Vec<(u32, u32)> {
        let count = (self.degree * self.nodes() as f64 / 2.0) as usize;
        (0..count)
            .map(|_| self.anyone())
            .collect::<Vec<_>>()
            .into_iter()
            .map(|node| (node, self.partner(node)))
            .collect()
    }

    fn teams(&mut self) -> Vec<(u32, u32)> {
        let (mut met, mut edges) = (vec![Vec::new(); self.nodes()], Vec::new());
        let (again, grows) = (self.random.between(0.3, 0.8), self.random.between(0.3, 0.75));
        let mut newcomers = self.random.permutation(self.nodes());
        while !newcomers.is_empty()
            || (edges.len() as f64) < self.degree * self.nodes() as f64 / 2.0
        {
            let lead = newcomers.pop().unwrap_or_else(|| self.anyone());
            let mut team = vec![lead];
            while team.len() == 1 || team.len() < 15 && self.random.uniform() < grows {
                let known: &Vec<u32> = &met[team[self.random.below(team.len())] as usize];
                let returns = !known.is_empty() && self.random.uniform() < again;
                team.push(if returns {
                    known[self.random.below(known.len())]
                } else {
                    self.partner(lead)
                });
            }
            for (a, b) in (0..team.len())
                .flat_map(|a| (0..a).map(move |b| (a, b)))
                .map(|(a, b)| (team[a], team[b]))
            {
                met[a as usize].push(b);
                met[b as usize].push(a);
                edges.push((a, b));
            }
        }
        edges
    }

    fn copying(&mut self) -> Vec<(u32, u32)> {
        let (mut known, mut edges) = (vec![Vec::new(); self.nodes()], Vec::new());
        let copies = self.random.between(0.3, 0.9);
        for node in self.random.permutation(self.nodes()) {
            let mut chosen = vec![self.partner(node)];
            while self.random.uniform() > 2.0 / self.degree {
                let theirs: &Vec<u32> = &known[chosen[self.random.below(chosen.len())] as usize];
                let copied = !theirs.is_empty() && self.random.uniform() < copies;
                chosen.push(if copied {
                    theirs[self.random.below(theirs.len())]
                } else {
                    self.partner(node)
                });
            }
            for other in chosen {
                known[node as usize].push(other);
                known[other as usize].push(node);
                edges.push((node, other));
            }
        }
        edges
    }
}
