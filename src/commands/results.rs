//! `renorm results`

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use renorm_results::Format;

use super::choice::RunChoice;
use super::files::write_folder;
use crate::engine;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    run: RunChoice,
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
    /// Replace a different file of that name
    #[arg(long)]
    force: bool,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let names = PossibleValuesParser::new(Format::ALL.map(|(name, _)| name));
    names.map(|name| Format::named(&name).expect("clap checked the name"))
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let run = self.run.find()?.1;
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
        if let failed @ 1.. = run.head.counts.failed {
            eprintln!(
                "note: {failed} tasks of run {} failed, so measures are missing",
                run.head.id
            );
        }

        let bytes = results.render(format)?;
        match &self.output {
            Some(path) => write_folder("".as_ref(), &[(path, bytes)], self.force)?,
            None => {
                let garbles = format == Format::Parquet && std::io::stdout().is_terminal();
                ensure!(!garbles, "Parquet is binary; name a file with --output");
                std::io::stdout().write_all(&bytes)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
