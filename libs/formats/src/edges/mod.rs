//! A graph from a file of edges, under the file's own ids.

mod delimited;
mod layout;
mod parquet;

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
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
    /// The columns that hold the two ends: their names, or their numbers from 1.
    pub ends: Option<[String; 2]>,
    /// Accepts a few ids that are not numbers among many that are.
    pub text_ids: bool,
}

impl Options {
    fn positions(&self) -> Option<[usize; 2]> {
        let [a, b] =
            self.ends.as_ref()?.each_ref().map(|end| end.parse::<usize>().ok()?.checked_sub(1));
        Some([a?, b?])
    }

    fn names(&self) -> Option<&[String; 2]> {
        self.ends.as_ref().filter(|_| self.positions().is_none())
    }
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
    if !options.text_ids {
        check_spellings(&ids)?;
    }
    let pairs = nodes.as_chunks().0.iter().map(|&[a, b]| (a, b));
    let (rows, loops) = (pairs.len(), pairs.clone().filter(|(a, b)| a == b).count());
    let graph = Graph::from_edges(ids.len(), pairs);
    let repeats = rows - loops - graph.edge_count();
    notes.extend((loops > 0).then(|| format!("loops dropped: {loops}")));
    notes.extend((repeats > 0).then(|| format!("repeated or reversed edges merged: {repeats}")));
    Ok(Edges { graph, ids, notes })
}

/// A column with a gap is saved as real numbers, and the other as whole ones. Taken as written,
/// each node would be two.
fn check_spellings(ids: &Ids) -> Result<()> {
    let real = |id: &&str| {
        id.contains(['.', ',', 'e', 'E']) && id.starts_with(|c: char| c.is_ascii_digit())
    };
    let whole = |id: &str| {
        Some(id.replace(',', ".").parse::<f64>().ok().filter(|v| v.fract() == 0.0)?.to_string())
    };
    let reals: HashMap<String, &str> =
        ids.iter().filter(real).filter_map(|id| Some((whole(id)?, id))).collect();
    match ids.iter().find_map(|id| reals.get_key_value(id)) {
        Some((whole, real)) => bail!(
            "the ids {whole:?} and {real:?} both occur; save both columns as whole numbers, or if \
             these are two nodes, set `text_ids`"
        ),
        None => Ok(()),
    }
}

/// The columns of the two ends: those that `options` names, or else those with usual names.
fn named_ends(header: &[String], options: &Options) -> Option<[usize; 2]> {
    let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let find = |name: &str| {
        let exact = header.iter().position(|found| found == name);
        exact.or_else(|| header.iter().position(|found| plain(found) == plain(name)))
    };
    match options.names() {
        Some([a, b]) => Some([find(a)?, find(b)?]),
        None => END_NAMES.iter().find_map(|[a, b]| Some([find(a)?, find(b)?])),
    }
}

/// The columns of the two ends, where `header` is known to be one.
fn ends_under(header: &[String], options: &Options) -> Result<[usize; 2]> {
    if let Some(ends) =
        options.positions().filter(|ends| ends.iter().all(|&end| end < header.len()))
    {
        return Ok(ends);
    } else if let Some(ends) = named_ends(header, options).filter(|_| options.positions().is_none())
    {
        return Ok(ends);
    }
    // pandas and R write row numbers first, under no name.
    let (wide, name) =
        (header.len() > 2, header.first().map(|name| name.to_lowercase()).unwrap_or_default());
    let first = usize::from(wide && (name.is_empty() || name == "unnamed: 0"));
    let no_end = ["id", "index", "edge", "edge_id", "weight", "count", "time", "timestamp"];
    let row_id = wide && no_end.contains(&name.as_str());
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
