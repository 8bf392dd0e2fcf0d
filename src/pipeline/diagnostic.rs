//! Messages that point at a mistake.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

/// A pipeline's text.
#[derive(Clone, Serialize, Deserialize)]
pub struct Document {
    pub name: String,
    pub text: String,
    /// What the paths in the text are relative to.
    pub folder: PathBuf,
}

/// Where the user wrote something.
#[derive(Clone)]
pub enum Place {
    Bytes(Range<usize>),
    Argument(String),
}

#[derive(Clone)]
pub struct Placed<T> {
    pub value: T,
    pub place: Place,
}

/// A mistake in a pipeline, ready to print.
#[derive(Debug)]
pub struct Refusal(pub(super) String);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

impl Document {
    pub fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    pub fn refuse(&self, place: &Place, problem: &str, help: &str) -> Refusal {
        let group = match place {
            Place::Bytes(span) => Level::ERROR.primary_title(problem).element(
                Snippet::source(&self.text)
                    .path(&self.name)
                    .annotation(AnnotationKind::Primary.span(span.clone())),
            ),
            Place::Argument(argument) => {
                Group::with_title(Level::ERROR.primary_title(format!("{argument}: {problem}")))
            }
        };
        let help = (!help.is_empty()).then(|| Level::HELP.message(help));
        Refusal(Renderer::plain().render(&[group.elements(help)]))
    }

    /// Finds `name` among `known`, or refuses it as an unknown `what`.
    pub fn find(
        &self,
        name: &Placed<String>,
        what: &str,
        known: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<usize, Refusal> {
        let known: Vec<_> = known.into_iter().collect();
        known.iter().position(|known| known.as_ref() == name.value).ok_or_else(|| {
            let problem = format!("unknown {what} `{}`", name.value);
            self.refuse(&name.place, &problem, &suggest(&name.value, &known))
        })
    }

    /// A path in the file is relative to the file, and one on the command line to the shell.
    pub fn locate(&self, path: &str, place: &Place) -> PathBuf {
        match place {
            Place::Bytes(_) => self.folder.join(path),
            Place::Argument(_) => Path::new(path).to_owned(),
        }
    }
}

/// The nearest of `known` to `word` if one is near, or else all of them.
pub fn suggest(word: &str, known: &[impl AsRef<str>]) -> String {
    let known = known.iter().map(AsRef::as_ref);
    let distance = |name: &str| strsim::osa_distance(&word.to_lowercase(), &name.to_lowercase());
    match known.clone().min_by_key(|name| distance(name)) {
        Some(name) if distance(name) <= name.len().div_ceil(3) => format!("did you mean `{name}`?"),
        Some(_) => format!("the choices are: {}", known.collect::<Vec<_>>().join(", ")),
        None => String::new(),
    }
}
