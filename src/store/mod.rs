//! The cache on disk. `docs/store.md` gives its layout.
//!
//! Every file appears whole, by an atomic rename, and is checked against a hash when it is read.
//! So nothing needs a lock or an `fsync`: whatever a crash leaves behind is at worst a miss.

mod blobs;
mod claims;
mod description;
mod records;
mod runs;

use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use renorm_stage::Hash;

pub use blobs::{Blob, Shelf};
pub use claims::Claims;
pub use description::Description;
pub use records::{Author, Record, Stored};
pub use runs::{Run, RunAxis, RunStage, RunTask, State};

const FORMAT: u32 = 1;
const FORMAT_PREFIX: &str = "renorm store ";

pub struct Store {
    root: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
enum IfPresent {
    Replace,
    Keep,
}

impl Store {
    /// Opens a store for reading. One that does not exist reads as empty.
    pub fn open(root: PathBuf) -> Result<Self> {
        let path = root.join("format");
        if let Some(bytes) = read_if_present(&path)? {
            let text = String::from_utf8_lossy(&bytes);
            match text.trim().strip_prefix(FORMAT_PREFIX).and_then(|n| n.parse::<u32>().ok()) {
                Some(..=FORMAT) => {}
                Some(newer) => bail!(
                    "the store {} has format {newer}, and this renorm reads only up to {FORMAT}; \
                     upgrade renorm, or set RENORM_STORE to another folder",
                    root.display()
                ),
                None => bail!("{} is not the format file of a renorm store", path.display()),
            }
        }
        Ok(Self { root })
    }

    pub fn open_or_create(root: PathBuf) -> Result<Self> {
        let (fresh, store) = (!root.exists(), Self::open(root)?);
        let format = store.root.join("format");
        if !format.exists() {
            store.write(
                &format,
                format!("{FORMAT_PREFIX}{FORMAT}\n").as_bytes(),
                IfPresent::Keep,
            )?;
        }
        if fresh {
            store.write(&store.root.join(".gitignore"), b"*\n", IfPresent::Keep)?;
        }
        Ok(store)
    }

    /// Says in a few words what the store holds, if it can be written.
    pub fn check(&self) -> Result<String> {
        if !self.root.exists() {
            return Ok("not made yet".into());
        }
        let scratch = Some(self.root.join("tmp")).filter(|path| path.exists());
        tempfile::tempfile_in(scratch.as_ref().unwrap_or(&self.root))
            .context("cannot write to it")?;
        Ok(format!("format {FORMAT}, {} runs", self.run_ids()?.len()))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where a downloaded file with no known hash is kept, and where users can put any by hand.
    pub fn download_path(&self, mirror_path: &str) -> PathBuf {
        self.root.join("downloads").join(mirror_path)
    }

    pub fn put_download(&self, mirror_path: &str, bytes: &[u8]) -> Result<()> {
        self.write(&self.download_path(mirror_path), bytes, IfPresent::Replace).map(drop)
    }

    /// `<folder>/<two digits>/<hash><extension>`
    fn hashed_path(&self, folder: &str, hash: Hash, extension: &str) -> PathBuf {
        let digits = hash.to_string();
        self.root.join(format!("{folder}/{}/{digits}{extension}", &digits[..2]))
    }

    /// Returns whether the file now holds `bytes`.
    fn write(&self, path: &Path, bytes: &[u8], if_present: IfPresent) -> Result<bool> {
        let write = || -> std::io::Result<()> {
            let scratch = self.root.join("tmp");
            fs::create_dir_all(&scratch)?;
            fs::create_dir_all(path.parent().expect("a path inside the store"))?;
            // The umask decides who may read the file, as for any other.
            let mut file = tempfile::Builder::new()
                .permissions(fs::Permissions::from_mode(0o666))
                .tempfile_in(scratch)?;
            file.write_all(bytes)?;
            // NFS shows a file's content to other hosts once it is closed.
            let closed = file.into_temp_path();
            Ok(match if_present {
                IfPresent::Replace => closed.persist(path),
                IfPresent::Keep => closed.persist_noclobber(path),
            }?)
        };
        match write() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_file() => Ok(false),
            result => {
                result.map(|()| true).with_context(|| format!("cannot write {}", path.display()))
            }
        }
    }
}

fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}
