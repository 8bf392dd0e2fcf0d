//! The layers, written once for every device.

use anyhow::Result;
use dfdx::prelude::Tensor;
use ndarray::{Array2, ArrayD, s};
use renorm_graph::{Graph, Random, Sparse};

use crate::backend::{Activation, Backend, device_error, padded};
use crate::batch::{Batch, Features};
use crate::tape::{Pass, Variable};
use crate::weights::Part;
use crate::{Architecture, Model, Weights};

/// A model's parameters on a device.
pub(crate) struct Network<B: Backend> {
    device: B,
    pub architecture: Architecture,
    /// The parts of the first layer, then those of the second, and so on.
    pub parameters: Vec<Tensor<(usize,), f32, B>>,
}

fn parts(model: Model) -> &'static [Part] {
    match model {
        Model::Gcn | Model::Sage => &[Part::Weight, Part::Bias],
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
            parameters
                .push(device.try_tensor_from_vec(packed, (rows * width,)).map_err(device_error)?);
        }
        Ok(Self { device: device.clone(), architecture, parameters })
    }

    pub fn save(&self, weights: &mut Weights) -> Result<()> {
        for ((layer, part), parameter) in layout(&self.architecture).zip(&self.parameters) {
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
    pub fn variables(&self, pass: &Pass<B>) -> Result<Vec<Variable<B>>> {
        let variable = |((layer, part), parameter)| {
            pass.variable(self.device.values_of(parameter)?, self.architecture.shape(layer, part).1)
        };
        layout(&self.architecture).zip(&self.parameters).map(variable).collect()
    }

    /// The logits of the batch's output nodes.
    pub fn forward(
        &self,
        pass: &mut Pass<B>,
        variables: &[Variable<B>],
        batch: &Batch<B>,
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

            let hop = batch.last.as_ref().filter(|_| last).unwrap_or(&batch.inner);
            let edges = match attention {
                None => hop.operator.values.clone(),
                Some(attention) => {
                    let scores = pass.dense_product(&groups, attention)?;
                    pass.attention(&hop.operator, &hop.own_columns, &scores, architecture.heads)?
                }
            };

            let activation = (!last).then(|| Activation { dropout, seed: random.bits() as u32 });
            let finish = Some((bias, activation));
            let output = match batch.mean_of_heads.as_ref().filter(|_| last) {
                None => pass.sparse_product(&hop.operator, &edges, &groups, finish)?,
                Some(mean) => {
                    let heads = pass.sparse_product(&hop.operator, &edges, &groups, None)?;
                    pass.sparse_product(mean, &mean.values, &heads, finish)?
                }
            };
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

/// The logits of every node, from its features as published. No tape is kept.
pub fn infer<B: Backend>(
    device: &B,
    weights: &Weights,
    graph: &Graph,
    features: Sparse,
) -> Result<Array2<f32>> {
    let batch =
        Batch::new(device, weights, graph, &weights.scaler.scaling.scale_rows(features), None)?;
    let (network, mut pass) = (Network::load(device, weights)?, Pass::new(device, false));
    let variables = network.variables(&pass)?;
    let logits = network.forward(&mut pass, &variables, &batch, 0.0, Random::new(0, "unused"))?;
    let padded =
        Array2::from_shape_vec((graph.nodes(), logits.width), device.download(&logits.values)?)?;
    Ok(padded.slice(s![.., ..weights.architecture.classes.len()]).to_owned())
}
