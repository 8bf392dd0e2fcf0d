//! `summarize`: the mean, deviation and largest of scores, gathered over some axes.

use std::collections::BTreeMap;

use anyhow::Result;
use renorm_stage::{Artifact, Code, Input, Output, Outputs, Scores, Stage, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

renorm_stage::code!();

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Summarize {}

impl Stage for Summarize {
    const NAME: &str = "summarize";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] = &[Input::new("scores", &[Scores::OUTPUT.kind])];
    const OUTPUTS: &[Output] = &[Scores::OUTPUT];
    const GATHERS: bool = true;

    fn run(&self, task: &Task) -> Result<Outputs> {
        let mut samples: BTreeMap<String, Vec<f64>> = BTreeMap::new();
        for member in task.members("scores") {
            for (name, value) in Scores::from_table(&member.table)?.0 {
                samples.entry(name).or_default().push(value);
            }
        }
        let mut summary = Vec::new();
        for (name, values) in samples {
            let count = values.len() as f64;
            let mean = values.iter().sum::<f64>() / count;
            summary.push((format!("mean_{name}"), mean));
            if values.len() > 1 {
                let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
                summary.push((format!("std_{name}"), (squares / (count - 1.0)).sqrt()));
            }
            summary.push((format!("max_{name}"), values.into_iter().fold(f64::MIN, f64::max)));
        }
        Ok(Scores(summary).into())
    }
}
