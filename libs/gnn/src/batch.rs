//! A graph and its features on a device, in the form that one model needs.

use std::rc::Rc;

use anyhow::{Result, ensure};
use renorm_graph::{Graph, Labels, Sparse};

use crate::backend::{Backend, Buffer};
use crate::tape::{Operator, Use, Variable};
use crate::{Architecture, Model, Weights};

/// Above this share of non-zero features, the dense product is the faster one.
const DENSE_SHARE: f64 = 0.6;

pub struct Batch<B: Backend> {
    pub(crate) features: Features<B>,
    /// Into every node, for the hidden layers.
    pub(crate) inner: Hop<B>,
    /// Into the nodes whose output is wanted, for the last layer, where they are not all.
    pub(crate) last: Option<Hop<B>>,
    /// The mean over the last layer's heads, where there are several.
    pub(crate) mean_of_heads: Option<Rc<Operator<B>>>,
    pub(crate) targets: Option<Targets<B>>,
}

pub(crate) enum Features<B: Backend> {
    /// With the means already subtracted.
    Dense(Variable<B>),
    Sparse {
        matrix: Rc<Operator<B>>,
        negated_means: Option<Rc<Operator<B>>>,
    },
}

/// One round of message passing, as a sparse matrix over the groups of every node.
pub(crate) struct Hop<B: Backend> {
    pub operator: Rc<Operator<B>>,
    pub own_columns: Rc<B::Indices>,
}

pub(crate) struct Targets<B: Backend> {
    pub classes: B::Indices,
    /// Each row's share of the loss.
    pub shares: Buffer<B>,
}

impl<B: Backend> Batch<B> {
    /// `features` must have their rows scaled already. With `labels` the batch is for training,
    /// and has outputs for the labelled nodes only.
    pub fn new(
        device: &B,
        weights: &Weights,
        graph: &Graph,
        features: &Sparse,
        labels: Option<&Labels>,
    ) -> Result<Self> {
        let architecture = &weights.architecture;
        let (nodes, rows) = (graph.nodes(), features.rows());
        ensure!(nodes == rows, "the graph has {nodes} nodes, but the features have {rows} rows");
        let (width, expected) = (features.width(), architecture.features);
        ensure!(width == expected, "there are {width} features, but the model takes {expected}");

        let purpose = if labels.is_some() { Use::FixedValues } else { Use::Inference };
        let hop = |nodes: &[u32]| Hop::new(device, architecture, graph, nodes, purpose);
        let labelled: Option<Vec<u32>> = labels.map(|labels| labels.known().map(|l| l.0).collect());
        let (outputs, heads) =
            (labelled.as_ref().map_or(nodes, Vec::len), architecture.heads as u32);
        let mean_of_heads = || {
            let row = |node| (0..heads).map(move |head| (node * heads + head, 1.0 / heads as f32));
            let matrix = Sparse::from_rows(outputs * heads as usize, (0..outputs as u32).map(row));
            Operator::new(device, &matrix, purpose)
        };
        Ok(Self {
            features: Features::new(device, features, weights.scaler.means.as_deref(), purpose)?,
            inner: hop(&(0..nodes as u32).collect::<Vec<_>>())?,
            last: labelled.as_deref().map(hop).transpose()?,
            mean_of_heads: (heads > 1).then(mean_of_heads).transpose()?,
            targets: labels.map(|labels| Targets::new(device, architecture, labels)).transpose()?,
        })
    }
}

impl<B: Backend> Features<B> {
    fn new(device: &B, matrix: &Sparse, means: Option<&[f32]>, purpose: Use) -> Result<Self> {
        let (rows, width) = (matrix.rows(), matrix.width());
        let negated = means.map(|means| means.iter().map(|mean| -mean));
        if matrix.values().len() as f64 <= DENSE_SHARE * (rows * width) as f64 {
            let row = negated.map(|negated| Sparse::from_rows(width, [(0..).zip(negated)]));
            return Ok(Self::Sparse {
                matrix: Operator::new(device, matrix, purpose)?,
                negated_means: row.map(|row| Operator::new(device, &row, purpose)).transpose()?,
            });
        }
        let mut dense = negated.map_or_else(|| vec![0.0; width], Iterator::collect).repeat(rows);
        for (row, dense) in dense.chunks_mut(width).enumerate() {
            matrix.row(row).for_each(|(column, value)| dense[column as usize] += value);
        }
        Ok(Self::Dense(Variable::constant(device, dense, width)?))
    }
}

impl<B: Backend> Hop<B> {
    fn new(
        device: &B,
        architecture: &Architecture,
        graph: &Graph,
        into: &[u32],
        purpose: Use,
    ) -> Result<Self> {
        let heads = architecture.heads as u32;
        let groups = if architecture.model == Model::Sage { 2 } else { architecture.heads };
        ensure!(u32::try_from(graph.nodes() * groups).is_ok(), "over 2^32 nodes times heads");
        let norm: Vec<f32> = (0..graph.nodes())
            .map(|node| (graph.degree(node) as f32 + 1.0).sqrt().recip())
            .collect();
        let (mut matrix, mut own_columns) = (Sparse::new(graph.nodes() * groups), Vec::new());
        for &node in into {
            let neighbours = graph.neighbours(node as usize);
            let (before, after) = neighbours.split_at(neighbours.partition_point(|&j| j < node));
            let around = || before.iter().copied().chain([node]).chain(after.iter().copied());
            match architecture.model {
                Model::Gcn => {
                    matrix.push_row(around().map(|j| (j, norm[node as usize] * norm[j as usize])));
                }
                Model::Sage => {
                    let share = 1.0 / neighbours.len() as f32;
                    let entry = |j| if j == node { (2 * j + 1, 1.0) } else { (2 * j, share) };
                    matrix.push_row(around().map(entry));
                }
                Model::Gat => (0..heads).for_each(|head| {
                    matrix.push_row(around().map(|j| (j * heads + head, 0.0)));
                    own_columns.push(node * heads + head);
                }),
            }
        }
        let learned = architecture.model == Model::Gat && purpose != Use::Inference;
        let operator =
            Operator::new(device, &matrix, if learned { Use::LearnedValues } else { purpose })?;
        Ok(Self { operator, own_columns: Rc::new(device.indices(own_columns)?) })
    }
}

impl<B: Backend> Targets<B> {
    fn new(device: &B, architecture: &Architecture, labels: &Labels) -> Result<Self> {
        let output = |(_, label)| architecture.classes.binary_search(&label).map(|at| at as u32);
        let classes: Vec<u32> = (labels.known().map(output).collect::<Result<_, _>>())
            .map_err(|_| anyhow::anyhow!("a label is none of the model's classes"))?;
        let shares = vec![1.0 / classes.len() as f32; classes.len()];
        Ok(Self { classes: device.indices(classes)?, shares: device.upload(shares)? })
    }
}
