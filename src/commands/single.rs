//! Commands that make one thing. Each is a small pipeline, so it is cached and recorded too.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use renorm_stage::{Artifact, Value};

use super::options::{ResourceOptions, StoreOption};
use crate::engine::{self, Network};
use crate::pipeline::{Document, Override, Pipeline, Plan};
use crate::store::{Run, State, Store};

#[derive(clap::Args)]
pub struct EngineOptions {
    #[command(flatten)]
    resources: ResourceOptions,
    #[command(flatten)]
    store: StoreOption,
}

/// Sets `step.parameter` as the flag of the same name asks, if it was given.
pub fn flag(name: &str, value: Option<impl ToString>) -> Option<Override> {
    let (value, parameter) = (value?.to_string(), name.rsplit('.').next()?);
    let argument = format!("--{} {value}", parameter.replace('_', "-"));
    Some(Override { name: name.to_owned(), values: vec![Value::from_word(&value)], argument })
}

pub struct Finished<'a> {
    pub run: &'a Run,
    store: &'a Store,
}

/// An artifact was damaged in the store.
#[derive(Debug)]
struct Lost;

impl std::fmt::Display for Lost {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the store keeps losing or damaging an artifact")
    }
}

impl Finished<'_> {
    /// An output of the first task of a step.
    pub fn output<A: Artifact>(&self, step: &str, output: &str) -> Result<A> {
        let stage = self.run.stages.iter().find(|stage| stage.name == step);
        let task = stage.and_then(|stage| stage.tasks[0]).expect("the command's own step ran");
        A::from_table(
            &engine::read_output(self.store, &self.run.tasks[task], output)?.context(Lost)?,
        )
    }
}

impl EngineOptions {
    /// Runs the pipeline in `text`, and hands its outputs to `collect`. `None` if a task failed.
    pub fn run<T>(
        &self,
        command: &str,
        text: &str,
        overrides: impl IntoIterator<Item = Option<Override>>,
        collect: impl Fn(&Finished) -> Result<T>,
    ) -> Result<Option<T>> {
        let document = Document {
            name: format!("renorm {command}"),
            text: text.into(),
            folder: PathBuf::new(),
        };
        let overrides: Vec<Override> = overrides.into_iter().flatten().collect();
        let (plan, resources) =
            (Plan::new(Pipeline::read(document, &overrides)?)?, self.resources.resources()?);
        let store = Store::open_or_create(self.store.root(Path::new("")))?;
        let mut retries = 0..plan.tasks.len();
        loop {
            let run =
                engine::run(&plan, &store, &resources, &Network { mirror: None, offline: true })?;
            if run.count(State::Failed, None) > 0 {
                return Ok(None);
            }
            match collect(&Finished { run: &run, store: &store }) {
                Err(error) if error.is::<Lost>() && retries.next().is_some() => {}
                result => return result.map(Some),
            }
        }
    }
}

/// Writes a whole file or none, making its folder if need be.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let folder = std::path::absolute(path)?.parent().context("not a file's name")?.to_owned();
        std::fs::create_dir_all(&folder)?;
        let anyone = std::fs::Permissions::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(anyone).tempfile_in(folder)?;
        file.write_all(bytes)?;
        Ok(file.into_temp_path().persist(path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
