//! A bucket or a web server, through `object_store`, which also retries each request.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::TryStreamExt;
use object_store::http::HttpBuilder;
use object_store::path::Path;
use object_store::{
    ClientConfigKey, ClientOptions, Error, GetOptions, GetRange, HeaderMap, ObjectStore,
    ObjectStoreExt, PutMode, RetryConfig, WriteMultipart,
};
use percent_encoding::percent_decode_str;
use renorm_stage::Bytes;
use tokio::runtime::Runtime;
use url::Url;

use super::aws;
use super::depot::{Depot, Index, Sink};
use crate::store::{IfPresent, Item, RunId, Shelf};

/// How long a remote has to give its first answer, retries included.
const FIRST_ANSWER: Duration = Duration::from_secs(5);
/// There is no limit on a whole transfer, which may be slow, only on silence.
const SILENCE: Duration = Duration::from_secs(60);
/// A larger upload goes in parts of this size, which are retried singly.
const PART_BYTES: usize = 8 << 20;

pub struct Objects {
    runtime: Runtime,
    client: Box<dyn ObjectStore>,
    prefix: Path,
    is_web: bool,
    secrets: Vec<String>,
}

fn retries() -> RetryConfig {
    RetryConfig { max_retries: 5, retry_timeout: SILENCE, ..Default::default() }
}

impl Objects {
    pub fn bucket(url: &Url) -> Result<Self> {
        let (builder, secrets) = aws::builder()?;
        let option = object_store::aws::AmazonS3ConfigKey::Client;
        let client = builder
            .with_bucket_name(url.host_str().context("expected s3://BUCKET/PREFIX")?)
            // The scheme of the endpoint decides.
            .with_allow_http(true)
            .with_config(option(ClientConfigKey::Timeout), "1h")
            .with_config(option(ClientConfigKey::ReadTimeout), format!("{}s", SILENCE.as_secs()))
            .with_retry(retries());
        Self::new(Box::new(client.build()?), Path::from_url_path(url.path())?, false, secrets)
    }

    pub fn web(url: &Url) -> Result<Self> {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (mut headers, mut plain) = (HeaderMap::new(), url.clone());
        let password = url.password().map(decoded);
        if !url.username().is_empty() || password.is_some() {
            let pair = format!("{}:{}", decoded(url.username()), password.as_deref().unwrap_or(""));
            let basic = format!("Basic {}", BASE64_STANDARD.encode(pair));
            headers.insert("authorization", basic.parse()?);
            let _ = (plain.set_username(""), plain.set_password(None));
        }
        let options = ClientOptions::new()
            .with_allow_http(url.scheme() == "http")
            .with_default_headers(headers)
            .with_timeout_disabled()
            .with_read_timeout(SILENCE);
        let client = HttpBuilder::new().with_url(plain).with_client_options(options);
        let secrets = password.into_iter().chain(url.query().map(String::from)).collect();
        Self::new(Box::new(client.with_retry(retries()).build()?), Path::default(), true, secrets)
    }

    fn new(
        client: Box<dyn ObjectStore>,
        prefix: Path,
        is_web: bool,
        secrets: Vec<String>,
    ) -> Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        Ok(Self { runtime, client, prefix, is_web, secrets })
    }

    fn path(&self, name: impl ToString) -> Path {
        self.prefix.parts().chain(Path::from(name.to_string()).parts()).collect()
    }

    /// Servers quote requests in their errors.
    fn scrub(&self, error: Error) -> anyhow::Error {
        let error = anyhow::Error::from(error);
        let (mut text, cause) = (error.to_string(), error.root_cause().to_string());
        if !text.contains(&cause) {
            text += &format!(": {cause}");
        }
        for secret in self.secrets.iter().filter(|secret| !secret.is_empty()) {
            text = text.replace(secret, "***");
        }
        anyhow!(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    fn unless_missing<T>(&self, item: &Item, result: Result<T, Error>) -> Result<Option<T>> {
        match result {
            Err(Error::NotFound { .. }) => Ok(None),
            // So answers a public bucket that may not be listed.
            Err(Error::PermissionDenied { .. }) if self.is_web && *item != Item::Format => Ok(None),
            result => result.map(Some).map_err(|error| self.scrub(error)),
        }
    }

    async fn stream(&self, item: &Item, from: u64, sink: Sink<'_>) -> Result<bool> {
        let (path, range) = (self.path(item), (from > 0).then_some(GetRange::Offset(from)));
        let mut answer =
            self.client.get_opts(&path, GetOptions { range, ..Default::default() }).await;
        let mut unwanted = 0;
        // The server knows no ranges, or the file is shorter than the part that we have.
        if from > 0 && answer.is_err() {
            (answer, unwanted) = (self.client.get(&path).await, from as usize);
        }
        let Some(answer) = self.unless_missing(item, answer)? else { return Ok(false) };
        let mut pieces = answer.into_stream();
        while let Some(piece) = pieces.try_next().await.map_err(|error| self.scrub(error))? {
            let skipped = unwanted.min(piece.len());
            unwanted -= skipped;
            sink(&piece[skipped..])?;
        }
        Ok(true)
    }

    async fn put_in_parts(&self, path: &Path, bytes: Bytes) -> Result<(), Error> {
        let upload = self.client.put_multipart(path).await?;
        let mut upload = WriteMultipart::new_with_chunk_size(upload, PART_BYTES);
        for part in bytes.chunks(PART_BYTES) {
            upload.wait_for_capacity(4).await?;
            upload.put(bytes.slice_ref(part));
        }
        upload.finish().await.map(drop)
    }

    fn list<T>(&self, folder: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
        let listing = self.client.list(Some(&self.path(folder))).try_collect();
        let files: Vec<_> = self.runtime.block_on(listing).map_err(|error| self.scrub(error))?;
        Ok(files.iter().filter_map(|file| parse(file.location.filename()?)).collect())
    }
}

impl Depot for Objects {
    fn read(&self, item: &Item, from: u64, sink: Sink) -> Result<bool> {
        self.runtime.block_on(async {
            let reading = self.stream(item, from, sink);
            if *item != Item::Format {
                return reading.await;
            }
            let late = |_| anyhow!("no answer in {} s", FIRST_ANSWER.as_secs());
            tokio::time::timeout(FIRST_ANSWER, reading).await.map_err(late)?
        })
    }

    fn size(&self, item: &Item) -> Result<Option<u64>> {
        let answer = self.runtime.block_on(self.client.head(&self.path(item)));
        Ok(self.unless_missing(item, answer)?.map(|found| found.size))
    }

    fn put(&self, item: &Item, bytes: Bytes, if_present: IfPresent) -> Result<bool> {
        let path = self.path(item);
        let result = self.runtime.block_on(async {
            let mode = match if_present {
                IfPresent::Keep => PutMode::Create,
                IfPresent::Replace if bytes.len() <= PART_BYTES => PutMode::Overwrite,
                IfPresent::Replace => return self.put_in_parts(&path, bytes).await,
            };
            self.client.put_opts(&path, bytes.into(), mode.into()).await.map(drop)
        });
        match result {
            Err(Error::AlreadyExists { .. }) => Ok(false),
            result => result.map(|()| true).map_err(|error| self.scrub(error)),
        }
    }

    fn remove(&self, item: &Item) -> Result<()> {
        let answer = self.runtime.block_on(self.client.delete(&self.path(item)));
        self.unless_missing(item, answer).map(drop)
    }

    fn index(&self) -> Result<Index> {
        if self.is_web {
            let bytes = (self as &dyn Depot).get(&Item::Index)?;
            let bytes = bytes.context("it has no index.json; `renorm push` writes one")?;
            return serde_json::from_slice(&bytes).context("its index.json is damaged");
        }
        let evicted = self.list(Shelf::Evicted.folder(), |name| Shelf::Evicted.hash_of(name))?;
        Ok(Index { runs: self.list("runs", RunId::of_file)?, evicted })
    }

    fn is_far(&self) -> bool {
        true
    }
}
