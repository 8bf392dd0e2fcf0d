//! Moves tables to and from the store, sparing the work that a sweep would repeat.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use indexmap::IndexMap;
use renorm_stage::{Hash, Table};

use crate::remote::Cache;
use crate::store::{Blob, Shelf, Stored};

pub struct Tables<'a> {
    cache: &'a Cache,
    /// The blob that this process wrote for each content.
    written: Mutex<HashMap<Hash, Blob>>,
    recent: Mutex<Recent>,
}

/// Decoded tables and their sizes by content, the least recently used first.
struct Recent {
    tables: IndexMap<Hash, (Table, u64)>,
    room: i64,
}

const MAX_RECENT_TABLES: usize = 256;

impl<'a> Tables<'a> {
    /// Keeps up to `capacity` bytes of tables in memory.
    pub fn new(cache: &'a Cache, capacity: u64) -> Self {
        let recent = Recent { tables: IndexMap::new(), room: capacity as i64 };
        Self { cache, written: Mutex::default(), recent: Mutex::new(recent) }
    }

    /// `None` if the blob is missing or damaged.
    pub fn read(&self, stored: &Stored) -> Result<Option<Table>> {
        let remembered = self.recent.lock().unwrap().tables.get(&stored.content).cloned();
        let table = match remembered {
            Some((table, _)) => table,
            None => match self.cache.table(stored.blob)? {
                Some(table) => table,
                None => return Ok(None),
            },
        };
        self.remember(stored, &table);
        Ok(Some(table))
    }

    pub fn write(&self, table: &Table) -> Result<Stored> {
        let (content, size) = (table.content_hash(), table.size());
        let written = self.written.lock().unwrap().get(&content).copied();
        let blob = match written.filter(|&blob| self.cache.store.has_blob(Shelf::Artifacts, blob)) {
            Some(blob) => blob,
            None => self.cache.store.put_blob(Shelf::Artifacts, &table.to_parquet()?)?,
        };
        self.written.lock().unwrap().insert(content, blob);
        let stored = Stored { content, rows: size.rows, size: size.bytes, blob };
        self.remember(&stored, table);
        Ok(stored)
    }

    fn remember(&self, stored: &Stored, table: &Table) {
        let recent = &mut *self.recent.lock().unwrap();
        if recent.tables.shift_remove(&stored.content).is_none() {
            recent.room -= stored.size as i64;
        }
        recent.tables.insert(stored.content, (table.clone(), stored.size));
        while recent.room < 0 || recent.tables.len() > MAX_RECENT_TABLES {
            let (_, (_, size)) =
                recent.tables.shift_remove_index(0).expect("a table takes the room");
            recent.room += size as i64;
        }
    }
}
