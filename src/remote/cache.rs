//! The local store, with a remote behind it that is only ever read.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result};
use rayon::prelude::*;
use renorm_stage::{Bytes, Hash, Table};

use super::address::Remote;
use super::depot::{Depot, Fetched};
use super::transfer::in_parallel;
use crate::store::{Blob, IfPresent, Item, Made, Record, RecordFile, Run, RunTask, Shelf, Store};
use crate::terminal::say;

pub struct Cache {
    pub store: Store,
    remote: Option<Remote>,
    /// Reached at the first miss, so a run with nothing to do stays off the network.
    depot: OnceLock<Option<Box<dyn Depot>>>,
    given_up: AtomicBool,
    /// Blobs that the remote turned out not to have whole.
    lost: Mutex<HashSet<Hash>>,
}

impl Cache {
    pub fn new(store: Store, remote: Option<Remote>) -> Self {
        let (depot, given_up, lost) = Default::default();
        Self { store, remote, depot, given_up, lost }
    }

    pub fn has_remote(&self) -> bool {
        self.remote.is_some()
    }

    /// The result of a task, if its record and artifacts can be had. It writes nothing, and says
    /// whether the record came from the remote.
    pub fn peek(&self, key: Hash) -> Result<Option<(RecordFile, bool)>> {
        let local = self.store.record(Shelf::Tasks, key)?;
        if let Some(file) = local.filter(|file| self.can_get(&file.record)) {
            return Ok(Some((file, false)));
        }
        let usable =
            |file: &RecordFile| !self.store.is_evicted(file.checksum) && self.can_get(&file.record);
        Ok(self
            .ask(|depot| depot.record(Shelf::Tasks, key))
            .filter(usable)
            .map(|file| (file, true)))
    }

    /// As [`Self::peek`], but keeps a record from the remote. Its artifacts come when they are read.
    pub fn lookup(&self, key: Hash) -> Result<Option<RecordFile>> {
        let keep = |(file, fetched)| if fetched { self.store.publish(file) } else { Ok(file) };
        self.peek(key)?.map(keep).transpose()
    }

    fn can_get(&self, record: &Record) -> bool {
        record.artifacts().all(|blob| {
            let item = Item::Hashed(Shelf::Artifacts, blob.hash);
            self.store.has_blob(Shelf::Artifacts, blob)
                || !self.lost.lock().unwrap().contains(&blob.hash)
                    && self.ask(|depot| depot.size(&item)) == Some(blob.bytes)
        })
    }

    /// A blob of at most `most` bytes; `None` if it is missing or damaged in both places.
    pub fn blob(&self, shelf: Shelf, hash: Hash, most: u64) -> Result<Option<Bytes>> {
        if let Some(bytes) = self.store.read_blob(shelf, hash)? {
            return Ok(Some(bytes));
        }
        let item = Item::Hashed(shelf, hash);
        let fetched =
            self.ask(|depot| depot.blob(shelf, hash, most, self.store.folder()).map(Some));
        if let Some(Fetched::Whole(bytes)) = fetched {
            self.store.put(&item, &bytes, IfPresent::Replace)?;
            return Ok(Some(bytes));
        }
        if self.lost.lock().unwrap().insert(hash) && matches!(fetched, Some(Fetched::Damaged)) {
            say(&format!(
                "note: the remote's {item} is damaged; `renorm push --verify` repairs it"
            ));
        }
        Ok(None)
    }

    pub fn table(&self, blob: Blob) -> Result<Option<Table>> {
        self.blob(Shelf::Artifacts, blob.hash, blob.bytes)?.map(Table::from_parquet).transpose()
    }

    /// The very record that a run relied on, unless it is lost.
    pub fn record_of(&self, made: &Made) -> Result<Option<RecordFile>> {
        let remote =
            |depot: &dyn Depot| RecordFile::find(made, |shelf, name| depot.record(shelf, name));
        Ok(self.store.record_of(made)?.or_else(|| self.ask(remote)))
    }

    /// An output of one of a run's tasks, unless it is lost.
    pub fn output(&self, task: &RunTask, name: &str) -> Result<Option<Table>> {
        let made = task.made.as_ref().context("the task did not finish")?;
        let Some(file) = self.record_of(made)? else { return Ok(None) };
        self.table(
            file.record.outputs.get(name).with_context(|| format!("no output `{name}`"))?.blob,
        )
    }

    /// Brings here what the remote has of a run, and the store lacks.
    pub fn fetch_run(&self, run: &Run) -> Result<()> {
        let fetch = |made: &Made| {
            let Some(RecordFile { record, .. }) = self.record_of(made)? else { return Ok(()) };
            let mut lacking =
                record.blobs().filter(|&(shelf, blob)| !self.store.has_blob(shelf, blob));
            lacking.try_for_each(|(shelf, blob)| self.blob(shelf, blob.hash, blob.bytes).map(drop))
        };
        let made: Vec<&Made> = run.made().filter(|_| self.has_remote()).collect();
        in_parallel(|| made.into_par_iter().try_for_each(fetch))
    }

    /// After one failure, the remote is left alone.
    fn ask<T>(&self, question: impl FnOnce(&dyn Depot) -> Result<Option<T>>) -> Option<T> {
        let remote = self.remote.as_ref().filter(|_| !self.given_up.load(Relaxed))?;
        let give_up = |error: anyhow::Error| {
            if !self.given_up.swap(true, Relaxed) {
                say(&format!("note: going on without the remote: {error:#}"));
            }
        };
        let depot = self.depot.get_or_init(|| remote.open().map_err(give_up).ok()).as_deref()?;
        question(depot).with_context(|| remote.name.clone()).map_err(give_up).ok()?
    }
}
