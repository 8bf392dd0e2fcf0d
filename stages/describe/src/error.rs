//! `topology_error`: the sum of a replica's five errors, each as a share of the largest that any
//! replica in the comparison has.

use anyhow::Result;
use renorm_diagnostics::topology::ERRORS;
use renorm_stage::{Code, Input, Output, Outputs, Scores, Stage, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct TopologyError {}

impl Stage for TopologyError {
    const NAME: &str = "topology_error";
    const CODE: &Code = &crate::CODE;
    const INPUTS: &[Input] = &[
        Input::new("scores", &[Scores::OUTPUT.kind]),
        // A `summarize` of the same scores over the comparison.
        Input::new("summary", &[Scores::OUTPUT.kind]),
    ];
    const OUTPUTS: &[Output] = &[Scores::OUTPUT];

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (scores, summary): (Scores, Scores) = (task.input("scores")?, task.input("summary")?);
        // An error is absent where a replica has nothing left to compare, which is the worst.
        let share = |name: &str| match (scores.get(name), summary.get(&format!("max_{name}"))) {
            (Some(error), Some(largest)) => error / largest.max(f64::MIN_POSITIVE),
            _ => 1.0,
        };
        anyhow::ensure!(
            scores.get(ERRORS[0]).is_some() && summary.get(&format!("max_{}", ERRORS[0])).is_some(),
            "`scores` must come from a `describe` with an `original`, and `summary` from a `summarize` of them"
        );
        Ok(Scores::from_iter([(Self::NAME, ERRORS.map(share).iter().sum())]).into())
    }
}
