//! `renorm gc`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use indexmap::IndexMap;
use jiff::{Span, SpanRelativeTo};

use super::options::StoreOption;
use crate::store::Policy;
use crate::terminal::{columns, counted, say, show};

const DAY: Duration = Duration::from_secs(24 * 3600);

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  renorm gc --older-than 14d --dry-run
  renorm gc --max-size 50GB")]
pub struct Arguments {
    /// Spare what any younger run needs, such as 12h or 2w [default: 30d, or 1d with --max-size]
    #[arg(long, value_name = "AGE", value_parser = parse_age)]
    older_than: Option<Duration>,
    /// Remove the longest unused first, until the store is this small
    #[arg(long, value_name = "SIZE")]
    max_size: Option<ByteSize>,
    /// Remove the records of old runs too, and with them their results and lineage
    #[arg(long)]
    forget: bool,
    /// Only say what would go
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    store: StoreOption,
}

fn parse_age(text: &str) -> Result<Duration> {
    let age =
        text.parse().and_then(|span: Span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let age = age.ok().and_then(|age| age.try_into().ok());
    age.context("expected seconds, minutes, hours, days or weeks, such as 30d")
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let store = self.store.existing()?;
        let age = self.older_than.unwrap_or(if self.max_size.is_some() { DAY } else { 30 * DAY });
        let size = self.max_size.map(|size| size.as_u64());
        let mut garbage = store.find_garbage(&Policy { age, size, forget: self.forget })?;
        if !self.dry_run {
            store.collect(&mut garbage)?;
        }

        let mut shelves: IndexMap<_, (usize, u64)> = IndexMap::new();
        for file in &garbage.files {
            let (count, bytes) = shelves.entry(file.shelf.folder()).or_default();
            (*count, *bytes) = (*count + 1, *bytes + file.bytes);
        }
        let spell = |bytes| ByteSize(bytes).display().si().to_string();
        let freed: u64 = shelves.values().map(|shelf| shelf.1).sum();
        let files = shelves
            .into_iter()
            .map(|(name, (n, bytes))| [name.into(), counted(n, "file"), spell(bytes)]);
        let runs = garbage.runs.iter().map(|id| ["run".into(), id.to_string(), String::new()]);
        let (verb, left) =
            (if self.dry_run { "would free" } else { "freed" }, garbage.total - freed);
        show(&format!(
            "{}{verb} {}, leaving {}\n",
            columns(files.chain(runs)),
            spell(freed),
            spell(left)
        ))?;
        if size.is_some_and(|size| left > size) {
            say(
                "note: the rest is what pinned, recent or running runs need, and the records of old ones",
            );
        }
        Ok(ExitCode::SUCCESS)
    }
}
