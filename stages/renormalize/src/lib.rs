//! `renormalize`: what to train on, at half the cost with each level.
//!
//! It needs the topology only. The trainer pools features and labels over the `blocks`, so one
//! replica serves every split and feature scaling.

use anyhow::Result;
use renorm_coarsening::pooling::{self, Measure};
use renorm_coarsening::{laplacian, partition};
use renorm_geometry::{COORDINATES, Coordinates, renormalize};
use renorm_graph::{Blocks, Graph, Random, Recipe, Usage, kind, structure};
use renorm_stage::{Code, Input, Mistake, Needs, Output, Outputs, Size, Stage, Task, require};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

renorm_stage::code!();

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Renormalize {
    method: Method,
    level: u32,
    /// How many times smaller each level is. It need not be whole.
    ratio: f64,
    /// The diffusion time of `lrg`, in place of a size.
    tau: Option<f64>,
    /// How many arcs or clusters each step trains on.
    parts: u32,
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Method {
    /// Geometric renormalization, pruned back to the original mean degree.
    Gr,
    /// The same, after both of the next two.
    Random,
    /// The links are rewired.
    RandomT,
    /// The angles are dealt out anew.
    RandomG,
    Lrg,
    MagEdgePool,
    SpreadEdgePool,
    /// The replica of `gr`, in which a member stands for each block.
    Resampled,
    /// Subgraphs on some arcs of the circle.
    Arcs,
    /// The same, in a random order of the nodes.
    RandomArcs,
    /// The same, on a partitioner's clusters.
    Metis,
    /// The whole graph, for few steps.
    Short,
}

impl Default for Renormalize {
    fn default() -> Self {
        Self { method: Method::Gr, level: 3, ratio: 2.0, tau: None, parts: 32, seed: 0 }
    }
}

impl Stage for Renormalize {
    const NAME: &str = "renormalize";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] =
        &[Input::new("graph", &[kind::GRAPH]), Input::new("coordinates", &[COORDINATES])];
    const OUTPUTS: &[Output] = &[
        Output::new("graph", kind::GRAPH),
        Output::new("blocks", kind::BLOCKS),
        Output::optional("coordinates", COORDINATES),
    ];

    fn check(&self) -> Result<(), Mistake> {
        require(self.level <= 30, "level", "at most 30")?;
        require((1.0..=1e9).contains(&self.ratio), "ratio", "from 1 to 10^9")?;
        require(
            self.tau.is_none_or(|tau| tau > 0.0 && tau <= 1e4),
            "tau",
            "above 0 and at most 10,000",
        )?;
        require((1..=100_000).contains(&self.parts), "parts", "from 1 to 100,000")
    }

    fn needs(&self) -> Needs {
        Needs::ignoring(match self.method {
            _ if self.level == 0 => &["method", "ratio", "tau", "parts", "seed", "coordinates"],
            Method::Gr | Method::Random | Method::RandomT | Method::RandomG | Method::Resampled => {
                &["tau", "parts"]
            }
            Method::Lrg if self.tau.is_some() => {
                &["level", "ratio", "parts", "seed", "coordinates"]
            }
            Method::Lrg => &["parts", "seed", "coordinates"],
            Method::MagEdgePool | Method::SpreadEdgePool => &["tau", "parts", "coordinates"],
            Method::Arcs => &["tau", "seed"],
            Method::RandomArcs | Method::Metis => &["tau", "coordinates"],
            Method::Short => &["tau", "parts", "seed", "coordinates"],
        })
    }

    fn memory(&self, input: &dyn Fn(&str) -> Size) -> u64 {
        // A graph's size counts its edges, of which a component has about as many as nodes or more.
        let edges = input("graph").rows;
        40 * edges
            + if self.method == Method::MagEdgePool { 8 * edges.min(25_000).pow(2) } else { 0 }
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let graph: Graph = task.input("graph")?;
        let nodes = graph.nodes() as f64;
        let coordinates =
            task.optional_input("coordinates")?.map(|c: Coordinates| c.of(&graph)).transpose()?;
        let Made { graph, recipe, coordinates, tau } = match self.level {
            0 => Made::merging(Blocks::singletons(graph.nodes()), graph),
            _ => task.timed("renormalize_seconds", || self.make(graph, coordinates, task))?,
        };
        let mut outputs = Outputs::default().with("graph", &graph).with("blocks", &recipe);
        if let Some(coordinates) = coordinates {
            outputs = outputs.with("coordinates", &coordinates);
        }
        let (step_nodes, step_edges) = per_step(&graph, &recipe);
        Ok(outputs
            .measure("replica_nodes", step_nodes.round())
            .measure("replica_edges", step_edges.round())
            .measure(
                "compression",
                if let Usage::Short(ratio) = recipe.usage { ratio } else { nodes / step_nodes },
            )
            .measure("tau", tau.unwrap_or(f64::NAN)))
    }
}

struct Made {
    graph: Graph,
    recipe: Recipe,
    coordinates: Option<Coordinates>,
    tau: Option<f64>,
}

impl Made {
    fn new(graph: Graph, blocks: Blocks, usage: Usage) -> Self {
        Self { graph, recipe: Recipe { blocks, usage }, coordinates: None, tau: None }
    }

    fn merging(blocks: Blocks, graph: Graph) -> Self {
        let replica = if blocks.are_singletons() { graph } else { blocks.contract(&graph) };
        Self::new(replica, blocks, Usage::Pooled)
    }
}

impl Renormalize {
    fn make(
        &self,
        mut graph: Graph,
        coordinates: Option<Coordinates>,
        task: &Task,
    ) -> Result<Made> {
        let (random, nodes) = (Random::new(self.seed, Self::NAME), graph.nodes());
        let ratio = self.ratio.powi(self.level as i32).min(nodes.max(1) as f64);
        let (target, host) = ((nodes as f64 / ratio).ceil() as usize, task.host);
        let progress = |done, total| host.progress(done, total);
        // Arcs of under two nodes would keep no link by design, so a tiny step takes fewer.
        let parts = (self.parts as usize).min(target / 2).max(1);
        let arcs = |order: &[u32]| Blocks::consecutive(order, nodes as f64 / ratio / parts as f64);
        let pool = |measure| pooling::blocks(&graph, measure, target, random, &progress);

        Ok(match (self.method, coordinates) {
            (Method::Arcs, Some(coordinates)) => {
                Made::new(graph, arcs(&coordinates.order()), Usage::Parts(parts))
            }
            (Method::RandomArcs, _) => Made::new(
                graph,
                arcs(&random.named("order").permutation(nodes)),
                Usage::Parts(parts),
            ),
            (Method::Metis, _) => {
                let clusters = partition(&graph, (ratio * parts as f64).round() as usize, random)?;
                Made::new(graph, clusters, Usage::Parts(parts))
            }
            (Method::Short, _) => Made::new(graph, Blocks::singletons(nodes), Usage::Short(ratio)),
            (Method::MagEdgePool, _) => Made::merging(pool(Measure::Magnitude)?, graph),
            (Method::SpreadEdgePool, _) => Made::merging(pool(Measure::Spread)?, graph),
            (Method::Lrg, _) => {
                let (blocks, tau) = match self.tau {
                    Some(tau) => (laplacian::blocks(&graph, tau, &progress)?, tau),
                    None => laplacian::blocks_for(&graph, target, &progress)?,
                };
                Made { tau: Some(tau), ..Made::merging(blocks, graph) }
            }
            (method, coordinates) => {
                let mut coordinates =
                    coordinates.expect("the geometric methods do not ignore them");
                if matches!(method, Method::Random | Method::RandomT) {
                    graph = structure::rewire(&graph, random.named("links"));
                }
                if matches!(method, Method::Random | Method::RandomG) {
                    random.named("angles").shuffle(&mut coordinates.theta);
                }
                let replica =
                    renormalize(&graph, &coordinates, ratio, random.of(self.level as usize));
                let usage =
                    if method == Method::Resampled { Usage::Resampled } else { Usage::Pooled };
                Made {
                    coordinates: Some(replica.coordinates),
                    ..Made::new(replica.graph, replica.blocks, usage)
                }
            }
        })
    }
}

/// The nodes and edges that a step trains on; for parts, on average.
fn per_step(graph: &Graph, Recipe { blocks, usage }: &Recipe) -> (f64, f64) {
    let (nodes, edges) = (graph.nodes() as f64, graph.edge_count() as f64);
    let &Usage::Parts(together) = usage else { return (nodes, edges) };
    // Blocks of one stretch never meet in a step, and those of two meet by chance.
    let steps = blocks.count().div_ceil(together).max(1);
    let kept = |(a, b): (u32, u32)| match [a, b].map(|end| blocks.block_of()[end as usize] as usize)
    {
        [a, b] if a == b => 1.0,
        [a, b] => f64::from(a / steps != b / steps) / steps as f64,
    };
    (nodes / steps as f64, graph.edges().map(kept).sum::<f64>() / steps as f64)
}
