//! `renorm verify` and `renorm evict`

use std::collections::HashSet;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use bytesize::ByteSize;

use super::choice::{RunChoice, TaskChoice, find_run, folder_of};
use crate::audit::{self, Findings, Recomputer, Verdict};
use crate::engine::progress;
use crate::remote::Cache;
use crate::store::{RecordFile, Run, Shelf, Store};
use crate::terminal::{counted, say, show};

#[derive(clap::Args)]
#[command(after_help = "\
Without a run it checks every file of the store. Damaged files move to damaged/ in the store, and
the next run makes them again.

Examples:
  renorm verify
  renorm verify --recompute --stage train --evict")]
pub struct Verify {
    #[command(flatten)]
    run: RunChoice,
    /// Compute the run's tasks again, each from its recorded inputs, and compare
    #[arg(long)]
    recompute: bool,
    #[command(flatten, next_help_heading = "With --recompute")]
    task: TaskChoice,
    /// The relative difference allowed where other hardware made a result. On the same it is 0
    #[arg(long, value_name = "X", default_value_t = 1e-3, requires = "recompute")]
    tolerance: f64,
    /// Evict each result that differs, with all that came of it
    #[arg(long, requires = "recompute")]
    evict: bool,
    /// Run the programs of `command` stages too. Only for runs that you trust
    #[arg(long, requires = "recompute")]
    run_commands: bool,
}

impl Verify {
    pub fn execute(self) -> Result<ExitCode> {
        ensure!(self.recompute || !self.task.is_given(), "choosing tasks needs --recompute");
        let holds = if self.recompute { self.recompute()? } else { self.check_files()? };
        Ok(if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn check_files(&self) -> Result<bool> {
        let named = self.run.run.as_deref();
        let store = match named {
            Some(_) => self.run.cache.for_reading(folder_of(named))?.store,
            None => self.run.cache.store.existing()?,
        };
        let only = named.map(|name| find_run(&store, Some(name))).transpose()?;
        let Findings { files, bytes, problems, absent } = audit::check(&store, only.as_ref())?;
        problems.iter().for_each(|problem| say(&format!("error: {problem}")));
        if !absent.is_empty() {
            let files = counted(absent.len(), "file");
            say(&format!(
                "note: records name {files} that the store lacks; a run fetches or remakes what it needs"
            ));
        }
        let (files, size) = (counted(files, "file"), ByteSize(bytes).display().si());
        show(&format!("checked {files} ({size}): {}\n", counted(problems.len(), "problem")))?;
        Ok(problems.is_empty())
    }

    fn recompute(&self) -> Result<bool> {
        let (cache, run) = self.run.find()?;
        let (mut tasks, mut seen) = (self.task.all(&run, None)?, HashSet::new());
        tasks.retain(|&id| run.tasks[id].made.is_some_and(|made| seen.insert(made.record)));
        let recomputer = Recomputer {
            cache: &cache,
            run: &run,
            tolerance: self.tolerance,
            run_commands: self.run_commands,
        };
        let (labels, progress) = (run.labels(), progress::for_stderr(tasks.len(), false));
        let (mut identical, mut close, mut unchecked, mut differing) =
            (0, Vec::new(), 0, Vec::new());
        for id in tasks {
            match recomputer.check(id, &*progress.begin(labels[id].clone())) {
                Verdict::Identical => identical += 1,
                Verdict::Close(distance) => close.push(distance),
                Verdict::Differs(how) => {
                    say(&format!("error: {}: {how}", labels[id]));
                    differing.push(id);
                }
                Verdict::Unchecked(why) => {
                    say(&format!("error: cannot check {}: {why}", labels[id]));
                    unchecked += 1;
                }
            }
            progress.finish(None);
        }
        drop(progress);

        let mut parts = vec![format!("{identical} identical bit for bit")];
        parts.extend(
            close
                .iter()
                .copied()
                .reduce(f64::max)
                .map(|most| format!("{} within {most:.1e}", close.len())),
        );
        parts.push(format!("{} different", differing.len()));
        parts.extend((unchecked > 0).then(|| format!("{unchecked} not checked")));
        show(&format!("recomputed run {}: {}\n", run.head.id, parts.join(", ")))?;
        if self.evict && !differing.is_empty() {
            evict(&cache.store, records(&cache, &run, &differing)?, false)?;
        }
        Ok(differing.is_empty() && unchecked == 0)
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Records stay for audits. The next `push` and `pull` pass the eviction on.

Examples:
  renorm evict --stage embed --where dataset=cora --dry-run
  renorm evict --task 4f2a9c")]
pub struct Evict {
    #[command(flatten)]
    run: RunChoice,
    #[command(flatten)]
    task: TaskChoice,
    /// Only list what would go
    #[arg(long, short = 'n')]
    dry_run: bool,
}

impl Evict {
    pub fn execute(self) -> Result<ExitCode> {
        let (cache, run) = self.run.find()?;
        let bad = match (&self.task.stage, &self.task.task) {
            (Some(_), _) => records(&cache, &run, &self.task.all(&run, None)?)?,
            // A key names a task of any run.
            (None, start) => {
                let mut keys = cache.store.hashes(Shelf::Tasks)?;
                keys.retain(|key| {
                    start.as_ref().is_some_and(|start| key.to_string().starts_with(start))
                });
                ensure!(start.is_some(), "name what to evict with --stage or --task");
                ensure!(
                    keys.len() == 1,
                    "{} in the store have such a key",
                    counted(keys.len(), "task")
                );
                cache.store.record(Shelf::Tasks, keys[0])?.into_iter().collect()
            }
        };
        evict(&cache.store, bad, self.dry_run)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn records(cache: &Cache, run: &Run, tasks: &[usize]) -> Result<Vec<RecordFile>> {
    let mut seen = HashSet::new();
    let made =
        tasks.iter().flat_map(|&id| &run.tasks[id].made).filter(|made| seen.insert(made.record));
    made.filter_map(|made| cache.record_of(made).transpose()).collect()
}

fn evict(store: &Store, bad: Vec<RecordFile>, dry_run: bool) -> Result<()> {
    let all = store.with_descendants(bad)?;
    let line = |file: &RecordFile| Ok(format!("{}  {}\n", file.key.short(), file.task()?.stage));
    let lines: String = all.iter().map(line).collect::<Result<_>>()?;
    // The last first, so that an interruption leaves none whose cause is gone.
    all.iter().rev().filter(|_| !dry_run).try_for_each(|file| store.evict(file))?;
    show(&lines)?;
    say(&format!(
        "{} {}",
        if dry_run { "would evict" } else { "evicted" },
        counted(all.len(), "task")
    ));
    Ok(())
}
