//! A graph and its features on a device, in the form that one model needs.

use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};
use renorm_graph::{Graph, Labels, Sparse};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::architecture::Part;
use crate::backend::{Activation, Backend, Buffer, padded};
use crate::tape::{Operator, Pass, Use, Variable};
use crate::{Architecture, Model, Weights};

/// Above this share of non-zero features, the dense product is the faster one.
const DENSE_SHARE: f64 = 0.6;

pub struct Batch<B: Backend> {
    pub(crate) features: Features<B>,
    /// Into every node.
    pub(crate) hop: Hop<B>,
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
pub struct Hop<B: Backend> {
    operator: Rc<Operator<B>>,
    own_columns: Rc<B::Indices>,
    heads: usize,
    /// For the last layer, where there are several heads.
    mean_of_heads: Option<Rc<Operator<B>>>,
}

/// The labelled nodes of a batch. The last layer is computed for them only.
pub struct Targets<B: Backend> {
    pub(crate) hop: Hop<B>,
    pub(crate) classes: B::Indices,
    /// Each row's share of the loss.
    pub(crate) shares: Buffer<B>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ClassWeights {
    /// Every node counts the same.
    #[default]
    None,
    /// Every class counts the same.
    Balanced,
}

impl ClassWeights {
    /// A weight for each of `classes`, which ascend and include all of `labels`.
    pub fn of(self, classes: &[u32], labels: &Labels) -> Vec<f32> {
        let mut counts = vec![0.0f32; classes.len()];
        labels
            .known()
            .for_each(|(_, label)| counts[classes.partition_point(|&c| c < label)] += 1.0);
        let weight = |count: f32| if self == Self::Balanced { count.max(1.0).recip() } else { 1.0 };
        counts.into_iter().map(weight).collect()
    }
}

impl<B: Backend> Batch<B> {
    /// `features` must have their rows scaled already.
    pub fn for_training(
        device: &B,
        weights: &Weights,
        graph: &Graph,
        features: &Sparse,
    ) -> Result<Self> {
        Self::new(device, weights, graph, features, Use::FixedValues)
    }

    pub fn for_inference(
        device: &B,
        weights: &Weights,
        graph: &Graph,
        features: &Sparse,
    ) -> Result<Self> {
        Self::new(device, weights, graph, features, Use::Inference)
    }

    fn new(
        device: &B,
        weights: &Weights,
        graph: &Graph,
        features: &Sparse,
        purpose: Use,
    ) -> Result<Self> {
        let (nodes, rows) = (graph.nodes(), features.rows());
        ensure!(nodes == rows, "the graph has {nodes} nodes, but the features have {rows} rows");
        let (width, expected) = (features.width(), weights.architecture.features);
        ensure!(width == expected, "there are {width} features, but the model takes {expected}");
        let all: Vec<u32> = (0..nodes as u32).collect();
        Ok(Self {
            features: Features::new(device, weights, features, purpose)?,
            hop: Hop::new(device, &weights.architecture, graph, &all, purpose)?,
        })
    }
}

impl<B: Backend> Features<B> {
    fn new(device: &B, weights: &Weights, matrix: &Sparse, purpose: Use) -> Result<Self> {
        let (rows, width) = (matrix.rows(), matrix.width());
        let negated = weights.scaler.means.as_ref().map(|means| means.iter().map(|mean| -mean));
        if matrix.values().len() as f64 <= DENSE_SHARE * (rows * width) as f64 {
            let outputs = weights.architecture.shape(0, Part::Weight).1;
            let operator = |matrix: &Sparse| Operator::new(device, matrix, outputs, purpose);
            let row = negated.map(|negated| Sparse::from_rows(width, [(0..).zip(negated)]));
            let negated_means = row.as_ref().map(operator).transpose()?;
            return Ok(Self::Sparse { matrix: operator(matrix)?, negated_means });
        }
        let mut dense = negated.map_or_else(|| vec![0.0; width], Iterator::collect).repeat(rows);
        for (row, dense) in dense.chunks_mut(width).enumerate() {
            matrix.row(row).for_each(|(column, value)| dense[column as usize] += value);
        }
        Ok(Self::Dense(Variable::constant(device, dense, width)?))
    }
}

impl<B: Backend> Hop<B> {
    /// For layers that give every node `hidden` units.
    pub fn hidden(
        device: &B,
        graph: &Graph,
        model: Model,
        hidden: usize,
        heads: usize,
        trains: bool,
    ) -> Result<Self> {
        let architecture =
            Architecture { model, features: hidden, hidden, layers: 2, heads, classes: Vec::new() };
        let all: Vec<u32> = (0..graph.nodes() as u32).collect();
        Self::new(
            device,
            &architecture,
            graph,
            &all,
            if trains { Use::FixedValues } else { Use::Inference },
        )
    }

    /// Aggregates `groups`, which has a row for each group of each node, and adds the bias. The heads
    /// stay in rows of their own, unless they are `averaged`.
    pub fn convolve(
        &self,
        pass: &mut Pass<B>,
        groups: &Variable<B>,
        attention: Option<&Variable<B>>,
        finish: (&Variable<B>, Option<Activation>),
        averaged: bool,
    ) -> Result<Variable<B>> {
        let edges = match attention {
            None => self.operator.values.clone(),
            Some(attention) => {
                let scores = pass.dense_product(groups, attention)?;
                pass.attention(&self.operator, &self.own_columns, &scores, self.heads)?
            }
        };
        match self.mean_of_heads.as_ref().filter(|_| averaged) {
            None => pass.sparse_product(&self.operator, &edges, groups, Some(finish)),
            Some(mean) => {
                let heads = pass.sparse_product(&self.operator, &edges, groups, None)?;
                pass.sparse_product(mean, &mean.values, &heads, Some(finish))
            }
        }
    }

    fn new(
        device: &B,
        architecture: &Architecture,
        graph: &Graph,
        into: &[u32],
        purpose: Use,
    ) -> Result<Self> {
        let (model, heads) = (architecture.model, architecture.heads as u32);
        let groups = architecture.groups();
        ensure!(u32::try_from(graph.nodes() * groups).is_ok(), "over 2^32 nodes times heads");
        let norm = |node| (graph.degree(node) as f32 + 1.0).sqrt().recip();
        let norm: Vec<f32> = (0..graph.nodes()).map(norm).collect();
        let entries: usize = into.iter().map(|&node| graph.degree(node as usize) + 1).sum();
        let [rows, entries] = [into.len(), entries].map(|count| count * heads as usize);
        let (mut matrix, mut own_columns) =
            (Sparse::with_room(graph.nodes() * groups, rows, entries), Vec::new());
        for &node in into {
            let neighbours = graph.neighbours(node as usize);
            let (before, after) = neighbours.split_at(neighbours.partition_point(|&j| j < node));
            let around = || before.iter().copied().chain([node]).chain(after.iter().copied());
            match model {
                Model::Mlp => matrix.push_row([(node, 1.0)]),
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
        let width = padded(architecture.units(0));
        let mean_of_heads = || {
            let row = |node| (0..heads).map(move |head| (node * heads + head, 1.0 / heads as f32));
            let mean = Sparse::from_rows(matrix.rows(), (0..into.len() as u32).map(row));
            Operator::new(device, &mean, width, purpose)
        };
        let learned = model == Model::Gat && purpose != Use::Inference;
        Ok(Self {
            operator: Operator::new(
                device,
                &matrix,
                width,
                if learned { Use::LearnedValues } else { purpose },
            )?,
            own_columns: Rc::new(device.indices(own_columns)?),
            heads: heads as usize,
            mean_of_heads: (heads > 1).then(mean_of_heads).transpose()?,
        })
    }
}

impl<B: Backend> Targets<B> {
    pub fn new(
        device: &B,
        architecture: &Architecture,
        graph: &Graph,
        labels: &Labels,
        class_weights: &[f32],
    ) -> Result<Self> {
        let (mut nodes, mut classes) = (Vec::new(), Vec::new());
        for (node, label) in labels.known() {
            let class = architecture.classes.binary_search(&label);
            let class =
                class.map_err(|_| anyhow!("the label {label} is none of the model's classes"))?;
            nodes.push(node);
            classes.push(class as u32);
        }
        let total: f64 =
            classes.iter().map(|&class| f64::from(class_weights[class as usize])).sum();
        let share = |&class: &u32| class_weights[class as usize] / total as f32;
        Ok(Self {
            hop: Hop::new(device, architecture, graph, &nodes, Use::FixedValues)?,
            shares: device.upload(classes.iter().map(share).collect())?,
            classes: device.indices(classes)?,
        })
    }
}
