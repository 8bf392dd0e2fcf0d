//! A model's shape, and where each of PyTorch Geometric's tensors lies in the padded matrices.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::backend::padded;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Model {
    /// Kipf and Welling (2017): `y_i = Σ_{j ∈ N(i) ∪ i} W x_j / √((k_i + 1)(k_j + 1)) + b`
    #[default]
    Gcn,
    /// Hamilton, Ying and Leskovec (2017): `y_i = W_l mean_{j ∈ N(i)} x_j + W_r x_i + b`
    Sage,
    /// Veličković et al. (2018): `y_i = Σ_{j ∈ N(i) ∪ i} α_ij W x_j + b`, with
    /// `α_i· = softmax_j LeakyReLU(a_srcᵀ W x_j + a_dstᵀ W x_i)`
    Gat,
    /// A control that ignores the graph: `y_i = W x_i + b`
    Mlp,
}

/// The shape of PyG's `GCN`, `GraphSAGE` and `GAT` models: ReLU and dropout between the layers.
/// GAT's heads share the hidden units, and are averaged in the last layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Architecture {
    pub model: Model,
    pub features: usize,
    pub hidden: usize,
    pub layers: usize,
    pub heads: usize,
    /// The label that each output stands for.
    pub classes: Vec<u32>,
}

/// One of the matrices that a layer keeps on the device.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    /// Inputs × groups of units: one group for GCN, the neighbours' and the node's own for
    /// GraphSAGE, one for each head for GAT. A single product then serves all groups.
    Weight,
    Bias,
    /// Units × (source, target) of each head.
    Attention,
}

/// One of PyG's tensors, and where each of its elements lies in a padded [`Part`].
pub(crate) struct Placement {
    pub name: String,
    pub shape: Vec<usize>,
    pub part: Part,
    pub positions: Vec<usize>,
    /// PyG draws the first values uniformly within ± this.
    pub bound: f64,
}

impl Architecture {
    pub(crate) fn is_last(&self, layer: usize) -> bool {
        layer + 1 == self.layers
    }

    /// The groups of units that a layer computes for each node.
    pub(crate) fn groups(&self) -> usize {
        if self.model == Model::Sage { 2 } else { self.heads }
    }

    /// The outputs of one group.
    pub(crate) fn units(&self, layer: usize) -> usize {
        if self.is_last(layer) { self.classes.len() } else { self.hidden / self.heads }
    }

    pub(crate) fn outputs(&self, layer: usize) -> usize {
        if self.is_last(layer) { self.classes.len() } else { self.hidden }
    }

    /// The column that holds one of a layer's outputs, given the padding of each group.
    pub(crate) fn column(&self, layer: usize, output: usize) -> usize {
        let units = self.units(layer);
        output / units * padded(units) + output % units
    }

    /// The padded width of a layer's output.
    pub(crate) fn width(&self, layer: usize) -> usize {
        self.outputs(layer) / self.units(layer) * padded(self.units(layer))
    }

    /// The rows and width of a part.
    pub(crate) fn shape(&self, layer: usize, part: Part) -> (usize, usize) {
        let (group, groups) = (padded(self.units(layer)), self.groups());
        match part {
            Part::Weight if layer == 0 => (self.features, groups * group),
            Part::Weight => (self.width(layer - 1), groups * group),
            Part::Bias => (1, self.width(layer)),
            Part::Attention => (group, padded(2 * self.heads)),
        }
    }

    pub(crate) fn placements(&self, layer: usize) -> Vec<Placement> {
        let (units, heads) = (self.units(layer), self.heads);
        let inputs = if layer == 0 { self.features } else { self.hidden };
        let list = if self.model == Model::Mlp { "lins" } else { "convs" };
        let place =
            |name, shape: &[usize], part, bound, position: &dyn Fn(usize) -> usize| Placement {
                name: format!("{list}.{layer}.{name}"),
                shape: shape.to_vec(),
                part,
                positions: (0..shape.iter().product()).map(position).collect(),
                bound,
            };
        let weight = |name, first_group: usize, bound| {
            let width = self.shape(layer, Part::Weight).1;
            place(name, &[heads * units, inputs], Part::Weight, bound, &|at| {
                let (output, input) = (first_group * units + at / inputs, at % inputs);
                let row = if layer == 0 { input } else { self.column(layer - 1, input) };
                row * width + self.column(layer, output)
            })
        };
        let bias = |name, bound| {
            place(name, &[self.outputs(layer)], Part::Bias, bound, &|at| self.column(layer, at))
        };
        let glorot = |a: usize, b: usize| (6.0 / (a + b) as f64).sqrt();
        let attention = |name, side: usize| {
            place(name, &[1, heads, units], Part::Attention, glorot(heads, units), &|at| {
                at % units * padded(2 * heads) + at / units * 2 + side
            })
        };
        let linear = || weight("lin.weight", 0, glorot(inputs, heads * units));
        let fan_in = (inputs as f64).sqrt().recip();
        match self.model {
            Model::Mlp => vec![weight("weight", 0, fan_in), bias("bias", fan_in)],
            Model::Gcn => vec![linear(), bias("bias", 0.0)],
            Model::Sage => vec![
                weight("lin_l.weight", 0, fan_in),
                weight("lin_r.weight", 1, fan_in),
                bias("lin_l.bias", fan_in),
            ],
            Model::Gat => {
                vec![linear(), bias("bias", 0.0), attention("att_src", 0), attention("att_dst", 1)]
            }
        }
    }
}
