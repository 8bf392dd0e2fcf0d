//! Files from outside the store.

use crate::Hash;

/// A file that a task reads. The engine finds it, keys the task by its content, and snapshots it.
#[derive(Clone, Debug)]
pub struct Source {
    /// The name under which the stage asks for the bytes.
    pub name: String,
    pub location: Location,
    /// The one output that the file is needed for, if the others can do without it. When such a
    /// file cannot be had, the task runs without it and only the readers of that output fail.
    pub only_for: Option<&'static str>,
}

impl Source {
    pub fn new(name: &str, location: Location) -> Self {
        Self { name: name.into(), location, only_for: None }
    }
}

#[derive(Clone, Debug)]
pub enum Location {
    Remote {
        url: String,
        /// Where the file lies under a mirror's root.
        mirror_path: String,
        hash: Option<Hash>,
    },
    /// The file that a parameter names.
    File { parameter: &'static str },
    /// The file at the path [`Source::name`] from the pipeline's folder, if there is one.
    IfPresent,
    /// The file at that path, or every file in the folder there, each named by its own path.
    Tree { parameter: &'static str },
    /// The file called [`Source::name`] in the folder that a parameter names.
    InFolder {
        parameter: &'static str,
        /// Other values that the parameter accepts, to suggest if there is no such folder.
        choices: Vec<&'static str>,
    },
}

/// The context of an error that lies in these sources. The engine puts their paths in its place.
#[derive(Debug)]
pub struct InFiles(pub &'static [&'static str]);

impl std::fmt::Display for InFiles {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0.join(" and "))
    }
}
