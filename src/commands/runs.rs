//! `renorm runs`, `pin` and `unpin`

use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

use super::choice::find_run;
use super::listing::show_json;
use super::options::StoreOption;
use super::outcome::in_words;
use crate::store::{Author, Head, IfPresent, Item};
use crate::terminal::{columns, say, show};

#[derive(clap::Args)]
pub struct List {
    /// Show this many, the newest first
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    limit: usize,
    /// Print an array with all that each run's head says
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreOption,
}

impl List {
    pub fn execute(self) -> Result<ExitCode> {
        let store = self.store.existing()?;
        let ids = store.run_ids()?;
        let head = |id| store.head(id).map_err(|error| say(&format!("note: {error:#}"))).ok();
        let heads: Vec<Head> = ids.iter().take(self.limit).filter_map(head).collect();
        if self.json {
            let object = |head: &Head| {
                let mut object = json!(head);
                object["pinned"] = store.is_pinned(&head.id).into();
                object
            };
            show_json(&heads.iter().map(object).collect::<Vec<_>>())?;
        } else {
            let rows = heads.iter().map(|head| {
                let commit = head.commit.as_deref().unwrap_or("-");
                let dirty = if commit.ends_with("-dirty") { "-dirty" } else { "" };
                [
                    format!(
                        "{}{}",
                        head.id,
                        if store.is_pinned(&head.id) { " pinned" } else { "" }
                    ),
                    head.author.to_string(),
                    format!("{commit:.8}{dirty}"),
                    in_words(head.counts),
                    format!("{} {}", head.pipeline, head.arguments.join(" ")),
                ]
            });
            let names = ["run", "by", "commit", "tasks", "pipeline"].map(String::from);
            show(&columns([names].into_iter().chain(rows)))?;
        }
        if ids.len() > self.limit {
            say(&format!("and {} older; see --limit", ids.len() - self.limit));
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Pin {
    /// A run's id or the start of it, or a pipeline file for its latest run [default: your latest]
    run: Option<String>,
    #[command(flatten)]
    store: StoreOption,
}

impl Pin {
    pub fn set(self, pinned: bool) -> Result<ExitCode> {
        let store = self.store.existing()?;
        let id = find_run(&store, self.run.as_deref())?;
        let (item, pin) =
            (Item::Pin(id.clone()), json!({"author": Author::current(), "time": Timestamp::now()}));
        match pinned {
            true => _ = store.put(&item, pin.to_string().as_bytes(), IfPresent::Keep)?,
            false => store.remove(&item)?,
        }
        say(&format!("run {id} is {}pinned", if pinned { "" } else { "not " }));
        Ok(ExitCode::SUCCESS)
    }
}
