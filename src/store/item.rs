//! The names of a store's files, which a remote has too.
//!
//! A name is made of hashes and checked ids only, so nothing that a fetched record says can lead
//! outside the store.

use std::fmt;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use renorm_stage::Hash;
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Item {
    Format,
    /// The list of a remote's runs and evictions, for servers that cannot list folders.
    Index,
    Run(RunId),
    Pin(RunId),
    Hashed(Shelf, Hash),
}

/// A folder of files that are named by a hash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shelf {
    /// The outputs of tasks, by the hash of their bytes.
    Artifacts,
    /// Outside files as they were read, by the hash of their bytes.
    Snapshots,
    /// The axes, stages and tasks of runs, by the hash of their bytes.
    Sweeps,
    /// The record that stands for each task, by the task's key.
    Tasks,
    /// Records that no longer stand, but that runs may have relied on, by their checksum.
    Superseded,
    /// A mark for each evicted record, by its checksum.
    Evicted,
}

impl Shelf {
    pub(super) fn folder_and_extension(self) -> (&'static str, &'static str) {
        match self {
            Self::Artifacts => ("artifacts", ".parquet"),
            Self::Snapshots => ("snapshots", ""),
            Self::Sweeps => ("sweeps", ".json"),
            Self::Tasks => ("tasks", ".json"),
            Self::Superseded => ("superseded", ".json"),
            Self::Evicted => ("evicted", ".json"),
        }
    }

    pub fn folder(self) -> &'static str {
        self.folder_and_extension().0
    }

    /// The hash that a file of this shelf is named by.
    pub fn hash_of(self, file_name: &str) -> Option<Hash> {
        Hash::from_hex(file_name.strip_suffix(self.folder_and_extension().1)?)
    }
}

/// The path from the root.
impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Format => f.write_str("format"),
            Self::Index => f.write_str("index.json"),
            Self::Run(id) => write!(f, "runs/{id}.json"),
            Self::Pin(id) => write!(f, "pins/{id}.json"),
            Self::Hashed(shelf, hash) => {
                let ((folder, extension), digits) =
                    (shelf.folder_and_extension(), hash.to_string());
                write!(f, "{folder}/{}/{digits}{extension}", &digits[..2])
            }
        }
    }
}

/// A time in UTC, so that ids sort by age.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RunId(String);

impl RunId {
    pub fn now() -> Self {
        Self(Timestamp::now().strftime("%Y%m%d-%H%M%S-%6f").to_string())
    }

    pub fn of_file(file_name: &str) -> Option<Self> {
        file_name.strip_suffix(".json")?.to_owned().try_into().ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for RunId {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        let plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        ensure!(plain && (1..=32).contains(&text.len()), "{text:?} is not the id of a run");
        Ok(Self(text))
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
