//! What the command line asks of a pipeline file.

use renorm_stage::Value;
use serde::{Deserialize, Serialize};

use super::diagnostic::{Place, Placed};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Request {
    /// For names under `params`, or for `step.parameter`.
    pub overrides: Vec<Override>,
    /// Only the combinations with these values.
    pub subset: Vec<Override>,
    /// Only these steps and what they need, if there are any.
    pub until: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Override {
    pub name: String,
    pub values: Vec<Value>,
    /// How the user wrote it.
    pub argument: String,
}

impl Request {
    /// As the user wrote it.
    pub fn arguments(&self) -> Vec<String> {
        let given = self.overrides.iter().chain(&self.subset).map(|given| given.argument.clone());
        given.chain(self.until.iter().map(|step| format!("--until {step}"))).collect()
    }
}

impl Override {
    pub(super) fn placed<T>(&self, value: T) -> Placed<T> {
        Placed { value, place: Place::Argument(self.argument.clone()) }
    }

    pub(super) fn placed_name(&self) -> Placed<String> {
        self.placed(self.name.clone())
    }

    pub(super) fn placed_values(&self) -> Vec<Placed<Value>> {
        self.values.iter().map(|value| self.placed(value.clone())).collect()
    }
}
