//! `renorm init`, `schema` and `dag`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use renorm_figures::dag;

use super::files::{write_file, write_folder};
use super::options::{BUILT_IN, DEFAULT_FILE, PipelineOptions};
use crate::terminal::{say, show};
use crate::{engine, pipeline, report};

const SCHEMA_FILE: &str = "pipeline.schema.json";

#[derive(clap::Args)]
pub struct Init {
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Replace a different pipeline.yaml
    #[arg(long)]
    force: bool,
}

impl Init {
    pub fn execute(self) -> Result<ExitCode> {
        let text = format!("# yaml-language-server: $schema={SCHEMA_FILE}\n{BUILT_IN}");
        write_folder(&self.folder, &[(DEFAULT_FILE, text.into_bytes())], self.force)?;
        write_file(&self.folder.join(SCHEMA_FILE), schema_text())?;
        say(&format!("wrote {DEFAULT_FILE} and {SCHEMA_FILE} in {}", self.folder.display()));
        Ok(ExitCode::SUCCESS)
    }
}

fn schema_text() -> String {
    format!("{:#}\n", pipeline::schema())
}

pub fn schema() -> Result<ExitCode> {
    show(&schema_text())?;
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct Dag {
    #[command(flatten)]
    pipeline: PipelineOptions,
    #[arg(long, short, value_enum, default_value = "mermaid")]
    format: Format,
}

#[derive(Clone, clap::ValueEnum)]
enum Format {
    Mermaid,
    Dot,
}

impl Dag {
    pub fn execute(self) -> Result<ExitCode> {
        let stages = report::stages_of(&engine::outline(&self.pipeline.plan()?));
        show(&match self.format {
            Format::Mermaid => dag::mermaid(&stages),
            Format::Dot => dag::dot(&stages),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
