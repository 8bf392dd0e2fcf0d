//! Files named by the hash of their bytes.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use renorm_stage::{Bytes, Hash};
use serde::{Deserialize, Serialize};

use super::{IfPresent, Store, read_if_present};

#[derive(Clone, Copy)]
pub enum Shelf {
    /// The outputs of tasks.
    Artifacts,
    /// Snapshots of outside files.
    Snapshots,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blob {
    pub hash: Hash,
    pub bytes: u64,
}

impl Store {
    pub fn blob_path(&self, shelf: Shelf, hash: Hash) -> PathBuf {
        match shelf {
            Shelf::Artifacts => self.hashed_path("artifacts", hash, ".parquet"),
            Shelf::Snapshots => self.hashed_path("snapshots", hash, ""),
        }
    }

    /// Looks at the file's size only, without opening it.
    pub fn has_blob(&self, shelf: Shelf, blob: Blob) -> bool {
        fs::metadata(self.blob_path(shelf, blob.hash)).is_ok_and(|file| file.len() == blob.bytes)
    }

    /// Replaces any file of the same name, which is either equal or damaged.
    pub fn put_blob(&self, shelf: Shelf, bytes: &[u8]) -> Result<Blob> {
        let blob = Blob { hash: Hash::of(bytes), bytes: bytes.len() as u64 };
        self.write(&self.blob_path(shelf, blob.hash), bytes, IfPresent::Replace)?;
        Ok(blob)
    }

    /// `None` if the blob is missing or damaged. A damaged one is removed, which makes a miss of
    /// every record that names it.
    pub fn read_blob(&self, shelf: Shelf, hash: Hash) -> Result<Option<Bytes>> {
        let path = self.blob_path(shelf, hash);
        let Some(bytes) = read_if_present(&path)? else { return Ok(None) };
        if Hash::of(&bytes) != hash {
            // Another worker may have found the damage first.
            let _ = fs::remove_file(path);
            return Ok(None);
        }
        Ok(Some(bytes.into()))
    }
}
