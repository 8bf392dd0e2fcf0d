//! How well a fitted model does on the labels that it never saw.

use anyhow::Result;
use renorm_graph::Labels;
use renorm_stage::Table;
use serde::Serialize;

use super::search::{Candidate, Search};
use crate::commands::single::Finished;
use crate::store::RunId;
use crate::terminal::columns;

#[derive(Serialize)]
pub struct Report {
    run: RunId,
    nodes: u64,
    edges: u64,
    /// `own` or `random`.
    split: &'static str,
    training_labels: usize,
    test_labels: u32,
    #[serde(flatten)]
    chosen: Candidate,
    accuracy: Option<f64>,
    macro_f1: Option<f64>,
    /// Of always giving the commonest class of the training labels.
    majority_accuracy: Option<f64>,
    /// Of the same network without the graph.
    features_only_accuracy: Option<f64>,
    classes: Vec<Class>,
    candidates: Vec<Compared>,
    /// What was done to the input.
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Class {
    name: String,
    test_labels: u32,
    precision: Option<f64>,
    recall: Option<f64>,
}

#[derive(Serialize)]
struct Compared {
    #[serde(flatten)]
    candidate: Candidate,
    validation_accuracy: Option<f64>,
}

impl Report {
    pub fn new(
        made: &Finished,
        search: &Search,
        names: &[String],
        chosen: &Candidate,
        compared: &[(Candidate, Option<f64>)],
    ) -> Result<Self> {
        let mut counts = vec![0; names.len()];
        search
            .training
            .output::<Labels>(made)?
            .known()
            .for_each(|(_, class)| counts[class as usize] += 1);
        let commonest =
            (0..names.len()).rev().max_by_key(|&class| counts[class]).map(|class| &names[class]);
        let share = |part: u32, whole: u32| (whole > 0).then(|| f64::from(part) / f64::from(whole));

        let mut classes = Vec::new();
        if search.test.is_some() {
            let table: Table = made.output("final_score", "classes")?;
            let [class, truths, predicted, hits] =
                ["class", "true", "predicted", "hits"].map(|name| table.column::<u32>(name));
            let (class, truths, predicted, hits) = (class?, truths?, predicted?, hits?);
            classes.extend((0..table.rows()).map(|row| Class {
                name: names[class[row] as usize].clone(),
                test_labels: truths[row],
                precision: share(hits[row], predicted[row]),
                recall: share(hits[row], truths[row]),
            }));
        }
        let test_labels = classes.iter().map(|class| class.test_labels).sum();
        let of_commonest = classes
            .iter()
            .find(|class| Some(&class.name) == commonest)
            .map_or(0, |class| class.test_labels);
        let compared = compared
            .iter()
            .cloned()
            .map(|(candidate, validation_accuracy)| Compared { candidate, validation_accuracy });
        let [nodes, edges] =
            ["nodes", "edges"].map(|name| made.measure("read", name).unwrap_or(0.0) as u64);
        Ok(Self {
            run: made.run.head.id.clone(),
            nodes,
            edges,
            split: if search.has_own_split { "own" } else { "random" },
            training_labels: counts.iter().sum(),
            test_labels,
            chosen: chosen.clone(),
            accuracy: made.measure("final_score", "accuracy"),
            macro_f1: made.measure("final_score", "macro_f1"),
            majority_accuracy: share(of_commonest, test_labels),
            features_only_accuracy: made.measure("control_score", "accuracy"),
            classes,
            candidates: compared.collect(),
            notes: made.record("read")?.notes,
        })
    }

    pub fn text(&self) -> String {
        let Self { nodes, edges, training_labels, test_labels, chosen, .. } = self;
        let spell = |share: Option<f64>| share.map_or("-".into(), |share| format!("{share:.3}"));
        let split = if self.split == "own" { "your split" } else { "a random split" };
        let mut parts = vec![format!(
            "{nodes} nodes and {edges} edges; {split} has {training_labels} labels to train on and {test_labels} to test\n"
        )];
        let table = |names: &[&str], rows: Vec<Vec<String>>| {
            columns([names.iter().map(|&name| name.into()).collect()].into_iter().chain(rows))
        };
        if self.candidates.len() > 1 {
            let rows = self
                .candidates
                .iter()
                .map(|c| vec![c.candidate.to_string(), spell(c.validation_accuracy)]);
            parts.push(table(&["candidate", "validation accuracy"], rows.collect()));
        }
        if *test_labels == 0 {
            parts.push(format!(
                "The model is {chosen}. No label was held out, so its accuracy is unknown.\n"
            ));
            return parts.join("\n");
        }
        let models = [
            (chosen.to_string(), self.accuracy),
            ("features only, without the graph".into(), self.features_only_accuracy),
            ("majority class".into(), self.majority_accuracy),
        ];
        let rows = models
            .into_iter()
            .filter(|model| model.1.is_some())
            .map(|(name, share)| vec![name, spell(share)]);
        parts.push(table(&["model", "held-out accuracy"], rows.collect()));
        let rows = self.classes.iter().map(|c| {
            vec![c.name.clone(), c.test_labels.to_string(), spell(c.precision), spell(c.recall)]
        });
        parts.push(table(&["class", "held out", "precision", "recall"], rows.collect()));
        parts.join("\n")
    }
}
