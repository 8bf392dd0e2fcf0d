//! `embed`: hyperbolic coordinates from a graph's links alone.

use anyhow::Result;
use renorm_device::Device;
use renorm_geometry::embedder::{self, BETA_RANGE, Effort, Embedding, Options};
use renorm_geometry::{COORDINATES, Coordinates, quality};
use renorm_graph::{Graph, Random, kind};
use renorm_stage::{Code, Input, Mistake, Needs, Output, Outputs, Size, Stage, Task, require};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

renorm_stage::code!();

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Embed {
    effort: Effort,
    /// Inferred from the clustering if unset.
    beta: Option<f64>,
    min_beta: f64,
    /// If unset, true unless this is a draft.
    fit_kappa: Option<bool>,
    asymptotic_mu: bool,
    device: Device,
    seed: u64,
}

impl Default for Embed {
    fn default() -> Self {
        Self {
            effort: Effort::Full,
            beta: None,
            min_beta: BETA_RANGE[0],
            fit_kappa: None,
            asymptotic_mu: false,
            device: Device::Cpu,
            seed: 0,
        }
    }
}

impl Stage for Embed {
    const NAME: &str = "embed";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] = &[
        Input::new("graph", &[kind::GRAPH]),
        Input::optional("start", &[COORDINATES]),
        // For the measures only.
        Input::optional("truth", &[COORDINATES]),
    ];
    const OUTPUTS: &[Output] = &[Output::new("coordinates", COORDINATES)];

    fn check(&self) -> Result<(), Mistake> {
        let valid = |beta: f64| (0.1..=BETA_RANGE[1]).contains(&beta);
        require(self.beta.is_none_or(valid), "beta", "from 0.1 to 25")?;
        require(valid(self.min_beta), "min_beta", "from 0.1 to 25")
    }

    fn needs(&self) -> Needs {
        Needs::ignoring(if self.beta.is_some() { &["min_beta"] } else { &[] })
    }

    fn memory(&self, input: &dyn Fn(&str) -> Size) -> u64 {
        150 * input("graph").rows
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let graph: Graph = task.input("graph")?;
        let given =
            |input| task.optional_input(input)?.map(|c: Coordinates| c.of(&graph)).transpose();
        let (start, truth) = (given("start")?, given("truth")?);
        let options = Options {
            beta: self.beta,
            min_beta: self.min_beta,
            effort: self.effort,
            fit_kappa: self.fit_kappa.unwrap_or(self.effort == Effort::Full),
            asymptotic_mu: self.asymptotic_mu,
            start,
            device: self.device,
            random: Random::new(self.seed, Self::NAME),
        };
        let progress = |done, total| task.host.progress(done, total);
        let Embedding { coordinates, weak_clustering } =
            task.timed("embed_seconds", || embedder::embed(&graph, options, &progress))?;

        let mut outputs = Outputs::default()
            .with("coordinates", &coordinates)
            .measure("beta", coordinates.beta)
            .measure("mu", coordinates.mu)
            .measure("log_likelihood", quality::log_likelihood(&graph, &coordinates))
            .measure("greedy_success", quality::greedy_success(&graph, &coordinates));
        if let Some(truth) = truth {
            outputs = outputs
                .measure("c_score", quality::c_score(&coordinates.theta, &truth.theta))
                .measure("true_log_likelihood", quality::log_likelihood(&graph, &truth));
        }
        outputs.notes.extend(weak_clustering.map(|clustering| {
            format!(
                "the graph shows little geometry: its clustering of {clustering:.3} is that of a \
                 beta of 1 or less. For a tree or a lattice, whose geometry makes no triangles, \
                 set `beta` above 1"
            )
        }));
        Ok(outputs)
    }
}
