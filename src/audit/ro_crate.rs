//! A run as an RO-Crate 1.1, in the Process Run Crate profile: each task is a `CreateAction`.
//!
//! The crate's `store/` is a store with that one run, which is what `import` reads.

use anyhow::Result;
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use renorm_results::Format;
use renorm_stage::Hash;
use serde_json::{Value, json};

use super::lineage::{Ancestor, lineage};
use crate::engine;
use crate::remote::Cache;
use crate::store::{Author, Blob, Item, Run, Shelf};

pub const STORE_IN_CRATE: &str = "store";
const PROFILE: &str = "https://w3id.org/ro/wfrun/process/0.5";

/// The pipeline and its results.
pub fn readable_files(run: &Run) -> Result<[(&'static str, Vec<u8>); 2]> {
    let results = engine::results_of(run).render(Format::Csv)?;
    Ok([("pipeline.yaml", run.text.clone().into()), ("results.csv", results)])
}

/// The files beside the store, the metadata last. `cache` is the crate's own store.
pub fn crate_files(
    cache: &Cache,
    run: &Run,
    license: &str,
) -> Result<[(&'static str, Vec<u8>); 3]> {
    let (head, mut graph) = (&run.head, Graph::default());
    let [text, results] = readable_files(run)?;
    let pipeline = graph.file(text.0, &head.pipeline, "application/yaml", Blob::of(&text.1));
    let table = graph.file(results.0, "The measures of the run", "text/csv", Blob::of(&results.1));

    let finished: Vec<usize> =
        (0..run.tasks.len()).filter(|&id| run.tasks[id].made.is_some()).collect();
    let (tasks, mut artifacts) = (lineage(cache, run, &finished)?, IndexMap::new());
    let mut actions: Vec<Value> =
        tasks.iter().rev().map(|task| graph.task(cache, task, &mut artifacts)).collect();
    let commit = head.commit.as_ref().map(|commit| format!(", at commit {commit}"));
    let command = format!("renorm run {} {}", head.pipeline, head.arguments.join(" "));
    let whole = json!({
        "@id": format!("#run-{}", head.id),
        "@type": "CreateAction",
        "name": format!("Run {}", head.id),
        "description": format!("{}{}", command.trim_end(), commit.unwrap_or_default()),
        "object": pipeline,
        "result": table,
    });
    actions.push(graph.action(whole, &head.author, head.started, head.seconds));

    let profile = json!({"@id": PROFILE, "@type": "CreativeWork", "name": "Process Run Crate", "version": "0.5"});
    let root = json!({
        "@id": "./",
        "@type": "Dataset",
        "conformsTo": graph.add(profile),
        "name": format!("Run {} of {}", head.id, head.pipeline),
        "description": "A run of renorm, with every task that it relied on. `renorm import` reads it.",
        "datePublished": format!("{:.0}", Timestamp::now()),
        "license": license,
        "author": graph.person(&head.author),
        "hasPart": std::mem::take(&mut graph.files),
        "mentions": actions,
    });
    let descriptor = json!({
        "@id": "ro-crate-metadata.json",
        "@type": "CreativeWork",
        "conformsTo": {"@id": "https://w3id.org/ro/crate/1.1"},
        "about": {"@id": "./"},
    });
    let all: Value = [descriptor, root].into_iter().chain(graph.entities.into_values()).collect();
    let metadata = json!({"@context": "https://w3id.org/ro/crate/1.1/context", "@graph": all});
    Ok([text, results, ("ro-crate-metadata.json", serde_json::to_vec_pretty(&metadata)?)])
}

/// Its methods add an entity, unless it is there, and return a reference to it.
#[derive(Default)]
struct Graph {
    entities: IndexMap<String, Value>,
    files: Vec<Value>,
}

impl Graph {
    fn add(&mut self, entity: Value) -> Value {
        let (reference, id) = (json!({"@id": entity["@id"]}), entity["@id"].to_string());
        if entity["@type"] == "File" && !self.entities.contains_key(&id) {
            self.files.push(reference.clone());
        }
        self.entities.entry(id).or_insert(entity);
        reference
    }

    fn file(&mut self, path: &str, name: &str, format: &str, blob: Blob) -> Value {
        self.add(json!({
            "@id": path,
            "@type": "File",
            "name": name,
            "encodingFormat": format,
            "contentSize": blob.bytes.to_string(),
            "identifier": format!("blake3:{}", blob.hash),
        }))
    }

    fn blob(&mut self, cache: &Cache, shelf: Shelf, blob: Blob, name: &str, format: &str) -> Value {
        if cache.store.has_blob(shelf, blob) {
            return self.file(
                &format!("{STORE_IN_CRATE}/{}", Item::Hashed(shelf, blob.hash)),
                name,
                format,
                blob,
            );
        }
        self.add(json!({
            "@id": format!("#{}", blob.hash),
            "@type": "CreativeWork",
            "name": name,
            "description": "A file that was left out of the crate",
            "identifier": format!("blake3:{}", blob.hash),
        }))
    }

    fn person(&mut self, author: &Author) -> Value {
        self.add(
            json!({"@id": local_id("user", &author.user), "@type": "Person", "name": author.user}),
        )
    }

    fn property(&mut self, name: &str, value: impl ToString) -> Value {
        let (id, value) = (local_id(name, &value.to_string()), value.to_string());
        self.add(json!({"@id": id, "@type": "PropertyValue", "name": name, "value": value}))
    }

    fn action(
        &mut self,
        mut action: Value,
        author: &Author,
        started: Timestamp,
        seconds: f64,
    ) -> Value {
        let took = SignedDuration::try_from_secs_f64(seconds).unwrap_or_default();
        action["startTime"] = format!("{started:.3}").into();
        action["endTime"] = format!("{:.3}", started.checked_add(took).unwrap_or(started)).into();
        action["agent"] = self.person(author);
        action["instrument"] = self.add(json!({
            "@id": local_id("renorm", &author.version),
            "@type": "SoftwareApplication",
            "name": "renorm",
            "softwareVersion": author.version,
        }));
        action["location"] = self.add(json!({
            "@id": local_id("host", &author.host),
            "@type": "Place",
            "name": author.host,
            "description": author.hardware,
        }));
        self.add(action)
    }

    /// `artifacts` has the entity of each content so far.
    fn task(
        &mut self,
        cache: &Cache,
        made: &Ancestor,
        artifacts: &mut IndexMap<Hash, Value>,
    ) -> Value {
        let Ancestor { label, task, record, .. } = made;
        let mut read: Vec<Value> =
            task.inputs.values().map(|content| artifacts[content].clone()).collect();
        for origin in record.origins.values() {
            read.push(self.blob(
                cache,
                Shelf::Snapshots,
                origin.snapshot,
                &origin.place,
                "application/octet-stream",
            ));
        }
        read.extend(task.parameters.iter().map(|(name, value)| self.property(name, value)));
        let mut results = Vec::new();
        for (output, stored) in &record.outputs {
            let name = format!("{output} of {label}");
            let entity = self.blob(
                cache,
                Shelf::Artifacts,
                stored.blob,
                &name,
                "application/vnd.apache.parquet",
            );
            artifacts.insert(stored.content, entity.clone());
            results.push(entity);
        }
        results.extend(record.measures.iter().map(|(name, value)| self.property(name, value)));
        let action = json!({
            "@id": format!("#task-{}", made.key),
            "@type": "CreateAction",
            "name": label,
            "description": format!("The stage `{}`", task.stage),
            "object": read,
            "result": results,
        });
        self.action(action, &record.author, record.started, record.seconds)
    }
}

fn local_id(kind: &str, name: &str) -> String {
    let [kind, name] = [kind, name].map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
    format!("#{kind}-{name}")
}
