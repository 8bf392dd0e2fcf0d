//! The typed tables that stages exchange, and the hash of their logical content.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, UInt32Type};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, LargeListArray, LargeStringArray, PrimitiveArray,
};
use arrow_buffer::{ArrowNativeType, OffsetBuffer};
use arrow_schema::Field;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Hash, Size};

/// A value that travels between stages as a table.
pub trait Artifact: Sized {
    fn to_table(&self) -> Table;
    fn from_table(table: &Table) -> Result<Self>;
}

/// Named columns of equal length, without nulls, and a few attributes. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(crate) columns: Vec<(String, ArrayRef)>,
    /// Values as JSON.
    pub(crate) attributes: BTreeMap<String, String>,
}

impl Artifact for Table {
    fn to_table(&self) -> Table {
        self.clone()
    }

    fn from_table(table: &Table) -> Result<Self> {
        Ok(table.clone())
    }
}

pub trait Number: ArrowNativeType {
    type Arrow: ArrowPrimitiveType<Native = Self>;
}

impl Number for u32 {
    type Arrow = UInt32Type;
}

impl Number for f32 {
    type Arrow = Float32Type;
}

impl Number for f64 {
    type Arrow = Float64Type;
}

impl Table {
    pub fn with<T: Number>(self, name: &str, values: Vec<T>) -> Self {
        self.with_array(name, Arc::new(PrimitiveArray::<T::Arrow>::new(values.into(), None)))
    }

    /// Adds a column whose row `i` is the list `values[offsets[i]..offsets[i + 1]]`.
    pub fn with_lists<T: Number>(self, name: &str, offsets: &[usize], values: Vec<T>) -> Self {
        let field = Arc::new(Field::new_list_field(T::Arrow::DATA_TYPE, false));
        let offsets = OffsetBuffer::new(offsets.iter().map(|&offset| offset as i64).collect());
        let values = Arc::new(PrimitiveArray::<T::Arrow>::new(values.into(), None));
        self.with_array(name, Arc::new(LargeListArray::new(field, offsets, values, None)))
    }

    /// Adds a column of lists that all have `width` values.
    pub fn with_rows<T: Number>(self, name: &str, width: usize, values: Vec<T>) -> Self {
        self.with_lists(name, &(0..=values.len()).step_by(width).collect::<Vec<_>>(), values)
    }

    pub fn with_text(self, name: &str, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.with_array(name, Arc::new(LargeStringArray::from_iter_values(values)))
    }

    pub fn with_attribute(mut self, name: &str, value: impl Serialize) -> Self {
        let json = serde_json::to_string(&value).expect("attributes serialize");
        self.attributes.insert(name.to_owned(), json);
        self
    }

    fn with_array(mut self, name: &str, array: ArrayRef) -> Self {
        assert!(self.columns.is_empty() || array.len() == self.rows(), "ragged column `{name}`");
        self.columns.push((name.to_owned(), array));
        self
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, array)| array.len())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    pub fn column<T: Number>(&self, name: &str) -> Result<&[T]> {
        self.typed(name, numbers)
    }

    /// The offsets and values of a column of lists.
    pub fn lists<T: Number>(&self, name: &str) -> Result<(Vec<usize>, &[T])> {
        let lists = self.typed(name, |array| array.as_list_opt::<i64>())?;
        let values = numbers(lists.values()).with_context(|| wrong_column(name))?;
        Ok((lists.offsets().iter().map(|&offset| offset as usize).collect(), values))
    }

    pub fn text(&self, name: &str) -> Result<Vec<&str>> {
        Ok(self.typed(name, |array| array.as_string_opt::<i64>())?.iter().flatten().collect())
    }

    pub fn attribute<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let json = self.attributes.get(name).with_context(|| format!("no attribute `{name}`"))?;
        serde_json::from_str(json).with_context(|| format!("attribute `{name}`"))
    }

    fn typed<'a, T>(&'a self, name: &str, cast: fn(&'a ArrayRef) -> Option<T>) -> Result<T> {
        let column = self.columns.iter().find(|(found, _)| found == name);
        column.and_then(|(_, array)| cast(array)).with_context(|| wrong_column(name))
    }

    /// The table's identity. It does not depend on how the table is encoded on disk.
    pub fn content_hash(&self) -> Hash {
        let mut hasher = blake3::Hasher::new_derive_key("renorm table 1");
        self.visit(&mut |piece| {
            hasher.update(&(piece.len() as u64).to_le_bytes()).update(piece);
        });
        Hash::from(&hasher)
    }

    pub fn size(&self) -> Size {
        let mut bytes = 0;
        self.visit(&mut |piece| bytes += piece.len() as u64);
        Size { rows: self.rows() as u64, bytes }
    }

    /// Shows `each` the logical content, piece by piece, with numbers in little-endian order.
    fn visit(&self, each: &mut dyn FnMut(&[u8])) {
        each(&serde_json::to_vec(&self.attributes).expect("attributes serialize"));
        for (name, array) in &self.columns {
            each(name.as_bytes());
            visit_array(array, each);
        }
    }
}

const _: () = assert!(cfg!(target_endian = "little"), "hashes read numbers as they lie in memory");

fn visit_array(array: &ArrayRef, each: &mut dyn FnMut(&[u8])) {
    let mut tagged = |tag: &str, bytes: &[u8]| [tag.as_bytes(), bytes].map(&mut *each);
    if let Some(values) = numbers::<u32>(array) {
        tagged("u32", bytemuck::cast_slice(values));
    } else if let Some(values) = numbers::<f32>(array) {
        tagged("f32", bytemuck::cast_slice(values));
    } else if let Some(values) = numbers::<f64>(array) {
        tagged("f64", bytemuck::cast_slice(values));
    } else if let Some(text) = array.as_string_opt::<i64>() {
        tagged("text", bytemuck::cast_slice(text.value_offsets()));
        each(text.value_data());
    } else {
        let lists = array.as_list::<i64>();
        tagged("list", bytemuck::cast_slice(lists.value_offsets()));
        visit_array(lists.values(), each);
    }
}

pub(crate) fn numbers<T: Number>(array: &ArrayRef) -> Option<&[T]> {
    Some(array.as_primitive_opt::<T::Arrow>()?.values())
}

fn wrong_column(name: &str) -> String {
    format!("no column `{name}` of the expected type")
}
