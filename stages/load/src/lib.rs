//! `load`: artifacts from Parquet files that renorm wrote, such as those of a model's folder.

use anyhow::{Context, Result};
use renorm_formats::nodes::{ENCODING, Encoding};
use renorm_gnn::{WEIGHTS, Weights};
use renorm_graph::{Labels, Sparse, kind};
use renorm_stage::{Artifact, Code, InFiles, Input, Needs, Output, Outputs, Stage, Table, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

renorm_stage::code!();

/// Each parameter is the file of the output that has its name.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Load {
    weights: Option<String>,
    encoding: Option<String>,
    features: Option<String>,
    labels: Option<String>,
}

impl Stage for Load {
    const NAME: &str = "load";
    const CODE: &Code = &CODE;
    const INPUTS: &[Input] = &[];
    const OUTPUTS: &[Output] = &[
        Output::optional("weights", WEIGHTS),
        Output::optional("encoding", ENCODING),
        Output::optional("features", kind::FEATURES),
        Output::optional("labels", kind::TRAINING_LABELS),
    ];

    fn needs(&self) -> Needs {
        let files =
            Self::OUTPUTS.iter().zip([&self.weights, &self.encoding, &self.features, &self.labels]);
        Needs::files(files.filter(|(_, file)| file.is_some()).map(|(output, _)| output.name))
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let outputs = load::<Weights>(task, &["weights"], Outputs::default())?;
        let outputs = load::<Encoding>(task, &["encoding"], outputs)?;
        let outputs = load::<Sparse>(task, &["features"], outputs)?;
        load::<Labels>(task, &["labels"], outputs)
    }
}

fn load<A: Artifact>(
    task: &Task,
    name: &'static [&'static str; 1],
    outputs: Outputs,
) -> Result<Outputs> {
    let Some(bytes) = task.files.get(name[0]) else { return Ok(outputs) };
    let artifact = Table::from_parquet(bytes.clone()).and_then(|table| A::from_table(&table));
    Ok(outputs.with(name[0], &artifact.context(InFiles(name))?))
}
