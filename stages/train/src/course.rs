//! The training loop: lessons in turn, checkpoints, and early stopping.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use renorm_gnn::{Backend, Batch, Settings, Targets, Trainer, Weights};
use renorm_graph::Random;

use crate::lessons::Lessons;

/// The steps in a round, where lessons never repeat.
const ENDLESS_ROUND: usize = 8;

/// A lesson on the device.
struct Prepared<B: Backend> {
    batch: Batch<B>,
    training: Targets<B>,
    /// With the sum of their weights.
    validation: Option<(Targets<B>, f32)>,
}

pub struct Course<'a, B: Backend> {
    device: &'a B,
    initial: Weights,
    lessons: Lessons,
    class_weights: Vec<f32>,
    prepared: BTreeMap<usize, Prepared<B>>,
}

pub struct Rules {
    pub settings: Settings,
    /// The steps without a better validation loss after which training stops; `None` for never.
    pub patience: Option<usize>,
    pub checkpoints: usize,
    pub random: Random,
}

pub struct Trained {
    pub weights: Weights,
    pub losses: Vec<f32>,
    /// The step whose weights these are, and their validation loss, under early stopping.
    pub best: Option<(usize, f32)>,
}

impl<'a, B: Backend> Course<'a, B> {
    pub fn new(
        device: &'a B,
        initial: Weights,
        lessons: Lessons,
        class_weights: Vec<f32>,
    ) -> Result<Self> {
        let mut course =
            Self { device, initial, lessons, class_weights, prepared: BTreeMap::new() };
        // Making several lessons is sampling, which counts as training time. Making one is not.
        if course.lessons.count() == Some(1) {
            course.lesson(0)?;
        }
        Ok(course)
    }

    fn lesson(&mut self, index: usize) -> Result<&Prepared<B>> {
        let slot = match self.prepared.entry(index) {
            Entry::Occupied(found) => return Ok(found.into_mut()),
            Entry::Vacant(slot) => slot,
        };
        let (lesson, architecture) = (self.lessons.take(index), &self.initial.architecture);
        let targets = |labels| {
            Targets::new(self.device, architecture, &lesson.graph, labels, &self.class_weights)
        };
        let [training, validation] = &lesson.labels;
        let weight =
            |(_, label)| self.class_weights[architecture.classes.partition_point(|&c| c < label)];
        let weight: f32 = validation.known().map(weight).sum();
        Ok(slot.insert(Prepared {
            batch: Batch::for_training(
                self.device,
                &self.initial,
                &lesson.graph,
                &lesson.features,
            )?,
            training: targets(training)?,
            validation: (weight > 0.0)
                .then(|| targets(validation))
                .transpose()?
                .map(|t| (t, weight)),
        }))
    }

    pub fn run(mut self, rules: Rules, progress: impl Fn(u64, u64)) -> Result<Trained> {
        let Rules { settings, patience, checkpoints, random } = rules;
        let mut trainer =
            Trainer::new(self.device, self.initial.clone(), settings, random.named("dropout"))?;
        let (steps, repeat) = (settings.steps, self.lessons.count());
        // A round is one pass over the lessons; the validation loss is taken after each.
        let round = repeat.unwrap_or(ENDLESS_ROUND).min(steps.max(1));
        let (mut kept, mut best, mut order) = (BTreeMap::new(), None, Vec::new());
        for step in 1..=steps {
            if order.is_empty() {
                order = random.named("order").of(step).permutation(round);
            }
            let drawn = order.pop().expect("a lesson is left") as usize;
            let index = if repeat.is_some() { drawn } else { step - 1 };
            let lesson = self.lesson(index)?;
            trainer.step(&lesson.batch, &lesson.training)?;
            // The first round's lessons come again, or serve for validation.
            if index >= round || round == steps && patience.is_none() {
                self.prepared.remove(&index);
            }
            progress(step as u64, steps as u64);

            if step * checkpoints / steps > (step - 1) * checkpoints / steps {
                kept.insert(step as u32, trainer.weights()?.tensors);
            }
            if let Some(patience) = patience.filter(|_| order.is_empty() || step == steps) {
                let loss = self.validation_loss(&mut trainer)?;
                match best {
                    Some((at, least, _)) if loss >= least && step - at >= patience => break,
                    Some((_, least, _)) if loss >= least => {}
                    _ => best = Some((step, loss, trainer.snapshot())),
                }
            }
        }
        let best = best.map(|(step, loss, snapshot)| {
            trainer.restore(snapshot);
            (step, loss)
        });
        let weights = Weights { checkpoints: kept, ..trainer.weights()? };
        Ok(Trained { weights, losses: trainer.losses()?.to_vec(), best })
    }

    fn validation_loss(&self, trainer: &mut Trainer<B>) -> Result<f32> {
        let (mut sum, mut total) = (0.0, 0.0);
        for Prepared { batch, validation, .. } in self.prepared.values() {
            if let Some((targets, weight)) = validation {
                (sum, total) = (sum + weight * trainer.loss(batch, targets)?, total + weight);
            }
        }
        anyhow::ensure!(total > 0.0, "no validation label is among the nodes that are trained on");
        Ok(sum / total)
    }
}
