//! `read_coordinates`: an `.inf_coord` file, joined to a graph's nodes by id.

use anyhow::Result;
use renorm_formats::mercator;
use renorm_geometry::COORDINATES;
use renorm_graph::{Nodes, kind};
use renorm_stage::{Code, Input, Needs, Output, Outputs, Stage, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReadCoordinates {
    file: String,
}

impl Stage for ReadCoordinates {
    const NAME: &str = "read_coordinates";
    const CODE: &Code = &crate::CODE;
    const INPUTS: &[Input] = &[Input::new("nodes", &[kind::NODES])];
    const OUTPUTS: &[Output] = &[Output::new("coordinates", COORDINATES)];

    fn needs(&self) -> Needs {
        Needs::files(["file"])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let Nodes { ids, .. } = task.input("nodes")?;
        let coordinates = mercator::read_coordinates(&task.files["file"], &ids)?;
        Ok(Outputs::default().with("coordinates", &coordinates))
    }
}
