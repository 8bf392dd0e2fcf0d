//! Tables of features and labels, joined to a graph by id.
//!
//! `source` tells a file's format, and gives any table as `rows`. `features` and `labels` read those,
//! `join` places them on the nodes, and `encoding` makes a network's input of the features.

mod cell;
mod delimited;
mod encoding;
mod features;
mod join;
mod labels;
mod parquet;
mod rows;
mod source;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use renorm_graph::Sparse;
use renorm_stage::InFiles;

pub use self::encoding::{ENCODING, Encoding};
use self::join::Index;
pub use self::labels::Classified;
use self::labels::Labelled;
use self::source::Source;
use crate::edges::{self, Edges};

#[derive(Default)]
pub struct Options {
    pub edges: edges::Options,
    /// Columns by name. The first is that of both tables.
    pub id_column: Option<String>,
    pub label_column: Option<String>,
    pub split_column: Option<String>,
    pub ignore_split: bool,
    /// Columns of features to leave out, and to take as categories though they hold numbers.
    pub ignore: Vec<String>,
    pub categorical: Vec<String>,
    /// The one text, beside an empty cell, that stands for no label.
    pub unlabelled: Option<String>,
}

/// The names are those that errors and notes give the files.
pub struct Sources<'a> {
    pub edges: &'a Bytes,
    pub features: Option<&'a Bytes>,
    pub labels: Option<&'a Bytes>,
}

pub struct Joined {
    /// With the nodes that only the features have.
    pub edges: Edges,
    pub features: Option<(Sparse, Encoding)>,
    pub labels: Option<Classified>,
}

/// `encoding` is that of a trained model, if the features are for one.
pub fn read(sources: &Sources, options: &Options, encoding: Option<Encoding>) -> Result<Joined> {
    let mut edges = edges::read(sources.edges, &options.edges).context(InFiles(&["edges"]))?;
    ensure!(encoding.is_none() || sources.features.is_some(), "the model needs features");
    let mut notes = Vec::new();
    let mut note =
        |file: &str, said: Vec<String>| notes.extend(said.iter().map(|n| format!("{file}: {n}")));

    let read_labels =
        |bytes| source::with(bytes, Index(&edges.ids), options, |s| labels::read(s, options));
    let labelled = sources.labels.map(read_labels).transpose().context(InFiles(&["labels"]))?;
    let mut features = None;
    if let Some(bytes) = sources.features {
        // Without a header, nothing would keep the labels out of the features.
        let unnamed =
            labelled.as_ref().is_some_and(|labelled| labelled.columns.iter().all(String::is_empty));
        if unnamed && sources.labels == Some(bytes) {
            return Err(anyhow!("one file for features and labels needs a header")
                .context(InFiles(&["features"])));
        }
        let answers = labelled.as_ref().map_or(&[][..], |labelled| &labelled.columns);
        let read = |source: Source| features::read(source, options, answers, encoding.as_ref());
        let (mut raw, ids) = source::with(bytes, Index(&edges.ids), options, read)
            .context(InFiles(&["features"]))?;
        let mut matched =
            Index(&edges.ids).matched(&ids).context(InFiles(&["edges", "features"]))?;
        if !matched.strangers.is_empty() {
            raw.notes.push(format!("nodes that have no edges: {}", matched.strangers.len()));
            edges.add_nodes(&matched.strangers);
            matched = Index(&edges.ids).matched(&ids)?;
        }
        raw.place(&matched.rows);
        let encoding =
            encoding.map_or_else(|| Encoding::fit(&mut raw), Ok).context(InFiles(&["features"]))?;
        features = Some((encoding.apply(&mut raw).context(InFiles(&["features"]))?, encoding));
        note("features", raw.notes);
    }
    let classify = |mut labelled: Labelled| {
        let classified = labelled.place(&edges.ids).context(InFiles(&["edges", "labels"]));
        note("labels", labelled.notes);
        classified
    };
    let labels = labelled.map(classify).transpose()?;
    edges.notes.extend(notes);
    Ok(Joined { edges, features, labels })
}

#[cfg(test)]
mod tests;
