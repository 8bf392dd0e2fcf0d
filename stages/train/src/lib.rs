//! `train`: a network's weights, from a replica.

use anyhow::{Result, ensure};
use renorm_gnn::{
    Architecture, Backend, Batch, Cpu, Device, Method, Model, Scaler, Scaling, Schedule, Settings,
    Trainer, WEIGHTS, Weights,
};
use renorm_graph::{Blocks, Graph, Labels, Random, Sparse, kind};
use renorm_stage::{Code, Input, Mistake, Needs, Output, Outputs, Size, Stage, Task, require};
use serde::{Deserialize, Serialize};

renorm_stage::code!();

const MAX_CLASSES: usize = 10_000;

#[derive(Serialize, Deserialize)]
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
            weight_decay: 0.0,
            dropout: 0.5,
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
    const OUTPUTS: &[Output] = &[Output::new("weights", WEIGHTS)];

    fn check(&self) -> Result<(), Mistake> {
        require((1..=64).contains(&self.layers), "layers", "from 1 to 64")?;
        require((1..=4096).contains(&self.hidden), "hidden", "from 1 to 4,096")?;
        let divides = self.model != Model::Gat || self.hidden.is_multiple_of(self.heads);
        require(
            (1..=64).contains(&self.heads) && divides,
            "heads",
            "a divisor of `hidden`, at most 64",
        )?;
        require((1..=1_000_000).contains(&self.epochs), "epochs", "from 1 to 1,000,000")?;
        require(self.learning_rate > 0.0, "learning_rate", "above 0")?;
        require(self.weight_decay >= 0.0, "weight_decay", "0 or more")?;
        require((0.0..1.0).contains(&self.dropout), "dropout", "at least 0 and below 1")
    }

    fn needs(&self) -> Needs {
        Needs::ignoring(if self.model == Model::Gat { &[] } else { &["heads"] })
    }

    fn memory(&self, input: &dyn Fn(&str) -> Size) -> u64 {
        let per_node = 4 * u64::from(self.hidden) * u64::from(3 * self.layers + 2);
        input("blocks").rows * per_node + input("graph").rows * 100 * u64::from(self.heads)
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        match self.device {
            Device::Cpu => self.train(&Cpu::default(), task),
        }
    }
}

impl Train {
    fn train<B: Backend>(&self, device: &B, task: &Task) -> Result<Outputs> {
        let (graph, blocks): (Graph, Blocks) = (task.input("graph")?, task.input("blocks")?);
        let (features, labels): (Sparse, Labels) = (task.input("features")?, task.input("labels")?);
        let nodes = blocks.block_of().len();
        ensure!(
            blocks.count() == graph.nodes() && features.rows() == nodes && labels.0.len() == nodes,
            "`graph` must be the replica that `blocks` describes, and `features` and `labels` \
             those of the graph that it was made from"
        );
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
        let weights = Weights::initial(architecture, scaler, random.named("weights"));
        let labels = blocks.majority(&labels, random.named("ties"));
        let batch = Batch::new(device, &weights, &graph, &blocks.mean(&features), Some(&labels))?;
        drop((graph, features));

        let settings = Settings {
            steps: self.epochs as usize,
            method: self.optimizer,
            schedule: self.schedule,
            learning_rate: self.learning_rate,
            weight_decay: self.weight_decay,
            dropout: self.dropout,
        };
        let mut trainer = Trainer::new(device, weights, settings, random.named("dropout"))?;
        let (weights, losses) = task.timed("train_seconds", || {
            for epoch in 1..=self.epochs {
                trainer.step(&batch)?;
                task.host.progress(epoch.into(), self.epochs.into());
            }
            trainer.finish()
        })?;
        let loss = losses[losses.len() - 1];
        Ok(Outputs::default().with("weights", &weights).measure("train_loss", loss.into()))
    }
}
