//! Why each task of a run differs from the one in its place in another run.

use anyhow::Result;
use indexmap::IndexSet;

use crate::engine::{Counterpart, counterparts};
use crate::remote::Cache;
use crate::store::{Change, Description, Made, Run};

/// For each task; `None` if it is the same task in both runs.
pub struct Causes(pub Vec<Option<Cause>>);

pub struct Cause {
    /// In words.
    pub direct: String,
    /// The changes at which it all began, as `stage: change`.
    roots: IndexSet<String>,
    /// Whether some of them lie in other tasks.
    inherited: bool,
    pub has_counterpart: bool,
}

/// The roots that a reason spells out.
const NAMED_ROOTS: usize = 3;

impl Causes {
    pub fn new(cache: &Cache, run: &Run, earlier: &Run) -> Result<Self> {
        let describe = |made: &Made| cache.record_of(made)?.map(|file| file.task()).transpose();
        let mut causes = Self(Vec::new());
        for (task, counterpart) in run.tasks.iter().zip(counterparts(run, earlier)) {
            let stage = &run.stages[task.stage].name;
            let plain = |direct: &str, has_counterpart| {
                let roots = [format!("{stage}: {direct}")].into();
                Some(Cause { direct: direct.into(), roots, inherited: false, has_counterpart })
            };
            let cause = match counterpart {
                Counterpart::None(novelty) => plain(&novelty, false),
                Counterpart::Task(old) => match (&task.made, &earlier.tasks[old].made) {
                    (None, None) => None,
                    (None, _) => plain("it did not finish", true),
                    (_, None) => plain("it did not finish before", true),
                    (Some(new), Some(old)) if new.key == old.key => None,
                    (Some(new), Some(old)) => match describe(new)?.zip(describe(old)?) {
                        Some((new, old)) => Some(causes.trace(run, &new, &old)),
                        None => plain("changed, but a record is lost", true),
                    },
                },
            };
            causes.0.push(cause);
        }
        Ok(causes)
    }

    /// For the next task.
    fn trace(&self, run: &Run, new: &Description, old: &Description) -> Cause {
        let (task, changes) = (&run.tasks[self.0.len()], new.changes_since(old));
        let stage = &run.stages[task.stage];
        let (mut roots, mut inherited) = (IndexSet::new(), false);
        for change in &changes {
            let mut upstream = Vec::new();
            if let Change::Inputs(names) = change {
                let wires = names
                    .iter()
                    .filter_map(|n| stage.inputs.get(Description::split_input_name(n).0));
                let producers: IndexSet<&String> = wires.map(|(producer, _)| producer).collect();
                let read =
                    |id: &&usize| producers.contains(&run.stages[run.tasks[**id].stage].name);
                upstream.extend(task.inputs.iter().filter(read).flat_map(|&id| &self.0[id]));
            }
            inherited |= !upstream.is_empty();
            roots.extend(upstream.is_empty().then(|| format!("{}: {change}", stage.name)));
            roots.extend(upstream.into_iter().flat_map(|cause| cause.roots.iter().cloned()));
        }
        let direct = changes.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ");
        Cause { direct, roots, inherited, has_counterpart: true }
    }
}

impl Cause {
    pub fn reason(&self) -> String {
        if !self.inherited {
            return self.direct.clone();
        }
        let named = self.roots.iter().map(String::as_str).take(NAMED_ROOTS);
        let named: Vec<_> = named.chain((self.roots.len() > NAMED_ROOTS).then_some("…")).collect();
        format!("{} (from {})", self.direct, named.join("; "))
    }
}
