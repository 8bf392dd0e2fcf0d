//! Figures as SVG, their numbers as CSV, and a page that holds them. All text is escaped here.

pub mod chart;
pub mod dag;
pub mod disk;
mod page;
mod scale;
mod svg;

pub use crate::page::{Figure, Numbers, Page, Section, files_of, rounded};
