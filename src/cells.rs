//! A stage's task at each combination of its axes.
//!
//! A *place* is the index of one of an axis's values, and a *point* has a place for every axis of
//! the pipeline. Only the combinations that exist are kept, so a sparse sweep stays small.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// Pairs of an axis and a place on it.
pub type Coordinates = Vec<(usize, usize)>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Cells {
    /// Ascending.
    pub axes: Vec<usize>,
    /// For each cell, its places and then its task. The cells ascend by their places.
    cells: Vec<usize>,
}

impl Cells {
    pub fn new(axes: Vec<usize>) -> Self {
        Self { axes, cells: Vec::new() }
    }

    /// Adds a cell after all the others.
    pub fn push(&mut self, places: &[usize], task: usize) {
        self.cells.extend(places.iter().chain([&task]));
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[usize], usize)> {
        (0..self.cells.len() / (self.axes.len() + 1)).map(|index| self.cell(index))
    }

    fn cell(&self, index: usize) -> (&[usize], usize) {
        let start = index * (self.axes.len() + 1);
        (&self.cells[start..][..self.axes.len()], self.cells[start + self.axes.len()])
    }

    pub fn at(&self, point: &[usize]) -> Option<usize> {
        let (mut low, mut high) = (0, self.iter().len());
        while low < high {
            let middle = low.midpoint(high);
            let (places, task) = self.cell(middle);
            match places.iter().cmp(self.axes.iter().map(|&axis| &point[axis])) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Greater => high = middle,
                std::cmp::Ordering::Equal => return Some(task),
            }
        }
        None
    }

    /// Gives each task a new number, or drops its cells.
    pub fn renumbered(&self, number: impl Fn(usize) -> Option<usize>) -> Self {
        let mut kept = Self::new(self.axes.clone());
        for (places, task) in self.iter() {
            number(task).into_iter().for_each(|task| kept.push(places, task));
        }
        kept
    }

    /// For each task, what all the cells that it serves have in common, on the axes to `keep`.
    pub fn coordinates(&self, keep: impl Fn(usize) -> bool) -> HashMap<usize, Coordinates> {
        let mut found: HashMap<usize, Coordinates> = HashMap::new();
        for (places, task) in self.iter() {
            let here = || self.axes.iter().copied().zip(places.iter().copied());
            let common =
                found.entry(task).or_insert_with(|| here().filter(|c| keep(c.0)).collect());
            common.retain(|&pair| here().any(|own| own == pair));
        }
        found
    }
}

/// Moves `point` to `places`, along `axes` only.
pub fn place(point: &mut [usize], axes: &[usize], places: &[usize]) {
    axes.iter().zip(places).for_each(|(&axis, &place)| point[axis] = place);
}

/// The places of `point` on `axes`.
pub fn places(point: &[usize], axes: &[usize]) -> Vec<usize> {
    axes.iter().map(|&axis| point[axis]).collect()
}
