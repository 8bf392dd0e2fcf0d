//! The pipeline of `fit`: how the labels are split, what is compared, and what is trained last.
//!
//! Candidates are compared on validation labels. Unless those are the user's own, the best is then
//! trained again with them. Test labels are only ever scored.

use std::fmt;

use anyhow::Result;
use renorm_stage::Artifact;
use serde::Serialize;

use super::Training;
use crate::commands::single::{Finished, Job, Session};

/// Up to this many nodes, training on all of a graph costs less than embedding it and comparing levels.
const DIRECT_NODES: f64 = 50_000.0;
/// About how many nodes a step of each level that is compared trains on.
const STEP_NODES: [f64; 3] = [64_000.0, 16_000.0, 4_000.0];
const ALPHAS: [f64; 3] = [0.5, 0.8, 0.95];
const VALIDATION_SHARE: f64 = 0.2;
/// With fewer labels, none can be spared.
const MIN_LABELS: f64 = 20.0;

#[derive(Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Candidate {
    Network { model: String, level: u32 },
    Propagation { alpha: f64 },
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Network { model, level: 0 } => write!(f, "{model}, on the whole graph"),
            Self::Network { model, level } => write!(f, "{model}, at level {level}"),
            Self::Propagation { alpha } => write!(f, "label propagation, with alpha {alpha}"),
        }
    }
}

/// A step and one of its outputs.
#[derive(Clone, Copy)]
pub struct Wire(&'static str, &'static str);

impl Wire {
    pub fn output<A: Artifact>(self, made: &Finished) -> Result<A> {
        made.output(self.0, self.1)
    }
}

impl fmt::Display for Wire {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

pub struct Search<'a> {
    job: Job,
    options: &'a Training,
    pub has_features: bool,
    pub is_large: bool,
    pub has_own_split: bool,
    /// What the last model learns from, and what it is scored on.
    pub training: Wire,
    pub test: Option<Wire>,
    /// The same for the candidates.
    validation: Option<[Wire; 2]>,
    models: Vec<String>,
    levels: Vec<u32>,
}

impl<'a> Search<'a> {
    /// `job` has the step `read`, which `read` has run.
    pub fn new(mut job: Job, read: &Finished, options: &'a Training) -> Self {
        let count = |name: &str| read.measure("read", name);
        let mut split = |name: &'static str, labels: Wire, held_out: f64| {
            job.step(&format!(
                "{name}: {{uses: split, labels: {labels}, train: {}, seed: {}}}",
                1.0 - held_out,
                options.seed
            ));
            [Wire(name, "train"), Wire(name, "test")]
        };
        let has_own_split = count("train_labels").is_some();
        let mut own = ["test_labels", "val_labels"]
            .into_iter()
            .zip([Wire("own", "test"), Wire("own", "validation")]);
        let mut next_own =
            || own.find(|(name, _)| has_own_split && count(name).is_some()).map(|found| found.1);
        let (mut training, mut labels) = match count("train_labels") {
            Some(labels) => (Wire("own", "train"), labels),
            None => (Wire("read", "labels"), count("labelled").unwrap_or(0.0)),
        };
        let mut test = next_own();
        if test.is_none() {
            let share = if labels >= MIN_LABELS && (options.test * labels).round() >= 1.0 {
                options.test
            } else {
                0.0
            };
            let [rest, held_out] = split("hold_out", training, share);
            (training, test, labels) =
                (rest, (share > 0.0).then_some(held_out), labels * (1.0 - share));
        }

        let nodes = count("nodes").unwrap_or(0.0);
        let (has_features, is_large) = (count("inputs").is_some(), nodes > DIRECT_NODES);
        let by_size = STEP_NODES
            .map(|step| if is_large { (nodes / step).log2().round().max(2.0) as u32 } else { 0 });
        let levels =
            distinct(if options.level.is_empty() { by_size.into() } else { options.level.clone() });
        let usual = vec!["gcn".into(), "sage".into()];
        let models = distinct(if options.model.is_empty() { usual } else { options.model.clone() });
        let has_choice =
            models.len() * levels.len() > 1 || !has_features && options.model.is_empty();
        let drawn = || {
            (has_choice && labels >= MIN_LABELS)
                .then(|| split("validate", training, VALIDATION_SHARE))
        };
        let validation = next_own().map(|own| [training, own]).or_else(drawn);
        if has_own_split {
            job.step("own: {uses: split, labels: read, nodes: read, method: published}");
        }
        let device = &options.device;
        let effort = if has_features || is_large { "draft" } else { "full" };
        if !has_features || levels != [0] {
            job.step(&format!(
                "embed: {{graph: read, effort: {effort}, device: {device}, seed: {}}}",
                options.seed
            ));
        }
        Self {
            job,
            options,
            has_features,
            is_large,
            has_own_split,
            training,
            test,
            validation,
            models,
            levels,
        }
    }

    fn propagates(&self) -> bool {
        !self.has_features && self.options.model.is_empty()
    }

    /// Each candidate, and its accuracy on the validation labels if there are any.
    pub fn compare(&mut self, session: &mut Session) -> Result<Vec<(Candidate, Option<f64>)>> {
        let network = |model: &String, level| Candidate::Network { model: model.clone(), level };
        let alphas = ALPHAS
            .iter()
            .filter(|_| self.propagates())
            .map(|&alpha| Candidate::Propagation { alpha });
        let networks = self
            .models
            .iter()
            .flat_map(|model| self.levels.iter().map(move |&level| network(model, level)));
        let mut candidates: Vec<Candidate> = alphas.chain(networks).collect();
        if !self.has_features {
            self.job.step("structure: {graph: read, coordinates: embed}");
        }
        let Some([training, validation]) = self.validation else {
            return Ok(vec![(candidates.remove(0), None)]);
        };

        self.job.axis("model", &self.models).axis("level", &self.levels);
        self.network("candidate", "$model", "$level", training, Some(validation));
        if self.propagates() {
            self.job.axis("alpha", &ALPHAS);
            self.propagation("spread", "$alpha", training, Some(validation));
        }
        let made = session.probe(&self.job)?;
        let scores = made.tasks("spread_score").chain(made.tasks("candidate_score"));
        Ok(candidates
            .into_iter()
            .zip(scores.map(|task| task.measures.get("accuracy").copied()))
            .collect())
    }

    /// The whole job, with the steps `final` and `control` and their `_score`s.
    pub fn conclude(&mut self, best: &Candidate) -> Job {
        match best {
            Candidate::Propagation { alpha } => {
                self.propagation("final", &alpha.to_string(), self.training, self.test)
            }
            Candidate::Network { model, level } => {
                self.network("final", model, &level.to_string(), self.training, self.test);
                if self.has_features && self.test.is_some() {
                    self.network("control", "mlp", &level.to_string(), self.training, self.test);
                }
            }
        }
        self.job.clone()
    }

    fn network(
        &mut self,
        name: &str,
        model: &str,
        level: &str,
        training: Wire,
        scored: Option<Wire>,
    ) {
        let Training { epochs, seed, device, .. } = self.options;
        let (features, scaling) =
            if self.has_features { ("read", "shifted") } else { ("structure", "centred") };
        let coordinates = if self.levels == [0] { "" } else { "coordinates: embed, " };
        let replica = format!("{name}_replica");
        self.job
            .step(&format!("{replica}: {{uses: renormalize, graph: read, {coordinates}method: arcs, level: {level}}}"))
            .step(&format!(
                "{name}: {{uses: train, graph: {replica}, blocks: {replica}, features: {features}, labels: {training}, \
                 model: {model}, scaling: {scaling}, epochs: {epochs}, seed: {seed}, device: {device}}}"
            ));
        if let Some(labels) = scored {
            let inputs = format!("weights: {name}, graph: read, features: {features}");
            self.job
                .step(&format!("{name}_transfer: {{uses: transfer, {inputs}, device: {device}}}"));
            self.score(name, &format!("{name}_transfer"), labels);
        }
    }

    fn propagation(&mut self, name: &str, alpha: &str, training: Wire, scored: Option<Wire>) {
        self.job.step(&format!(
            "{name}: {{uses: propagate, graph: read, labels: {training}, alpha: {alpha}}}"
        ));
        scored.into_iter().for_each(|labels| self.score(name, name, labels));
    }

    fn score(&mut self, name: &str, predictions: &str, labels: Wire) {
        self.job.step(&format!(
            "{name}_score: {{uses: score, predictions: {predictions}, labels: {labels}}}"
        ));
    }
}

fn distinct<T: Ord>(mut values: Vec<T>) -> Vec<T> {
    values.sort();
    values.dedup();
    values
}
