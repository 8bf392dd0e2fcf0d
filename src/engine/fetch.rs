//! One file over HTTP or HTTPS.

use std::io::Read;
use std::sync::LazyLock;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Error};

const ATTEMPTS: u32 = 4;
pub const MAX_BYTES: u64 = 4 << 30;

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    // There is no limit on the whole transfer, which may be slow, only on silence.
    let silence = Some(Duration::from_secs(20));
    Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("renorm/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(silence)
        .timeout_connect(silence)
        .timeout_per_read(silence)
        .timeout_per_write(silence)
        .build()
        .new_agent()
});

/// Follows redirects, and tries again after a failure that may pass.
pub fn fetch(url: &str, progress: &dyn Fn(u64, u64)) -> Result<Vec<u8>, Error> {
    for pause in (1..ATTEMPTS).map(|attempt| Duration::from_millis(125 << attempt)) {
        match fetch_once(url, progress) {
            Err(error) if may_pass(&error) => std::thread::sleep(pause),
            result => return result,
        }
    }
    fetch_once(url, progress)
}

fn may_pass(error: &Error) -> bool {
    use std::io::ErrorKind::{ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof};
    match error {
        Error::StatusCode(status) => matches!(status, 408 | 429 | 500..),
        Error::Io(io) => {
            [ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof].contains(&io.kind())
        }
        other => matches!(other, Error::Timeout(_)),
    }
}

fn fetch_once(url: &str, progress: &dyn Fn(u64, u64)) -> Result<Vec<u8>, Error> {
    let body = AGENT.get(url).call()?.into_body();
    // A login or quota page comes with status 200, and would be kept as a file that has no hash.
    if body.mime_type() == Some("text/html") {
        return Err(Error::Other("the server sent a web page, not the file".into()));
    }
    let (total, mut bytes) = (body.content_length(), Vec::new());
    let mut reader = body.into_with_config().limit(MAX_BYTES).reader();
    while (&mut reader).take(1 << 18).read_to_end(&mut bytes)? > 0 {
        progress(bytes.len() as u64, total.unwrap_or(0));
    }
    Ok(bytes)
}
