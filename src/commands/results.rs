//! `renorm results`

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use renorm_results::Format;

use super::options::StoreOption;
use crate::engine;
use crate::store::{Run, State, Store};

#[derive(clap::Args)]
pub struct Arguments {
    /// A run's id or the start of it, or a pipeline file for its latest run [default: the latest]
    run: Option<String>,
    /// [default: table, or what the name of the output file says]
    #[arg(long, short, value_parser = format_parser())]
    format: Option<Format>,
    /// Give the mean and deviation over these axes [default: seed, for a table only]
    #[arg(long, value_name = "AXIS,..", value_delimiter = ',')]
    over: Vec<String>,
    /// Keep a row for every seed in a table too
    #[arg(long, conflicts_with = "over")]
    each: bool,
    /// Keep only these measures
    #[arg(long, value_name = "NAME,..", value_delimiter = ',')]
    measures: Vec<String>,
    /// Write to a file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    store: StoreOption,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let names = PossibleValuesParser::new(Format::ALL.map(|(name, _)| name));
    names.map(|name| Format::named(&name).expect("clap checked the name"))
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let run = self.find_run()?;
        let extension = self.output.as_ref().and_then(|path| path.extension()?.to_str());
        let format = self.format.or(extension.and_then(Format::named)).unwrap_or(Format::Table);

        let mut results = engine::results_of(&run);
        results.check_names(&self.over, &self.measures)?;
        if !self.measures.is_empty() {
            results = results.focus(&self.measures);
        }
        if !self.over.is_empty() {
            results = results.mean_over(&self.over)?;
        } else if format == Format::Table && !self.each {
            results = results.mean_over(&["seed".into()])?;
        }
        if let failed @ 1.. = run.count(State::Failed, None) {
            eprintln!("note: {failed} tasks of run {} failed, so measures are missing", run.id);
        }

        let bytes = results.render(format)?;
        match &self.output {
            Some(path) => std::fs::write(path, bytes)
                .with_context(|| format!("cannot write {}", path.display()))?,
            None => {
                let garbles = format == Format::Parquet && std::io::stdout().is_terminal();
                ensure!(!garbles, "Parquet is binary; name a file with --output");
                std::io::stdout().write_all(&bytes)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn find_run(&self) -> Result<Run> {
        let wanted = self.run.as_deref().unwrap_or_default();
        let file = Some(Path::new(wanted)).filter(|path| path.is_file());
        let store =
            Store::open(self.store.root(file.and_then(Path::parent).unwrap_or(Path::new(""))))?;
        let place = store.root().display();
        if let Some(name) = file.and_then(Path::file_name) {
            let run = store.latest_run_of(&name.to_string_lossy())?;
            return run.with_context(|| format!("the store {place} has no run of {wanted}"));
        }
        let ids = store.run_ids()?;
        match ids.iter().filter(|id| id.starts_with(wanted)).collect::<Vec<_>>()[..] {
            [latest, ..] if self.run.is_none() => store.run(latest),
            [only] => store.run(only),
            [] if ids.is_empty() => bail!("the store {place} has no runs; start with `renorm run`"),
            [] => bail!("the store {place} has no run `{wanted}`; the latest is {}", ids[0]),
            [a, b, ..] => bail!("several runs start with `{wanted}`, such as {a} and {b}"),
        }
    }
}
