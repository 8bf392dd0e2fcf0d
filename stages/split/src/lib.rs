//! `split`: training and test labels, as separate artifacts.

use anyhow::{Result, ensure};
use renorm_graph::{Labels, Nodes, Random, Role, kind};
use renorm_stage::{Code, Input, Mistake, Needs, Output, Outputs, Stage, Task, require};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

renorm_stage::code!();

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Split {
    method: Method,
    /// The share of the labelled nodes to train on.
    train: f64,
    seed: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Method {
    /// Not stratified: that would let the test labels decide which nodes train.
    Random,
    Published,
}

impl Default for Split {
    fn default() -> Self {
        Self { method: Method::Random, train: 0.6, seed: 0 }
    }
}

impl Stage for Split {
    const NAME: &str = "split";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] = &[
        // Splitting training labels again sets some aside for choosing settings.
        Input::new("labels", &[kind::LABELS, kind::TRAINING_LABELS]),
        Input::new("nodes", &[kind::NODES]),
    ];
    const OUTPUTS: &[Output] = &[
        Output::new("train", kind::TRAINING_LABELS),
        Output::new("test", kind::TEST_LABELS),
        Output::optional("validation", kind::TEST_LABELS),
    ];

    fn check(&self) -> Result<(), Mistake> {
        require(self.train > 0.0 && self.train <= 1.0, "train", "a share above 0 and at most 1")
    }

    fn needs(&self) -> Needs {
        Needs::ignoring(match self.method {
            Method::Random => &["nodes"],
            Method::Published => &["train", "seed"],
        })
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let labels: Labels = task.input("labels")?;
        ensure!(labels.known().next().is_some(), "no node has a label");
        let mut outputs = Outputs::default();
        let [train, test] = match self.method {
            Method::Random => labels.split(self.train, Random::new(self.seed, Self::NAME)),
            Method::Published => {
                let Nodes { roles, .. } = task.input("nodes")?;
                ensure!(
                    roles.len() == labels.0.len(),
                    "`labels` and `nodes` are of different graphs"
                );
                ensure!(roles.contains(&Some(Role::Train)), "the dataset has no published split");
                let with = |role| (0..).zip(&roles).filter(move |&(_, &own)| own == Some(role));
                let only = |role| labels.only(with(role).map(|(node, _)| node));
                outputs = outputs.with("validation", &only(Role::Validation));
                [Role::Train, Role::Test].map(only)
            }
        };
        Ok(outputs.with("train", &train).with("test", &test))
    }
}
