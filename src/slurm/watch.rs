//! Shows a job's progress until its run is filed.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::job::{Job, Journal};
use super::queue::{self, Kind};
use crate::engine::progress;
use crate::store::{Run, Store};
use crate::terminal::say;

const PAUSE: Duration = Duration::from_millis(250);
/// Slurm's controller is shared by a whole cluster, so it is asked ever less often, up to this.
const LONGEST_QUEUE_PAUSE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub enum OnInterrupt {
    Cancel,
    Leave,
}

/// `None` if every worker ended first.
pub fn watch(
    store: &Store,
    job: &Job,
    quiet: bool,
    on_interrupt: OnInterrupt,
) -> Result<Option<Run>> {
    let (id, mut signals) = (&job.head.id, Signals::new([SIGINT, SIGTERM])?);
    let (mut journal, progress) = (Journal::new(store, id), progress::for_stderr(job.tasks, quiet));
    let (mut counted, mut said) = (HashSet::new(), HashSet::new());
    let (start, mut asked, mut states) = (Instant::now(), None::<Instant>, None);
    loop {
        let over = job.is_over(store);
        for event in journal.news()?.into_iter().filter(|event| counted.insert(event.task)) {
            if let Err(error) = &event.seconds {
                let cause = if said.insert(error.clone()) { error } else { "as above" };
                say(&format!("error: {}: {cause}", event.label));
            }
            progress.finish(event.seconds.ok().map(|seconds| (event.label, seconds)));
        }
        if over {
            let run = store.run(id)?;
            say_the_rest(store, &run, &counted)?;
            return Ok(Some(run));
        } else if states == Some((0, 0)) {
            let logs = Job::folder(store, id);
            say(&format!(
                "error: every worker ended before the sweep was done; their logs are in {}, and \
                 the next run goes on from the tasks that finished",
                logs.display()
            ));
            return Ok(None);
        }

        if let Some(signal) = signals.pending().next() {
            match on_interrupt {
                OnInterrupt::Cancel => {
                    queue::cancel(id, false).map(|()| say("\ncancelled the workers"))?
                }
                OnInterrupt::Leave => {
                    say(&format!("\nthe workers go on; `renorm cancel {id}` stops them"))
                }
            }
            std::process::exit(128 + signal);
        }
        let due = (start.elapsed() / 4).clamp(4 * PAUSE, LONGEST_QUEUE_PAUSE);
        if asked.is_none_or(|asked| asked.elapsed() > due) {
            asked = Some(Instant::now());
            // A busy controller fails to answer now and then.
            if let Ok(all) = queue::states(id, Kind::BOTH) {
                let pending = all.iter().filter(|state| *state == "PENDING").count();
                let now = (all.len() - pending, pending);
                if states.replace(now) != Some(now) && !quiet && !all.is_empty() {
                    say(&format!("workers: {} running, {} waiting", now.0, now.1));
                }
            }
        }
        std::thread::sleep(PAUSE);
    }
}

/// The notes, and the failures that came before any computation.
fn say_the_rest(store: &Store, run: &Run, reported: &HashSet<usize>) -> Result<()> {
    for (id, (task, label)) in run.tasks.iter().zip(run.labels()).enumerate() {
        if let Some(error) = task.error.as_ref().filter(|_| !reported.contains(&id)) {
            say(&format!("error: {label}: {error}"));
        }
        let file = task.made.map(|made| store.record_of(&made)).transpose()?.flatten();
        for note in file.iter().flat_map(|file| &file.record.notes) {
            say(&format!("note: {label}: {note}"));
        }
    }
    Ok(())
}
