//! Airport and Disease, as published with HGCN by Chami et al. (2019).

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use renorm_graph::Labels;

use crate::array::Array;
use crate::dataset::{from_dense, parse_lines};
use crate::pickle::{Object, Pickle};
use crate::{Dataset, Files, npz};

/// An airport's class is the number of these that its fifth attribute reaches.
const CLASS_THRESHOLDS: [f64; 3] = [1.0, 8.0 / 7.0, 9.0 / 7.0];

/// A pickled NetworkX graph, whose nodes are numbered in the order of insertion.
pub fn read_airport(files: Files) -> Result<Dataset> {
    files.parse("airport.p", |bytes| {
        let pickle = Pickle::read(bytes)?;
        let (_, graph) = pickle.root().instance()?;
        let (mut number_of, mut rows, mut labels) = (HashMap::new(), Vec::new(), Vec::new());
        for (id, attributes) in graph.get("_node")?.entries()? {
            let values = attributes.get("feat")?.items()?.map(Object::number);
            let [a, b, c, d, label_source] = values.collect::<Result<Vec<_>>>()?[..] else {
                bail!("airport {} does not have five attributes", id.index()?);
            };
            number_of.insert(id.index()?, rows.len() as u32);
            rows.push([a, b, c, d].map(|value| value as f32));
            labels.push(Some(CLASS_THRESHOLDS.partition_point(|&t| t <= label_source) as u32));
        }
        let number =
            |id: Object| number_of.get(&id.index()?).copied().context("an unknown airport");
        let mut edges = Vec::new();
        for (id, neighbours) in graph.get("_adj")?.entries()? {
            for (neighbour, _) in neighbours.entries()? {
                edges.push((number(id)?, number(neighbour)?));
            }
        }
        Dataset::new(edges, Some(from_dense(rows)?), Labels(labels))
    })
}

pub fn read_disease(files: Files) -> Result<Dataset> {
    let edge = |line: &str| {
        let (a, b) = line.split_once(',').context("expected two ids and a comma")?;
        Ok((a.parse()?, b.parse()?))
    };
    Dataset::new(
        files.parse(".edges.csv", |bytes| parse_lines(bytes, edge))?,
        files.parse_optional(".feats.npz", |bytes| npz::read_sparse(bytes))?,
        files.parse(".labels.npy", |bytes| Array::read(&bytes[..])?.labels())?,
    )
}
