//! `renorm push` and `renorm pull`

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use bytesize::ByteSize;

use super::choice::{by_start, find_run, folder_of};
use super::options::StoreOption;
use crate::remote::{Remote, Tally, Transfer};
use crate::store::{IfPresent, Item, Store};
use crate::terminal::{counted, say};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  renorm push s3://lab/cache
  renorm push /mnt/team/cache --all --no-snapshots")]
pub struct Push {
    /// A folder, or s3://BUCKET/PREFIX
    #[arg(env = "RENORM_REMOTE", hide_env_values = true)]
    remote: String,
    /// Ids of runs or their starts, or pipeline files for their latest runs [default: your latest]
    runs: Vec<String>,
    /// Every run in the store
    #[arg(long, conflicts_with = "runs")]
    all: bool,
    /// Leave out the snapshots of your own files. What was computed from them still goes
    #[arg(long)]
    no_snapshots: bool,
    /// Read what the remote has of these runs, and replace what is damaged
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    store: StoreOption,
}

impl Push {
    pub fn execute(self) -> Result<ExitCode> {
        let remote = Remote::parse(&self.remote)?;
        let store = Store::open(self.store.root(folder_of(self.runs.first().map(String::as_str))))?;
        let (latest, stored) = (find_run(&store, None)?, store.run_ids()?);
        let runs = match &self.runs[..] {
            [] if self.all => stored.clone(),
            [] => vec![latest],
            named => named.iter().map(|run| find_run(&store, Some(run))).collect::<Result<_>>()?,
        };
        let depot = remote.open_or_create()?;
        let (own_files, verify, tally) = (!self.no_snapshots, self.verify, Default::default());
        let transfer = Transfer {
            from: &store,
            to: &*depot,
            folder: store.folder(),
            own_files,
            verify,
            tally,
        };
        let copied = transfer.copy(&runs);
        let tally = transfer.tally.into_inner().unwrap();
        // Also after a failure, since they may have gone by then.
        say_own_files(&tally);
        copied?;

        let index = depot.index()?;
        depot.put(&Item::Index, serde_json::to_vec(&index)?.into(), IfPresent::Replace)?;
        let code = conclude(&format!("pushed to {}", remote.name), &tally);
        let behind = stored.iter().filter(|id| !index.runs.contains(id)).count();
        if behind > 0 && self.runs.is_empty() && !self.all {
            say(&format!("note: that was run {}; --all adds {} more", runs[0], behind));
        }
        Ok(code)
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "To fetch only what a sweep needs, use `renorm run --remote REMOTE` instead."
)]
pub struct Pull {
    /// A folder, s3://BUCKET/PREFIX or https://…
    #[arg(env = "RENORM_REMOTE", hide_env_values = true)]
    remote: String,
    /// Ids of runs or their starts [default: all]
    runs: Vec<String>,
    #[command(flatten)]
    store: StoreOption,
}

impl Pull {
    pub fn execute(self) -> Result<ExitCode> {
        let remote = Remote::parse(&self.remote)?;
        let depot = remote.open()?;
        let mut runs = depot.index()?.runs;
        if !self.runs.is_empty() {
            let find = |start: &String| by_start(&runs, start, &remote.name);
            runs = self.runs.iter().map(find).collect::<Result<_>>()?;
        }
        runs.sort();
        let store = Store::open_or_create(self.store.root(Path::new("")))?;
        let transfer = Transfer::whole(&*depot, &store, store.folder());
        transfer.copy(&runs)?;
        Ok(conclude(&format!("pulled from {}", remote.name), &transfer.tally.into_inner().unwrap()))
    }
}

pub fn say_own_files(tally: &Tally) {
    if !tally.own_files.is_empty() {
        let paths: String = tally.own_files.iter().map(|path| format!("\n  {path}")).collect();
        say(&format!(
            "note: this includes snapshots of your own files (--no-snapshots leaves them out):{paths}"
        ));
    }
}

pub fn conclude(done: &str, tally: &Tally) -> ExitCode {
    let mut parts = vec![counted(tally.runs, "new run"), counted(tally.records, "task")];
    parts.push(format!(
        "{} ({})",
        counted(tally.blobs, "file"),
        ByteSize(tally.bytes).display().si()
    ));
    parts.extend((tally.evictions > 0).then(|| counted(tally.evictions, "eviction")));
    say(&format!("{done}: {}", parts.join(", ")));
    if tally.missing > 0 {
        say(&format!("note: neither side has {} of these runs", counted(tally.missing, "file")));
    }
    for item in &tally.damaged {
        say(&format!("error: {item} is damaged, and was not copied"));
    }
    if tally.damaged.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
