//! `renorm export` and `renorm import`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use renorm_gnn::Weights;
use renorm_stage::Artifact;

use super::choice::{RunChoice, TaskChoice};
use super::files::write_folder;
use super::options::StoreOption;
use super::share::{conclude, say_own_files};
use crate::audit::{STORE_IN_CRATE, crate_files, readable_files};
use crate::remote::{Cache, Transfer};
use crate::store::{Run, Store, list};
use crate::terminal::say;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  renorm export -o paper-run --license CC-BY-4.0
  renorm export -o weights.safetensors --where model=gcn --where method=gr --where level=3")]
pub struct Export {
    #[command(flatten)]
    run: RunChoice,
    /// A new folder for the crate, or a file NAME.safetensors for weights [default: run-ID]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// The terms under which others may use the crate
    #[arg(long, value_name = "TEXT", default_value = "No license is granted")]
    license: String,
    /// Leave out the snapshots of your own files, without which their readers cannot be recomputed
    #[arg(long)]
    no_snapshots: bool,
    #[command(flatten, next_help_heading = "Weights")]
    task: TaskChoice,
    /// Replace a different file of that name
    #[arg(long)]
    force: bool,
}

impl Export {
    pub fn execute(self) -> Result<ExitCode> {
        let (cache, run) = self.run.find()?;
        let output = self.output.clone().unwrap_or_else(|| format!("run-{}", run.head.id).into());
        match output.extension().and_then(|extension| extension.to_str()) {
            Some("safetensors") => self.write_weights(&cache, &run, &output)?,
            Some("zip" | "gz" | "tar" | "tgz") => {
                bail!("a crate is a folder; name one, and pack it afterwards")
            }
            _ => self.write_crate(&cache, &run, &output)?,
        }
        say(&format!("wrote {}", output.display()));
        Ok(ExitCode::SUCCESS)
    }

    fn write_weights(&self, cache: &Cache, run: &Run, file: &Path) -> Result<()> {
        let table = cache.output(&run.tasks[self.task.one(run, "train")?], "weights")?;
        let table =
            table.context("the weights are no longer in the store; run the pipeline again")?;
        let bytes = renorm_gnn::export::safetensors(&Weights::from_table(&table)?)?;
        write_folder("".as_ref(), &[(file, bytes)], self.force)
    }

    /// The folder appears whole or not at all.
    fn write_crate(&self, cache: &Cache, run: &Run, folder: &Path) -> Result<()> {
        ensure!(
            !self.task.is_given(),
            "a crate holds the whole run; for weights, add -o NAME.safetensors"
        );
        ensure!(list(folder)?.is_empty(), "{} is not empty; name a new folder", folder.display());
        let parent =
            std::path::absolute(folder)?.parent().context("not a folder's name")?.to_owned();
        let cannot = || format!("cannot write {}", folder.display());
        std::fs::create_dir_all(&parent).with_context(cannot)?;
        let draft =
            tempfile::Builder::new().prefix(".crate").tempdir_in(parent).with_context(cannot)?;

        cache.fetch_run(run)?;
        let own = Store::open_bare(draft.path().join(STORE_IN_CRATE))?;
        let whole = Transfer::whole(&cache.store, &own, cache.store.folder());
        let transfer = Transfer { own_files: !self.no_snapshots, ..whole };
        transfer.copy(std::slice::from_ref(&run.head.id))?;
        let tally = transfer.tally.into_inner().unwrap();
        ensure!(
            tally.damaged.is_empty(),
            "{} is damaged; see `renorm verify`",
            tally.damaged.join(", ")
        );
        ensure!(
            tally.missing == 0,
            "the store lacks {} of the run's files; run the pipeline again, or give --remote",
            tally.missing
        );
        std::fs::remove_dir(own.folder().scratch())?;
        write_folder(
            draft.path(),
            &crate_files(&Cache::new(own, None), run, &self.license)?,
            false,
        )?;
        std::fs::rename(draft.path(), folder).with_context(cannot)?;
        say_own_files(&tally);
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Import {
    /// A folder that `renorm export` wrote
    #[arg(value_name = "CRATE")]
    folder: PathBuf,
    #[command(flatten)]
    store: StoreOption,
}

impl Import {
    pub fn execute(self) -> Result<ExitCode> {
        let (source, name) =
            (Store::open(self.folder.join(STORE_IN_CRATE))?, self.folder.display());
        let [id] = &source.run_ids()?[..] else {
            bail!("{name} is not a folder that `renorm export` wrote")
        };
        let cache = Cache::new(Store::open_or_create(self.store.root(Path::new("")))?, None);
        let transfer = Transfer::whole(&source, &cache.store, cache.store.folder());
        transfer.copy(std::slice::from_ref(id))?;
        let mut tally = transfer.tally.into_inner().unwrap();
        // What people read in the crate must be what its records say.
        if let Ok(run) = cache.store.run(id) {
            for (file, bytes) in readable_files(&run)? {
                if !std::fs::read(self.folder.join(file)).is_ok_and(|found| found == bytes) {
                    tally.damaged.push(file.into());
                }
            }
        }
        Ok(conclude(&format!("imported run {id}"), &tally))
    }
}
