//! `transfer`: frozen weights on a whole graph.

use anyhow::{Result, ensure};
use renorm_gnn::{Cpu, Device, WEIGHTS, Weights, infer};
use renorm_graph::{Graph, kind};
use renorm_stage::{Code, Input, Output, Outputs, Size, Stage, Table, Task};
use serde::{Deserialize, Serialize};

renorm_stage::code!();

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Transfer {
    device: Device,
}

impl Stage for Transfer {
    const NAME: &str = "transfer";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] = &[
        Input::new("weights", &[WEIGHTS]),
        Input::new("graph", &[kind::GRAPH]),
        Input::new("features", &[kind::FEATURES]),
    ];
    const OUTPUTS: &[Output] = &[Output::new("predictions", kind::PREDICTIONS)];

    fn memory(&self, input: &dyn Fn(&str) -> Size) -> u64 {
        512 * input("features").rows
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (weights, graph): (Weights, Graph) = (task.input("weights")?, task.input("graph")?);
        let features = task.input("features")?;
        let logits = task.timed("transfer_seconds", || match self.device {
            Device::Cpu => infer(&Cpu::default(), &weights, &graph, features),
        })?;
        ensure!(logits.iter().all(|logit| logit.is_finite()), "the network's output is not finite");

        let (mut labels, mut probabilities) = (Vec::new(), Vec::new());
        for row in logits.rows() {
            let best = (0..row.len())
                .fold(0, |best, class| if row[class] > row[best] { class } else { best });
            labels.push(weights.architecture.classes[best]);
            probabilities
                .push(row.iter().map(|logit| (logit - row[best]).exp()).sum::<f32>().recip());
        }
        let predictions = Table::default().with("label", labels).with("probability", probabilities);
        Ok(Outputs::default().with("predictions", &predictions))
    }
}
