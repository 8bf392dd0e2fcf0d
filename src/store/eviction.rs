//! Takes a bad result out of the cache, with all that came of it.
//!
//! The record is kept for audits. A mark keeps it from standing again, here or through a remote.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;
use renorm_stage::Hash;
use serde::{Deserialize, Serialize};

use super::{Author, IfPresent, Item, RecordFile, Shelf, Store};

/// The mark.
#[derive(Serialize, Deserialize)]
pub struct Eviction {
    pub key: Hash,
    pub author: Author,
    pub time: Timestamp,
}

impl Store {
    pub fn is_evicted(&self, checksum: Hash) -> bool {
        self.size(&Item::Hashed(Shelf::Evicted, checksum)).is_some()
    }

    /// `bad`, and each standing record that read one of their outputs, at any remove.
    pub fn with_descendants(&self, mut bad: Vec<RecordFile>) -> Result<Vec<RecordFile>> {
        let inputs_of = |key: Hash| {
            let task = self.record(Shelf::Tasks, key)?.map(|file| file.task()).transpose()?;
            Ok(task.map(|task| (key, task.inputs.into_values().collect())))
        };
        let tasks: Vec<Option<(Hash, Vec<Hash>)>> =
            self.hashes(Shelf::Tasks)?.into_par_iter().map(inputs_of).collect::<Result<_>>()?;
        let mut readers: HashMap<Hash, Vec<Hash>> = HashMap::new();
        for (key, inputs) in tasks.into_iter().flatten() {
            inputs.into_iter().for_each(|content| readers.entry(content).or_default().push(key));
        }
        let (mut seen, mut next): (HashSet<Hash>, _) =
            (bad.iter().map(|file| file.key).collect(), 0);
        while let Some(file) = bad.get(next) {
            let outputs = file.record.outputs.values();
            let keys: Vec<_> =
                outputs.filter_map(|o| readers.remove(&o.content)).flatten().collect();
            for key in keys.into_iter().filter(|&key| seen.insert(key)) {
                bad.extend(self.record(Shelf::Tasks, key)?);
            }
            next += 1;
        }
        Ok(bad)
    }

    pub fn evict(&self, file: &RecordFile) -> Result<()> {
        let author = Author::current().clone();
        let mark = serde_json::to_vec(&Eviction { key: file.key, author, time: Timestamp::now() })?;
        self.put(&Item::Hashed(Shelf::Evicted, file.checksum), &mark, IfPresent::Keep)?;
        self.supersede(file)?;
        match self.record(Shelf::Tasks, file.key)? {
            Some(standing) if standing.checksum != file.checksum => Ok(()),
            _ => self.remove(&Item::Hashed(Shelf::Tasks, file.key)),
        }
    }
}
