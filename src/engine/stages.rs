//! Calls a stage, for a run or to check an old result.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use renorm_stage::{AnyStage, Bytes, Host, Member, Outputs, Parameters, Program, Task};

use super::progress::Activity;
use super::sandbox;
use super::sources::Files;

pub struct Computed {
    pub outputs: Outputs,
    /// Measures that differ from one time to the next.
    pub timings: Vec<(String, f64)>,
}

pub fn compute(
    stage: &AnyStage,
    parameters: &Parameters,
    inputs: BTreeMap<&'static str, Vec<Member>>,
    files: &Files,
    activity: &dyn Activity,
) -> Result<Computed> {
    let host = TaskHost { activity, files, timings: Mutex::default() };
    let task = Task { inputs, files: files.contents.clone(), host: &host };
    let mut outputs = surviving_panics(|| (stage.run)(parameters, &task))?;
    for name in stage.outputs.iter().filter(|o| !o.optional).map(|output| output.name) {
        ensure!(outputs.tables.contains_key(name), "the stage made no `{name}`");
    }
    outputs.measures.retain(|(_, value)| value.is_finite());
    Ok(Computed { outputs, timings: host.timings.into_inner().unwrap() })
}

/// A bug in one task must not take down the others.
pub fn surviving_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("renorm panicked; please report this as a bug")))
}

struct TaskHost<'a> {
    activity: &'a dyn Activity,
    files: &'a Files,
    timings: Mutex<Vec<(String, f64)>>,
}

impl Host for TaskHost<'_> {
    fn time(&self, measure: &'static str, work: &mut dyn FnMut()) {
        let clock = Instant::now();
        work();
        self.timings.lock().unwrap().push((measure.to_owned(), clock.elapsed().as_secs_f64()));
    }

    fn progress(&self, done: u64, total: u64) {
        self.activity.advance(done, total);
    }

    fn execute(&self, program: Program) -> Result<Vec<Bytes>> {
        sandbox::execute(program, &self.files.contents, &self.files.origins)
    }
}
