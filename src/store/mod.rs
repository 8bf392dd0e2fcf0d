//! The cache on disk. `docs/store.md` gives its layout.
//!
//! Every file appears whole, by an atomic rename, and is checked against a hash when it is read.
//! So nothing needs a lock or an `fsync`: whatever a crash leaves behind is at worst a miss.

mod author;
mod blobs;
mod claims;
mod description;
mod eviction;
mod folder;
mod garbage;
mod item;
mod lease;
mod records;
mod runs;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use renorm_stage::Hash;

pub use author::Author;
pub use blobs::Blob;
pub use claims::Claims;
pub use description::{Change, Description};
pub use eviction::Eviction;
pub use folder::{Folder, IfPresent, list, read_if_present};
pub use garbage::Policy;
pub use item::{Item, RunId, Shelf};
use lease::Lease;
pub use records::{Origin, Record, RecordFile, Stored};
pub use runs::{Counts, Head, Made, Run, RunAxis, RunStage, RunTask, State};

const FORMAT: u32 = 1;
const FORMAT_PREFIX: &str = "renorm store ";

pub struct Store {
    folder: Folder,
    /// Present in a store that is open for work.
    lease: Option<Lease>,
}

impl Store {
    /// Opens a store for reading. One that does not exist reads as empty.
    pub fn open(root: PathBuf) -> Result<Self> {
        let store = Self { folder: Folder::new(root), lease: None };
        if let Some(bytes) = store.get(&Item::Format)? {
            check_format(&bytes, &store.root().display().to_string())?;
        }
        Ok(store)
    }

    /// Opens a store that nobody else uses yet, or makes one with only its `format` file.
    pub fn open_bare(root: PathBuf) -> Result<Self> {
        fs::create_dir_all(&root).with_context(|| format!("cannot make {}", root.display()))?;
        let store = Self::open(root)?;
        // `gc` empties some of a store's folders, so they must not be someone else's.
        let is_used = |name: &&str| {
            let mut entries = list(&store.root().join(name)).into_iter().flatten();
            entries.any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        };
        let taken = || ["tmp", "damaged", "claims", "leases", "jobs"].into_iter().find(is_used);
        // Another process may be making the store just now, so its `format` is looked for again.
        let is_new = || store.size(&Item::Format).is_none();
        if let Some(name) = is_new().then(taken).flatten().filter(|_| is_new()) {
            bail!(
                "{} is no store, and has a `{name}` of its own; name another folder",
                store.root().display()
            );
        } else if is_new() {
            store.put(&Item::Format, format_file().as_bytes(), IfPresent::Keep)?;
        }
        Ok(store)
    }

    /// Opens a store to add to it. `gc` spares what is then read or written, until it is dropped.
    pub fn open_or_create(root: PathBuf) -> Result<Self> {
        let (fresh, mut store) = (!root.exists(), Self::open_bare(root)?);
        if fresh {
            store.folder.write(&store.root().join(".gitignore"), b"*\n", IfPresent::Keep)?;
        }
        store.lease = Some(Lease::take(&store.folder)?);
        Ok(store)
    }

    /// Says in a few words what the store holds, if it can be written.
    pub fn check(&self) -> Result<String> {
        if !self.root().exists() {
            return Ok("not made yet".into());
        }
        let scratch = Some(self.folder.scratch()).filter(|path| path.exists());
        tempfile::tempfile_in(scratch.as_deref().unwrap_or(self.root()))
            .context("cannot write to it")?;
        Ok(format!("format {FORMAT}, {} runs", self.run_ids()?.len()))
    }

    pub fn root(&self) -> &Path {
        &self.folder.root
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    pub fn path(&self, item: &Item) -> PathBuf {
        self.root().join(item.to_string())
    }

    /// The bytes as they are, unchecked.
    pub fn get(&self, item: &Item) -> Result<Option<Vec<u8>>> {
        read_if_present(&self.held_path(item))
    }

    pub fn size(&self, item: &Item) -> Option<u64> {
        fs::metadata(self.held_path(item)).ok().map(|file| file.len())
    }

    /// Returns whether the file now holds `bytes`.
    pub fn put(&self, item: &Item, bytes: &[u8], if_present: IfPresent) -> Result<bool> {
        self.folder.write(&self.held_path(item), bytes, if_present)
    }

    pub fn remove(&self, item: &Item) -> Result<()> {
        let path = self.path(item);
        match fs::remove_file(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            result => result.with_context(|| format!("cannot remove {}", path.display())),
        }
    }

    /// Moves a damaged file to `damaged/`, unless another process did, or we may only read.
    pub fn set_aside(&self, item: &Item) {
        let aside = self.root().join("damaged").join(item.to_string().replace('/', "-"));
        let _ = self.folder.rename(&self.path(item), &aside);
    }

    pub fn hashes(&self, shelf: Shelf) -> Result<Vec<Hash>> {
        let mut hashes = Vec::new();
        for fan in list(&self.root().join(shelf.folder()))? {
            if fan.file_name().len() == 2 {
                let names = list(&fan.path())?.into_iter().map(|file| file.file_name());
                hashes.extend(names.filter_map(|name| shelf.hash_of(name.to_str()?)));
            }
        }
        Ok(hashes)
    }

    /// Where a downloaded file with no known hash is kept, and where users can put any by hand.
    pub fn download_path(&self, mirror_path: &str) -> PathBuf {
        self.root().join("downloads").join(mirror_path)
    }

    pub fn put_download(&self, mirror_path: &str, bytes: &[u8]) -> Result<()> {
        self.folder.write(&self.download_path(mirror_path), bytes, IfPresent::Replace).map(drop)
    }

    fn held_path(&self, item: &Item) -> PathBuf {
        if let (Some(lease), Item::Hashed(_, hash)) = (&self.lease, item) {
            lease.hold(*hash);
        }
        self.path(item)
    }
}

pub fn format_file() -> String {
    format!("{FORMAT_PREFIX}{FORMAT}\n")
}

/// Refuses the `format` file of the store at `place`, unless this version can read that store.
pub fn check_format(bytes: &[u8], place: &str) -> Result<()> {
    let text = String::from_utf8_lossy(bytes);
    match text.trim().strip_prefix(FORMAT_PREFIX).and_then(|n| n.parse::<u32>().ok()) {
        Some(..=FORMAT) => Ok(()),
        Some(newer) => bail!(
            "the store {place} has format {newer}, and this renorm reads only up to {FORMAT}; \
             upgrade renorm, or use another store"
        ),
        None => bail!("{place}/format is not the format file of a renorm store"),
    }
}
