//! What a small file may ask of memory.

use std::io::{Read, sink};

use anyhow::{Result, ensure};

const MAX_UNPACKED: u64 = 8 << 30;
pub const MAX_DEPTH: usize = 64;

/// All that a decompressor gives. Past a usual ratio, that is first counted without being kept.
pub fn unpacked<R: Read>(packed: u64, mut open: impl FnMut() -> Result<R>) -> Result<Vec<u8>> {
    let (usual, mut bytes) = (((32 << 20) + 20 * packed).min(MAX_UNPACKED), Vec::new());
    let mut reader = open()?;
    if ((&mut reader).take(usual).read_to_end(&mut bytes)? as u64) < usual {
        return Ok(bytes);
    }
    let length = usual + std::io::copy(&mut reader.take(MAX_UNPACKED + 1 - usual), &mut sink())?;
    check_unpacked(length)?;
    bytes.clear();
    bytes.try_reserve_exact(length as usize)?;
    open()?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn check_unpacked(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_UNPACKED, "it unpacks to over 8 GiB");
    Ok(())
}

/// For a count of nodes or rows that a file only declares.
pub fn check_declared(count: u64, entries: usize) -> Result<usize> {
    let most = (1_000_000 + 100 * entries as u64).min(999_999_999);
    ensure!(
        count <= most,
        "it declares {count} nodes but has {entries} entries; the limit is a million, and 100 for each entry"
    );
    Ok(count as usize)
}
