//! `renorm completions` and `renorm man`, both from the definitions of the flags.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  renorm completions bash > ~/.local/share/bash-completion/completions/renorm
  renorm completions fish > ~/.config/fish/completions/renorm.fish")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn execute(self, mut command: clap::Command) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "renorm", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  renorm man | man -l -
  renorm man ~/.local/share/man/man1")]
pub struct Man {
    /// Write a page for each command there [default: print the main page]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Man {
    pub fn execute(self, command: clap::Command) -> Result<ExitCode> {
        match self.folder {
            None => clap_mangen::Man::new(command).render(&mut std::io::stdout())?,
            Some(folder) => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command, &folder))
                .with_context(|| format!("cannot write {}", folder.display()))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
