//! `generate`: a HypBench graph, with features, labels and its true coordinates.

use anyhow::Result;
use renorm_geometry::{COORDINATES, HypBench};
use renorm_graph::{Random, kind};
use renorm_stage::{Code, Input, Mistake, Output, Outputs, Size, Stage, Task, require};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

renorm_stage::code!();

/// The most edges, and the most non-zero features.
const MAX_ENTRIES: f64 = 1e9;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Generate {
    nodes: u32,
    gamma: f64,
    beta: f64,
    degree: f64,
    features: u32,
    feature_degree: f64,
    feature_gamma: f64,
    /// The graph's `beta` if unset.
    feature_beta: Option<f64>,
    classes: u32,
    alpha: f64,
    seed: u64,
}

/// The paper's values, at a smaller size.
impl Default for Generate {
    fn default() -> Self {
        Self {
            nodes: 4096,
            gamma: 2.5,
            beta: 1.5,
            degree: 10.0,
            features: 1000,
            feature_degree: 10.0,
            feature_gamma: 2.5,
            feature_beta: None,
            classes: 6,
            alpha: 6.0,
            seed: 0,
        }
    }
}

impl Stage for Generate {
    const NAME: &str = "generate";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] = &[];
    const OUTPUTS: &[Output] = &[
        Output::new("graph", kind::GRAPH),
        Output::new("features", kind::FEATURES),
        Output::new("labels", kind::LABELS),
        Output::new("coordinates", COORDINATES),
    ];

    fn check(&self) -> Result<(), Mistake> {
        require((4..=100_000_000).contains(&self.nodes), "nodes", "from 4 to 100,000,000")?;
        require((2..=1_000_000).contains(&self.features), "features", "from 2 to 1,000,000")?;
        require((1..=1000).contains(&self.classes), "classes", "from 1 to 1,000")?;
        require(self.alpha.abs() <= 1000.0, "alpha", "from -1,000 to 1,000")?;
        for (name, gamma) in [("gamma", self.gamma), ("feature_gamma", self.feature_gamma)] {
            require(gamma > 2.0 && gamma <= 100.0, name, "above 2 and at most 100")?;
        }
        for (name, beta) in [("beta", Some(self.beta)), ("feature_beta", self.feature_beta)] {
            require(beta.is_none_or(|beta| (0.1..=25.0).contains(&beta)), name, "from 0.1 to 25")?;
        }
        let nodes = f64::from(self.nodes);
        for (name, degree, partners) in [
            ("degree", self.degree, nodes),
            ("feature_degree", self.feature_degree, self.features.into()),
        ] {
            let most = (partners / 2.0).min(MAX_ENTRIES / nodes);
            require(
                (0.01..=most).contains(&degree),
                name,
                &format!("from 0.01 to {most} at this size"),
            )?;
        }
        Ok(())
    }

    fn memory(&self, _: &dyn Fn(&str) -> Size) -> u64 {
        (f64::from(self.nodes) * (100.0 + 24.0 * (self.degree + self.feature_degree))) as u64
    }

    fn run(&self, _: &Task) -> Result<Outputs> {
        let drawn = HypBench {
            nodes: self.nodes as usize,
            gamma: self.gamma,
            beta: self.beta,
            degree: self.degree,
            features: self.features as usize,
            feature_degree: self.feature_degree,
            feature_gamma: self.feature_gamma,
            feature_beta: self.feature_beta.unwrap_or(self.beta),
            classes: self.classes as usize,
            alpha: self.alpha,
        }
        .draw(Random::new(self.seed, Self::NAME));
        Ok(Outputs::default()
            .with("graph", &drawn.graph)
            .with("features", &drawn.features)
            .with("labels", &drawn.labels)
            .with("coordinates", &drawn.coordinates)
            .measure("nodes", drawn.graph.nodes() as f64)
            .measure("edges", drawn.graph.edge_count() as f64))
    }
}
