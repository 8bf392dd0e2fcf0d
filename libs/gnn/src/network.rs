//! The layers, written once for every device.

use std::ops::Range;

use anyhow::Result;
use dfdx::prelude::TensorFromVec;
use ndarray::{Array2, ArrayD};
use renorm_graph::{Graph, Random, Sparse};

use crate::architecture::Part;
use crate::backend::{Activation, Backend, Flat, device_error, padded};
use crate::batch::{Batch, Features, Hop};
use crate::tape::{Pass, Variable};
use crate::{Architecture, Model, Weights};

/// A model's parameters on a device.
pub(crate) struct Network<B: Backend> {
    device: B,
    pub architecture: Architecture,
    /// The parts of the first layer, then those of the second, and so on.
    pub parameters: Vec<Flat<B>>,
}

fn parts(model: Model) -> &'static [Part] {
    match model {
        Model::Gcn | Model::Sage | Model::Mlp => &[Part::Weight, Part::Bias],
        Model::Gat => &[Part::Weight, Part::Bias, Part::Attention],
    }
}

/// The layer and part of each parameter.
fn layout(architecture: &Architecture) -> impl Iterator<Item = (usize, Part)> {
    let parts = parts(architecture.model);
    (0..architecture.layers).flat_map(move |layer| parts.iter().map(move |&part| (layer, part)))
}

impl<B: Backend> Network<B> {
    pub fn load(device: &B, weights: &Weights) -> Result<Self> {
        let architecture = weights.architecture.clone();
        let mut parameters = Vec::new();
        for (layer, part) in layout(&architecture) {
            let (rows, width) = architecture.shape(layer, part);
            let mut packed = vec![0.0; rows * width];
            for placement in architecture.placements(layer).iter().filter(|p| p.part == part) {
                let elements = placement.positions.iter().zip(weights.tensor(placement)?);
                elements.for_each(|(&at, &value)| packed[at] = value);
            }
            parameters.push(
                device.dfdx().try_tensor_from_vec(packed, (rows * width,)).map_err(device_error)?,
            );
        }
        Ok(Self { device: device.clone(), architecture, parameters })
    }

    pub fn save(&mut self, weights: &mut Weights) -> Result<()> {
        for ((layer, part), parameter) in layout(&self.architecture).zip(&mut self.parameters) {
            let packed = self.device.download(&self.device.values_of(parameter)?)?;
            for placement in
                self.architecture.placements(layer).into_iter().filter(|p| p.part == part)
            {
                let values = placement.positions.iter().map(|&at| packed[at]).collect();
                weights
                    .tensors
                    .insert(placement.name, ArrayD::from_shape_vec(placement.shape, values)?);
            }
        }
        Ok(())
    }

    /// The parameters as this pass's variables.
    pub fn variables(&mut self, pass: &Pass<B>) -> Result<Vec<Variable<B>>> {
        let variable = |((layer, part), parameter)| {
            pass.variable(self.device.values_of(parameter)?, self.architecture.shape(layer, part).1)
        };
        layout(&self.architecture).zip(&mut self.parameters).map(variable).collect()
    }

    /// The output of the layers whose `variables` are given. The network's last uses `last_hop`.
    pub fn forward(
        &self,
        pass: &mut Pass<B>,
        variables: &[Variable<B>],
        (batch, last_hop): (&Batch<B>, &Hop<B>),
        dropout: f32,
        mut random: Random,
    ) -> Result<Variable<B>> {
        let architecture = &self.architecture;
        let mut hidden = None;
        for (layer, parts) in variables.chunks(parts(architecture.model).len()).enumerate() {
            let (weight, bias, attention) = (&parts[0], &parts[1], parts.get(2));
            let last = architecture.is_last(layer);

            // Multiplying before aggregating moves the narrower matrix along the edges.
            let projected = match hidden.take() {
                None => project_features(pass, &batch.features, weight)?,
                Some(hidden) => pass.dense_product(&hidden, weight)?,
            };
            let groups = projected.with_width(padded(architecture.units(layer)));

            let hop = if last { last_hop } else { &batch.hop };
            let activation = (!last).then(|| Activation { dropout, seed: random.bits() as u32 });
            let output = hop.convolve(pass, &groups, attention, (bias, activation), last)?;
            hidden = Some(output.with_width(architecture.width(layer)));
        }
        Ok(hidden.expect("at least one layer"))
    }
}

fn project_features<B: Backend>(
    pass: &mut Pass<B>,
    features: &Features<B>,
    weight: &Variable<B>,
) -> Result<Variable<B>> {
    match features {
        Features::Dense(matrix) => pass.dense_product(matrix, weight),
        Features::Sparse { matrix, negated_means } => {
            let shift = (negated_means.as_ref())
                .map(|row| pass.sparse_product(row, &row.values, weight, None))
                .transpose()?;
            pass.sparse_product(matrix, &matrix.values, weight, shift.as_ref().map(|s| (s, None)))
        }
    }
}

/// Each node's output of a layer, counted from 0, after the ReLU if it has one. No tape is kept, so
/// one layer's memory is freed as the next is computed.
pub fn activations<B: Backend>(
    device: &B,
    weights: &Weights,
    batch: &Batch<B>,
    layer: usize,
) -> Result<Array2<f32>> {
    let (mut network, mut pass) = (Network::load(device, weights)?, Pass::new(device, false));
    let (variables, architecture) = (network.variables(&pass)?, &weights.architecture);
    let variables = &variables[..(layer + 1) * parts(architecture.model).len()];
    let output =
        network.forward(&mut pass, variables, (batch, &batch.hop), 0.0, Random::new(0, ""))?;
    let (width, padded) = (output.width, device.download(&output.values)?);
    let columns: Vec<usize> =
        (0..architecture.outputs(layer)).map(|output| architecture.column(layer, output)).collect();
    let shape = (padded.len() / width, columns.len());
    Ok(Array2::from_shape_fn(shape, |(row, output)| padded[row * width + columns[output]]))
}

/// The logits of every node, from its features as published.
pub fn infer<B: Backend>(
    device: &B,
    weights: &Weights,
    graph: &Graph,
    features: Sparse,
) -> Result<Array2<f32>> {
    let layers = weights.architecture.layers;
    Ok(infer_layers(device, weights, graph, features, layers - 1..layers)?.remove(0))
}

/// The [`activations`] of some layers, from the features as published.
pub fn infer_layers<B: Backend>(
    device: &B,
    weights: &Weights,
    graph: &Graph,
    features: Sparse,
    layers: Range<usize>,
) -> Result<Vec<Array2<f32>>> {
    let batch =
        Batch::for_inference(device, weights, graph, &weights.scaler.scaling.scale_rows(features))?;
    layers.map(|layer| activations(device, weights, &batch, layer)).collect()
}
