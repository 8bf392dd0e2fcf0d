//! Where the edges lie in a sheet, told from its first rows. A title, a header or a column of
//! something else must never become edges, so what cannot be told apart from one is refused.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::{Options, ends_under, named_ends};
use crate::sheet::{Sheet, is_digits, is_number};
use crate::text::quoted;

/// The rows of title that may come before a header.
const MAX_TITLE_ROWS: usize = 20;
/// From this many rows on, a pattern in a column is no accident.
const TELLING_ROWS: usize = 5;
/// Wider rows without a header are more likely a matrix than edges with attributes.
const MAX_UNNAMED_WIDTH: usize = 8;

/// The byte at which a row starts, and its cells.
type Sampled = (usize, Vec<String>);

pub struct Layout<'a> {
    pub sheet: Sheet<'a>,
    pub header: Option<&'a [String]>,
    pub ends: [usize; 2],
    /// The usual number of cells in a row.
    pub width: usize,
    /// Whether most ids are whole numbers.
    pub numeric: bool,
    /// The index in the sample of the first edge.
    pub first: usize,
}

impl<'a> Layout<'a> {
    pub fn find(sheet: Sheet<'a>, sample: &'a [Sampled], options: &Options) -> Result<Self> {
        let ends = options.positions().unwrap_or([0, 1]);
        let mut layout = Self {
            sheet,
            header: None,
            ends,
            width: usual_width(sample),
            numeric: false,
            first: 0,
        };
        let opening = &sample[..sample.len().min(MAX_TITLE_ROWS)];
        // Nodes may be called `u` and `v`, but then they come up again.
        let named = (0..opening.len()).find(|&row| {
            let ends = named_ends(&sample[row].1, options);
            ends.is_some_and(|ends| options.names().is_some() || !recurs(sample, row, ends))
        });
        let mostly_numbered = |rows: &[Sampled], ends| {
            !options.text_ids
                && 2 * rows.iter().filter(|row| numbered(row, ends)).count() >= rows.len()
        };
        let full = opening.iter().position(|row| layout.fits(&row.1)).unwrap_or(0);
        let first_numbered =
            opening.iter().position(|row| row.1.get(ends[0]).is_some_and(|cell| is_digits(cell)));

        let header = match (options.header, named) {
            (Some(false), _) => None,
            (_, Some(row)) => Some(row),
            (Some(true), None) => Some(full),
            _ if options.names().is_some() || sample[full].1[0].is_empty() => Some(full),
            _ if mostly_numbered(sample, ends) => first_numbered
                .and_then(|first| first.checked_sub(1))
                .filter(|&row| layout.fits(&sample[row].1)),
            _ => layout.is_header(sample, full)?.then_some(full),
        };
        layout.first = header.map_or(full, |row| row + 1);
        if let Some(row) = header {
            layout
                .take_header(&sample[row..], options)
                .with_context(|| format!("line {}", sheet.line(sample[row].0)))?;
        }
        layout.numeric =
            layout.first < sample.len() && mostly_numbered(&sample[layout.first..], layout.ends);
        if layout.numeric && header.is_none() {
            layout.first = first_numbered.unwrap_or(0);
        }
        // A line that looks like a title but names a node is more likely a broken edge.
        if let Some(row) = (0..layout.first).find(|&row| recurs(sample, row, ends))
            && named.is_none()
            && options.header != Some(true)
        {
            (layout.header, layout.first) = (None, row);
        }
        if options.ends.is_none() && named.is_none() {
            layout.check_guess(&sample[layout.first..])?;
        }
        Ok(layout)
    }

    /// `rows` starts with the header.
    fn take_header(&mut self, rows: &'a [Sampled], options: &Options) -> Result<()> {
        let (names, below) = (&rows[0].1, &rows[1..]);
        (self.header, self.ends, self.width) =
            (Some(&names[..]), ends_under(names, options)?, names.len());
        if below.is_empty() || usual_width(below) <= names.len() {
            return Ok(());
        }
        // R writes each row's name first, in quotes, and nothing for it in the header.
        let row_names = self.sheet.text[below[0].0..].starts_with('"') && counts_rows(below, 0);
        ensure!(
            row_names && usual_width(below) == names.len() + 1,
            "the header has {} names, but the rows have {} cells; give every column a name",
            names.len(),
            usual_width(below)
        );
        (self.ends, self.width) = (self.ends.map(|column| column + 1), names.len() + 1);
        Ok(())
    }

    /// Whether a row could be an edge. With only spaces between cells, a longer row must go on
    /// with a weight or attributes, or it may be a sentence or have a space in a name.
    pub fn fits(&self, cells: &[impl AsRef<str>]) -> bool {
        let goes_on = |cell: &str| is_number(cell) || cell.starts_with('{');
        match self.sheet.separator {
            _ if cells.len() < 2 => false,
            _ if self.header.is_some() => cells.len() <= self.width,
            Some(_) => true,
            None if cells.len() == self.width || self.numeric => true,
            None => cells.get(2).is_none_or(|cell| goes_on(cell.as_ref())),
        }
    }

    /// For a first row with unusual names, above ids that are text.
    fn is_header(&self, sample: &[Sampled], row: usize) -> Result<bool> {
        let ((at, cells), below) = (&sample[row], &sample[row + 1..]);
        let (Some(a), Some(b), false) =
            (cells.get(self.ends[0]), cells.get(self.ends[1]), below.is_empty())
        else {
            return Ok(false);
        };
        if let Some(column) = (0..cells.len()).find(|&column| all(below, column, is_number)) {
            return Ok(!is_number(&cells[column]));
        }
        // Ids that are like the others need not come up again, unless they are like `gene1,gene2`.
        let stem = |id: &str| match id.chars().count() {
            1 => String::new(),
            _ => id.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned(),
        };
        let alike = |id: &str| {
            below
                .iter()
                .any(|row| row.1.get(self.ends[0]).is_some_and(|other| stem(other) == stem(id)))
        };
        let numbers_columns =
            below.len() >= TELLING_ROWS && [a, b] == [&(stem(a) + "1"), &(stem(a) + "2")];
        let mut again = alike(a) && alike(b) && !numbers_columns;
        self.sheet.rows(below[0].0..self.sheet.text.len(), |row| {
            again |= self
                .ends
                .iter()
                .filter_map(|&column| row.cells.get(column))
                .any(|id| id == a || id == b);
            Ok(!again)
        })?;
        ensure!(
            again,
            "line {}: {} and {} occur nowhere else, so they may be a header or an edge; \
             set `header` to true or false",
            self.sheet.line(*at),
            quoted(a),
            quoted(b)
        );
        Ok(false)
    }

    /// Refuses rows in which the two columns that were only guessed look like something else.
    fn check_guess(&self, rows: &[Sampled]) -> Result<()> {
        let Some((at, first)) = rows.first() else { return Ok(()) };
        let ([a, b], next) = (self.ends, self.ends[1] + 1);
        let long = rows.len() >= TELLING_ROWS && self.width > next;
        let same_word = |column: usize| {
            first
                .get(column)
                .is_some_and(|word| !is_number(word) && all(rows, column, |cell| cell == word))
        };
        let fraction = |cell: &str| {
            is_number(cell) && cell.replace(',', ".").parse().is_ok_and(|v: f64| v.fract() != 0.0)
        };
        let widths: BTreeSet<usize> = rows.iter().map(|row| row.1.len()).collect();

        let sign = if self.header.is_none()
            && self.width > MAX_UNNAMED_WIDTH
            && first.iter().all(|cell| is_number(cell))
        {
            "the rows are as wide as those of a matrix"
        } else if widths.len() > 2 && rows.iter().flat_map(|row| &row.1).all(|cell| is_digits(cell))
        {
            "the rows differ in length, as in an adjacency list"
        } else if all(rows, a, |cell| cell.starts_with(['(', '[']))
            && all(rows, b, |cell| !cell.starts_with(['(', '[']))
        {
            "the rows are in brackets"
        } else if long
            && counts_rows(rows, a)
            && all(rows, next, |cell| is_digits(cell) == all(rows, b, is_digits) && !fraction(cell))
        {
            "the first column counts the rows"
        } else if long
            && (same_word(a) || same_word(b))
            && (!all(rows, next, is_number) || all(rows, b, is_digits))
        {
            "one of the first two columns is the same word throughout"
        } else if long
            && all(rows, a, is_number)
            && rows.iter().any(|row| fraction(&row.1[a]))
            && !rows.iter().any(|row| row.1.get(b).is_some_and(|cell| fraction(cell)))
        {
            "the first column holds fractions"
        } else if long
            && shared(rows, a, b) == 0
            && 2 * shared(rows, b, next) > distinct(rows, b).len().max(TELLING_ROWS)
        {
            "the second and third columns share their values, and the first does not"
        } else {
            return Ok(());
        };
        bail!(
            "line {}: {sign}; give one edge on each row, or name or number its two columns with `source` and `target`",
            self.sheet.line(*at)
        )
    }
}

fn usual_width(rows: &[Sampled]) -> usize {
    let widths = || rows.iter().map(|row| row.1.len());
    widths()
        .max_by_key(|&width| (width > 1, widths().filter(|&other| other == width).count()))
        .unwrap_or(2)
}

fn all(rows: &[Sampled], column: usize, holds: impl Fn(&str) -> bool) -> bool {
    rows.iter().all(|row| row.1.get(column).is_some_and(|cell| holds(cell)))
}

fn distinct(rows: &[Sampled], column: usize) -> BTreeSet<&String> {
    rows.iter().filter_map(|row| row.1.get(column)).collect()
}

fn shared(rows: &[Sampled], a: usize, b: usize) -> usize {
    distinct(rows, a).intersection(&distinct(rows, b)).count()
}

/// Whether a column goes up by one in each row, from 0 or 1.
fn counts_rows(rows: &[Sampled], column: usize) -> bool {
    let from = |start: usize| {
        rows.iter().zip(start..).all(|(row, n)| row.1.get(column) == Some(&n.to_string()))
    };
    from(0) || from(1)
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
