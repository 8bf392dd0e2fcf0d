//! Tells the format of a file of features or labels, and which id each of its rows has.

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use renorm_graph::{Ids, Sparse};

use super::Options;
use super::cell::Cell;
use super::delimited::Delimited;
use super::join::{Index, Keyed};
use super::parquet::Parquet;
use super::rows::Rows;
use crate::array::{Array, MAGIC};
use crate::edges;
use crate::npz::{self, Npz};
use crate::text::{self, listed};

pub struct Source<'a> {
    pub content: Content<'a>,
    pub keyed: Keyed<'a>,
    pub notes: Vec<String>,
}

pub enum Content<'a> {
    Table { rows: &'a dyn Rows, id_column: usize },
    Array(Array),
    Sparse(Sparse),
}

/// Opens a file for `read`.
pub fn with<T>(
    bytes: &Bytes,
    index: Index,
    options: &Options,
    read: impl FnOnce(Source) -> Result<T>,
) -> Result<T> {
    let (bytes, id_columns) = (text::unpack(bytes)?, &options.id_columns);
    if bytes.starts_with(b"PAR1") {
        let rows = Parquet::new(&bytes)?;
        let mut notes = rows.notes.clone();
        read(table(&rows, index, index.id_column(&rows, id_columns, &mut notes)?, notes)?)
    } else if bytes.starts_with(MAGIC) {
        read(matrix(Content::Array(Array::read(&bytes[..])?), None, index)?)
    } else if npz::is_npz(&bytes) {
        let (content, ids) = archive(&bytes)?;
        read(matrix(content, ids, index)?)
    } else {
        let text = text::decode(&bytes)?;
        if let Some(rows) = edges::attributes(&text, &options.edges)? {
            return read(table(&rows, index, 0, Vec::new())?);
        }
        let rows = Delimited::new(&text, index, id_columns)?;
        let mut notes = rows.notes.clone();
        read(table(&rows, index, index.id_column(&rows, id_columns, &mut notes)?, notes)?)
    }
}

fn table<'a>(
    rows: &'a dyn Rows,
    index: Index,
    id_column: usize,
    notes: Vec<String>,
) -> Result<Source<'a>> {
    let parts = rows.fold(<(Ids, Vec<usize>)>::default, |(ids, places), place, cells| {
        let id = cells[id_column].text();
        ensure!(!id.is_empty(), "{}: the row has no id", rows.spell(place));
        // Past 2^53, a real number has lost the last digits of an id.
        let inexact = matches!(cells[id_column], Cell::Real(real) if real.abs() > 9e15);
        ensure!(
            !inexact,
            "{}: the id {id} was saved as a real number, and may be rounded",
            rows.spell(place)
        );
        ids.push(&id);
        places.push(place);
        Ok(())
    })?;
    let ids: Ids = parts.iter().flat_map(|part| part.0.iter()).collect();
    ensure!(!ids.is_empty(), "there are no rows below the header");
    let places: Vec<usize> = parts.into_iter().flat_map(|part| part.1).collect();
    if let Some(row) = index.stray_row(&ids) {
        bail!(
            "{}: {} is no node, and is unlike the ids; take the row out",
            rows.spell(places[row]),
            text::quoted(ids.get(row))
        );
    }
    let keyed = Keyed { ids, spell: Box::new(move |row| rows.spell(places[row])) };
    Ok(Source { content: Content::Table { rows, id_column }, keyed, notes })
}

/// A sparse matrix, or the one array beside `ids`.
fn archive(bytes: &[u8]) -> Result<(Content<'static>, Option<Array>)> {
    let mut npz = Npz::open(bytes)?;
    let (ids, others): (Vec<_>, Vec<_>) =
        npz.names().into_iter().partition(|name| name == "ids" || name == "id");
    let content = match &others[..] {
        _ if others.iter().any(|name| name == "format") => {
            Content::Sparse(npz::read_sparse(bytes)?)
        }
        [only] => Content::Array(npz.array(only)?),
        _ => bail!("expected one array, and perhaps `ids`, but found {}", listed(&others)),
    };
    Ok((content, ids.first().map(|name| npz.array(name)).transpose()?))
}

fn matrix<'a>(content: Content<'a>, ids: Option<Array>, index: Index) -> Result<Source<'a>> {
    let rows = match &content {
        Content::Array(array) if !array.shape.contains(&0) => array.shape.first().copied(),
        Content::Sparse(matrix) => Some(matrix.rows()),
        _ => None,
    };
    let (rows, mut notes) = (rows.context("the array has no rows")?, Vec::new());
    let ids: Ids = match ids {
        Some(ids) => {
            ensure!(
                ids.shape == [rows],
                "`ids` has the shape {:?}, but there are {rows} rows",
                ids.shape
            );
            ids.texts()?.into_iter().collect()
        }
        None => {
            let first = index.first_of_rows(rows)?;
            notes.push(format!(
                "the file has no ids, so its rows are the nodes {first} to {}",
                first + rows - 1
            ));
            (first..first + rows).collect()
        }
    };
    Ok(Source { content, keyed: Keyed { ids, spell: Box::new(|row| format!("row {row}")) }, notes })
}
