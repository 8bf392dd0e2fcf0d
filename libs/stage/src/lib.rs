//! The contract between the engine and its stages.
//!
//! A [`Stage`] is a pure function from checked parameters and input [`Table`]s to output tables.
//! It never sees the store, the clock or the file system: it declares the outside files that it
//! needs as [`Source`]s, and the engine hands it their bytes.

extern crate self as renorm_stage;

mod contents;
mod hash;
mod parameters;
mod parquet;
mod source;
mod stage;
mod table;
mod task;

pub use bytes::Bytes;

pub use crate::hash::Hash;
pub use crate::parameters::{Mistake, Parameters, Value, require};
pub use crate::source::{InFiles, Location, Source};
pub use crate::stage::{AnyStage, Input, Kind, Needs, Output, Size, Stage};
pub use crate::table::{Artifact, Table};
pub use crate::task::{Host, Member, Outputs, Program, Scores, Task};

/// A crate's identity: its own source, and what it is built on.
#[derive(Debug)]
pub struct Code {
    pub name: &'static str,
    /// A hash of the source, less tests and comments.
    pub source: &'static str,
    pub crates: &'static [&'static Code],
    /// The names of the third-party libraries whose version can change a result.
    pub libraries: &'static [&'static str],
}

/// Defines `CODE`, the identity that the calling crate's build script computed.
#[macro_export]
macro_rules! code {
    () => {
        /// This crate's part in the key of every task that uses it.
        pub const CODE: $crate::Code = include!(concat!(env!("OUT_DIR"), "/code.rs"));
    };
}

code!();
