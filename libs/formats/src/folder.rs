//! renorm's own form of a dataset: a folder of three files that Python reads in a line each.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use arrow_array::{ArrayRef, Int32Array, StringArray};
use renorm_graph::{Labels, Role};

use crate::array::as_index;
use crate::columns::{self, Columns};
use crate::dataset::check_ends;
use crate::{Dataset, Files, npz};

pub const EDGES: &str = "edges.parquet";
pub const NODES: &str = "nodes.parquet";
pub const FEATURES: &str = "features.npz";

pub fn read(files: Files) -> Result<Dataset> {
    let (labels, roles) = files.parse(NODES, |bytes| read_nodes(&Columns::read(bytes)?))?;
    let edges = files.parse(EDGES, |bytes| {
        let edges = read_edges(&Columns::read(bytes)?)?;
        check_ends(&edges, roles.len()).map(|()| edges)
    })?;
    let features = files.parse_optional(FEATURES, |bytes| npz::read_sparse(bytes))?;
    let mut dataset =
        Dataset::new(edges, features, labels).with_context(|| format!("{NODES} and {FEATURES}"))?;
    dataset.nodes.roles = roles;
    Ok(dataset)
}

pub(crate) fn read_edges(columns: &Columns) -> Result<Vec<(u32, u32)>> {
    let ends = |name| columns.numbers(name, "a node's id", as_index);
    Ok(ends("src")?.into_iter().zip(ends("dst")?).collect())
}

/// Rows may come in any order: they are placed by `id`.
fn read_nodes(columns: &Columns) -> Result<(Labels, Vec<Option<Role>>)> {
    let count = columns.rows();
    let range = format!("a whole number below {count}, the number of rows");
    let ids =
        columns.numbers("id", &range, |id| as_index(id).filter(|&id| (id as usize) < count))?;
    let label = |cell: f64| match cell.is_nan() || cell == -1.0 {
        true => Some(None),
        false => as_index(cell).map(Some),
    };
    let classes = columns.numbers("label", "a class from 0 up, or -1 for unknown", label)?;
    let splits = if columns.has("split") { columns.text("split")? } else { vec![""; count] };

    let (mut labels, mut roles, mut seen) =
        (vec![None; count], vec![None; count], vec![None; count]);
    for (row, id) in ids.into_iter().map(|id| id as usize).enumerate() {
        if let Some(first) = seen[id].replace(row) {
            bail!("row {row} repeats the id {id} of row {first}");
        }
        labels[id] = classes[row];
        roles[id] = Role::parse(splits[row]).with_context(|| format!("row {row}"))?;
    }
    Ok((Labels(labels), roles))
}

/// The name and bytes of each file.
pub fn write(dataset: &Dataset) -> Result<Vec<(&'static str, Vec<u8>)>> {
    fn integers(values: impl Iterator<Item = i32>) -> ArrayRef {
        Arc::new(Int32Array::from_iter_values(values))
    }
    let Dataset { graph, features, labels, nodes } = dataset;
    let edges = vec![
        ("src", integers(graph.edges().map(|edge| edge.0 as i32))),
        ("dst", integers(graph.edges().map(|edge| edge.1 as i32))),
    ];
    let splits: StringArray = nodes.roles.iter().map(|role| role.map(Role::name)).collect();
    let nodes = vec![
        ("id", integers(0..graph.nodes() as i32)),
        ("label", integers(labels.0.iter().map(|label| label.map_or(-1, |class| class as i32)))),
        ("split", Arc::new(splits)),
    ];
    let mut files = vec![(EDGES, columns::write(edges)?), (NODES, columns::write(nodes)?)];
    if let Some(features) = features {
        files.push((FEATURES, npz::write_sparse(features)?));
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use arrow_array::{Float64Array, Int64Array};
    use bytes::Bytes;
    use renorm_graph::Sparse;

    use super::*;

    fn example() -> Dataset {
        let features = Sparse::from_rows(4, [vec![(3, 0.5)], vec![], vec![(0, 1.0), (1, 2.0)]]);
        let labels = Labels(vec![Some(4), None, Some(0)]);
        let mut dataset = Dataset::new(vec![(0, 2), (1, 2)], Some(features), labels).unwrap();
        dataset.assign(Role::Test, [2]).unwrap();
        dataset
    }

    /// Reads the example with one of its tables replaced.
    fn read_with(name: &str, table: Vec<(&str, ArrayRef)>) -> Result<Dataset, String> {
        let written = write(&example()).unwrap().into_iter();
        let mut files: BTreeMap<String, Bytes> =
            written.map(|(n, b)| (n.into(), b.into())).collect();
        files.insert(name.into(), columns::write(table).unwrap().into());
        read(Files(&files)).map_err(|error| format!("{error:#}"))
    }

    fn integers(values: &[i64]) -> ArrayRef {
        Arc::new(Int64Array::from(values.to_vec()))
    }

    #[test]
    fn tables_as_pandas_saves_them_read_the_same() {
        let nodes: Vec<(_, ArrayRef)> = vec![
            ("Label", Arc::new(Float64Array::from(vec![Some(0.0), Some(4.0), None]))),
            ("ID", integers(&[2, 0, 1])),
            ("split", Arc::new(StringArray::from(vec![Some("Test"), None, Some("")]))),
        ];
        assert_eq!(read_with(NODES, nodes), Ok(example()));
        let edges = vec![("src", integers(&[2, 2, 0, 1])), ("dst", integers(&[1, 0, 2, 1]))];
        assert_eq!(read_with(EDGES, edges), Ok(example()));
    }

    #[test]
    fn errors_name_the_file_the_row_and_the_cause() {
        let edges =
            |dst| read_with(EDGES, vec![("src", integers(&[0, 1])), ("dst", integers(dst))]);
        let expected = "edges.parquet: row 1 links node 3, but there are only 3 nodes";
        assert_eq!(edges(&[1, 3]).unwrap_err(), expected);
        let expected = "edges.parquet: row 0: `dst` is -1, not a node's id";
        assert_eq!(edges(&[-1, 2]).unwrap_err(), expected);
        let nodes = vec![("id", integers(&[0, 1, 0])), ("label", integers(&[0, 0, 0]))];
        let expected = "nodes.parquet: row 2 repeats the id 0 of row 0";
        assert_eq!(read_with(NODES, nodes).unwrap_err(), expected);
    }
}
