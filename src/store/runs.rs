//! The record of a run: its resolved pipeline, and every task that it relied on.
//!
//! A small *head* names the rest, which is a blob. So runs are quick to list, and those that find
//! the same tasks cached share one blob.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use jiff::Timestamp;
use renorm_stage::{Hash, Parameters, Value};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::{Author, Blob, IfPresent, Item, RunId, Shelf, Store, list};
use crate::cells::Cells;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Head {
    pub id: RunId,
    pub started: Timestamp,
    pub seconds: f64,
    pub author: Author,
    /// The tasks that could run at once.
    pub jobs: usize,
    /// The pipeline's file name, and how the command line changed it.
    pub pipeline: String,
    pub arguments: Vec<String>,
    /// The git commit of the pipeline's folder, with `-dirty` if tracked files differed from it.
    pub commit: Option<String>,
    pub counts: Counts,
    pub sweep: Option<Blob>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    pub ran: usize,
    pub cached: usize,
    pub failed: usize,
    pub skipped: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    #[serde(skip)]
    pub head: Head,
    /// Of the pipeline's file.
    pub text: String,
    /// With the command line's values.
    pub axes: Vec<RunAxis>,
    pub stages: Vec<RunStage>,
    /// Each comes after those that it reads.
    pub tasks: Vec<RunTask>,
    pub authors: Vec<Author>,
}

#[derive(Serialize, Deserialize)]
pub struct RunAxis {
    pub name: String,
    pub values: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
pub struct RunStage {
    pub name: String,
    /// Its kind.
    pub uses: String,
    /// With defaults, and `$name` for an axis.
    pub parameters: Parameters,
    /// The stage and output at each input.
    pub inputs: BTreeMap<String, (String, String)>,
    #[serde(flatten)]
    pub cells: Cells,
}

#[derive(Serialize, Deserialize)]
pub struct RunTask {
    /// An index into the run's stages.
    pub stage: usize,
    pub state: State,
    /// Indices of the tasks that it reads.
    pub inputs: Vec<usize>,
    pub made: Option<Made>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub measures: IndexMap<String, f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// The very record that a run relied on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Made {
    pub key: Hash,
    /// Its checksum.
    pub record: Hash,
    /// An index into the run's authors.
    pub author: usize,
    pub started: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Ran,
    Cached,
    Failed,
    /// Something that it needs failed.
    Skipped,
}

#[derive(Serialize, Deserialize)]
struct Sealed<'a> {
    checksum: Hash,
    #[serde(borrow)]
    run: &'a RawValue,
}

impl Head {
    /// `None` if it is damaged, or is another run's.
    pub fn open(id: &RunId, bytes: &[u8]) -> Option<Self> {
        let Sealed { checksum, run } = serde_json::from_slice(bytes).ok()?;
        (Hash::of(run.get().as_bytes()) == checksum).then_some(())?;
        serde_json::from_str(run.get()).ok().filter(|head: &Self| head.id == *id)
    }
}

impl Run {
    /// `sweep` has the bytes that the head names.
    pub fn open(head: Head, sweep: &[u8]) -> Result<Self> {
        let run = Self { head, ..serde_json::from_slice(sweep)? };
        ensure!(run.indices_hold(), "its tasks and stages do not fit together");
        Ok(run)
    }

    /// A run may come from anywhere.
    fn indices_hold(&self) -> bool {
        let task_holds = |(id, task): (usize, &RunTask)| {
            task.stage < self.stages.len()
                && task.inputs.iter().all(|&input| input < id)
                && task.made.is_none_or(|made| made.author < self.authors.len())
        };
        let stage_holds = |(index, RunStage { cells, .. }): (usize, &RunStage)| {
            cells.axes.iter().all(|&axis| axis < self.axes.len())
                && cells.iter().all(|(places, id)| {
                    self.tasks.get(id).is_some_and(|task| task.stage == index)
                        && cells
                            .axes
                            .iter()
                            .zip(places)
                            .all(|(&a, &p)| p < self.axes[a].values.len())
                })
        };
        self.tasks.iter().enumerate().all(task_holds)
            && self.stages.iter().enumerate().all(stage_holds)
    }

    /// Of one stage, or of all.
    pub fn counts(&self, stage: Option<usize>) -> Counts {
        let mut counts = Counts::default();
        for task in self.tasks.iter().filter(|task| stage.is_none_or(|stage| stage == task.stage)) {
            *match task.state {
                State::Ran => &mut counts.ran,
                State::Cached => &mut counts.cached,
                State::Failed => &mut counts.failed,
                State::Skipped => &mut counts.skipped,
            } += 1;
        }
        counts
    }

    /// Each task's stage, and its place on the axes that have several values.
    pub fn labels(&self) -> Vec<String> {
        let swept = |axis: usize| self.axes[axis].values.len() > 1;
        let places: HashMap<_, _> =
            self.stages.iter().flat_map(|stage| stage.cells.coordinates(swept)).collect();
        let label = |(id, task): (usize, &RunTask)| {
            let pairs = places.get(&id).into_iter().flatten().map(|&(axis, place)| {
                format!(" {}={}", self.axes[axis].name, self.axes[axis].values[place])
            });
            self.stages[task.stage].name.clone() + &pairs.collect::<String>()
        };
        self.tasks.iter().enumerate().map(label).collect()
    }

    pub fn made(&self) -> impl Iterator<Item = &Made> {
        self.tasks.iter().flat_map(|task| &task.made)
    }
}

impl Store {
    /// Files the run, unless there is one with its id.
    pub fn put_run(&self, run: &mut Run) -> Result<bool> {
        run.head.counts = run.counts(None);
        run.head.sweep = Some(self.put_blob(Shelf::Sweeps, &serde_json::to_vec(run)?)?);
        let head = to_raw_value(&run.head)?;
        let sealed = Sealed { checksum: Hash::of(head.get().as_bytes()), run: &head };
        self.put(&Item::Run(run.head.id.clone()), &serde_json::to_vec(&sealed)?, IfPresent::Keep)
    }

    /// The newest first.
    pub fn run_ids(&self) -> Result<Vec<RunId>> {
        let names = list(&self.root().join("runs"))?.into_iter().map(|file| file.file_name());
        let mut ids: Vec<_> = names.filter_map(|name| RunId::of_file(name.to_str()?)).collect();
        ids.sort_by(|a, b| b.cmp(a));
        Ok(ids)
    }

    pub fn head(&self, id: &RunId) -> Result<Head> {
        let item = Item::Run(id.clone());
        let head = self.get(&item)?.and_then(|bytes| Head::open(id, &bytes));
        head.with_context(|| {
            format!("{} is damaged; see `renorm verify`", self.path(&item).display())
        })
    }

    pub fn run(&self, id: &RunId) -> Result<Run> {
        let head = self.head(id)?;
        let sweep = head.sweep.map(|blob| self.read_blob(Shelf::Sweeps, blob.hash)).transpose()?;
        let run = sweep.flatten().context("its list of tasks is lost; see `renorm verify`");
        run.and_then(|sweep| Run::open(head, &sweep))
            .with_context(|| format!("cannot read run {id}"))
    }

    /// The newest run that `fits`: the user's, or anyone's if the user has none.
    pub fn latest(&self, user: &str, fits: impl Fn(&Head) -> bool) -> Result<Option<RunId>> {
        let mut anyones = None;
        for id in self.run_ids()? {
            match self.head(&id) {
                Ok(head) if !fits(&head) => {}
                Ok(head) if head.author.user == user => return Ok(Some(id)),
                Ok(_) => _ = anyones.get_or_insert(id),
                Err(error) => eprintln!("note: {error:#}"),
            }
        }
        Ok(anyones)
    }

    /// The run of the same pipeline file that came before, if one can be read.
    pub fn run_before(&self, head: &Head) -> Result<Option<Run>> {
        let earlier = |other: &Head| other.pipeline == head.pipeline && other.id < head.id;
        Ok(self.latest(&head.author.user, earlier)?.and_then(|id| self.run(&id).ok()))
    }

    pub fn is_pinned(&self, id: &RunId) -> bool {
        self.size(&Item::Pin(id.clone())).is_some()
    }
}
