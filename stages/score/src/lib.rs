//! `score`: accuracy and macro-F1 of predictions, on the labelled nodes.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use renorm_graph::{Labels, Predictions, kind};
use renorm_stage::{Code, Input, Output, Outputs, Scores, Stage, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

renorm_stage::code!();

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Score {}

impl Stage for Score {
    const NAME: &str = "score";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] = &[
        Input::new("predictions", &[kind::PREDICTIONS]),
        Input::new("labels", &[kind::TEST_LABELS, kind::TRAINING_LABELS]),
    ];
    const OUTPUTS: &[Output] = &[Scores::OUTPUT];

    fn run(&self, task: &Task) -> Result<Outputs> {
        let predicted = task.input::<Predictions>("predictions")?.labels;
        let labels: Labels = task.input("labels")?;
        ensure!(
            predicted.len() == labels.0.len(),
            "the predictions and labels are of different graphs"
        );
        ensure!(labels.known().next().is_some(), "there are no labels to score against");
        let (accuracy, macro_f1) =
            measure(labels.known().map(|(node, truth)| (predicted[node as usize], truth)));
        Ok(Scores::from_iter([("accuracy", accuracy), ("macro_f1", macro_f1)]).into())
    }
}

/// As in scikit-learn, F1 is averaged over the classes that are either true or predicted.
fn measure(predicted_and_true: impl Iterator<Item = (u32, u32)>) -> (f64, f64) {
    // F1 = 2 hits / mentions, where a class is mentioned by each prediction and each truth.
    let mut hits_and_mentions: BTreeMap<u32, (f64, f64)> = BTreeMap::new();
    let (mut hits, mut total) = (0.0, 0.0);
    for (predicted, truth) in predicted_and_true {
        let hit = f64::from(predicted == truth);
        (hits, total) = (hits + hit, total + 1.0);
        for class in [predicted, truth] {
            let (doubled_hits, mentions) = hits_and_mentions.entry(class).or_default();
            (*doubled_hits, *mentions) = (*doubled_hits + hit, *mentions + 1.0);
        }
    }
    let f1: f64 =
        hits_and_mentions.values().map(|(doubled_hits, mentions)| doubled_hits / mentions).sum();
    (hits / total, f1 / hits_and_mentions.len() as f64)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_class_that_is_only_predicted_counts_as_zero() {
        let (accuracy, f1) = super::measure([(0, 0), (0, 0), (0, 1), (1, 1), (9, 1)].into_iter());
        assert_eq!((accuracy, f1), (0.6, (0.8 + 0.5 + 0.0) / 3.0));
    }
}
