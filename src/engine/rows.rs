//! A run's measures, as one row for each combination of axes.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use renorm_results::Results;

use crate::pipeline::Grid;
use crate::store::{Run, RunStage};

/// One combination of axes.
pub struct Row {
    /// The place on each axis, where the row has one.
    pub point: Vec<Option<usize>>,
    /// The tasks of the final stages at this combination, and all that led to them, the last first.
    pub tasks: Vec<usize>,
}

pub fn results_of(run: &Run) -> Results {
    let (columns, column_of) = measure_columns(run);
    let mut results = Results::new(run.axes.iter().map(|axis| axis.name.clone()), columns);
    for Row { point, tasks } in rows_of(run) {
        let value = |(axis, place): (usize, Option<usize>)| {
            Some((axis, run.axes[axis].values[place?].clone()))
        };
        let tasks = tasks.into_iter().map(|id| &run.tasks[id]);
        let measures = tasks
            .flat_map(|task| task.measures.iter().map(|(name, &value)| (task.stage, name, value)));
        results.push(
            point.into_iter().enumerate().filter_map(value),
            measures.map(|(stage, name, value)| (column_of[&(stage, name.as_str())], value)),
        );
    }
    results
}

pub fn rows_of(run: &Run) -> Vec<Row> {
    let read: BTreeSet<usize> = run
        .tasks
        .iter()
        .flat_map(|task| &task.inputs)
        .map(|&input| run.tasks[input].stage)
        .collect();
    let within =
        |inner: &RunStage, outer: &[usize]| inner.axes.iter().all(|axis| outer.contains(axis));
    let used = |stage: &&RunStage| stage.tasks.iter().any(Option::is_some);
    let mut shapes: Vec<&[usize]> = Vec::new();
    for stage in run.stages.iter().filter(used) {
        let mut wider =
            run.stages.iter().filter(used).filter(|other| other.axes.len() > stage.axes.len());
        if !wider.any(|other| within(stage, &other.axes)) && !shapes.contains(&&stage.axes[..]) {
            shapes.push(&stage.axes);
        }
    }

    let grid = |axes: &[usize]| Grid::new(axes.iter().copied(), |axis| run.axes[axis].values.len());
    let (mut found, mut point) = (Vec::new(), vec![0; run.axes.len()]);
    for shape in shapes {
        let rows = grid(shape);
        for combination in 0..rows.size() {
            rows.place(combination, &mut point);
            // A stage that only a gathering one reads is as final as any, for its own axes.
            let ends = run.stages.iter().enumerate().filter(|&(index, stage)| {
                within(stage, shape) && (!read.contains(&index) || stage.axes.len() == shape.len())
            });
            let mut pending: Vec<usize> = ends
                .filter_map(|(_, stage)| stage.tasks[grid(&stage.axes).combination(&point)])
                .collect();
            let mut seen = BTreeSet::new();
            while let Some(id) = pending.pop() {
                let (task, stage) = (&run.tasks[id], &run.stages[run.tasks[id].stage]);
                let here = || stage.tasks[grid(&stage.axes).combination(&point)] == Some(id);
                if within(stage, shape) && here() && seen.insert(id) {
                    pending.extend(&task.inputs);
                }
            }
            let point = (0..point.len()).map(|axis| shape.contains(&axis).then_some(point[axis]));
            found.push(Row { point: point.collect(), tasks: seen.into_iter().rev().collect() });
        }
    }
    found
}

/// The stage that a measure's plain name stands for, if one does. Of the stages that report it or
/// are of the same kind, so that a failure changes nothing, that is the one with the most axes.
pub fn owner_of(run: &Run, measure: &str) -> Option<usize> {
    let reporting = run.tasks.iter().filter(|task| task.measures.contains_key(measure));
    let kinds: BTreeSet<&str> =
        reporting.map(|task| run.stages[task.stage].uses.as_str()).collect();
    let rivals =
        || (0..run.stages.len()).filter(|&stage| kinds.contains(run.stages[stage].uses.as_str()));
    let most = rivals().map(|stage| run.stages[stage].axes.len()).max();
    let mut widest = rivals().filter(|&stage| Some(run.stages[stage].axes.len()) == most);
    widest.next().filter(|_| widest.next().is_none())
}

/// The columns' names, the last stage's first, and the column of each stage's measure. It is called
/// `stage.name` if another stage owns the name, or none does, or an axis has it.
fn measure_columns(run: &Run) -> (Vec<String>, HashMap<(usize, &str), usize>) {
    let mut reported: IndexMap<(usize, &str), ()> = IndexMap::new();
    for task in &run.tasks {
        reported.extend(task.measures.keys().map(|name| ((task.stage, name.as_str()), ())));
    }
    reported.sort_by_cached_key(|&(stage, _), ()| std::cmp::Reverse(stage));
    let name = |&(stage, name): &(usize, &str)| {
        let shared = owner_of(run, name) != Some(stage);
        match shared || run.axes.iter().any(|axis| axis.name == name) {
            true => format!("{}.{name}", run.stages[stage].name),
            false => name.to_owned(),
        }
    };
    (reported.keys().map(name).collect(), reported.keys().copied().zip(0..).collect())
}
