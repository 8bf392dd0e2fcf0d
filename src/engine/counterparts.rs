//! Pairs the tasks of a run with those in their places in another.

use std::collections::HashMap;

use crate::store::{Run, RunAxis};

#[derive(Clone)]
pub enum Counterpart {
    Task(usize),
    /// With what the other run did not have, such as `new: seed=3`.
    None(String),
}

/// For each task of `run`. An axis with a single value in both runs is a setting that may have
/// changed; any other must have the same value.
pub fn counterparts(run: &Run, other: &Run) -> Vec<Counterpart> {
    let places_in = |axis: &RunAxis| -> HashMap<String, usize> {
        axis.values.iter().map(ToString::to_string).zip(0..).collect()
    };
    let other_places: Vec<_> = other.axes.iter().map(places_in).collect();
    let mut found = vec![Counterpart::None("new".into()); run.tasks.len()];
    for stage in &run.stages {
        let Some(other_stage) = other.stages.iter().find(|other| other.name == stage.name) else {
            continue;
        };
        let shared = |(column, &own): (usize, &usize)| {
            let (own, axes) = (&run.axes[own], &other_stage.cells.axes);
            let &axis = axes.iter().find(|&&axis| other.axes[axis].name == own.name)?;
            (own.values.len() + other.axes[axis].values.len() > 2).then_some((column, own, axis))
        };
        let shared: Vec<_> = stage.cells.axes.iter().enumerate().filter_map(shared).collect();
        let mut point = vec![0; other.axes.len()];
        for (places, id) in stage.cells.iter() {
            let placed = shared.iter().try_for_each(|&(column, own, axis)| {
                let value = own.values[places[column]].to_string();
                let place = other_places[axis].get(&value);
                point[axis] = *place.ok_or_else(|| format!("new: {}={value}", own.name))?;
                Ok(())
            });
            match (placed.map(|()| other_stage.cells.at(&point)), &found[id]) {
                (_, Counterpart::Task(_)) | (Ok(None), _) => {}
                (Ok(Some(task)), _) => found[id] = Counterpart::Task(task),
                (Err(novelty), _) => found[id] = Counterpart::None(novelty),
            }
        }
    }
    found
}
