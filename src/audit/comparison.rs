//! What differs between two runs: their settings, their tasks and their measures.

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use super::causes::Causes;
use crate::engine::{Counterpart, counterparts, measure_columns};
use crate::remote::Cache;
use crate::store::Run;

#[derive(Serialize)]
pub struct Comparison {
    pub settings: Vec<Setting>,
    pub tasks: Vec<Group>,
    pub measures: Vec<Measure>,
}

#[derive(Serialize)]
pub struct Setting {
    pub name: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

/// Tasks of one stage with the same fate.
#[derive(Serialize)]
pub struct Group {
    pub stage: String,
    /// `same`, `changed`, `added` or `removed`.
    pub state: &'static str,
    pub reason: String,
    pub tasks: usize,
}

#[derive(Serialize)]
pub struct Measure {
    pub task: String,
    pub name: String,
    pub old: f64,
    pub new: f64,
}

pub fn compare(cache: &Cache, old: &Run, new: &Run) -> Result<Comparison> {
    let (before, after) = (settings(old), settings(new));
    let names = after.keys().chain(before.keys().filter(|name| !after.contains_key(*name)));
    let setting = |name: &String| Setting {
        name: name.clone(),
        old: before.get(name).cloned(),
        new: after.get(name).cloned(),
    };
    let settings = names.map(setting).filter(|setting| setting.old != setting.new).collect();

    let mut groups: IndexMap<_, usize> = IndexMap::new();
    for (task, cause) in new.tasks.iter().zip(Causes::new(cache, new, old)?.0) {
        let (state, reason) = match cause {
            None => ("same", String::new()),
            Some(cause) => {
                (if cause.has_counterpart { "changed" } else { "added" }, cause.reason())
            }
        };
        *groups.entry((&new.stages[task.stage].name, state, reason)).or_default() += 1;
    }
    let (mut measures, mut paired, labels) = (Vec::new(), HashSet::new(), new.labels());
    let (columns, column_of) = measure_columns(new);
    for ((task, label), counterpart) in new.tasks.iter().zip(labels).zip(counterparts(new, old)) {
        let Counterpart::Task(id) = counterpart else { continue };
        paired.insert(id);
        for (name, &new) in &task.measures {
            if let Some(&old) = old.tasks[id].measures.get(name).filter(|&&old| old != new) {
                let name = columns[column_of[&(task.stage, name.as_str())]].clone();
                measures.push(Measure { task: label.clone(), name, old, new });
            }
        }
    }
    for (id, (task, counterpart)) in old.tasks.iter().zip(counterparts(old, new)).enumerate() {
        if matches!(counterpart, Counterpart::None(_)) && !paired.contains(&id) {
            *groups.entry((&old.stages[task.stage].name, "removed", String::new())).or_default() +=
                1;
        }
    }
    let group = |((stage, state, reason), tasks): ((&String, _, _), _)| Group {
        stage: stage.clone(),
        state,
        reason,
        tasks,
    };
    Ok(Comparison { settings, tasks: groups.into_iter().map(group).collect(), measures })
}

/// The resolved pipeline and its circumstances, flat.
fn settings(run: &Run) -> IndexMap<String, String> {
    let head = &run.head;
    let mut all: IndexMap<String, String> = IndexMap::from([
        ("pipeline".into(), head.pipeline.clone()),
        ("author".into(), head.author.to_string()),
        ("version".into(), head.author.version.clone()),
    ]);
    all.extend(head.commit.clone().map(|commit| ("commit".into(), commit)));
    for axis in &run.axes {
        let values: Vec<_> = axis.values.iter().map(ToString::to_string).collect();
        all.insert(format!("${}", axis.name), values.join(","));
    }
    for stage in &run.stages {
        let parameters =
            stage.parameters.iter().map(|(name, value)| (name.as_str(), value.to_string()));
        let inputs = stage
            .inputs
            .iter()
            .map(|(name, (from, output))| (name.as_str(), format!("{from}.{output}")));
        let entries = [("uses", stage.uses.clone())].into_iter().chain(parameters).chain(inputs);
        all.extend(entries.map(|(name, value)| (format!("{}.{name}", stage.name), value)));
    }
    all
}
