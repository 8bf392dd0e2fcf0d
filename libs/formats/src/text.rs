//! From a file's bytes to its text.

use std::borrow::Cow;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;

const MAX_UNPACKED: u64 = 8 << 30;

/// The file itself, or what it holds if it is gzip.
pub fn unpack(bytes: &Bytes) -> Result<Bytes> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok(bytes.clone());
    }
    let (mut unpacked, decoder) = (Vec::new(), flate2::read::MultiGzDecoder::new(&bytes[..]));
    decoder.take(MAX_UNPACKED + 1).read_to_end(&mut unpacked).context("cannot unpack the gzip")?;
    ensure!(unpacked.len() as u64 <= MAX_UNPACKED, "it unpacks to over 8 GiB");
    Ok(unpacked.into())
}

/// UTF-8, or what a byte-order mark says.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if let Some(at) = text.find(if malformed { '\u{fffd}' } else { '\0' }) {
        bail!(
            "line {} is not {} text; save the file as UTF-8",
            line_at(&text, at),
            encoding.name()
        );
    }
    // Old Mac programs end lines with a carriage return alone.
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n").into() })
}

/// The number, from 1, of the line that holds a byte.
pub fn line_at(text: &str, at: usize) -> usize {
    1 + text.as_bytes()[..at].iter().filter(|&&byte| byte == b'\n').count()
}

/// User's text for a message: quoted, escaped and short.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
