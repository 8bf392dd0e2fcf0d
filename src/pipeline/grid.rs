//! The combinations of some of a pipeline's axes.
//!
//! A *point* has an entry for every axis of the pipeline: the index of one of its values.

/// Numbers the combinations, with the last axis varying fastest.
pub struct Grid {
    /// Each axis, and its number of values.
    axes: Vec<(usize, usize)>,
}

impl Grid {
    pub fn new(axes: impl IntoIterator<Item = usize>, values: impl Fn(usize) -> usize) -> Self {
        Self { axes: axes.into_iter().map(|axis| (axis, values(axis))).collect() }
    }

    pub fn size(&self) -> usize {
        self.axes.iter().fold(1, |size, &(_, values)| size.saturating_mul(values))
    }

    /// Moves `point` to a combination, along this grid's axes only.
    pub fn place(&self, mut combination: usize, point: &mut [usize]) {
        for &(axis, values) in self.axes.iter().rev() {
            point[axis] = combination % values;
            combination /= values;
        }
    }

    pub fn combination(&self, point: &[usize]) -> usize {
        self.axes.iter().fold(0, |combination, &(axis, values)| combination * values + point[axis])
    }
}
