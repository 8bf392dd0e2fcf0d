//! The record of a finished task, filed under its key.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use indexmap::IndexMap;
use jiff::Timestamp;
use renorm_stage::Hash;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Blob, Description, IfPresent, Shelf, Store, read_if_present};

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub task: Description,
    pub outputs: BTreeMap<String, Stored>,
    pub measures: IndexMap<String, f64>,
    pub notes: Vec<String>,
    /// The URL or path that each outside file came from.
    pub origins: BTreeMap<String, String>,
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
pub struct Author {
    pub user: String,
    pub host: String,
    pub hardware: String,
    pub version: String,
}

impl Author {
    pub fn current() -> &'static Self {
        static CURRENT: LazyLock<Author> = LazyLock::new(|| {
            let cpus = sysinfo::RefreshKind::nothing().with_cpu(sysinfo::CpuRefreshKind::nothing());
            let system = sysinfo::System::new_with_specifics(cpus);
            Author {
                user: std::env::var("USER")
                    .unwrap_or_else(|_| format!("uid {}", rustix::process::getuid().as_raw())),
                host: sysinfo::System::host_name().unwrap_or_default(),
                hardware: system.cpus().first().map_or("", |cpu| cpu.brand()).to_owned(),
                version: env!("CARGO_PKG_VERSION").to_owned(),
            }
        });
        &CURRENT
    }
}

/// A record on disk. Without the checksum, a flipped digit would pass for a result.
#[derive(Serialize, Deserialize)]
struct Sealed<'a> {
    checksum: Hash,
    #[serde(borrow)]
    record: &'a RawValue,
}

impl Store {
    fn record_path(&self, key: Hash) -> PathBuf {
        self.hashed_path("tasks", key, ".json")
    }

    /// The record of `key`, unless it is missing or damaged. Its artifacts may be gone.
    pub fn record(&self, key: Hash) -> Result<Option<Record>> {
        let unseal = |bytes: Vec<u8>| {
            let Sealed { checksum, record } = serde_json::from_slice(&bytes).ok()?;
            (Hash::of(record.get().as_bytes()) == checksum).then_some(())?;
            serde_json::from_str(record.get()).ok()
        };
        Ok(read_if_present(&self.record_path(key))?.and_then(unseal))
    }

    /// The cached result of a task, if its record and all its artifacts are here.
    pub fn lookup(&self, task: &Description, key: Hash) -> Result<Option<Record>> {
        let present = |output: &Stored| self.has_blob(Shelf::Artifacts, output.blob);
        Ok(self
            .record(key)?
            .filter(|found| found.task == *task && found.outputs.values().all(present)))
    }

    /// Files a record whose artifacts are stored, and returns the one that stands: the first
    /// published, as long as that one is whole.
    pub fn publish(&self, record: Record) -> Result<Record> {
        let (key, json) = (record.task.key(), serde_json::value::to_raw_value(&record)?);
        let sealed = Sealed { checksum: Hash::of(json.get().as_bytes()), record: &json };
        let (path, bytes) = (self.record_path(key), serde_json::to_vec(&sealed)?);
        if !self.write(&path, &bytes, IfPresent::Keep)? {
            if let Some(first) = self.lookup(&record.task, key)? {
                return Ok(first);
            }
            self.write(&path, &bytes, IfPresent::Replace)?;
        }
        Ok(record)
    }
}
