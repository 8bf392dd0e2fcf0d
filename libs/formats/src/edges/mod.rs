//! A graph from a file of edges, under the file's own ids.

mod delimited;
mod parquet;

use anyhow::{Result, ensure};
use bytes::Bytes;
use renorm_graph::{Graph, Ids};

use crate::names::{self, Mentions};
use crate::text;

/// Usual names for the two ends of an edge, in lower case and without punctuation.
const END_NAMES: [[&str; 2]; 16] = [
    ["source", "target"],
    ["src", "dst"],
    ["src", "dest"],
    ["source", "destination"],
    ["sourceid", "targetid"],
    ["from", "to"],
    ["fromid", "toid"],
    ["fromnodeid", "tonodeid"],
    ["node1", "node2"],
    ["nodea", "nodeb"],
    ["id1", "id2"],
    ["head", "tail"],
    ["start", "end"],
    ["u", "v"],
    ["i", "j"],
    ["v1", "v2"],
];

/// What a file may leave open.
#[derive(Default)]
pub struct Options {
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// The names of the columns that hold the two ends.
    pub ends: Option<[String; 2]>,
    /// Accepts a few ids that are not numbers among many that are.
    pub text_ids: bool,
}

pub struct Edges {
    pub graph: Graph,
    pub ids: Ids,
    /// What was done to the input.
    pub notes: Vec<String>,
}

/// What a reader found: two mentions for each row.
struct Listed {
    ends: Vec<Mentions>,
    notes: Vec<String>,
}

/// The format is told from the content, whatever the file is called.
pub fn read(bytes: &Bytes, options: &Options) -> Result<Edges> {
    let bytes = text::unpack(bytes)?;
    let Listed { ends, mut notes } = match bytes.starts_with(b"PAR1") {
        true => parquet::read(&bytes, options)?,
        false => delimited::read(&text::decode(&bytes)?, options)?,
    };
    let (ids, nodes) = names::number(&ends)?;
    drop(ends);
    ensure!(!ids.is_empty(), "there are no edges");
    let pairs = nodes.as_chunks().0.iter().map(|&[a, b]| (a, b));
    let (rows, loops) = (pairs.len(), pairs.clone().filter(|(a, b)| a == b).count());
    let graph = Graph::from_edges(ids.len(), pairs);
    let repeats = rows - loops - graph.edge_count();
    notes.extend((loops > 0).then(|| format!("loops dropped: {loops}")));
    notes.extend((repeats > 0).then(|| format!("repeated or reversed edges merged: {repeats}")));
    Ok(Edges { graph, ids, notes })
}

/// The columns of the two ends: those that `options` names, or else those with usual names.
fn named_ends(header: &[String], options: &Options) -> Option<[usize; 2]> {
    let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let find = |name: &str| {
        let exact = header.iter().position(|found| found == name);
        exact.or_else(|| header.iter().position(|found| plain(found) == plain(name)))
    };
    match &options.ends {
        Some([a, b]) => Some([find(a)?, find(b)?]),
        None => END_NAMES.iter().find_map(|[a, b]| Some([find(a)?, find(b)?])),
    }
}

/// The columns of the two ends, where `header` is known to be one.
fn ends_under(header: &[String], options: &Options) -> Result<[usize; 2]> {
    if let Some(ends) = named_ends(header, options) {
        return Ok(ends);
    }
    // pandas and R write row numbers first, under no name.
    let first = usize::from(header.len() > 2 && header[0].is_empty());
    let row_id = header.len() > 2 && ["id", "index"].contains(&header[0].to_lowercase().as_str());
    let names =
        header.iter().take(20).map(|name| text::quoted(name)).collect::<Vec<_>>().join(", ");
    ensure!(
        options.ends.is_none() && header.len() >= 2 && !row_id,
        "cannot tell the two ends among the columns {names}; name them with `source` and `target`"
    );
    Ok([first, first + 1])
}

fn ignored_columns(count: usize) -> Option<String> {
    (count > 2).then(|| "columns beside the two ends, such as weights, are ignored".to_owned())
}

#[cfg(test)]
mod tests;
