//! A JSON Schema of pipeline files, for editors to complete and check them with.

use renorm_stage::AnyStage;
use serde_json::{Map, Value, json};

use crate::registry::STAGES;

pub fn schema() -> Value {
    let scalar = json!({"type": ["string", "number", "boolean"]});
    let values = json!({"anyOf": [scalar, {"type": "array", "items": scalar, "minItems": 1}]});
    let names = json!({"type": "array", "items": {"type": "string"}});
    let rules = |description: &str| {
        let rule = json!({"type": "object", "additionalProperties": values});
        json!({"description": description, "anyOf": [rule, {"type": "array", "items": rule}]})
    };
    let definition = |stage: &AnyStage| json!({"$ref": format!("#/definitions/{}", stage.name)});
    let by_uses = STAGES.iter().map(|stage| {
        let uses = json!({"properties": {"uses": {"const": stage.name}}, "required": ["uses"]});
        json!({"if": uses, "then": definition(stage)})
    });
    let by_name = STAGES.iter().map(|stage| {
        let any = json!({"$ref": "#/definitions/any"});
        let uses = json!({"type": "object", "required": ["uses"]});
        (stage.name.to_owned(), json!({"if": uses, "then": any, "else": definition(stage)}))
    });
    let mut definitions: Map<_, _> = STAGES.iter().map(|s| (s.name.into(), body(s))).collect();
    let kinds: Vec<_> = STAGES.iter().map(|stage| stage.name).collect();
    let any = json!({
        "type": "object",
        "required": ["uses"],
        "properties": {"uses": {"description": "The kind of stage", "enum": kinds}},
        "allOf": by_uses.collect::<Value>(),
    });
    definitions.insert("any".into(), any);

    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "renorm pipeline",
        "type": "object",
        "required": ["stages"],
        "additionalProperties": false,
        "properties": {
            "params": {
                "description": "The axes. Stages read them as $name.",
                "type": ["object", "null"],
                "additionalProperties": values,
            },
            "sweep": {
                "type": ["object", "null"],
                "additionalProperties": false,
                "properties": {
                    "zip": {
                        "description": "Axes that advance together",
                        "anyOf": [names, {"type": "array", "items": names}],
                    },
                    "include": rules("Combinations to add to the grid"),
                    "exclude": rules("Combinations to take out of the grid"),
                },
            },
            "stages": {
                "type": "object",
                "properties": by_name.collect::<Map<_, _>>(),
                "additionalProperties": {"$ref": "#/definitions/any"},
            },
        },
        "definitions": definitions,
    })
}

/// What may stand under the name of a stage.
fn body(stage: &AnyStage) -> Value {
    let mut own = (stage.schema)();
    let mut keys = Map::from_iter([("uses".into(), json!({"const": stage.name}))]);
    for (name, parameter) in own["properties"].take().as_object().into_iter().flatten() {
        let mut either = json!({"anyOf": [parameter, {"type": "string", "pattern": "^\\$"}]});
        for shown in ["description", "default"] {
            parameter.get(shown).into_iter().for_each(|value| either[shown] = value.clone());
        }
        keys.insert(name.clone(), either);
    }
    for input in stage.inputs {
        let description = format!("STAGE or STAGE.OUTPUT: {}", input.kinds());
        keys.insert(input.name.into(), json!({"type": "string", "description": description}));
    }
    if stage.gathers {
        let over = json!({"description": "The axes to gather over", "type": ["array", "string"]});
        keys.insert("over".into(), over);
    }
    json!({"type": ["object", "null"], "properties": keys, "additionalProperties": false})
}
