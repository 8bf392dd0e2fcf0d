//! Training steps.

use anyhow::{Result, ensure};
use renorm_graph::Random;

use crate::backend::{Backend, Buffer, Flat};
use crate::network::Network;
use crate::optimizer::Moments;
use crate::tape::{Pass, Variable};
use crate::{Batch, Method, Schedule, Targets, Weights};

/// Losses stay on the device for this many steps, so that a GPU need not wait for the host.
const UNREAD_STEPS: usize = 100;
const ADVICE: &str = "lower `learning_rate`, or scale the features";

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
    initial: Weights,
    network: Network<B>,
    moments: Vec<Moments<B>>,
    settings: Settings,
    random: Random,
    losses: Vec<f32>,
    /// The losses of the latest steps, each as terms to add up.
    unread: Vec<Buffer<B>>,
}

/// The parameters at some step. They are copied only when the next step changes them.
pub struct Snapshot<B: Backend>(Vec<Flat<B>>);

/// A forward pass, up to the loss.
struct Evaluated<B: Backend> {
    variables: Vec<Variable<B>>,
    logits: Variable<B>,
    loss: Buffer<B>,
    gradient: Buffer<B>,
}

impl<B: Backend> Trainer<B> {
    pub fn new(device: &B, initial: Weights, settings: Settings, random: Random) -> Result<Self> {
        let network = Network::load(device, &initial)?;
        let moments = network.parameters.iter().map(|p| Moments::new(settings.method, p));
        let (moments, device) = (moments.collect::<Result<_>>()?, device.clone());
        Ok(Self {
            device,
            initial,
            network,
            moments,
            settings,
            random,
            losses: vec![],
            unread: vec![],
        })
    }

    fn steps_taken(&self) -> usize {
        self.losses.len() + self.unread.len()
    }

    fn evaluate(
        &mut self,
        pass: &mut Pass<B>,
        batch: &Batch<B>,
        targets: &Targets<B>,
        dropout: f32,
    ) -> Result<Evaluated<B>> {
        let (variables, random) =
            (self.network.variables(pass)?, self.random.of(self.steps_taken()));
        let logits =
            self.network.forward(pass, &variables, (batch, &targets.hop), dropout, random)?;
        let classes = self.network.architecture.classes.len();
        let (loss, gradient) = self.device.cross_entropy(
            &logits.values,
            classes,
            &targets.classes,
            &targets.shares,
        )?;
        Ok(Evaluated { variables, logits, loss, gradient })
    }

    pub fn step(&mut self, batch: &Batch<B>, targets: &Targets<B>) -> Result<()> {
        let Settings { steps, schedule, learning_rate, weight_decay, dropout, .. } = self.settings;
        let (step, mut pass) = (self.steps_taken(), Pass::new(&self.device, true));
        let Evaluated { variables, logits, loss, gradient } =
            self.evaluate(&mut pass, batch, targets, dropout)?;
        self.unread.push(loss);

        let mut gradients = pass.backward(&logits, gradient)?;
        let rate = learning_rate * schedule.share(step, steps);
        let parameters = self.network.parameters.iter_mut().zip(&mut self.moments);
        for ((parameter, moments), variable) in parameters.zip(&variables) {
            if let Some(gradient) = variable.take_gradient(&mut gradients)? {
                moments.update(parameter, &gradient, step, rate, weight_decay)?;
            }
        }
        if self.unread.len() == UNREAD_STEPS {
            self.losses()?;
        }
        Ok(())
    }

    /// The loss at the present weights, without dropout.
    pub fn loss(&mut self, batch: &Batch<B>, targets: &Targets<B>) -> Result<f32> {
        let evaluated = self.evaluate(&mut Pass::new(&self.device, false), batch, targets, 0.0)?;
        Ok(self.device.download(&evaluated.loss)?.iter().sum())
    }

    /// The loss of each step so far. Training that diverged is an error, never a result.
    pub fn losses(&mut self) -> Result<&[f32]> {
        for terms in self.unread.drain(..) {
            let (loss, step) =
                (self.device.download(&terms)?.iter().sum::<f32>(), self.losses.len() + 1);
            ensure!(loss.is_finite(), "the loss became {loss} at step {step}; {ADVICE}");
            self.losses.push(loss);
        }
        Ok(&self.losses)
    }

    pub fn snapshot(&self) -> Snapshot<B> {
        Snapshot(self.network.parameters.clone())
    }

    pub fn restore(&mut self, snapshot: Snapshot<B>) {
        self.network.parameters = snapshot.0;
    }

    pub fn weights(&mut self) -> Result<Weights> {
        self.losses()?;
        let mut weights = self.initial.clone();
        self.network.save(&mut weights)?;
        let finite = weights.tensors.values().flatten().all(|weight| weight.is_finite());
        ensure!(finite, "the weights are no longer finite; {ADVICE}");
        Ok(weights)
    }
}
