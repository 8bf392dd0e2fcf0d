//! A table's contents for an auditor: as text, and measured against another's.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};

use crate::Table;
use crate::table::numbers;

/// The items of a list that a preview shows.
const ITEMS: usize = 4;

impl Table {
    /// Each attribute's name, and its value as JSON.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.attributes.iter().map(|(name, json)| (name.as_str(), json.as_str()))
    }

    /// The cells of a row, with long lists cut short.
    pub fn spell_row(&self, row: usize) -> Vec<String> {
        self.columns.iter().map(|(_, array)| spell(array, row)).collect()
    }

    /// The largest difference in any column: ‖a − b‖ / max(‖a‖, ‖b‖) for real numbers, and the
    /// share of unequal entries for whole ones. Infinite if the shapes or any text differ.
    pub fn distance(&self, other: &Self) -> f64 {
        if !self.names().eq(other.names()) || !self.attributes.keys().eq(other.attributes.keys()) {
            return f64::INFINITY;
        }
        let attributes =
            self.attributes.values().zip(other.attributes.values()).map(|(a, b)| {
                match (a.parse::<f64>(), b.parse::<f64>()) {
                    (Ok(a), Ok(b)) => relative(&[a], &[b]),
                    _ => all_or_nothing(a == b),
                }
            });
        let columns = self.columns.iter().zip(&other.columns).map(|(a, b)| distance(&a.1, &b.1));
        attributes.chain(columns).fold(0.0, f64::max)
    }
}

fn spell(array: &ArrayRef, row: usize) -> String {
    if let Some(values) = numbers::<u32>(array) {
        values[row].to_string()
    } else if let Some(values) = numbers::<f32>(array) {
        values[row].to_string()
    } else if let Some(values) = numbers::<f64>(array) {
        values[row].to_string()
    } else if let Some(text) = array.as_string_opt::<i64>() {
        text.value(row).to_owned()
    } else {
        let list = array.as_list::<i64>().value(row);
        let first = (0..list.len().min(ITEMS)).map(|item| spell(&list, item));
        let rest = (list.len() > ITEMS).then(|| format!("… {} in all", list.len()));
        format!("[{}]", first.chain(rest).collect::<Vec<_>>().join(", "))
    }
}

fn distance(a: &ArrayRef, b: &ArrayRef) -> f64 {
    if a.len() != b.len() {
        f64::INFINITY
    } else if let (Some(a), Some(b)) = (numbers::<u32>(a), numbers::<u32>(b)) {
        a.iter().zip(b).filter(|(a, b)| a != b).count() as f64 / a.len().max(1) as f64
    } else if let (Some(a), Some(b)) = (numbers::<f32>(a), numbers::<f32>(b)) {
        relative(a, b)
    } else if let (Some(a), Some(b)) = (numbers::<f64>(a), numbers::<f64>(b)) {
        relative(a, b)
    } else if let (Some(a), Some(b)) = (a.as_list_opt::<i64>(), b.as_list_opt::<i64>()) {
        distance(a.values(), b.values()).max(all_or_nothing(a.offsets() == b.offsets()))
    } else {
        all_or_nothing(a.as_string_opt::<i64>().is_some_and(|a| Some(a) == b.as_string_opt()))
    }
}

fn relative<T: Copy + Into<f64>>(a: &[T], b: &[T]) -> f64 {
    let pairs = || a.iter().zip(b).map(|(&a, &b)| (a.into(), b.into()));
    let norm = |part: fn((f64, f64)) -> f64| pairs().map(|p| part(p).powi(2)).sum::<f64>().sqrt();
    match norm(|(a, b)| a - b) / norm(|(a, _)| a).max(norm(|(_, b)| b)) {
        // Both are zero, or something is not finite.
        ratio if ratio.is_nan() => all_or_nothing(pairs().all(|(a, b)| a.to_bits() == b.to_bits())),
        ratio => ratio,
    }
}

fn all_or_nothing(equal: bool) -> f64 {
    if equal { 0.0 } else { f64::INFINITY }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_are_relative_and_never_hide_a_nan() {
        let reals = |values: [f32; 2]| Table::default().with_lists("a", &[0, 2], values.to_vec());
        assert_eq!(reals([3.0, 4.0]).distance(&reals([3.0, 3.0])), 0.2);
        assert_eq!(reals([0.0, 0.0]).distance(&reals([0.0, 0.0])), 0.0);
        assert_eq!(reals([3.0, 4.0]).distance(&reals([3.0, f32::NAN])), f64::INFINITY);
        let labels = |last| Table::default().with("a", vec![1u32, 2, 3, last]);
        assert_eq!(labels(4).distance(&labels(90)), 0.25);
        assert_eq!(labels(4).distance(&reals([0.0, 0.0])), f64::INFINITY);
    }
}
