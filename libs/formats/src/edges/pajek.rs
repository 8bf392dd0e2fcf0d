//! Pajek's `.net`: numbered vertices, then sections of edges.

use anyhow::{Context, Result, bail, ensure};

use super::declared::Declared;
use super::{Listed, Options};
use crate::limits::check_declared;
use crate::sheet::{Row, Sheet, is_number};
use crate::text::quoted;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Title,
    Vertices,
    Pairs,
    Lists,
    /// With the rows so far.
    Matrix(usize),
    /// A partition or a vector, which has a `*Vertices` of its own.
    After,
}

pub fn read(text: &str, options: &Options) -> Result<Listed> {
    let (sheet, mut declared) = (Sheet { text, separator: None }, Declared::new(text));
    let (mut section, mut vertices) = (Section::Title, None::<(usize, usize)>);
    let (mut directed, mut weighted) = (false, false);
    sheet.rows(0..text.len(), |Row { at, cells }| {
        let (line, count) = (|| sheet.line(at), vertices.map_or(0, |(_, count)| count));
        let vertex = |cell: Option<&&str>| {
            let number =
                cell.and_then(|cell| cell.parse().ok()).filter(|n| (1..=count).contains(n));
            let found = || quoted(&cells.join(" "));
            let expected = || {
                format!(
                    "line {}: expected vertices from 1 to {count}, but found {}",
                    line(),
                    found()
                )
            };
            number.map(|number: usize| number.to_string()).with_context(expected)
        };
        if let Some(name) = cells[0].strip_prefix('*').map(str::to_lowercase) {
            directed |= name.starts_with("arcs");
            section = match (&name[..], vertices) {
                ("network", None) => Section::Title,
                ("network", _) => {
                    bail!("line {}: a second network begins; give one in a file", line())
                }
                _ if section == Section::After => Section::After,
                ("vertices", None) => {
                    let count = cells.get(1).and_then(|cell| cell.parse().ok());
                    let count = count.context("`*Vertices` lacks their number");
                    let count = count.and_then(|count| check_declared(count, text.lines().count()));
                    vertices = Some((at, count.with_context(|| format!("line {}", line()))?));
                    Section::Vertices
                }
                ("edges" | "arcs", Some(_)) => Section::Pairs,
                ("edgeslist" | "arcslist", Some(_)) => Section::Lists,
                ("matrix", Some(_)) => Section::Matrix(0),
                ("partition" | "vector" | "cluster" | "permutation", Some(_)) => Section::After,
                _ => {
                    bail!("line {}: the section {} is not expected here", line(), quoted(cells[0]))
                }
            };
            return Ok(true);
        }
        match section {
            _ if cells[0].starts_with(['%', '#']) => {}
            Section::Title | Section::After => {}
            Section::Vertices => {
                let label = cells.get(1).map(|&label| ("label".into(), label.into()));
                declared.node(at, vertex(cells.first())?, label.into_iter().collect())?;
            }
            Section::Pairs => {
                declared.edges.push((at, [vertex(cells.first())?, vertex(cells.get(1))?]));
                weighted |= cells.get(2).is_some_and(|cell| cell.parse() != Ok(1.0));
            }
            Section::Lists => {
                for cell in &cells[1..] {
                    declared.edges.push((at, [vertex(cells.first())?, vertex(Some(cell))?]));
                }
            }
            Section::Matrix(row) => {
                let fits =
                    row < count && cells.len() == count && cells.iter().all(|cell| is_number(cell));
                ensure!(fits, "line {}: expected a matrix of {count} by {count} numbers", line());
                for (column, _) in (1..).zip(cells).filter(|(_, cell)| cell.parse() != Ok(0.0)) {
                    declared.edges.push((at, [row + 1, column].map(|end| end.to_string())));
                }
                section = Section::Matrix(row + 1);
            }
        }
        Ok(true)
    })?;
    let (at, count) = vertices.context("there is no line `*Vertices`")?;
    for key in (1..=count).map(|vertex| vertex.to_string()) {
        if !declared.has_node(&key) {
            declared.node(at, key, Vec::new())?;
        }
    }
    Ok(declared.finish(!options.numbered)?.noting(directed, weighted))
}
