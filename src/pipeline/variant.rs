//! A step at one point: its checked parameters, and the files that they name.

use std::path::{Path, PathBuf};

use renorm_stage::{Location, Parameters, Source, Value};

use super::declaration::{Pipeline, Setting, Step};
use super::diagnostic::{Placed, Refusal, suggest};

/// A step's resolved parameters, and what follows from them.
pub struct Variant {
    pub parameters: Parameters,
    pub sources: Vec<Located>,
    pub(super) ignored: Vec<&'static str>,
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

impl Pipeline {
    pub(super) fn resolve(&self, step: &Step, point: &[usize]) -> Result<Variant, Refusal> {
        let document = &self.document;
        let written = |name: &str| {
            step.settings.get(name).map(|setting| match setting {
                Setting::Fixed(value) => value,
                Setting::Axis(axis) => &self.axes[*axis].values[point[*axis]],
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
                let fitting = self.steps.iter().find_map(|other| {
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
        let (document, Placed { value: text, place }) = (&self.document, written.text());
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
}
