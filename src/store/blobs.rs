//! Files named by the hash of their bytes.

use anyhow::Result;
use renorm_stage::{Bytes, Hash};
use serde::{Deserialize, Serialize};

use super::{IfPresent, Item, Shelf, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob {
    pub hash: Hash,
    pub bytes: u64,
}

impl Blob {
    pub fn of(bytes: &[u8]) -> Self {
        Self { hash: Hash::of(bytes), bytes: bytes.len() as u64 }
    }
}

impl Store {
    /// Looks at the file's size only, without opening it.
    pub fn has_blob(&self, shelf: Shelf, blob: Blob) -> bool {
        self.size(&Item::Hashed(shelf, blob.hash)) == Some(blob.bytes)
    }

    /// Replaces any file of the same name, which is either equal or damaged.
    pub fn put_blob(&self, shelf: Shelf, bytes: &[u8]) -> Result<Blob> {
        let blob = Blob::of(bytes);
        self.put(&Item::Hashed(shelf, blob.hash), bytes, IfPresent::Replace)?;
        Ok(blob)
    }

    /// `None` if the blob is missing or damaged. A damaged one is set aside, which makes a miss of
    /// every record that names it.
    pub fn read_blob(&self, shelf: Shelf, hash: Hash) -> Result<Option<Bytes>> {
        let item = Item::Hashed(shelf, hash);
        let Some(bytes) = self.get(&item)? else { return Ok(None) };
        if Hash::of(&bytes) != hash {
            self.set_aside(&item);
            return Ok(None);
        }
        Ok(Some(bytes.into()))
    }
}
