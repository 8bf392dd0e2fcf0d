//! Files that appear whole, in a folder that several users may share.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

#[derive(Clone)]
pub struct Folder {
    pub root: PathBuf,
    /// The mode and group of the root, if others may write to it. All that is made in it then gets
    /// them too, whatever the umask.
    shared: Option<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum IfPresent {
    Replace,
    Keep,
}

impl Folder {
    pub fn new(root: PathBuf) -> Self {
        let found = fs::metadata(&root).ok().filter(|found| found.mode() & 0o022 != 0);
        Self { shared: found.map(|found| (found.mode() & 0o2777, found.gid())), root }
    }

    pub fn scratch(&self) -> PathBuf {
        self.root.join("tmp")
    }

    /// Returns whether the file now holds `bytes`.
    pub fn write(&self, path: &Path, bytes: &[u8], if_present: IfPresent) -> Result<bool> {
        let write = || {
            let mut builder = tempfile::Builder::new();
            builder.permissions(Permissions::from_mode(0o666));
            let scratch = self.scratch();
            let mut file = self.within(&scratch, || builder.tempfile_in(&scratch))?;
            self.share(file.as_file(), 0o666);
            file.as_file_mut().write_all(bytes)?;
            // NFS shows a file's content to other hosts once it is closed.
            let mut closed = Some(file.into_temp_path());
            self.within(parent(path), || {
                let file = closed.take().expect("given back after a failure");
                let moved = match if_present {
                    IfPresent::Replace => file.persist(path),
                    IfPresent::Keep => file.persist_noclobber(path),
                };
                moved.map_err(|failure| {
                    closed = Some(failure.path);
                    failure.error
                })
            })
        };
        match write() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            result => {
                result.map(|()| true).with_context(|| format!("cannot write {}", path.display()))
            }
        }
    }

    /// Opens a file that is written bit by bit.
    pub fn open(&self, path: &Path, options: &fs::OpenOptions) -> io::Result<File> {
        let file = self.within(parent(path), || options.open(path))?;
        self.share(&file, 0o666);
        Ok(file)
    }

    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.within(parent(to), || fs::rename(from, to))
    }

    /// Does `work`, and again after making `folder` if that is what it lacked.
    fn within<T>(&self, folder: &Path, mut work: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        // More than once, since another user's new folder may take the place of ours.
        for _ in 0..3 {
            match work() {
                Err(error) if error.kind() == ErrorKind::NotFound => self.make(folder)?,
                result => return result,
            }
        }
        work()
    }

    pub fn make(&self, folder: &Path) -> io::Result<()> {
        if self.shared.is_none() || folder.is_dir() {
            return fs::create_dir_all(folder);
        }
        self.make(parent(folder))?;
        // By a rename, so that nobody meets it before it has its mode.
        let made = tempfile::Builder::new().prefix(".new").tempdir_in(parent(folder))?;
        self.share(&File::open(made.path())?, 0o2777);
        fs::rename(made.path(), folder).or_else(|error| folder.is_dir().then_some(()).ok_or(error))
    }

    /// Only the owner can, and some file systems have no modes; neither keeps us from writing.
    fn share(&self, file: &File, mask: u32) {
        if let Some((mode, group)) = self.shared {
            let _ = fchown(file, None, Some(group));
            let _ = file.set_permissions(Permissions::from_mode(mode & mask));
        }
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().expect("a path inside the store")
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// A folder that does not exist is empty.
pub fn list(folder: &Path) -> Result<Vec<fs::DirEntry>> {
    match fs::read_dir(folder).and_then(Iterator::collect) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        result => result.with_context(|| format!("cannot list {}", folder.display())),
    }
}
