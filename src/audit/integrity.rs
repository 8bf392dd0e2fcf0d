//! Checks a store's files against their hashes, and against each other.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Mutex;

use anyhow::Result;
use rayon::prelude::*;
use renorm_stage::{Hash, Table};

use crate::store::{Head, Item, RecordFile, Run, RunId, Shelf, Store};
use crate::terminal::Meter;

#[derive(Default)]
pub struct Findings {
    pub files: usize,
    pub bytes: u64,
    pub problems: BTreeSet<String>,
    /// Blobs that records name, and that were collected or never fetched.
    pub absent: HashSet<Hash>,
}

struct Checker<'a> {
    store: &'a Store,
    findings: Mutex<Findings>,
}

/// Checks one run, all of which must then be here, or else every file of the store. What is
/// damaged is set aside, so that the next run makes it again.
pub fn check(store: &Store, only: Option<&RunId>) -> Result<Findings> {
    let checker = Checker { store, findings: Mutex::default() };
    let ids = only.map_or_else(|| store.run_ids(), |id| Ok(vec![id.clone()]))?;
    let (mut records, mut required, mut sweeps) = (HashMap::new(), HashSet::new(), HashSet::new());
    let mut blobs = HashSet::new();
    if only.is_none() {
        for shelf in [Shelf::Tasks, Shelf::Superseded] {
            let names = store.hashes(shelf)?.into_par_iter();
            let files: Vec<_> =
                names.map(|name| checker.record(shelf, name)).collect::<Result<_>>()?;
            records.extend(files.into_iter().flatten().map(|file| (file.checksum, file)));
        }
        for shelf in [Shelf::Artifacts, Shelf::Snapshots, Shelf::Sweeps] {
            blobs.extend(store.hashes(shelf)?.into_iter().map(|hash| (shelf, hash)));
        }
    }
    for id in ids {
        let whole = only.is_some() || store.is_pinned(&id);
        let Some(run) = checker.run(&id, |head| sweeps.insert((head.sweep, whole)))? else {
            continue;
        };
        for task in &run.tasks {
            let Some(made) = &task.made else { continue };
            if !records.contains_key(&made.record) {
                let found = RecordFile::find(made, |shelf, name| checker.record(shelf, name))?;
                records.extend(found.map(|file| (file.checksum, file)));
            }
            match records.get(&made.record) {
                None if whole => checker
                    .problem(format!("run {id} lacks the record of task {}", made.key.short())),
                Some(file) if file.record.measures != task.measures => {
                    checker.problem(format!("run {id} misquotes task {}", made.key.short()));
                }
                _ => required.extend(whole.then_some(made.record)),
            }
        }
    }

    let mut named: HashMap<(Shelf, Hash), Vec<&RecordFile>> =
        blobs.into_iter().map(|b| (b, vec![])).collect();
    for file in records.values() {
        file.record
            .blobs()
            .for_each(|(shelf, blob)| named.entry((shelf, blob.hash)).or_default().push(file));
    }
    let meter = Meter::of(named.len(), "files");
    named.into_par_iter().try_for_each(|((shelf, hash), by)| {
        meter.add(1);
        // Snapshots of users' own files may have been left out of a push on purpose.
        let needed =
            shelf == Shelf::Artifacts && by.iter().any(|file| required.contains(&file.checksum));
        checker.blob(shelf, hash, &by, needed)
    })?;
    Ok(checker.findings.into_inner().unwrap())
}

impl Checker<'_> {
    fn problem(&self, problem: String) {
        self.findings.lock().unwrap().problems.insert(problem);
    }

    /// `None` if it is missing, or `open` finds it damaged.
    fn read<T>(&self, item: &Item, open: impl FnOnce(Vec<u8>) -> Option<T>) -> Result<Option<T>> {
        let Some(bytes) = self.store.get(item)? else { return Ok(None) };
        let length = bytes.len() as u64;
        let opened = open(bytes);
        if opened.is_none() {
            self.store.set_aside(item);
            self.problem(format!("{item} is damaged"));
        }
        let findings = &mut *self.findings.lock().unwrap();
        (findings.files, findings.bytes) = (findings.files + 1, findings.bytes + length);
        Ok(opened)
    }

    fn record(&self, shelf: Shelf, name: Hash) -> Result<Option<RecordFile>> {
        let file =
            self.read(&Item::Hashed(shelf, name), |bytes| RecordFile::open(shelf, name, bytes))?;
        // Only what it says is needed from here on.
        Ok(file.map(|file| RecordFile { bytes: Vec::new(), ..file }))
    }

    /// `None` also if its head is not `wanted`.
    fn run(&self, id: &RunId, wanted: impl FnOnce(&Head) -> bool) -> Result<Option<Run>> {
        let item = Item::Run(id.clone());
        let Some(head) = self.read(&item, |bytes| Head::open(id, &bytes))? else { return Ok(None) };
        if head.sweep.is_some_and(|blob| self.store.has_blob(Shelf::Sweeps, blob)) && !wanted(&head)
        {
            return Ok(None);
        }
        let sweep =
            head.sweep.map(|blob| self.store.read_blob(Shelf::Sweeps, blob.hash)).transpose()?;
        let run = sweep.flatten().and_then(|sweep| Run::open(head, &sweep).ok());
        // `gc --forget` removes a head before its sweep.
        if run.is_none() && self.store.size(&item).is_some() {
            self.store.set_aside(&item);
            self.problem(format!("the list of tasks of run {id} is damaged or missing"));
        }
        Ok(run)
    }

    fn blob(&self, shelf: Shelf, hash: Hash, named_by: &[&RecordFile], needed: bool) -> Result<()> {
        let item = Item::Hashed(shelf, hash);
        if self.store.size(&item).is_none() {
            match needed {
                true => self.problem(format!("{item} is missing")),
                false => _ = self.findings.lock().unwrap().absent.insert(hash),
            }
        }
        let bytes = self.read(&item, |bytes| (Hash::of(&bytes) == hash).then_some(bytes))?;
        let Some(bytes) = bytes.filter(|_| shelf == Shelf::Artifacts) else { return Ok(()) };
        let content = Table::from_parquet(bytes.into()).ok().map(|table| table.content_hash());
        for file in named_by.iter().filter(|file| !self.store.is_evicted(file.checksum)) {
            let mut outputs = file.record.outputs.values();
            if outputs.any(|stored| stored.blob.hash == hash && Some(stored.content) != content) {
                let key = file.key.short();
                self.problem(format!(
                    "{item} does not hold what task {key} says; `renorm evict --task {key}`"
                ));
            }
        }
        Ok(())
    }
}
