//! Edges as a Parquet table.

use anyhow::Result;
use bytes::Bytes;

use super::{Listed, Options, ends_under, ignored_columns};
use crate::columns::Columns;

pub fn read(bytes: &Bytes, options: &Options) -> Result<Listed> {
    let columns = Columns::read(bytes)?;
    let ends = columns.ids(&ends_under(columns.names(), options)?)?;
    Ok(Listed {
        ends,
        notes: ignored_columns(columns.names().len()).into_iter().collect(),
        ..Listed::default()
    })
}
