//! The tasks of a pipeline: each step at each combination of its axes, less what nothing needs.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use renorm_stage::{Location, Parameters, Source, Value};

use super::declaration::{Pipeline, Setting, Step, own_axes};
use super::diagnostic::{Placed, Refusal, suggest};
use super::grid::Grid;

const MAX_COMBINATIONS: usize = 2_000_000;

pub type TaskId = usize;

pub struct Plan {
    pub pipeline: Pipeline,
    /// Each comes after those that it reads.
    pub tasks: Vec<Task>,
    /// For each step, its task at each combination of its axes, where that task is needed.
    pub grids: Vec<Vec<Option<TaskId>>>,
}

pub struct Task {
    pub step: usize,
    pub variant: Arc<Variant>,
    pub links: Vec<Link>,
    /// The outputs that other tasks read; all of them, for a final step.
    pub wanted: BTreeSet<&'static str>,
    /// The (axis, value) pairs common to every combination that this task serves.
    coordinates: Vec<(usize, usize)>,
}

/// A step's resolved parameters, and what follows from them.
pub struct Variant {
    pub parameters: Parameters,
    pub sources: Vec<Located>,
    ignored: Vec<&'static str>,
}

/// A source, with its path if it is a user's file.
#[derive(Debug)]
pub struct Located {
    pub source: Source,
    pub path: Option<PathBuf>,
}

impl Located {
    /// The file or folder that the user named.
    pub fn named_path(&self) -> Option<&Path> {
        match self.source.location {
            Location::InFolder { .. } => self.path.as_deref()?.parent(),
            _ => self.path.as_deref(),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Link {
    pub input: &'static str,
    /// Which member of a gathered input this is, such as `seed=0`; otherwise empty.
    pub member: String,
    pub task: TaskId,
    pub output: &'static str,
}

impl Plan {
    pub fn new(pipeline: Pipeline) -> Result<Self, Refusal> {
        let mut plan = Self { pipeline, tasks: Vec::new(), grids: Vec::new() };
        plan.check_size()?;
        (0..plan.pipeline.steps.len()).try_for_each(|step| plan.expand(step))?;
        plan.drop_unneeded();
        Ok(plan)
    }

    pub fn step(&self, task: TaskId) -> &Step {
        &self.pipeline.steps[self.tasks[task].step]
    }

    /// The task's step, and its place on the axes that have several values.
    pub fn label(&self, task: TaskId) -> String {
        let swept = self.tasks[task].coordinates.iter().copied();
        let swept = swept.filter(|&(axis, _)| self.pipeline.axes[axis].values.len() > 1);
        format!("{} {}", self.step(task).name.value, self.spell(swept)).trim_end().to_owned()
    }

    fn spell(&self, coordinates: impl Iterator<Item = (usize, usize)>) -> String {
        let pair = |(axis, value): (usize, usize)| {
            let axis = &self.pipeline.axes[axis];
            format!("{}={}", axis.name.value, axis.values[value].value)
        };
        coordinates.map(pair).collect::<Vec<_>>().join(" ")
    }

    fn grid(&self, axes: impl IntoIterator<Item = usize>) -> Grid {
        Grid::new(axes, |axis| self.pipeline.axes[axis].values.len())
    }

    fn check_size(&self) -> Result<(), Refusal> {
        let mut total = 0usize;
        for step in &self.pipeline.steps {
            total =
                total.saturating_add(self.grid(step.axes.iter().chain(&step.over).copied()).size());
            if total > MAX_COMBINATIONS {
                let problem = format!("the sweep has over {MAX_COMBINATIONS} tasks by this stage");
                let help = "run it in parts with `--set`; they share the cache";
                return Err(self.pipeline.document.refuse(&step.name.place, &problem, help));
            }
        }
        Ok(())
    }

    /// Adds a step's tasks. Combinations that differ only in what the stage ignores share one.
    fn expand(&mut self, index: usize) -> Result<(), Refusal> {
        let step = &self.pipeline.steps[index];
        let mut point = vec![0; self.pipeline.axes.len()];

        let own = self.grid(own_axes(&step.settings).collect::<BTreeSet<_>>());
        let (mut variants, mut distinct) = (Vec::new(), HashMap::new());
        for combination in 0..own.size() {
            own.place(combination, &mut point);
            let variant = self.resolve(step, &point)?;
            let identity = format!("{:?}{:?}", variant.parameters, variant.sources);
            variants.push(Arc::clone(distinct.entry(identity).or_insert(Arc::new(variant))));
        }

        let (grid, mut cells, mut known) =
            (self.grid(step.axes.clone()), Vec::new(), HashMap::new());
        for combination in 0..grid.size() {
            grid.place(combination, &mut point);
            let variant = variants[own.combination(&point)].clone();
            let links = self.links(step, &variant, &mut point);
            let id =
                *known.entry((Arc::as_ptr(&variant), links.clone())).or_insert(self.tasks.len());
            if id == self.tasks.len() {
                let coordinates = step.axes.iter().map(|&axis| (axis, point[axis])).collect();
                self.tasks.push(Task {
                    step: index,
                    variant,
                    links,
                    wanted: BTreeSet::new(),
                    coordinates,
                });
            }
            self.tasks[id].coordinates.retain(|&(axis, value)| point[axis] == value);
            cells.push(Some(id));
        }
        self.grids.push(cells);
        Ok(())
    }

    fn links(&self, step: &Step, variant: &Variant, point: &mut [usize]) -> Vec<Link> {
        let mut links = Vec::new();
        for wire in step.wires.iter().filter(|wire| !variant.ignored.contains(&wire.input)) {
            let axes = &self.pipeline.steps[wire.step].axes;
            let over = || step.over.iter().copied().filter(|axis| axes.contains(axis));
            let (members, upstream) = (self.grid(over()), self.grid(axes.iter().copied()));
            for member in 0..members.size() {
                members.place(member, point);
                links.push(Link {
                    input: wire.input,
                    member: self.spell(over().map(|axis| (axis, point[axis]))),
                    task: self.grids[wire.step][upstream.combination(point)]
                        .expect("none dropped yet"),
                    output: wire.output,
                });
            }
        }
        // The order of an axis's values must not reach the stage, since it is not in the key.
        links.sort_by(|a, b| (a.input, &a.member).cmp(&(b.input, &b.member)));
        links
    }

    fn resolve(&self, step: &Step, point: &[usize]) -> Result<Variant, Refusal> {
        let document = &self.pipeline.document;
        let written = |name: &str| {
            step.settings.get(name).map(|setting| match setting {
                Setting::Fixed(value) => value,
                Setting::Axis(axis) => &self.pipeline.axes[*axis].values[point[*axis]],
            })
        };
        let given = step
            .settings
            .keys()
            .filter_map(|name| Some((name.clone(), written(name)?.value.clone())));
        let (parameters, needs) = (step.stage.resolve)(&given.collect()).map_err(|mistake| {
            let Some(Placed { value, place }) = written(&mistake.parameter) else {
                return document.refuse(&step.name.place, &mistake.to_string(), "");
            };
            let help = suggest(&value.to_string(), mistake.choices);
            document.refuse(place, &format!("{mistake}, not `{value}`"), &help)
        })?;

        for input in step.stage.inputs.iter().filter(|input| !needs.ignored.contains(&input.name)) {
            if !input.optional && step.wires.iter().all(|wire| wire.input != input.name) {
                let fitting = self.pipeline.steps.iter().find_map(|other| {
                    let output =
                        other.stage.outputs.iter().find(|o| input.accepts.contains(&o.kind))?;
                    Some(format!("add `{}: {}.{}`", input.name, other.name.value, output.name))
                });
                let help =
                    fitting.unwrap_or(format!("add a stage that makes {}", input.accepts[0].0));
                let problem = format!("`{}` needs the input `{}`", step.name.value, input.name);
                return Err(document.refuse(&step.name.place, &problem, &help));
            }
        }

        let locate = |source: Source| {
            let path = match &source.location {
                Location::Remote { .. } => None,
                Location::File { parameter } | Location::InFolder { parameter, .. } => {
                    let unset = || {
                        document.refuse(&step.name.place, &format!("`{parameter}` is missing"), "")
                    };
                    Some(self.find_file(&source, written(parameter).ok_or_else(unset)?)?)
                }
            };
            Ok(Located { source, path })
        };
        let sources = needs.sources.into_iter().map(locate).collect::<Result<_, _>>()?;
        Ok(Variant { parameters, sources, ignored: needs.ignored })
    }

    fn find_file(&self, source: &Source, written: &Placed<Value>) -> Result<PathBuf, Refusal> {
        let (document, Placed { value: text, place }) = (&self.pipeline.document, written.text());
        let mut path = document.locate(&text, &place);
        if let Location::InFolder { parameter, choices } = &source.location {
            if !path.is_dir() {
                let problem = format!("`{text}` is neither a known {parameter} nor a folder");
                return Err(document.refuse(&place, &problem, &suggest(&text, choices)));
            }
            path.push(&source.name);
        }
        if source.only_for.is_none() && !path.is_file() {
            return Err(document.refuse(
                &place,
                &format!("there is no file {}", path.display()),
                "",
            ));
        }
        Ok(path)
    }

    /// Keeps the tasks of the final steps, which no step reads, and all that they need.
    fn drop_unneeded(&mut self) {
        let steps = &self.pipeline.steps;
        let read: BTreeSet<usize> =
            steps.iter().flat_map(|s| &s.wires).map(|wire| wire.step).collect();
        for id in (0..self.tasks.len()).rev() {
            let (earlier, [task, ..]) = self.tasks.split_at_mut(id) else { unreachable!() };
            if !read.contains(&task.step) {
                task.wanted.extend(steps[task.step].stage.outputs.iter().map(|output| output.name));
            }
            for link in task.links.iter().filter(|_| !task.wanted.is_empty()) {
                earlier[link.task].wanted.insert(link.output);
            }
        }
        let mut next = 0..;
        let new_ids: Vec<_> = self
            .tasks
            .iter()
            .map(|task| if task.wanted.is_empty() { None } else { next.next() })
            .collect();
        self.tasks.retain(|task| !task.wanted.is_empty());
        for link in self.tasks.iter_mut().flat_map(|task| &mut task.links) {
            link.task = new_ids[link.task].expect("what a kept task reads is kept");
        }
        self.grids.iter_mut().flatten().for_each(|cell| *cell = cell.and_then(|id| new_ids[id]));
    }
}
