//! The one value that describes a task. Its key and the reason for a rerun both derive from it.

use std::collections::{BTreeMap, BTreeSet};

use renorm_stage::{Hash, Parameters};
use serde::{Deserialize, Serialize};

/// Holds no path, time, user, thread count or position in a sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub stage: String,
    /// The source hash of each crate, and the version of each numeric library.
    pub code: BTreeMap<String, String>,
    /// With defaults, and without those that the task ignores.
    pub parameters: Parameters,
    /// The content hash of each input; `name[seed=0]` for a gathered one.
    pub inputs: BTreeMap<String, Hash>,
    /// The hash of each outside file.
    pub files: BTreeMap<String, Hash>,
}

impl Description {
    pub fn key(&self) -> Hash {
        let mut hasher = blake3::Hasher::new_derive_key("renorm task 1");
        Hash::from(&*hasher.update(&serde_json::to_vec(self).expect("descriptions serialize")))
    }

    /// What differs from an `earlier` task, in words.
    pub fn changes_since(&self, earlier: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        if self.stage != earlier.stage {
            return vec![format!("stage changed: {} → {}", earlier.stage, self.stage)];
        }
        for name in differing(&self.parameters, &earlier.parameters) {
            let [old, new] = [earlier, self].map(|description| {
                description.parameters.get(name).map_or("unset".into(), ToString::to_string)
            });
            changes.push(format!("parameter changed: {name} {old} → {new}"));
        }
        for (what, names) in [
            ("file", differing(&self.files, &earlier.files)),
            ("input", differing(&self.inputs, &earlier.inputs)),
            ("code", differing(&self.code, &earlier.code)),
        ] {
            changes.extend(
                (!names.is_empty()).then(|| format!("{what} changed: {}", names.join(", "))),
            );
        }
        changes
    }
}

fn differing<'a, T: PartialEq>(
    a: &'a BTreeMap<String, T>,
    b: &'a BTreeMap<String, T>,
) -> Vec<&'a str> {
    let names: BTreeSet<&str> = a.keys().chain(b.keys()).map(String::as_str).collect();
    names.into_iter().filter(|&name| a.get(name) != b.get(name)).collect()
}

#[cfg(test)]
mod tests {
    use renorm_stage::Value;

    use super::*;

    fn example() -> Description {
        Description {
            stage: "train".into(),
            code: [("dfdx".into(), "0.13.0".into())].into(),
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
        let changed = Description { code: [("dfdx".into(), "0.14.0".into())].into(), ..example() };
        assert_ne!(changed.key(), example().key());
        assert_eq!(changed.changes_since(&example()), ["code changed: dfdx"]);
    }
}
