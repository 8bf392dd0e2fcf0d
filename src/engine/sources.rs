//! Finds the outside files of a task, and snapshots them into the store.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use renorm_stage::{Bytes, Hash, Location};

use super::fetch::{MAX_BYTES, fetch};
use crate::pipeline::{Located, Task};
use crate::remote::{Cache, without_secrets};
use crate::store::{Blob, Origin, Shelf};

pub struct Network {
    /// A folder or a URL, tried first.
    pub mirror: Option<String>,
    /// Whether only the mirror may be asked.
    pub offline: bool,
}

pub struct Sources<'a> {
    pub cache: &'a Cache,
    pub network: &'a Network,
}

/// What a task's files turned out to be.
#[derive(Default)]
pub struct Files {
    pub hashes: BTreeMap<String, Hash>,
    /// For each output that must do without its file, the reason. This is never stored.
    pub absent: BTreeMap<&'static str, String>,
    /// The rest is filled only when the files are read.
    pub contents: BTreeMap<String, Bytes>,
    pub origins: BTreeMap<String, Origin>,
}

impl Files {
    /// Goes on without a file if the task can.
    fn do_without(&mut self, located: &Located, error: anyhow::Error) -> Result<()> {
        let Some(output) = located.source.only_for else { return Err(error) };
        self.absent.insert(output, format!("{error:#}"));
        Ok(())
    }
}

fn needed(task: &Task) -> impl Iterator<Item = &Located> {
    let wanted =
        |located: &&Located| located.source.only_for.is_none_or(|o| task.wanted.contains(&o));
    task.variant.sources.iter().filter(wanted)
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

impl Sources<'_> {
    /// The files' hashes, without the network. `None` if one is known only once it is downloaded.
    pub fn identify(&self, task: &Task) -> Result<Option<Files>> {
        let mut files = Files::default();
        for located in needed(task) {
            let path = match &located.source.location {
                Location::Remote { hash: Some(hash), .. } => {
                    files.hashes.insert(located.source.name.clone(), *hash);
                    continue;
                }
                Location::Remote { mirror_path, .. } => {
                    let Some(path) = self.local_copies(mirror_path).find(|path| path.is_file())
                    else {
                        return Ok(None);
                    };
                    path
                }
                _ => located.path.clone().expect("the plan locates a user's files"),
            };
            let mut hasher = blake3::Hasher::new();
            let hashed = File::open(&path).and_then(|file| hasher.update_reader(file).map(drop));
            match hashed.with_context(|| cannot_read(&path)) {
                Ok(()) => _ = files.hashes.insert(located.source.name.clone(), Hash::from(&hasher)),
                Err(error) => files.do_without(located, error)?,
            }
        }
        Ok(Some(files))
    }

    /// Reads or downloads the files. The task is then keyed by exactly the bytes that it gets, so
    /// an edit at any moment cannot poison the cache.
    pub fn load(&self, task: &Task, progress: &dyn Fn(u64, u64)) -> Result<Files> {
        let mut files = Files::default();
        for located in needed(task) {
            let read = match (&located.source.location, &located.path) {
                (Location::Remote { url, mirror_path, hash }, _) => {
                    self.obtain(url, mirror_path, *hash, progress).map(|bytes| (bytes, url.clone()))
                }
                (_, path) => {
                    let path = std::path::absolute(path.as_ref().expect("a located file"))?;
                    let bytes = fs::read(&path).with_context(|| cannot_read(&path));
                    bytes.map(|bytes| (bytes.into(), path.display().to_string()))
                }
            };
            match read {
                Ok((bytes, place)) => {
                    let blob = Blob::of(&bytes);
                    if !self.cache.store.has_blob(Shelf::Snapshots, blob) {
                        self.cache.store.put_blob(Shelf::Snapshots, &bytes)?;
                    }
                    let name = &located.source.name;
                    files.hashes.insert(name.clone(), blob.hash);
                    files.contents.insert(name.clone(), bytes);
                    files.origins.insert(name.clone(), Origin { place, snapshot: blob });
                }
                Err(error) => files.do_without(located, error)?,
            }
        }
        Ok(files)
    }

    fn mirror(&self, remote: bool) -> Option<&str> {
        let is_url = |mirror: &str| mirror.starts_with("http://") || mirror.starts_with("https://");
        self.network
            .mirror
            .as_deref()
            .filter(|mirror| !mirror.is_empty() && is_url(mirror) == remote)
    }

    fn local_copies(&self, mirror_path: &str) -> impl Iterator<Item = PathBuf> {
        let mirrored = self.mirror(false).map(|folder| Path::new(folder).join(mirror_path));
        mirrored.into_iter().chain([self.cache.store.download_path(mirror_path)])
    }

    fn obtain(
        &self,
        url: &str,
        mirror_path: &str,
        pinned: Option<Hash>,
        progress: &dyn Fn(u64, u64),
    ) -> Result<Bytes> {
        if let Some(hash) = pinned
            && let Some(snapshot) = self.cache.blob(Shelf::Snapshots, hash, MAX_BYTES)?
        {
            return Ok(snapshot);
        }
        let mut tried = String::new();
        let mut accept = |place: &str, result: Result<Vec<u8>>| {
            let problem = match result {
                Ok(bytes) if pinned.is_none_or(|hash| hash == Hash::of(&bytes)) => {
                    return Some(bytes);
                }
                Ok(_) => "it does not have the pinned hash".to_owned(),
                Err(error) => error.to_string(),
            };
            tried += &format!("\n  tried {}: {problem}", without_secrets(place));
            None
        };
        for path in self.local_copies(mirror_path) {
            if let Some(bytes) =
                accept(&path.display().to_string(), fs::read(&path).map_err(Into::into))
            {
                return Ok(bytes.into());
            }
        }
        let mirrored =
            self.mirror(true).map(|root| format!("{}/{mirror_path}", root.trim_end_matches('/')));
        for url in mirrored.as_deref().into_iter().chain((!self.network.offline).then_some(url)) {
            if let Some(bytes) = accept(url, fetch(url, progress).map_err(Into::into)) {
                if pinned.is_none() {
                    self.cache.store.put_download(mirror_path, &bytes)?;
                }
                return Ok(bytes.into());
            }
        }
        let destination = self.cache.store.download_path(mirror_path);
        bail!(
            "cannot get {url}\n  download it by hand and save it as {}{tried}",
            destination.display()
        )
    }
}
