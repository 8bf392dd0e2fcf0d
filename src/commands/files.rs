//! The files that commands write.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// Writes a whole file or none, making its folder if need be.
pub fn write_file(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes.as_ref())?))
}

/// The same, with whatever `fill` writes.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let write = || -> Result<()> {
        // A device or a pipe must not be replaced by a file.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return fill(&mut std::fs::File::options().write(true).open(path)?);
        }
        let folder = std::path::absolute(path)?.parent().context("not a file's name")?.to_owned();
        std::fs::create_dir_all(&folder)?;
        let anyone = std::fs::Permissions::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(anyone).tempfile_in(folder)?;
        fill(file.as_file_mut())?;
        Ok(file.into_temp_path().persist(path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes files into a folder, or none of them if one would replace other data without `force`.
pub fn write_folder(
    folder: &Path,
    files: &[(impl AsRef<Path>, Vec<u8>)],
    force: bool,
) -> Result<()> {
    for (name, bytes) in files {
        let path = folder.join(name);
        let safe = force || !path.exists() || std::fs::read(&path).is_ok_and(|old| old == *bytes);
        ensure!(safe, "{} holds other data; --force replaces it", path.display());
    }
    files.iter().try_for_each(|(name, bytes)| write_file(&folder.join(name), bytes))
}

/// Unlike `with_extension`, keeps any dots that the stem has.
pub fn suffixed(stem: &Path, suffix: &str) -> PathBuf {
    OsString::from_iter([stem.as_os_str(), suffix.as_ref()]).into()
}

/// Removes what an earlier run of a command wrote and this one does not, lest it look current.
pub fn remove_stale(paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    for path in paths.into_iter().filter(|path| path.is_file()) {
        std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}
