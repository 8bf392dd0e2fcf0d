//! Finds and removes what no pinned, recent or running run needs.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use rayon::prelude::*;
use renorm_stage::Hash;

use super::lease::{self, ABANDONED, Lease};
use super::{IfPresent, Item, Made, Record, RecordFile, RunId, Shelf, Store, list};

const COLLECTED: [Shelf; 5] =
    [Shelf::Artifacts, Shelf::Snapshots, Shelf::Sweeps, Shelf::Tasks, Shelf::Superseded];

pub struct Policy {
    /// Runs and files younger than this are recent.
    pub age: Duration,
    /// Stop once the store is this small.
    pub size: Option<u64>,
    /// Whether the records of old runs go too, and not only their data.
    pub forget: bool,
}

pub struct Garbage {
    /// The longest unused first.
    pub files: Vec<Found>,
    pub runs: Vec<RunId>,
    /// Bytes, before anything is removed.
    pub total: u64,
    /// What dead processes left, and old damaged files and logs.
    litter: Vec<PathBuf>,
    known_runs: HashSet<RunId>,
}

pub struct Found {
    pub shelf: Shelf,
    pub hash: Hash,
    pub bytes: u64,
    used: SystemTime,
}

/// The names of the files that a run needs.
struct Needed {
    /// To be read and audited.
    trail: Vec<Hash>,
    /// To be found cached, and recomputed.
    data: Vec<Hash>,
}

impl Store {
    pub fn find_garbage(&self, policy: &Policy) -> Result<Garbage> {
        let recent = SystemTime::now().checked_sub(policy.age).unwrap_or(SystemTime::UNIX_EPOCH);
        // Leases first: a process files its run before it gives up its lease.
        let mut kept: HashSet<Hash> = Lease::all(&self.folder)?.into_iter().flatten().collect();
        let (ids, mut runs) = (self.run_ids()?, Vec::new());
        let (mut last_used, mut sweeps) = (HashMap::new(), HashSet::new());
        for id in &ids {
            // A run is as young as its file, so one that was just pulled is recent.
            let head = self.head(id)?;
            let time = modified(&self.path(&Item::Run(id.clone())));
            let old = time < recent && !self.is_pinned(id);
            runs.extend((old && policy.forget).then(|| id.clone()));
            if sweeps.insert((head.sweep, old)) {
                let Needed { trail, data } = self.needed_by(id)?;
                for (names, may_go) in [(data, old), (trail, old && policy.forget)] {
                    match may_go {
                        true => {
                            names.into_iter().for_each(|n| _ = last_used.entry(n).or_insert(time))
                        }
                        false => kept.extend(names),
                    }
                }
            }
        }

        let (mut files, mut total) = (Vec::new(), 0);
        for shelf in COLLECTED {
            for hash in self.hashes(shelf)? {
                let Ok(file) = fs::metadata(self.path(&Item::Hashed(shelf, hash))) else {
                    continue;
                };
                let (bytes, written) = (file.len(), file.modified()?);
                let used = last_used.get(&hash).map_or(written, |&time| written.max(time));
                let unneeded = written < recent && !kept.contains(&hash);
                files.extend(unneeded.then_some(Found { shelf, hash, bytes, used }));
                total += bytes;
            }
        }
        files.sort_by_key(|file| file.used);
        let mut left = total;
        files.retain(|file| {
            let too_large = policy.size.is_none_or(|size| left > size);
            left -= file.bytes;
            too_large
        });
        let litter = self.litter(recent)?;
        Ok(Garbage { files, runs, total, litter, known_runs: ids.into_iter().collect() })
    }

    fn needed_by(&self, id: &RunId) -> Result<Needed> {
        let run = self.run(id)?;
        let data_of = |made: &Made| {
            let record = self.record_of(made)?.map(|file| file.record);
            Ok(record.iter().flat_map(Record::blobs).map(|(_, blob)| blob.hash).collect())
        };
        let made: Vec<&Made> = run.made().collect();
        let data: Vec<Vec<Hash>> = made.par_iter().copied().map(data_of).collect::<Result<_>>()?;
        let records = made.iter().flat_map(|made| [made.key, made.record]);
        let trail = records.chain(run.head.sweep.map(|blob| blob.hash)).collect();
        Ok(Needed { trail, data: data.concat() })
    }

    fn litter(&self, recent: SystemTime) -> Result<Vec<PathBuf>> {
        let (dead, mut found) = (SystemTime::now() - ABANDONED, Vec::new());
        let old = dead.min(recent);
        for (folder, before) in [("claims", dead), ("leases", dead), ("tmp", old), ("damaged", old)]
        {
            let paths = list(&self.root().join(folder))?.into_iter().map(|entry| entry.path());
            found.extend(paths.filter(|path| modified(path) < before));
        }
        for job in list(&self.root().join("jobs"))? {
            let id = RunId::try_from(job.file_name().to_string_lossy().into_owned());
            let over = id.is_ok_and(|id| self.size(&Item::Run(id)).is_some());
            found.extend(Some(job.path()).filter(|path| over && modified(path) < old));
        }
        Ok(found)
    }

    /// Leaves in `garbage` what was removed: a run may have come to need some of it meanwhile.
    pub fn collect(&self, garbage: &mut Garbage) -> Result<()> {
        for id in garbage.runs.iter().filter(|id| !self.is_pinned(id)) {
            self.remove(&Item::Run(id.clone()))?;
        }
        let bin = self.folder.scratch().join(format!("gc-{}", RunId::now()));
        let paths = |file: &Found| {
            let binned = bin.join(format!("{}-{}", file.shelf.folder(), file.hash));
            (self.path(&Item::Hashed(file.shelf, file.hash)), binned)
        };
        garbage.files.retain(|file| {
            let (path, binned) = paths(file);
            self.folder.rename(&path, &binned).is_ok()
        });

        // Whoever saw one of the files before it moved has now had time to say so.
        if !garbage.files.is_empty() && !Lease::all(&self.folder)?.is_empty() {
            std::thread::sleep(5 * lease::FLUSH);
        }
        let needed = self.needed_since(garbage);
        let spared = |file: &mut Found| needed.as_ref().map_or(true, |n| n.contains(&file.hash));
        for file in garbage.files.extract_if(.., spared) {
            let (path, binned) = paths(&file);
            let cannot = || format!("cannot restore {}", path.display());
            let bytes = || fs::read(&binned).with_context(cannot);
            // The task may have run again meanwhile, and both records be relied on.
            if file.shelf != Shelf::Tasks {
                fs::rename(&binned, &path).with_context(cannot)?;
            } else if !self.put(&Item::Hashed(file.shelf, file.hash), &bytes()?, IfPresent::Keep)? {
                RecordFile::open(file.shelf, file.hash, bytes()?)
                    .iter()
                    .try_for_each(|old| self.supersede(old))?;
            }
        }
        for path in garbage.litter.iter().chain([&bin]) {
            // Another `gc` may have been quicker.
            let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
        needed.map(drop)
    }

    fn needed_since(&self, garbage: &Garbage) -> Result<HashSet<Hash>> {
        let mut needed: HashSet<Hash> = Lease::all(&self.folder)?.into_iter().flatten().collect();
        for id in self.run_ids()? {
            if !garbage.known_runs.contains(&id) || self.is_pinned(&id) {
                let Needed { trail, data } = self.needed_by(&id)?;
                needed.extend(trail.into_iter().chain(data));
            }
        }
        Ok(needed)
    }
}

/// Now, for a file that has just gone.
fn modified(path: &Path) -> SystemTime {
    fs::metadata(path).and_then(|file| file.modified()).unwrap_or_else(|_| SystemTime::now())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_run_takes_up_after_the_search_is_spared() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Store::open_or_create(folder.path().into()).unwrap();
        let [used, unused] = [b"a", b"b"].map(|b| open().put_blob(Shelf::Artifacts, b).unwrap());
        let store = Store::open(folder.path().into()).unwrap();
        let policy = Policy { age: Duration::ZERO, size: None, forget: false };
        let mut garbage = store.find_garbage(&policy).unwrap();
        assert_eq!(garbage.files.len(), 2);

        let running = open();
        assert!(running.has_blob(Shelf::Artifacts, used));
        store.collect(&mut garbage).unwrap();
        assert!(
            store.has_blob(Shelf::Artifacts, used) && !store.has_blob(Shelf::Artifacts, unused)
        );
    }
}
