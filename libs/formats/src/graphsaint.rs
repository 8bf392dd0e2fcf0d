//! Flickr, as published with GraphSAINT by Zeng et al. (2020).

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use renorm_graph::{Labels, Role};
use serde::Deserialize;

use crate::array::Array;
use crate::dataset::entries_as_edges;
use crate::{Dataset, Files, npz};

#[derive(Deserialize)]
struct Roles {
    tr: Vec<u32>,
    va: Vec<u32>,
    te: Vec<u32>,
}

pub fn read(files: Files) -> Result<Dataset> {
    let adjacency = files.parse("adj_full.npz", |bytes| npz::read_sparse(bytes))?;
    let features = files.parse_optional("feats.npy", |bytes| Array::read(&bytes[..])?.matrix())?;
    let labels = files.parse("class_map.json", |bytes| {
        let classes: BTreeMap<usize, u32> = serde_json::from_slice(bytes)?;
        ensure!(classes.keys().copied().eq(0..adjacency.rows()), "not one class for each node");
        Ok(Labels(classes.into_values().map(Some).collect()))
    })?;
    let roles: Roles = files.parse("role.json", |bytes| Ok(serde_json::from_slice(bytes)?))?;

    let mut dataset = Dataset::new(entries_as_edges(&adjacency), features, labels)?;
    dataset.assign(Role::Train, roles.tr)?;
    dataset.assign(Role::Validation, roles.va)?;
    dataset.assign(Role::Test, roles.te)?;
    Ok(dataset)
}
