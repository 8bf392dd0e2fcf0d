//! `train`: a network's weights, from a replica.

mod course;
mod lessons;

use anyhow::{Result, ensure};
use renorm_device::Device;
use renorm_gnn::{
    Architecture, Backend, ClassWeights, Cpu, Method, Model, Scaler, Scaling, Schedule, Settings,
    WEIGHTS, Weights, cuda,
};
use renorm_graph::{Labels, Random, Recipe, Sparse, Usage, kind};
use renorm_stage::{
    Code, Input, Kind, Mistake, Needs, Output, Outputs, Size, Stage, Table, Task, require,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::course::{Course, Rules, Trained};
use crate::lessons::Lessons;

renorm_stage::code!();

const MAX_CLASSES: usize = 10_000;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Train {
    model: Model,
    layers: u32,
    hidden: u32,
    heads: u32,
    scaling: Scaling,
    epochs: u32,
    optimizer: Method,
    learning_rate: f64,
    schedule: Schedule,
    weight_decay: f64,
    dropout: f32,
    class_weights: ClassWeights,
    /// The share of the training labels that is held out to stop early by.
    validation: f64,
    patience: u32,
    /// How many times, evenly over the steps, the weights are kept too.
    checkpoints: u32,
    device: Device,
    seed: u64,
}

impl Default for Train {
    fn default() -> Self {
        Self {
            model: Model::Gcn,
            layers: 2,
            hidden: 32,
            heads: 1,
            scaling: Scaling::Centred,
            epochs: 200,
            optimizer: Method::Adam,
            learning_rate: 0.01,
            schedule: Schedule::Cosine,
            weight_decay: 5e-4,
            dropout: 0.2,
            class_weights: ClassWeights::None,
            validation: 0.0,
            patience: 30,
            checkpoints: 0,
            device: Device::Cpu,
            seed: 0,
        }
    }
}

impl Stage for Train {
    const NAME: &str = "train";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] = &[
        Input::new("graph", &[kind::GRAPH]),
        Input::new("blocks", &[kind::BLOCKS]),
        Input::new("features", &[kind::FEATURES]),
        Input::new("labels", &[kind::TRAINING_LABELS]),
    ];
    const OUTPUTS: &[Output] =
        &[Output::new("weights", WEIGHTS), Output::new("losses", Kind::TABLE)];

    fn check(&self) -> Result<(), Mistake> {
        require((1..=64).contains(&self.layers), "layers", "from 1 to 64")?;
        require((1..=4096).contains(&self.hidden), "hidden", "from 1 to 4,096")?;
        let divides = self.model != Model::Gat || self.hidden.is_multiple_of(self.heads);
        require(
            (1..=64).contains(&self.heads) && divides,
            "heads",
            "a divisor of `hidden`, at most 64",
        )?;
        require(self.epochs <= 1_000_000, "epochs", "at most 1,000,000")?;
        require((0.0..=0.9).contains(&self.validation), "validation", "a share from 0 to 0.9")?;
        require(self.checkpoints <= 1000, "checkpoints", "at most 1,000")?;
        require(self.learning_rate > 0.0, "learning_rate", "above 0")?;
        require(self.weight_decay >= 0.0, "weight_decay", "0 or more")?;
        require((0.0..1.0).contains(&self.dropout), "dropout", "at least 0 and below 1")
    }

    fn needs(&self) -> Needs {
        let heads = (self.model != Model::Gat).then_some("heads");
        let patience = (self.validation == 0.0).then_some("patience");
        Needs { ignored: heads.into_iter().chain(patience).collect(), ..Needs::default() }
    }

    fn memory(&self, input: &dyn Fn(&str) -> Size) -> u64 {
        let per_node = 4 * u64::from(self.hidden) * u64::from(3 * self.layers + 2);
        input("blocks").rows * per_node + input("graph").rows * 100 * u64::from(self.heads)
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        match self.device {
            Device::Cpu => self.train(&Cpu::default(), task),
            Device::Cuda => self.train(&cuda()?, task),
        }
    }
}

impl Train {
    fn train<B: Backend>(&self, device: &B, task: &Task) -> Result<Outputs> {
        let (features, labels): (Sparse, Labels) = (task.input("features")?, task.input("labels")?);
        ensure!(features.width() > 0, "the features have no columns");
        let classes = labels.classes();
        ensure!(!classes.is_empty(), "there are no training labels");
        ensure!(
            classes.len() <= MAX_CLASSES,
            "{} classes; the limit is {MAX_CLASSES}",
            classes.len()
        );

        let architecture = Architecture {
            model: self.model,
            features: features.width(),
            hidden: self.hidden as usize,
            layers: self.layers as usize,
            heads: self.heads as usize,
            classes,
        };
        // Scaling comes before pooling, so a block has the mean of what its members will show the
        // deployed network.
        let (scaler, features) = Scaler::fit(self.scaling, features);
        let random = Random::new(self.seed, Self::NAME);
        let initial = Weights::initial(architecture, scaler, random.named("weights"));

        let recipe: Recipe = task.input("blocks")?;
        let (mut steps, mut learning_rate) = (self.epochs as usize, self.learning_rate);
        let mut weight_decay = self.weight_decay;
        // The recipes that see each label only a few times take longer steps.
        match recipe.usage {
            Usage::Pooled | Usage::Resampled => {}
            Usage::Parts(_) => {
                (learning_rate, weight_decay) = (2.0 * learning_rate, weight_decay / 2.0)
            }
            Usage::Short(ratio) => {
                steps = (steps as f64 / ratio).ceil() as usize;
                learning_rate *= ratio.sqrt();
            }
        }
        // Renumbering pays once a hidden layer outgrows the cache, and there are steps enough.
        let localize_from =
            if steps >= 100 { 3_000_000 / self.hidden as usize } else { usize::MAX };
        let options = lessons::Options { validation: self.validation, localize_from, random };
        let course = task.timed("prepare_seconds", || {
            let lessons = Lessons::new(recipe, task.input("graph")?, features, labels, options)?;
            let class_weights =
                self.class_weights.of(&initial.architecture.classes, lessons.labels());
            Course::new(device, initial, lessons, class_weights)
        })?;

        let rules = Rules {
            settings: Settings {
                steps,
                method: self.optimizer,
                schedule: self.schedule,
                learning_rate,
                weight_decay,
                dropout: self.dropout,
            },
            patience: (self.validation > 0.0).then_some(self.patience as usize),
            checkpoints: self.checkpoints as usize,
            random,
        };
        let progress = |done, total| task.host.progress(done, total);
        let Trained { weights, losses, best } =
            task.timed("train_seconds", || course.run(rules, progress))?;

        let mut outputs = Outputs::default()
            .with("weights", &weights)
            .measure("train_loss", losses.last().map_or(f64::NAN, |&loss| loss.into()))
            .measure("steps", losses.len() as f64)
            .with("losses", &Table::default().with("loss", losses));
        if let Some((step, loss)) = best {
            outputs =
                outputs.measure("best_step", step as f64).measure("validation_loss", loss.into());
        }
        Ok(outputs)
    }
}
