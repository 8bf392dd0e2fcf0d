//! The Amazon and Coauthor graphs, as published by Shchur et al. (2018).

use anyhow::Result;

use crate::dataset::entries_as_edges;
use crate::npz::Npz;
use crate::{Dataset, Files};

pub fn read(files: Files) -> Result<Dataset> {
    files.parse(".npz", |bytes| {
        let mut npz = Npz::open(bytes)?;
        let [adjacency, features] = ["adj_", "attr_"].map(|prefix| {
            let shape = npz.array(&format!("{prefix}shape"))?.indices()?;
            npz.compressed(prefix, &shape)
        });
        Dataset::new(entries_as_edges(&adjacency?), Some(features?), npz.array("labels")?.labels()?)
    })
}
