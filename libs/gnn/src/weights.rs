//! A model on the host: its architecture, and its tensors as PyTorch Geometric names them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use ndarray::ArrayD;
use renorm_graph::Random;
use renorm_stage::{Artifact, Table};
use serde::{Deserialize, Serialize};

use crate::backend::padded;
use crate::{Scaler, Scaling};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    bound: f64,
}

impl Architecture {
    pub(crate) fn is_last(&self, layer: usize) -> bool {
        layer + 1 == self.layers
    }

    /// The outputs of one group.
    pub(crate) fn units(&self, layer: usize) -> usize {
        if self.is_last(layer) { self.classes.len() } else { self.hidden / self.heads }
    }

    fn outputs(&self, layer: usize) -> usize {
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
        let group = padded(self.units(layer));
        let groups = if self.model == Model::Sage { 2 } else { self.heads };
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
        let place =
            |name, shape: &[usize], part, bound, position: &dyn Fn(usize) -> usize| Placement {
                name: format!("convs.{layer}.{name}"),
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

#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    pub architecture: Architecture,
    pub scaler: Scaler,
    pub tensors: BTreeMap<String, ArrayD<f32>>,
}

const MEANS: &str = "feature_means";

impl Weights {
    pub fn initial(architecture: Architecture, scaler: Scaler, random: Random) -> Self {
        let draw = |Placement { name, shape, bound, .. }| {
            let mut random = random.named(&name);
            let value = || (bound * (2.0 * random.uniform() - 1.0)) as f32;
            (name, ArrayD::from_shape_simple_fn(shape, value))
        };
        let placements = (0..architecture.layers).flat_map(|layer| architecture.placements(layer));
        let tensors = placements.map(draw).collect();
        Self { architecture, scaler, tensors }
    }

    pub(crate) fn tensor(&self, placement: &Placement) -> Result<&ArrayD<f32>> {
        let Placement { name, shape, .. } = placement;
        let tensor = self.tensors.get(name).with_context(|| format!("no tensor `{name}`"))?;
        ensure!(tensor.shape() == shape, "`{name}` does not have the shape {shape:?}");
        Ok(tensor)
    }
}

impl Artifact for Weights {
    fn to_table(&self) -> Table {
        let means = self.scaler.means.as_ref().map(|means| ndarray::arr1(means).into_dyn());
        let named = self.tensors.iter().map(|(name, tensor)| (name.as_str(), tensor));
        let (mut names, mut shapes, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let (mut shape_ends, mut value_ends) = (vec![0], vec![0]);
        for (name, tensor) in named.chain(means.iter().map(|means| (MEANS, means))) {
            names.push(name);
            shapes.extend(tensor.shape().iter().map(|&n| n as u32));
            shape_ends.push(shapes.len());
            values.extend(tensor.iter().copied());
            value_ends.push(values.len());
        }
        Table::default()
            .with_text("name", names)
            .with_lists("shape", &shape_ends, shapes)
            .with_lists("values", &value_ends, values)
            .with_attribute("architecture", &self.architecture)
            .with_attribute("scaling", self.scaler.scaling)
    }

    fn from_table(table: &Table) -> Result<Self> {
        let (shape_ends, shapes) = table.lists::<u32>("shape")?;
        let (value_ends, values) = table.lists::<f32>("values")?;
        let mut tensors = BTreeMap::new();
        for (row, name) in table.text("name")?.into_iter().enumerate() {
            let shape = shapes[shape_ends[row]..shape_ends[row + 1]].iter().map(|&n| n as usize);
            let values = values[value_ends[row]..value_ends[row + 1]].to_vec();
            tensors.insert(name.into(), ArrayD::from_shape_vec(shape.collect::<Vec<_>>(), values)?);
        }
        let scaling: Scaling = table.attribute("scaling")?;
        let means = tensors.remove(MEANS).map(|means: ArrayD<f32>| means.into_iter().collect());
        let scaler = Scaler { scaling, means };
        Ok(Self { architecture: table.attribute("architecture")?, scaler, tensors })
    }
}
