//! The entry of a `command` stage, which declares its own inputs, outputs and parameters.

use std::collections::BTreeMap;

use renorm_command::{DECLARATION, OUTPUT_KINDS};
use renorm_stage::{AnyStage, Value};

use super::diagnostic::{Document, Placed, Refusal};
use super::yaml::{Entry, Node};
use crate::registry;

const KEYS: [&str; 8] = ["uses", "run", "inputs", "outputs", "params", "code", "lock", "over"];

/// The stage, and its entries as any other stage would have them.
pub fn flatten(
    document: &Document,
    name: &Placed<String>,
    entries: &[Entry],
) -> Result<(&'static AnyStage, Vec<Entry>), Refusal> {
    let (mut flat, mut inputs, mut outputs) = (Vec::<Entry>::new(), Vec::new(), BTreeMap::new());
    for (key, node) in entries {
        let as_text = |json: serde_json::Value| {
            (
                key.clone(),
                Placed {
                    value: Node::Scalar(Value::Text(json.to_string())),
                    place: node.place.clone(),
                },
            )
        };
        match KEYS[document.find(key, "key of `command`:", KEYS)?] {
            "run" if !matches!(node.value, Node::List(_)) => {
                let help = "no shell reads it, so write each word apart: `run: [python, train.py]`";
                return Err(document.refuse(&node.place, "`run` must be a list", help));
            }
            "run" | "code" | "lock" => {
                let words = node.scalars(document)?;
                if let Some(word) = words
                    .iter()
                    .find(|word| word.value.to_string().strip_prefix('$').is_some_and(is_name))
                {
                    let help =
                        "put it under `params`; the program reads those from the file $RENORM_TASK";
                    return Err(document.refuse(&word.place, "an axis cannot stand here", help));
                }
                flat.push(as_text(words.iter().map(|word| word.value.to_string()).collect()));
            }
            "outputs" => {
                for (output, kind) in
                    node.entries(document, "outputs: {predictions: predictions}")?
                {
                    let kind = kind.scalar(document)?.text();
                    document.find(&kind, "kind", OUTPUT_KINDS.map(|kind| kind.0))?;
                    outputs.insert(checked(document, output, &[])?, kind.value);
                }
                flat.push(as_text(serde_json::json!(outputs)));
            }
            section @ ("inputs" | "params") => {
                for (own, value) in node.entries(document, "inputs: {graph: download.graph}")? {
                    let taken = flat
                        .iter()
                        .map(|entry| &entry.0.value[..])
                        .chain(DECLARATION)
                        .chain(["uses", "over"]);
                    let own_name = checked(document, own, &taken.collect::<Vec<_>>())?;
                    inputs.extend((section == "inputs").then_some(own_name));
                    flat.push((own.clone(), value.clone()));
                }
            }
            _ => flat.push((key.clone(), node.clone())),
        }
    }
    let has = |key: &str| flat.iter().any(|entry| entry.0.value == key);
    if !has("run") || outputs.is_empty() {
        let help = "as in `run: [python, train.py]` and `outputs: {predictions: predictions}`";
        return Err(document.refuse(&name.place, "a command needs `run` and `outputs`", help));
    }
    let stage = registry::command(inputs, &outputs, has("over"));
    Ok((stage.map_err(|error| document.refuse(&name.place, &error.to_string(), ""))?, flat))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
}

fn checked(document: &Document, name: &Placed<String>, taken: &[&str]) -> Result<String, Refusal> {
    let problem = match &name.value[..] {
        name if taken.contains(&name) => "this stage has that name already",
        name if !is_name(name) => "a name has only letters, digits, `_` and `-`",
        name => return Ok(name.into()),
    };
    Err(document.refuse(&name.place, problem, ""))
}
