//! Edges as lines of text. A title, a header or a stray line must never become an edge, so what
//! cannot be told apart from one is refused.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::{Listed, Options, ends_under, ignored_columns, named_ends};
use crate::names::Mentions;
use crate::sheet::{Row, Sheet, is_digits, is_number, starts_comment};
use crate::text::quoted;

/// The rows of title that may come before a header.
const MAX_TITLE_ROWS: usize = 20;

type Sampled = (usize, Vec<String>);

/// Where the edges lie in a sheet.
struct Layout<'a> {
    sheet: Sheet<'a>,
    header: Option<&'a [String]>,
    ends: [usize; 2],
    /// The usual number of cells in a row.
    width: usize,
    /// Whether most ids are whole numbers.
    numeric: bool,
}

pub fn read(text: &str, options: &Options) -> Result<Listed> {
    let sheet = Sheet::new(text);
    let sample = sheet.sample()?;
    ensure!(!sample.is_empty(), "there are no edges, only blank lines or comments");
    let (layout, first) = Layout::find(sheet, &sample, options)?;
    let start = sample.get(first).map_or(text.len(), |row| row.0);
    let parts: Vec<_> =
        sheet.pieces(start).into_par_iter().map(|piece| layout.read(piece)).collect();
    let parts = parts.into_iter().collect::<Result<Vec<Part>>>()?;

    let (rows, worded) =
        parts.iter().fold((0, 0), |sum, part| (sum.0 + part.rows, sum.1 + part.worded));
    if let Some((at, id)) = parts.iter().find_map(|part| part.first_worded.as_ref())
        && layout.numeric
        && worded <= (rows / 100).max(3)
    {
        let (line, id) = (sheet.line(*at), quoted(id));
        bail!(
            "line {line}: {id} is not a number like the other ids; if it is a node, set `text_ids`"
        );
    }
    let titles = first - usize::from(layout.header.is_some());
    let title = |row: &Sampled| format!("line {} is taken as a title", sheet.line(row.0));
    let notes = sample[..titles].iter().map(title).chain(ignored_columns(layout.width)).collect();
    Ok(Listed { ends: parts.into_iter().map(|part| part.ends).collect(), notes })
}

#[derive(Default)]
struct Part {
    ends: Mentions,
    rows: usize,
    /// The rows with an id that is not all digits, and the start and that id of the first.
    worded: usize,
    first_worded: Option<(usize, String)>,
}

impl<'a> Layout<'a> {
    /// Also gives the index in `sample` of the first edge.
    fn find(sheet: Sheet<'a>, sample: &'a [Sampled], options: &Options) -> Result<(Self, usize)> {
        let widths = || sample.iter().map(|row| row.1.len());
        let width = widths().max_by_key(|&w| (w > 1, widths().filter(|&other| other == w).count()));
        let mut layout =
            Self { sheet, header: None, ends: [0, 1], width: width.unwrap_or(2), numeric: false };
        let opening = &sample[..sample.len().min(MAX_TITLE_ROWS)];
        // Nodes may be called `u` and `v`, but then they come up again.
        let named = (0..opening.len()).find(|&row| {
            let ends = named_ends(&sample[row].1, options);
            ends.is_some_and(|ends| options.ends.is_some() || !recurs(sample, row, ends))
        });
        let mostly_numbered = |rows: &[Sampled], ends: [usize; 2]| {
            !options.text_ids
                && 2 * rows.iter().filter(|row| numbered(row, ends)).count() >= rows.len()
        };
        let full = opening.iter().position(|row| layout.fits(&row.1)).unwrap_or(0);

        let header = match (options.header, named) {
            (Some(false), _) => None,
            (_, Some(row)) => Some(row),
            (Some(true), None) => Some(full),
            _ if options.ends.is_some() || sample[full].1[0].is_empty() => Some(full),
            _ if mostly_numbered(sample, [0, 1]) => {
                let first = opening.iter().position(|row| is_digits(&row.1[0]));
                first
                    .and_then(|first| first.checked_sub(1))
                    .filter(|&row| layout.fits(&sample[row].1))
            }
            _ => layout.is_header(sample, full)?.then_some(full),
        };
        let mut first = header.map_or(full, |row| row + 1);
        if let Some(row) = header {
            let names = &sample[row].1;
            layout.ends = ends_under(names, options)
                .map_err(|error| error.context(format!("line {}", sheet.line(sample[row].0))))?;
            (layout.header, layout.width) = (Some(&names[..]), names.len());
        }
        layout.numeric = first < sample.len() && mostly_numbered(&sample[first..], layout.ends);
        if layout.numeric && header.is_none() {
            first = opening.iter().position(|row| is_digits(&row.1[0])).unwrap_or(0);
        }
        // A line that looks like a title but names a node is more likely a broken edge.
        if let Some(row) = (0..first).find(|&row| Some(row) != named && recurs(sample, row, [0, 1]))
            && named.is_none()
            && options.header != Some(true)
        {
            (layout.header, first) = (None, row);
        }
        Ok((layout, first))
    }

    /// Whether a row could be an edge. With only spaces between cells, a longer row must go on
    /// with a weight or attributes, or it may be a sentence or have a space in a name.
    fn fits(&self, cells: &[impl AsRef<str>]) -> bool {
        let goes_on = |cell: &str| is_number(cell) || cell.starts_with('{');
        match self.sheet.separator {
            _ if cells.len() < 2 => false,
            Some(_) => self.header.is_none_or(|names| cells.len() <= names.len()),
            None if cells.len() == self.width || self.numeric => true,
            None => cells.get(2).is_none_or(|cell| goes_on(cell.as_ref())),
        }
    }

    /// For a first row with unusual names, above ids that are text.
    fn is_header(&self, sample: &[Sampled], row: usize) -> Result<bool> {
        let ((at, cells), below) = (&sample[row], &sample[row + 1..]);
        if cells.len() < 2 || below.is_empty() {
            return Ok(false);
        }
        let numbers =
            |column: usize| below.iter().all(|row| row.1.get(column).is_some_and(|c| is_number(c)));
        if let Some(column) = (0..cells.len()).find(|&column| numbers(column)) {
            return Ok(!is_number(&cells[column]));
        }
        let stem = |id: &str| id.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        let alike = |id: &String| {
            id.chars().count() == 1 || below.iter().any(|row| stem(&row.1[0]) == stem(id))
        };
        let mut again = cells[..2].iter().all(alike);
        self.sheet.rows(below[0].0..self.sheet.text.len(), |row| {
            again |= row.cells.iter().take(2).any(|cell| cells[..2].iter().any(|id| id == cell));
            Ok(!again)
        })?;
        ensure!(
            again,
            "line {}: {} and {} occur nowhere else, so they may be a header or an edge; \
             set `header` to true or false",
            self.sheet.line(*at),
            quoted(&cells[0]),
            quoted(&cells[1])
        );
        Ok(false)
    }

    fn read(&self, piece: Range<usize>) -> Result<Part> {
        let mut part = Part::default();
        self.sheet.rows(piece, |Row { at, cells }| {
            let ends = self.ends.map(|column| cells.get(column).copied().unwrap_or_default());
            if !ends.iter().all(|id| is_digits(id)) {
                if self.skips(at, cells)? {
                    return Ok(true);
                }
                let worded = ends[usize::from(is_digits(ends[0]))];
                part.worded += 1;
                part.first_worded.get_or_insert_with(|| (at, worded.to_owned()));
            }
            ensure!(
                self.fits(cells) && !ends.contains(&""),
                "line {}: expected the two ends of an edge{}, but found {}",
                self.sheet.line(at),
                if self.width > 2 {
                    format!(" in a row of {} cells", self.width)
                } else {
                    String::new()
                },
                quoted(self.sheet.text[at..].lines().next().unwrap_or_default())
            );
            ends.iter().for_each(|id| part.ends.push(id));
            part.rows += 1;
            Ok(true)
        })?;
        Ok(part)
    }

    /// Whether a row among the edges is a comment, or the header again.
    fn skips(&self, at: usize, cells: &[&str]) -> Result<bool> {
        if !starts_comment(cells[0]) {
            return Ok(self.header.is_some_and(|names| names == cells));
        }
        let marker_alone =
            cells[0].trim_start_matches(['#', '%']).chars().next().is_none_or(char::is_whitespace);
        let comment = marker_alone || self.numeric || !self.fits(cells);
        ensure!(
            comment || self.header.is_some(),
            "line {}: {} may start a comment or an edge; put a space after the mark, or add a header",
            self.sheet.line(at),
            quoted(cells[0])
        );
        Ok(comment)
    }
}

fn numbered((_, cells): &Sampled, ends: [usize; 2]) -> bool {
    ends.iter().all(|&column| cells.get(column).is_some_and(|cell| is_digits(cell)))
}

/// Whether a row's cell in either of two columns comes up there again, in a different row.
fn recurs(sample: &[Sampled], row: usize, ends: [usize; 2]) -> bool {
    fn ids(cells: &[String], ends: [usize; 2]) -> impl Iterator<Item = &String> {
        ends.into_iter().filter_map(|column| cells.get(column))
    }
    let own = &sample[row].1;
    let others = sample.iter().filter(|other| other.1 != *own);
    others.flat_map(|other| ids(&other.1, ends)).any(|id| ids(own, ends).any(|own| own == id))
}
