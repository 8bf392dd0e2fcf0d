//! What a running stage can see, and what it hands back.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use bytes::Bytes;

use crate::{Artifact, Kind, Output, Parameters, Table};

/// A user's program, to run in a new folder that holds the task's files.
pub struct Program {
    pub words: Vec<String>,
    /// Each input, the label of its member if it is gathered, and its Parquet file.
    pub inputs: Vec<(&'static str, String, Vec<u8>)>,
    pub outputs: Vec<String>,
    pub parameters: Parameters,
}

/// The engine's services to a running task.
pub trait Host: Sync {
    /// Records the wall time of `work` as a measure.
    fn time(&self, measure: &'static str, work: &mut dyn FnMut());
    fn progress(&self, done: u64, total: u64);
    /// Returns the bytes of each of the program's outputs.
    fn execute(&self, program: Program) -> Result<Vec<Bytes>>;
}

/// One table of an input. A gathered input has several, labelled like `seed=0`.
pub struct Member {
    pub label: String,
    pub table: Table,
}

pub struct Task<'a> {
    pub inputs: BTreeMap<&'static str, Vec<Member>>,
    /// The snapshots of the sources, by name.
    pub files: BTreeMap<String, Bytes>,
    pub host: &'a dyn Host,
}

impl Task<'_> {
    pub fn members(&self, input: &str) -> &[Member] {
        self.inputs.get(input).map_or(&[], Vec::as_slice)
    }

    pub fn table(&self, input: &str) -> Result<&Table> {
        let member = self.members(input).first();
        Ok(&member.with_context(|| format!("the stage ignores its input `{input}`"))?.table)
    }

    pub fn input<A: Artifact>(&self, input: &str) -> Result<A> {
        A::from_table(self.table(input)?).with_context(|| format!("input `{input}`"))
    }

    pub fn optional_input<A: Artifact>(&self, input: &str) -> Result<Option<A>> {
        (!self.members(input).is_empty()).then(|| self.input(input)).transpose()
    }

    pub fn timed<T>(&self, measure: &'static str, work: impl FnOnce() -> T) -> T {
        let (mut work, mut result) = (Some(work), None);
        self.host.time(measure, &mut || result = work.take().map(|work| work()));
        result.expect("the host runs the work once")
    }
}

#[derive(Default)]
pub struct Outputs {
    pub tables: BTreeMap<String, Table>,
    /// Figures for the task's record and the results.
    pub measures: Vec<(String, f64)>,
    /// Remarks for the user, kept in the task's record.
    pub notes: Vec<String>,
}

impl Outputs {
    pub fn with(mut self, output: &str, artifact: &impl Artifact) -> Self {
        self.tables.insert(output.into(), artifact.to_table());
        self
    }

    pub fn measure(mut self, name: &str, value: f64) -> Self {
        self.measures.push((name.to_owned(), value));
        self
    }
}

/// Named figures that are both a task's measures and its output, for a later stage to gather.
pub struct Scores(pub Vec<(String, f64)>);

impl Scores {
    pub const OUTPUT: Output = Output::new("scores", Kind("scores"));

    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.iter().find(|(known, _)| known == name).map(|&(_, value)| value)
    }
}

/// What is not finite is left out.
impl<'a> FromIterator<(&'a str, f64)> for Scores {
    fn from_iter<I: IntoIterator<Item = (&'a str, f64)>>(scores: I) -> Self {
        let finite = scores.into_iter().filter(|(_, value)| value.is_finite());
        Self(finite.map(|(name, value)| (name.to_owned(), value)).collect())
    }
}

impl Artifact for Scores {
    fn to_table(&self) -> Table {
        let (names, values): (Vec<&str>, Vec<f64>) =
            self.0.iter().map(|(n, v)| (n.as_str(), *v)).unzip();
        Table::default().with_text("measure", names).with("value", values)
    }

    fn from_table(table: &Table) -> Result<Self> {
        let names = table.text("measure")?.into_iter().map(String::from);
        Ok(Self(names.zip(table.column("value")?.iter().copied()).collect()))
    }
}

impl From<Scores> for Outputs {
    fn from(scores: Scores) -> Self {
        let outputs = Self::default().with(Scores::OUTPUT.name, &scores);
        Self { measures: scores.0, ..outputs }
    }
}
