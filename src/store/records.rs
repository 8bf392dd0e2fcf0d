//! The record of a finished task, filed under its key.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use jiff::Timestamp;
use renorm_stage::Hash;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::description::key_of;
use super::{Author, Blob, Description, IfPresent, Item, Made, Shelf, Store};

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub outputs: IndexMap<String, Stored>,
    pub measures: IndexMap<String, f64>,
    pub notes: Vec<String>,
    /// Of each outside file.
    pub origins: BTreeMap<String, Origin>,
    pub author: Author,
    pub started: Timestamp,
    pub seconds: f64,
    pub threads: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    /// The hash of the logical content, which is the artifact's identity.
    pub content: Hash,
    pub rows: u64,
    /// Bytes in memory.
    pub size: u64,
    pub blob: Blob,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    /// A URL, or an absolute path.
    pub place: String,
    pub snapshot: Blob,
}

impl Origin {
    pub fn is_users_own(&self) -> bool {
        self.place.starts_with('/')
    }
}

impl Record {
    pub fn artifacts(&self) -> impl Iterator<Item = Blob> {
        self.outputs.values().map(|output| output.blob)
    }

    /// Its artifacts and its snapshots.
    pub fn blobs(&self) -> impl Iterator<Item = (Shelf, Blob)> {
        let snapshots = self.origins.values().map(|origin| (Shelf::Snapshots, origin.snapshot));
        self.artifacts().map(|blob| (Shelf::Artifacts, blob)).chain(snapshots)
    }
}

/// A record with its task's description, as it lies on disk.
pub struct RecordFile {
    pub key: Hash,
    /// Tells this record from any other of its task. Without it, a flipped digit would pass for a
    /// result.
    pub checksum: Hash,
    pub record: Record,
    pub bytes: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Sealed<'a> {
    checksum: Hash,
    #[serde(borrow)]
    task: &'a RawValue,
    #[serde(borrow)]
    record: &'a RawValue,
}

fn checksum(key: Hash, record: &RawValue) -> Hash {
    Hash::of(format!("{key}{record}").as_bytes())
}

impl RecordFile {
    pub fn seal(task: &Description, record: Record) -> Result<Self> {
        let (task, json) = (to_raw_value(task)?, to_raw_value(&record)?);
        let key = key_of(task.get().as_bytes());
        let checksum = checksum(key, &json);
        let bytes = serde_json::to_vec(&Sealed { checksum, task: &task, record: &json })?;
        Ok(Self { key, checksum, record, bytes })
    }

    /// `None` if it is damaged, or is not the record that the shelf should have under `name`.
    pub fn open(shelf: Shelf, name: Hash, bytes: Vec<u8>) -> Option<Self> {
        let sealed: Sealed = serde_json::from_slice(&bytes).ok()?;
        let key = key_of(sealed.task.get().as_bytes());
        let checksum = checksum(key, sealed.record);
        let own_name = if shelf == Shelf::Tasks { key } else { checksum };
        (sealed.checksum == checksum && name == own_name).then_some(())?;
        let record = serde_json::from_str(sealed.record.get()).ok()?;
        Some(Self { key, checksum, record, bytes })
    }

    /// The record that a run relied on, from whichever shelf `read` finds it on.
    pub fn find(
        made: &Made,
        read: impl Fn(Shelf, Hash) -> Result<Option<Self>>,
    ) -> Result<Option<Self>> {
        match read(Shelf::Tasks, made.key)? {
            Some(standing) if standing.checksum == made.record => Ok(Some(standing)),
            _ => read(Shelf::Superseded, made.record),
        }
    }

    pub fn task(&self) -> Result<Description> {
        let task = serde_json::from_slice::<Sealed>(&self.bytes)?.task;
        serde_json::from_str(task.get()).with_context(|| format!("task {}", self.key.short()))
    }
}

impl Store {
    /// A record, unless it is missing or damaged. Its artifacts may be gone.
    pub fn record(&self, shelf: Shelf, name: Hash) -> Result<Option<RecordFile>> {
        let bytes = self.get(&Item::Hashed(shelf, name))?;
        Ok(bytes.and_then(|bytes| RecordFile::open(shelf, name, bytes)))
    }

    pub fn record_of(&self, made: &Made) -> Result<Option<RecordFile>> {
        RecordFile::find(made, |shelf, name| self.record(shelf, name))
    }

    pub fn has_artifacts(&self, record: &Record) -> bool {
        record.artifacts().all(|blob| self.has_blob(Shelf::Artifacts, blob))
    }

    /// Files a record, and returns the one that stands: the first published, as long as all its
    /// artifacts are here.
    pub fn publish(&self, file: RecordFile) -> Result<RecordFile> {
        let item = Item::Hashed(Shelf::Tasks, file.key);
        if !self.put(&item, &file.bytes, IfPresent::Keep)? {
            match self.record(Shelf::Tasks, file.key)? {
                Some(first)
                    if first.checksum == file.checksum || self.has_artifacts(&first.record) =>
                {
                    return Ok(first);
                }
                Some(first) => self.supersede(&first)?,
                None => {}
            }
            self.put(&item, &file.bytes, IfPresent::Replace)?;
        }
        Ok(file)
    }

    /// Keeps a record for the runs that relied on it.
    pub(super) fn supersede(&self, file: &RecordFile) -> Result<()> {
        let item = Item::Hashed(Shelf::Superseded, file.checksum);
        self.put(&item, &file.bytes, IfPresent::Replace).map(drop)
    }
}
