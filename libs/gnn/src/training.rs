//! Training steps.

use anyhow::{Context, Result, ensure};
use renorm_graph::Random;

use crate::backend::{Backend, Buffer};
use crate::network::Network;
use crate::optimizer::Moments;
use crate::tape::Pass;
use crate::{Batch, Method, Schedule, Weights};

#[derive(Clone, Copy)]
pub struct Settings {
    pub steps: usize,
    pub method: Method,
    pub schedule: Schedule,
    pub learning_rate: f64,
    pub weight_decay: f64,
    pub dropout: f32,
}

pub struct Trainer<B: Backend> {
    device: B,
    weights: Weights,
    network: Network<B>,
    moments: Vec<Moments<B>>,
    settings: Settings,
    random: Random,
    /// Each step's loss, as terms to add up. They stay on the device until they are asked for.
    losses: Vec<Buffer<B>>,
}

impl<B: Backend> Trainer<B> {
    pub fn new(device: &B, weights: Weights, settings: Settings, random: Random) -> Result<Self> {
        let network = Network::load(device, &weights)?;
        let moments = network.parameters.iter().map(|p| Moments::new(settings.method, p));
        let moments = moments.collect::<Result<_>>()?;
        Ok(Self {
            device: device.clone(),
            weights,
            network,
            moments,
            settings,
            random,
            losses: vec![],
        })
    }

    pub fn step(&mut self, batch: &Batch<B>) -> Result<()> {
        let Settings { steps, schedule, learning_rate, weight_decay, dropout, .. } = self.settings;
        let (step, targets) = (self.losses.len(), batch.targets.as_ref().context("no labels")?);

        let mut pass = Pass::new(&self.device, true);
        let variables = self.network.variables(&pass)?;
        let logits =
            self.network.forward(&mut pass, &variables, batch, dropout, self.random.of(step))?;
        let classes = self.network.architecture.classes.len();
        let (loss, gradient) = self.device.cross_entropy(
            &logits.values,
            classes,
            &targets.classes,
            &targets.shares,
        )?;
        self.losses.push(loss);

        let mut gradients = pass.backward(&logits, gradient)?;
        let rate = learning_rate * schedule.share(step, steps);
        let parameters = self.network.parameters.iter_mut().zip(&mut self.moments);
        for ((parameter, moments), variable) in parameters.zip(&variables) {
            if let Some(gradient) = variable.take_gradient(&mut gradients)? {
                moments.update(parameter, &gradient, step, rate, weight_decay)?;
            }
        }
        Ok(())
    }

    /// The weights and each step's loss. Training that diverged is an error, never a result.
    pub fn finish(mut self) -> Result<(Weights, Vec<f32>)> {
        const ADVICE: &str = "lower `learning_rate`, or scale the features";
        let mut losses = Vec::new();
        for (step, terms) in (1..).zip(&self.losses) {
            let loss: f32 = self.device.download(terms)?.iter().sum();
            ensure!(loss.is_finite(), "the loss became {loss} at step {step}; {ADVICE}");
            losses.push(loss);
        }
        self.network.save(&mut self.weights)?;
        let finite = self.weights.tensors.values().flatten().all(|weight| weight.is_finite());
        ensure!(finite, "the weights are no longer finite; {ADVICE}");
        Ok((self.weights, losses))
    }
}
