//! The one value that describes a task. Its key and the reason for a rerun both derive from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use renorm_stage::{Hash, Parameters};
use serde::{Deserialize, Serialize};

/// The files, inputs or crates that a change names.
const NAMED: usize = 8;

/// Holds no path, time, user, thread count or position in a sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub stage: String,
    /// The source hash of each crate, and the version of each numeric library.
    pub code: Arc<BTreeMap<String, String>>,
    /// With defaults, and without those that the task ignores.
    pub parameters: Parameters,
    /// The content hash of each input; `name[seed=0]` for a gathered one.
    pub inputs: BTreeMap<String, Hash>,
    /// The hash of each outside file.
    pub files: BTreeMap<String, Hash>,
}

/// The key of the task that this JSON describes.
pub(super) fn key_of(json: &[u8]) -> Hash {
    Hash::from(&*blake3::Hasher::new_derive_key("renorm task 1").update(json))
}

/// A reason for a task to differ from an earlier one.
pub enum Change {
    Stage { old: String, new: String },
    Parameter { name: String, old: String, new: String },
    Files(Vec<String>),
    Inputs(Vec<String>),
    Code(Vec<String>),
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (what, names) = match self {
            Self::Stage { old, new } => return write!(f, "stage changed: {old} → {new}"),
            Self::Parameter { name, old, new } => {
                return write!(f, "parameter changed: {name} {old} → {new}");
            }
            Self::Files(names) => ("file", names),
            Self::Inputs(names) => ("input", names),
            Self::Code(names) => ("code", names),
        };
        write!(f, "{what} changed: {}", names[..names.len().min(NAMED)].join(", "))?;
        if names.len() > NAMED { write!(f, " and {} more", names.len() - NAMED) } else { Ok(()) }
    }
}

impl Description {
    pub fn key(&self) -> Hash {
        key_of(&serde_json::to_vec(self).expect("descriptions serialize"))
    }

    pub fn changes_since(&self, earlier: &Self) -> Vec<Change> {
        if self.stage != earlier.stage {
            return vec![Change::Stage { old: earlier.stage.clone(), new: self.stage.clone() }];
        }
        let parameter = |name: String| {
            let [old, new] = [earlier, self].map(|description| {
                description.parameters.get(&name).map_or("unset".into(), ToString::to_string)
            });
            Change::Parameter { name, old, new }
        };
        let any = |names: Vec<String>| Some(names).filter(|names| !names.is_empty());
        (differing(&self.parameters, &earlier.parameters).into_iter().map(parameter))
            .chain(any(differing(&self.files, &earlier.files)).map(Change::Files))
            .chain(any(differing(&self.inputs, &earlier.inputs)).map(Change::Inputs))
            .chain(any(differing(&self.code, &earlier.code)).map(Change::Code))
            .collect()
    }

    /// The name of one of an input's members, among the inputs.
    pub fn input_name(input: &str, member: &str) -> String {
        if member.is_empty() { input.to_owned() } else { format!("{input}[{member}]") }
    }

    /// The input and the member.
    pub fn split_input_name(name: &str) -> (&str, &str) {
        name.strip_suffix(']').and_then(|name| name.split_once('[')).unwrap_or((name, ""))
    }
}

fn differing<T: PartialEq>(a: &BTreeMap<String, T>, b: &BTreeMap<String, T>) -> Vec<String> {
    let names: BTreeSet<&String> = a.keys().chain(b.keys()).collect();
    names.into_iter().filter(|&name| a.get(name) != b.get(name)).cloned().collect()
}

#[cfg(test)]
mod tests {
    use renorm_stage::Value;

    use super::*;

    fn example() -> Description {
        Description {
            stage: "train".into(),
            code: Arc::new([("dfdx".into(), "0.13.0".into())].into()),
            parameters: [("dropout".into(), Value::Real(0.5))].into(),
            inputs: [("graph".into(), Hash::of(b"graph"))].into(),
            files: BTreeMap::new(),
        }
    }

    #[test]
    fn the_key_format_is_pinned() {
        assert_eq!(example().key().short(), "6ba6173d0fa4");
    }

    #[test]
    fn a_change_of_code_changes_the_key_and_is_named() {
        let changed =
            Description { code: Arc::new([("dfdx".into(), "0.14.0".into())].into()), ..example() };
        assert_ne!(changed.key(), example().key());
        assert_eq!(changed.changes_since(&example())[0].to_string(), "code changed: dfdx");
    }
}
