//! Computes a task again from what its record says went in, and compares.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use renorm_stage::{Member, Outputs, Table};

use crate::engine::{self, Files, progress::Activity};
use crate::registry;
use crate::remote::Cache;
use crate::store::{Author, Description, RecordFile, Run, Shelf};

pub enum Verdict {
    Identical,
    /// Other hardware made it, and this is the largest relative difference.
    Close(f64),
    Differs(String),
    Unchecked(String),
}

pub struct Recomputer<'a> {
    pub cache: &'a Cache,
    pub run: &'a Run,
    /// For results of other hardware.
    pub tolerance: f64,
    /// Whether to run the programs that records name, which may be anyone's.
    pub run_commands: bool,
}

impl Recomputer<'_> {
    pub fn check(&self, id: usize, activity: &dyn Activity) -> Verdict {
        self.try_check(id, activity)
            .unwrap_or_else(|error| Verdict::Unchecked(format!("{error:#}")))
    }

    fn record(&self, id: usize) -> Result<RecordFile> {
        let made = self.run.tasks[id].made.context("it did not finish")?;
        self.cache.record_of(&made)?.context("a record is lost")
    }

    fn try_check(&self, id: usize, activity: &dyn Activity) -> Result<Verdict> {
        let file = self.record(id)?;
        let task = file.task()?;
        let is_program = task.stage == renorm_command::NAME;
        ensure!(self.run_commands || !is_program, "it runs a program, which needs --run-commands");
        let stage = registry::of_task(
            &task.stage,
            &task.parameters,
            task.inputs.keys().map(|name| Description::split_input_name(name).0),
        )?;
        let now = Description { code: registry::identity(stage.code).into(), ..task.clone() };
        if let Some(change) = now.changes_since(&task).first() {
            let version = &file.record.author.version;
            return Ok(Verdict::Unchecked(format!(
                "{change}, since a build of renorm {version} made it"
            )));
        }

        let mut blobs = HashMap::new();
        for &input in &self.run.tasks[id].inputs {
            blobs.extend(self.record(input)?.record.outputs.values().map(|o| (o.content, o.blob)));
        }
        let mut inputs: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, content) in &task.inputs {
            let (input, label) = Description::split_input_name(name);
            let input = stage
                .inputs
                .iter()
                .find(|known| known.name == input)
                .context("an unknown input")?;
            let table =
                blobs.get(content).map(|&blob| self.cache.table(blob)).transpose()?.flatten();
            let table = table.with_context(|| format!("its input `{name}` is not in the store"))?;
            ensure!(table.content_hash() == *content, "its input `{name}` is not what it read");
            inputs.entry(input.name).or_default().push(Member { label: label.into(), table });
        }
        inputs.values_mut().for_each(|members| members.sort_by(|a, b| a.label.cmp(&b.label)));
        let snapshot = |(name, &hash): (&String, _)| {
            let most = file.record.origins.get(name).map_or(0, |origin| origin.snapshot.bytes);
            let bytes = self.cache.blob(Shelf::Snapshots, hash, most)?;
            Ok((
                name.clone(),
                bytes.with_context(|| format!("its file `{name}` is not in the store"))?,
            ))
        };
        let contents = task.files.iter().map(snapshot).collect::<Result<_>>()?;
        let files = Files { contents, origins: file.record.origins.clone(), ..Files::default() };
        let computed = engine::compute(stage, &task.parameters, inputs, &files, activity)?;
        self.compare(&file, &computed.outputs)
    }

    fn compare(
        &self,
        RecordFile { record, .. }: &RecordFile,
        outputs: &Outputs,
    ) -> Result<Verdict> {
        if !record.outputs.keys().eq(outputs.tables.keys()) {
            return Ok(Verdict::Differs("it has other outputs".into()));
        }
        let mut differences = Vec::new();
        for ((name, stored), table) in record.outputs.iter().zip(outputs.tables.values()) {
            if table.content_hash() != stored.content {
                let old = self.cache.table(stored.blob)?;
                differences.push((name, old.map_or(f64::INFINITY, |old| old.distance(table))));
            }
        }
        let number = |value: f64| Table::default().with("value", vec![value]);
        for (name, new) in
            outputs.measures.iter().filter(|(n, v)| record.measures.get(n) != Some(v))
        {
            let old = record.measures.get(name).copied().unwrap_or(f64::NAN);
            differences.push((name, number(old).distance(&number(*new))));
        }
        let Some((name, distance)) = differences.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))
        else {
            return Ok(Verdict::Identical);
        };
        let hardware = &record.author.hardware;
        Ok(match *hardware == Author::current().hardware {
            true => Verdict::Differs(format!(
                "`{name}` differs by {distance:.1e}, on the same hardware"
            )),
            false if distance <= self.tolerance => Verdict::Close(distance),
            false => Verdict::Differs(format!(
                "`{name}` differs by {distance:.1e} from that of {hardware}"
            )),
        })
    }
}
