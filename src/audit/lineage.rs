//! From some tasks of a run back to the bytes that came from outside.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};
use renorm_stage::Hash;
use serde::Serialize;

use crate::remote::Cache;
use crate::store::{Description, Record, Run};

#[derive(Serialize)]
pub struct Ancestor {
    #[serde(skip)]
    pub id: usize,
    pub label: String,
    pub key: Hash,
    pub evicted: bool,
    pub task: Description,
    /// The producer of each input.
    pub reads: BTreeMap<String, Producer>,
    #[serde(flatten)]
    pub record: Record,
}

#[derive(Serialize)]
pub struct Producer {
    pub label: String,
    pub key: Hash,
    pub output: String,
}

/// `tasks`, which have finished, and all that they came of; each before those that it reads.
pub fn lineage(cache: &Cache, run: &Run, tasks: &[usize]) -> Result<Vec<Ancestor>> {
    let (mut ids, mut pending) = (BTreeSet::new(), tasks.to_vec());
    while let Some(id) = pending.pop() {
        pending.extend(ids.insert(id).then_some(&run.tasks[id].inputs).into_iter().flatten());
    }
    let (labels, mut found) = (run.labels(), BTreeMap::<usize, Ancestor>::new());
    for id in ids {
        let (task, label) = (&run.tasks[id], labels[id].clone());
        let made = task.made.with_context(|| format!("{label} did not finish"))?;
        let lost = || format!("the record of {label}, task {}, is lost", made.key.short());
        let file = cache.record_of(&made)?.with_context(lost)?;
        let description = file.task()?;

        let mut offered = HashMap::new();
        for from in task.inputs.iter().map(|input| &found[input]) {
            let stage = &run.stages[run.tasks[from.id].stage].name;
            for (output, stored) in &from.record.outputs {
                offered.entry((stage, output, stored.content)).or_insert(from);
            }
        }
        let producer = |(name, &content): (&String, &Hash)| {
            let wire = run.stages[task.stage].inputs.get(Description::split_input_name(name).0);
            let found = wire.and_then(|(stage, output)| {
                Some((offered.get(&(stage, output, content))?, output))
            });
            let (from, output) = found
                .with_context(|| format!("nothing in the run made the `{name}` of {label}"))?;
            Ok((
                name.clone(),
                Producer { label: from.label.clone(), key: from.key, output: output.clone() },
            ))
        };
        let reads = description.inputs.iter().map(producer).collect::<Result<_>>()?;
        let (key, evicted) = (made.key, cache.store.is_evicted(made.record));
        found.insert(
            id,
            Ancestor { id, label, key, evicted, task: description, reads, record: file.record },
        );
    }
    Ok(found.into_values().rev().collect())
}
