//! Copies runs from one store to another: `push`, `pull`, `export` and `import`.
//!
//! Blobs go first, then records, then the run, and each is checked on the way. So a transfer may
//! stop anywhere, and the next one sends only what is not there yet.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Mutex;

use anyhow::{Context, Result};
use rayon::prelude::*;
use renorm_stage::{Bytes, Hash};

use super::CONNECTIONS;
use super::depot::{Depot, Fetched};
use crate::budget::Budget;
use crate::store::{
    Blob, Eviction, Folder, Head, IfPresent, Item, Made, RecordFile, Run, RunId, Shelf,
};
use crate::terminal::{Meter, say};

const BYTES_IN_FLIGHT: u64 = 1 << 30;

pub struct Transfer<'a> {
    pub from: &'a dyn Depot,
    pub to: &'a dyn Depot,
    /// The local store's.
    pub folder: &'a Folder,
    /// Whether snapshots of users' own files go too.
    pub own_files: bool,
    /// Whether to read what `to` has, and replace what is damaged, or go by its size.
    pub verify: bool,
    pub tally: Mutex<Tally>,
}

#[derive(Default)]
pub struct Tally {
    pub runs: usize,
    pub records: usize,
    pub evictions: usize,
    pub blobs: usize,
    pub bytes: u64,
    /// The paths of users' own files whose snapshots were sent.
    pub own_files: BTreeSet<String>,
    /// What neither side has.
    pub missing: usize,
    pub damaged: Vec<String>,
    /// Whether each blob so far is now in `to`.
    arrived: HashMap<(Shelf, Hash), bool>,
    seen_records: HashSet<Hash>,
}

/// Runs `work` on enough threads to wait for many requests at once.
pub fn in_parallel<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    rayon::ThreadPoolBuilder::new().num_threads(CONNECTIONS).build()?.install(work)
}

impl<'a> Transfer<'a> {
    pub fn whole(from: &'a dyn Depot, to: &'a dyn Depot, folder: &'a Folder) -> Self {
        Self { from, to, folder, own_files: true, verify: false, tally: Mutex::default() }
    }

    /// Evictions come first, so that good records can take the places of bad ones.
    pub fn copy(&self, runs: &[RunId]) -> Result<()> {
        in_parallel(|| {
            let known: HashSet<Hash> = self.to.index()?.evicted.into_iter().collect();
            let told = self.from.index()?.evicted;
            told.par_iter().filter(|c| !known.contains(c)).try_for_each(|&c| self.eviction(c))?;
            let evicted = known.into_iter().chain(told).collect();
            runs.iter().try_for_each(|id| self.run(id, &evicted))
        })
    }

    fn count(&self, change: impl FnOnce(&mut Tally)) {
        change(&mut self.tally.lock().unwrap());
    }

    fn damaged(&self, item: &Item) {
        self.count(|tally| tally.damaged.push(item.to_string()));
    }

    /// Passes an eviction on, if `to` has the record.
    fn eviction(&self, checksum: Hash) -> Result<()> {
        let item = Item::Hashed(Shelf::Evicted, checksum);
        let Some(mark) = self.from.get(&item)? else { return Ok(()) };
        let Ok(Eviction { key, .. }) = serde_json::from_slice(&mark) else {
            self.damaged(&item);
            return Ok(());
        };
        let standing = self.to.record(Shelf::Tasks, key)?;
        if let Some(bad) = standing.filter(|file| file.checksum == checksum) {
            self.put_superseded(&bad)?;
            self.to.remove(&Item::Hashed(Shelf::Tasks, key))?;
            self.to.put(&item, mark.into(), IfPresent::Replace)?;
            self.count(|tally| tally.evictions += 1);
        }
        Ok(())
    }

    fn run(&self, id: &RunId, evicted: &HashSet<Hash>) -> Result<()> {
        let item = Item::Run(id.clone());
        let sealed = self.from.get(&item)?.with_context(|| format!("there is no run {id}"))?;
        let Some((Some(blob), head)) = Head::open(id, &sealed).map(|head| (head.sweep, head))
        else {
            self.damaged(&item);
            return Ok(());
        };
        let Fetched::Whole(sweep) =
            self.from.blob(Shelf::Sweeps, blob.hash, blob.bytes, self.folder)?
        else {
            self.damaged(&Item::Hashed(Shelf::Sweeps, blob.hash));
            return Ok(());
        };
        let run = Run::open(head, &sweep).with_context(|| format!("cannot read run {id}"))?;
        let unseen = |made: &&Made| self.tally.lock().unwrap().seen_records.insert(made.record);
        let made: Vec<&Made> = run.made().filter(unseen).collect();
        let files: Vec<_> =
            made.par_iter().map(|made| self.read_record(made)).collect::<Result<_>>()?;
        let files: Vec<RecordFile> = files.into_iter().flatten().collect();

        self.blobs(&files)?;
        files
            .par_iter()
            .try_for_each(|file| self.record(file, evicted.contains(&file.checksum)))?;
        if !self.has(Shelf::Sweeps, blob)? {
            self.to.put(&Item::Hashed(Shelf::Sweeps, blob.hash), sweep, IfPresent::Replace)?;
        }
        if self.to.get(&item)?.is_none_or(|bytes| Head::open(id, &bytes).is_none()) {
            self.to.put(&item, sealed.into(), IfPresent::Replace)?;
            self.count(|tally| tally.runs += 1);
        }
        Ok(())
    }

    fn read_record(&self, made: &Made) -> Result<Option<RecordFile>> {
        let read = |shelf, name| {
            let item = Item::Hashed(shelf, name);
            let file = self.from.get(&item)?.map(|bytes| RecordFile::open(shelf, name, bytes));
            file.iter().filter(|file| file.is_none()).for_each(|_| self.damaged(&item));
            Ok(file.flatten())
        };
        let file = RecordFile::find(made, read)?;
        self.count(|tally| tally.missing += usize::from(file.is_none()));
        Ok(file)
    }

    fn blobs(&self, files: &[RecordFile]) -> Result<()> {
        // With the path, for a user's own file.
        let mut wanted: HashMap<(Shelf, Blob), Option<&str>> = HashMap::new();
        for RecordFile { record, .. } in files {
            wanted.extend(record.artifacts().map(|blob| ((Shelf::Artifacts, blob), None)));
            for origin in record.origins.values().filter(|o| self.own_files || !o.is_users_own()) {
                let path = origin.is_users_own().then_some(origin.place.as_str());
                wanted.insert((Shelf::Snapshots, origin.snapshot), path);
            }
        }
        self.count(|tally| {
            wanted.retain(|&(s, blob), _| !tally.arrived.contains_key(&(s, blob.hash)))
        });
        let total = wanted.keys().map(|(_, blob)| blob.bytes).fold(0, u64::saturating_add);
        let (meter, memory) = (Meter::of_bytes(total), Budget::new(BYTES_IN_FLIGHT));
        wanted.into_par_iter().try_for_each(|((shelf, blob), own)| {
            let _memory = memory.reserve(blob.bytes);
            let arrived = self.has(shelf, blob)? || self.send(shelf, blob, own)?;
            self.count(|tally| _ = tally.arrived.insert((shelf, blob.hash), arrived));
            meter.add(blob.bytes);
            Ok(())
        })
    }

    fn has(&self, shelf: Shelf, blob: Blob) -> Result<bool> {
        let item = Item::Hashed(shelf, blob.hash);
        if self.to.size(&item)? != Some(blob.bytes) {
            return Ok(false);
        }
        let whole = !self.verify
            || matches!(
                self.to.blob(shelf, blob.hash, blob.bytes, self.folder)?,
                Fetched::Whole(_)
            );
        if !whole {
            say(&format!("replacing {item}, which is damaged"));
        }
        Ok(whole)
    }

    fn send(&self, shelf: Shelf, blob: Blob, own: Option<&str>) -> Result<bool> {
        let item = Item::Hashed(shelf, blob.hash);
        match self.from.blob(shelf, blob.hash, blob.bytes, self.folder)? {
            Fetched::Missing => self.count(|tally| tally.missing += 1),
            Fetched::Damaged => self.damaged(&item),
            Fetched::Whole(bytes) => {
                self.to.put(&item, bytes, IfPresent::Replace)?;
                self.count(|tally| {
                    (tally.blobs, tally.bytes) = (tally.blobs + 1, tally.bytes + blob.bytes);
                    tally.own_files.extend(own.map(String::from));
                });
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The first record of a task stands, as long as its artifacts are there. Any other is kept for
    /// audits.
    fn record(&self, file: &RecordFile, evicted: bool) -> Result<()> {
        let (item, bytes) = (Item::Hashed(Shelf::Tasks, file.key), Bytes::from(file.bytes.clone()));
        let arrived =
            |blob: Blob| self.tally.lock().unwrap().arrived[&(Shelf::Artifacts, blob.hash)];
        let may_stand = !evicted && file.record.artifacts().all(arrived);
        if !(may_stand && self.to.put(&item, bytes.clone(), IfPresent::Keep)?) {
            let first = self.to.record(Shelf::Tasks, file.key)?;
            if first.as_ref().is_some_and(|first| first.checksum == file.checksum) {
                return Ok(());
            }
            let mut artifacts = first.iter().flat_map(|first| first.record.artifacts());
            let whole = |whole, blob| anyhow::Ok(whole && self.has(Shelf::Artifacts, blob)?);
            if !may_stand || artifacts.try_fold(first.is_some(), whole)? {
                if evicted {
                    let mark = Item::Hashed(Shelf::Evicted, file.checksum);
                    let copy = |bytes: Vec<u8>| self.to.put(&mark, bytes.into(), IfPresent::Keep);
                    self.from.get(&mark)?.map(copy).transpose()?;
                }
                return self.put_superseded(file);
            }
            first.iter().try_for_each(|first| self.put_superseded(first))?;
            self.to.put(&item, bytes, IfPresent::Replace)?;
        }
        self.count(|tally| tally.records += 1);
        Ok(())
    }

    fn put_superseded(&self, file: &RecordFile) -> Result<()> {
        let item = Item::Hashed(Shelf::Superseded, file.checksum);
        self.to.put(&item, file.bytes.clone().into(), IfPresent::Replace).map(drop)
    }
}
