//! `validate`: a graph beside the graphs that its coordinates would give.
//!
//! The tables have the columns of Mercator's validation files, in their order.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use anyhow::Result;
use renorm_geometry::{COORDINATES, Coordinates, draw_links, quality};
use renorm_graph::spectra::{self, DegreeClass, PROPERTIES};
use renorm_graph::{Graph, Random, kind};
use renorm_stage::{
    Code, Input, Kind, Mistake, Output, Outputs, Size, Stage, Table, Task, require,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

renorm_stage::code!();

const SECTORS: usize = 25;
const BY_DEGREE: [&str; 6] =
    ["share", "tail", PROPERTIES[1], PROPERTIES[2], PROPERTIES[3], PROPERTIES[4]];

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Validate {
    /// How many graphs are drawn.
    graphs: u32,
    seed: u64,
}

impl Default for Validate {
    fn default() -> Self {
        Self { graphs: 100, seed: 0 }
    }
}

impl Stage for Validate {
    const NAME: &str = "validate";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] =
        &[Input::new("graph", &[kind::GRAPH]), Input::new("coordinates", &[COORDINATES])];
    const OUTPUTS: &[Output] = &[
        Output::new("links", Kind::TABLE),
        Output::new("angles", Kind::TABLE),
        Output::new("nodes", Kind::TABLE),
        Output::new("expected", Kind::TABLE),
        Output::new("observed", Kind::TABLE),
    ];

    fn check(&self) -> Result<(), Mistake> {
        require((1..=10_000).contains(&self.graphs), "graphs", "from 1 to 10,000")
    }

    fn memory(&self, input: &dyn Fn(&str) -> Size) -> u64 {
        400 * input("coordinates").rows + 60 * input("graph").rows
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let graph: Graph = task.input("graph")?;
        let coordinates = task.input::<Coordinates>("coordinates")?.of(&graph)?;

        let mut of_nodes = vec![[Spread::default(); PROPERTIES.len()]; graph.nodes()];
        let mut of_degrees: BTreeMap<usize, [Spread; BY_DEGREE.len()]> = BTreeMap::new();
        for index in 0..self.graphs {
            let random = Random::new(self.seed, Self::NAME).of(index as usize);
            let drawn = spectra::properties(&draw_links(&coordinates, random));
            of_nodes.iter_mut().zip(&drawn).for_each(|(spreads, &node)| add(spreads, node));
            for (degree, class) in spectra::by_degree(&drawn) {
                add(of_degrees.entry(degree).or_default(), values(&class));
            }
            task.host.progress((index + 1).into(), self.graphs.into());
        }

        let own = spectra::properties(&graph);
        let mut nodes = Table::default();
        for (column, name) in PROPERTIES.into_iter().enumerate() {
            nodes = nodes.with(name, own.iter().map(|node| node[column]).collect());
            nodes = with_spreads(nodes, name, of_nodes.iter().map(|node| node[column]));
        }
        let own = spectra::by_degree(&own);
        let degrees = |degrees: Vec<&usize>| {
            Table::default().with("degree", degrees.into_iter().map(|&k| k as f64).collect())
        };
        let (mut expected, mut observed) =
            (degrees(of_degrees.keys().collect()), degrees(own.keys().collect()));
        for (column, name) in BY_DEGREE.into_iter().enumerate() {
            expected = with_spreads(expected, name, of_degrees.values().map(|class| class[column]));
            observed =
                observed.with(name, own.values().map(|class| values(class)[column]).collect());
        }
        Ok(Outputs::default()
            .with("links", &links_by_distance(&graph, &coordinates))
            .with("angles", &angle_density(&coordinates.theta))
            .with("nodes", &nodes)
            .with("expected", &expected)
            .with("observed", &observed))
    }
}

fn values(&DegreeClass { share, tail, means: [_, a, b, c, d] }: &DegreeClass) -> [f64; 6] {
    [share, tail, a, b, c, d]
}

/// A running mean and sum of squared deviations.
#[derive(Clone, Copy, Default)]
struct Spread {
    count: f64,
    mean: f64,
    squares: f64,
}

fn add<const N: usize>(spreads: &mut [Spread; N], values: [f64; N]) {
    for (spread, value) in spreads.iter_mut().zip(values) {
        let deviation = value - spread.mean;
        spread.count += 1.0;
        spread.mean += deviation / spread.count;
        spread.squares += deviation * (value - spread.mean);
    }
}

fn with_spreads(table: Table, name: &str, spreads: impl Iterator<Item = Spread>) -> Table {
    let (means, deviations) =
        spreads.map(|s| (s.mean, (s.squares / (s.count - 1.0).max(1.0)).sqrt())).unzip();
    table.with(&format!("mean_{name}"), means).with(&format!("std_{name}"), deviations)
}

fn links_by_distance(graph: &Graph, coordinates: &Coordinates) -> Table {
    let bins = quality::distance_bins(graph, coordinates);
    let predicted = |chi: f64| 1.0 / (1.0 + chi.powf(coordinates.beta));
    Table::default()
        .with("chi", bins.iter().map(|bin| bin.mean_chi).collect())
        .with("linked", bins.iter().map(|bin| (bin.links / bin.pairs).min(1.0)).collect())
        .with("predicted", bins.iter().map(|bin| predicted(bin.mean_chi)).collect())
}

fn angle_density(theta: &[f64]) -> Table {
    let (width, mut shares) = (TAU / SECTORS as f64, vec![0.0; SECTORS]);
    for angle in theta {
        shares[((angle / width) as usize).min(SECTORS - 1)] += 1.0 / theta.len() as f64;
    }
    Table::default()
        .with("theta", (0..SECTORS).map(|sector| (sector as f64 + 0.5) * width).collect())
        .with("share", shares)
        .with("uniform", vec![1.0 / SECTORS as f64; SECTORS])
}
