//! Writes a table with a row for each node or pair, under the user's own ids.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use renorm_results::inert;
use renorm_stage::Table;

use super::files::write_with;
use crate::terminal::{counted, say};

/// The rows in one piece of parallel work, and the pieces that are held at once.
const PIECE: usize = 1 << 13;
const PIECES: usize = 32;

#[derive(clap::Args)]
pub struct TableOptions {
    /// In CSV, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    verbatim: bool,
    /// Replace a file that this command did not write
    #[arg(long)]
    force: bool,
}

pub enum Column<'a> {
    Text(&'a str, &'a [&'a str]),
    /// Several, with their values row after row.
    Numbers(Vec<String>, &'a [f32]),
}

enum Format {
    Text(char),
    Parquet,
}

fn format_of(path: Option<&Path>) -> Result<Format> {
    let extension =
        path.and_then(Path::extension).unwrap_or_default().to_string_lossy().to_lowercase();
    ensure!(
        !["gz", "xlsx", "json", "npy", "npz"].contains(&&extension[..]),
        "the output is .csv, .tsv or .parquet, not .{extension}"
    );
    Ok(match &extension[..] {
        "parquet" => Format::Parquet,
        "tsv" => Format::Text('\t'),
        _ => Format::Text(','),
    })
}

impl TableOptions {
    /// Refuses to replace a file unless its first columns start with these names, as ours do.
    pub fn check(&self, path: Option<&Path>, starts: &[&str]) -> Result<()> {
        let format = format_of(path)?;
        let Some(path) =
            path.filter(|path| !self.force && path.metadata().is_ok_and(|file| file.len() > 0))
        else {
            return Ok(());
        };
        let names = || {
            Some(match format {
                Format::Parquet => Table::from_parquet(std::fs::read(path).ok()?.into())
                    .ok()?
                    .names()
                    .map(String::from)
                    .collect(),
                Format::Text(separator) => {
                    let mut start = Vec::new();
                    File::open(path).ok()?.take(200).read_to_end(&mut start).ok()?;
                    String::from_utf8_lossy(&start)
                        .replace('"', "")
                        .split(separator)
                        .map(String::from)
                        .collect()
                }
            })
        };
        let names: Vec<String> = names().unwrap_or_default();
        let ours = names.len() >= starts.len()
            && names.iter().zip(starts).all(|(name, start)| name.starts_with(start));
        ensure!(ours, "{} holds other data; --force replaces it", path.display());
        Ok(())
    }

    /// To standard output, without a path. The first column is text.
    pub fn write(&self, path: Option<&Path>, columns: &[Column]) -> Result<()> {
        let write = |out: &mut dyn Write| match format_of(path)? {
            Format::Parquet => Ok(out.write_all(&to_table(columns).to_parquet()?)?),
            Format::Text(separator) => self.write_text(out, separator, columns),
        };
        let Some(path) = path else { return write(&mut std::io::stdout().lock()) };
        write_with(path, write)?;
        say(&format!("wrote {}", path.display()));
        Ok(())
    }

    fn write_text(&self, out: &mut dyn Write, separator: char, columns: &[Column]) -> Result<()> {
        let guarded = AtomicUsize::new(0);
        let push = |line: &mut String, text: &str| {
            // A handle, a telephone number or a negative id can run nothing, and must still join.
            let plain = !text.starts_with('=')
                && text.chars().skip(1).all(|c| c.is_alphanumeric() || "_.".contains(c));
            let safe = (!plain && !self.verbatim).then(|| inert(text)).filter(|safe| safe != text);
            safe.iter().for_each(|_| _ = guarded.fetch_add(1, Relaxed));
            match safe.as_deref().unwrap_or(text) {
                text if text.contains([separator, '"', '\n', '\r']) => {
                    *line += &format!("\"{}\"", text.replace('"', "\"\""))
                }
                text => *line += text,
            }
            line.push(separator);
        };
        let end = |line: &mut String| line.replace_range(line.len() - 1.., "\n");
        let (mut header, mut rows) = (String::new(), 0);
        for column in columns {
            match column {
                Column::Text(name, texts) => {
                    push(&mut header, name);
                    rows = texts.len();
                }
                Column::Numbers(names, _) => names.iter().for_each(|name| push(&mut header, name)),
            }
        }
        end(&mut header);
        out.write_all(header.as_bytes())?;

        let piece = |first: usize| {
            let (mut text, mut digits) = (String::new(), zmij::Buffer::new());
            for row in first..rows.min(first + PIECE) {
                for column in columns {
                    match column {
                        Column::Text(_, texts) => push(&mut text, texts[row]),
                        Column::Numbers(names, values) => {
                            values[row * names.len()..][..names.len()].iter().for_each(|&value| {
                                text += digits.format(value);
                                text.push(separator);
                            })
                        }
                    }
                }
                end(&mut text);
            }
            text
        };
        for first in (0..rows).step_by(PIECE * PIECES) {
            let pieces: Vec<String> = (first..rows.min(first + PIECE * PIECES))
                .into_par_iter()
                .step_by(PIECE)
                .map(piece)
                .collect();
            pieces.iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
        }
        if let cells @ 1.. = guarded.into_inner() {
            say(&format!(
                "note: an apostrophe keeps spreadsheets from running {}; --verbatim leaves it out",
                counted(cells, "cell")
            ));
        }
        Ok(())
    }
}

fn to_table(columns: &[Column]) -> Table {
    columns.iter().fold(Table::default(), |table, column| match column {
        Column::Text(name, texts) => table.with_text(name, *texts),
        Column::Numbers(names, values) => {
            names.iter().enumerate().fold(table, |table, (at, name)| {
                table.with(name, values.iter().skip(at).step_by(names.len()).copied().collect())
            })
        }
    })
}
