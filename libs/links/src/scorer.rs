//! A small network that weighs an encoder's distance against the evidence of short walks. It is told
//! the graph's size, density and clustering, so it can tell how much each is worth there.

use std::rc::Rc;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use renorm_gnn::backend::LANES;
use renorm_gnn::formula::Formula;
use renorm_gnn::formula::Shape::{Constant, Learned};
use renorm_gnn::{Backend, Cpu, Learner, Matrices, Pass, Schedule, Variable, Variables};
use renorm_graph::{Graph, Random, structure};
use renorm_stage::{Artifact, Kind, Table};

use crate::Pair;
use crate::encoder::{DIMENSIONS, Encoder, POINT};
use crate::evidence::{CHANCE, COUNT, PATHS, Walker};
use crate::inputs::{self, CLUSTERING, CORENESS};
use crate::pretraining::HIDDEN_SHARE;
use crate::protocol::{Corrupter, hide};
use crate::search::shortlist;
use crate::synthetic::Family;

pub const SCORER: Kind = Kind("scorer");
const FEATURES: usize = 24;
const WIDTHS: [usize; 4] = [FEATURES, 64, 32, LANES];
const DRAWS: usize = 4;
/// The sizes of the graphs that it learns from. It takes any graph as being within them.
const NODES: [f64; 2] = [300.0, 40_000.0];
const MAX_DEGREE: f32 = 3000.0;

const SOURCES_PER_GRAPH: usize = 250;
/// The most hidden edges, the near non-edges and the uniform ones that are drawn for a source.
const SAMPLES: [usize; 3] = [6, 8, 16];
/// How much the non-edges of a graph weigh together, against its hidden edges.
const NON_EDGES_PER_EDGE: f32 = 30.0;
const BATCH: usize = 2048;

type Features = [f32; FEATURES];

#[derive(Clone, Debug, PartialEq)]
pub struct Scorer {
    pub encoder: Encoder,
    matrices: Matrices,
}

/// What is known of a graph before any source is.
pub struct Survey<'a> {
    pub graph: &'a Graph,
    nodes: Vec<Node>,
    /// Of the whole graph: its size, density and clustering.
    context: [f32; 3],
    /// The number of edges' ends, at a size within [`NODES`].
    volume: f32,
}

#[derive(Clone)]
struct Node {
    /// Its direction at each draw.
    directions: [[f32; DIMENSIONS]; DRAWS],
    degree: f32,
    log_degree: f32,
    coreness: f32,
    clustering: f32,
    /// Of its mean radius.
    radius: f32,
    component: u32,
}

impl<'a> Survey<'a> {
    pub fn new<B: Backend>(
        device: &B,
        encoder: &Encoder,
        graph: &'a Graph,
        random: Random,
    ) -> Result<Self> {
        let (roles, components) = (inputs::roles(graph), structure::components(graph));
        let node = |(node, role): (usize, &[f32; inputs::ROLES])| Node {
            directions: [[0.0; DIMENSIONS]; DRAWS],
            degree: graph.degree(node) as f32,
            log_degree: (graph.degree(node) as f32).min(MAX_DEGREE).ln_1p(),
            coreness: role[CORENESS],
            clustering: role[CLUSTERING],
            radius: 0.0,
            component: components.block_of()[node],
        };
        let (mut nodes, mut draw): (Vec<Node>, _) =
            (roles.iter().enumerate().map(node).collect(), 0);
        encoder.embed(device, graph, &roles, (DRAWS, random), |_, points| {
            for (node, point) in
                nodes.iter_mut().zip(device.download(&points.values)?.chunks(POINT))
            {
                node.directions[draw].copy_from_slice(&point[..DIMENSIONS]);
                node.radius += point[DIMENSIONS] / DRAWS as f32;
            }
            draw += 1;
            Ok(())
        })?;
        let (size, degree) = (
            (nodes.len() as f64).clamp(NODES[0], NODES[1]) as f32,
            graph.mean_degree().min(100.0) as f32,
        );
        let clustering =
            nodes.iter().map(|node| f64::from(node.clustering)).sum::<f64>() / nodes.len() as f64;
        let context = [size.ln() / 2.0 - 4.0, degree.ln_1p() - 2.5, 4.0 * clustering as f32 - 1.0];
        Ok(Self { graph, nodes, context, volume: size * degree })
    }

    /// The mean cosine of two nodes' directions.
    pub(crate) fn cosine(&self, a: u32, b: u32) -> f32 {
        let [u, v] = [a, b]
            .map(|node| self.nodes[node as usize].directions.as_flattened().as_chunks::<LANES>().0);
        let mut sums = [0.0; LANES];
        u.iter()
            .zip(v)
            .for_each(|(u, v)| sums = std::array::from_fn(|lane| sums[lane] + u[lane] * v[lane]));
        sums.iter().sum::<f32>() / DRAWS as f32
    }

    /// Each about as large as 1. `walker` has walked from the source. The encoder's distance is a
    /// function of the two radii and the cosine, so the network gets those.
    fn features(&self, walker: &Walker, (source, target): Pair) -> Features {
        let ([a, b], walks) =
            ([source, target].map(|node| &self.nodes[node as usize]), walker.to(target));
        let log = |value: f32| if value > 0.0 { value.ln_1p() / 2.0 } else { 0.0 };
        let (common, cosine) = (walks[0][COUNT], self.cosine(source, target));
        // Against the chance of a walk that has forgotten its source.
        let [two, three, four, five] =
            walks.map(|walks| log(walks[CHANCE] * self.volume / b.degree.max(1.0)));
        let [size, density, clustering] = self.context;
        [
            1.0,
            a.log_degree / 2.0 - 1.0,
            b.log_degree / 2.0 - 1.0,
            2.0 * log(common),
            2.0 * common / a.degree.max(1.0),
            2.0 * common / b.degree.max(1.0),
            log(100.0 * walks[0][CHANCE] * a.degree),
            two,
            three,
            four,
            five,
            log(30.0 * walks[1][PATHS]),
            log(30.0 * walks[2][PATHS]),
            2.0 * cosine,
            -(1.001 - cosine).max(1e-3).ln() / 2.0,
            a.radius - b.radius,
            2.0 * a.coreness - 1.0,
            2.0 * b.coreness - 1.0,
            2.0 * a.clustering,
            2.0 * b.clustering,
            f32::from(a.component != b.component),
            size,
            density,
            clustering,
        ]
    }
}

/// The network's formula on a device.
struct Network<B: Backend> {
    device: B,
    relu: Rc<Formula<B>>,
}

impl<B: Backend> Network<B> {
    fn new(device: &B) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            relu: Formula::new(device, [Learned(1)], |[x]| vec![x[0].max(0.0)])?,
        })
    }

    /// The score is the first of each row. The constant feature serves as a bias.
    fn forward(
        &self,
        pass: &mut Pass<B>,
        variables: &Variables<B>,
        rows: Vec<Features>,
    ) -> Result<Variable<B>> {
        let mut hidden = Variable::constant(&self.device, rows.into_flattened(), FEATURES)?;
        for (layer, &width) in WIDTHS[..WIDTHS.len() - 1].iter().enumerate() {
            if layer > 0 {
                hidden = pass.apply(&self.relu, &[hidden.with_width(1).all()])?.with_width(width);
            }
            hidden = pass.dense_product(&hidden, &variables[&format!("scorer.{layer}")])?;
        }
        Ok(hidden)
    }
}

/// Scores pairs on one thread, source by source.
pub struct Judge<'a> {
    survey: &'a Survey<'a>,
    pub(crate) walker: Walker<'a>,
    network: Network<Cpu>,
    variables: Variables<Cpu>,
}

impl Judge<'_> {
    /// For the source that the walker has walked from.
    pub(crate) fn scores(
        &self,
        source: u32,
        targets: impl Iterator<Item = u32>,
    ) -> Result<Vec<f32>> {
        let rows: Vec<Features> =
            targets.map(|target| self.survey.features(&self.walker, (source, target))).collect();
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.network.forward(
            &mut Pass::new(&self.network.device, false),
            &self.variables,
            rows,
        )?;
        Ok(output.values.iter().step_by(LANES).copied().collect())
    }
}

impl Scorer {
    /// Shows `work` runs of the `items`, in parallel, and joins what it makes of them.
    pub(crate) fn judge_each<T: Sync, R: Send>(
        &self,
        survey: &Survey,
        items: &[T],
        work: impl Fn(&mut Judge, &T) -> Result<Vec<R>> + Sync,
    ) -> Result<Vec<R>> {
        let run = |items: &[T]| {
            let device = Cpu::default();
            let (network, variables) = (Network::new(&device)?, self.matrices.upload(&device)?);
            let mut judge = Judge { survey, walker: Walker::new(survey.graph), network, variables };
            items.iter().map(|item| work(&mut judge, item)).collect::<Result<Vec<_>>>()
        };
        let runs: Vec<_> =
            items.par_chunks((items.len() / 256).max(16)).map(run).collect::<Result<_>>()?;
        Ok(runs.into_iter().flatten().flatten().collect())
    }

    /// The log-odds of each pair's second node as a new link of its first, up to a constant. It is
    /// quickest where pairs of one source come together.
    pub fn scores(&self, survey: &Survey, pairs: &[Pair]) -> Result<Vec<f32>> {
        self.judge_each(
            survey,
            &pairs.chunk_by(|a, b| a.0 == b.0).collect::<Vec<_>>(),
            |judge, pairs| {
                judge.walker.walk_from(pairs[0].0);
                judge.scores(pairs[0].0, pairs.iter().map(|pair| pair.1))
            },
        )
    }

    /// Logistic regression of hidden edges against non-edges, on synthetic graphs of every family.
    pub fn train<B: Backend>(
        device: &B,
        encoder: Encoder,
        [graphs, steps]: [usize; 2],
        random: Random,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<(Self, f32)> {
        let mut examples = Vec::new();
        for first in (0..graphs).step_by(8) {
            let drawn = (first..graphs.min(first + 8))
                .into_par_iter()
                .map(|index| draw_examples(&encoder, index, random.of(index)));
            examples.extend(drawn.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            progress(first as u64, 2 * graphs as u64);
        }
        let mut initial = Matrices::default();
        WIDTHS
            .windows(2)
            .enumerate()
            .for_each(|(layer, w)| initial.draw(&format!("scorer.{layer}"), w[0], w[1], random));
        let (mut learner, network) = (Learner::new(device, &initial)?, Network::new(device)?);
        // A weight is negative for a non-edge.
        let loss = Formula::new(device, [Learned(LANES), Constant(1)], |[score, weight]| {
            vec![
                weight[0].max(0.0) * (-score[0]).softplus()
                    - weight[0].min(0.0) * score[0].softplus(),
            ]
        })?;
        let (mut order, mut recent) = (random.named("order"), 0.0);
        for step in 0..steps {
            let (rows, weights): (Vec<Features>, Vec<f32>) =
                (0..BATCH).map(|_| examples[order.below(examples.len())]).unzip();
            let loss = learner.step(
                5e-3 * Schedule::Cosine.share(step, steps),
                1e-6,
                |pass, variables| {
                    let scores = network.forward(pass, variables, rows)?;
                    pass.apply(
                        &loss,
                        &[scores.all(), Variable::constant(device, weights, 1)?.all()],
                    )
                },
            )?;
            recent += (loss - recent) / (step + 1).min(500) as f32;
            progress((steps + step) as u64, 2 * steps as u64);
        }
        Ok((Self { encoder, matrices: learner.matrices()? }, recent))
    }
}

/// Pairs of one graph, weighted to stand for all its hidden edges and all its non-edges.
fn draw_examples(
    encoder: &Encoder,
    index: usize,
    mut random: Random,
) -> Result<Vec<(Features, f32)>> {
    // The paper's four families together count as much as one of the others.
    let family = Family::OTHERS.get(index % 5).copied().unwrap_or(Family::PAPER[index / 5 % 4]);
    let nodes = random
        .between(NODES[0].ln(), NODES[1].ln())
        .max(random.between(NODES[0].ln(), NODES[1].ln()))
        .exp() as usize;
    let whole = family.draw(nodes, random.between(0.1, 0.9), random.named("graph"));
    let (graph, hidden) = hide(&whole, HIDDEN_SHARE, random.named("hide"));
    let (hidden, corrupter) = (Graph::from_edges(nodes, hidden), Corrupter::uniform(&whole));
    let survey = Survey::new(&Cpu::default(), encoder, &graph, random.named("noise"))?;
    let (mut walker, mut examples) = (Walker::new(&graph), Vec::new());
    for _ in 0..SOURCES_PER_GRAPH {
        // Half are drawn evenly and half by their hidden edges, which bounds both kinds of weight.
        let ends = hidden.adjacency();
        let source = if random.bits() & 1 == 0 {
            random.below(nodes) as u32
        } else {
            ends[random.below(ends.len())]
        };
        let chance =
            (1.0 / nodes as f32 + hidden.degree(source as usize) as f32 / ends.len() as f32) / 2.0;
        walker.walk_from(source);
        let mut near = shortlist(&walker, &survey, source, 100);
        near.retain(|&node| !whole.has_edge(source, node));
        near.sort_unstable();
        let uniform = (0..SAMPLES[2])
            .filter(|_| corrupter.has_choice(source))
            .map(|_| corrupter.draw((source, source), &mut random));
        let far: Vec<u32> = uniform.filter(|node| near.binary_search(node).is_err()).collect();

        let per_non_edge = -NON_EDGES_PER_EDGE / (nodes * nodes) as f32;
        let strata = [
            (hidden.neighbours(source as usize).to_vec(), SAMPLES[0], 1.0 / ends.len() as f32),
            (near, SAMPLES[1], per_non_edge),
            (far, SAMPLES[2], per_non_edge * nodes as f32 / SAMPLES[2] as f32),
        ];
        for (mut targets, most, weight) in strata {
            let weight = weight / chance * (targets.len() as f32 / most as f32).max(1.0);
            random.shuffle(&mut targets);
            examples.extend(
                targets
                    .into_iter()
                    .take(most)
                    .map(|target| (survey.features(&walker, (source, target)), weight)),
            );
        }
    }
    Ok(examples)
}

/// The encoder's matrices, and beside them those that are named `scorer.`.
impl Artifact for Scorer {
    fn to_table(&self) -> Table {
        let mut both = self.encoder.clone();
        both.matrices.0.extend(self.matrices.0.clone());
        both.to_table()
    }

    fn from_table(table: &Table) -> Result<Self> {
        let mut encoder = Encoder::from_table(table)?;
        let matrices = Matrices(encoder.matrices.0.split_off("scorer."));
        let shapes = matrices.0.values().map(|matrix| matrix.dim());
        ensure!(
            shapes.eq(WIDTHS.windows(2).map(|w| (w[0], w[1]))),
            "the weights are not those of a scorer"
        );
        Ok(Self { encoder, matrices })
    }
}
