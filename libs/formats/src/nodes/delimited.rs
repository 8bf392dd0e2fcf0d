//! A table of nodes as text: where its header is, and its rows.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::cell::{Cell, is_missing};
use super::join::{Index, is_id_name};
use super::rows::{Rows, Visitor};
use crate::sheet::{Row, Sheet, is_number, starts_comment};
use crate::text::{find_column, quoted};

/// The rows of title that may come before a header.
const MAX_TITLE_ROWS: usize = 20;

pub struct Delimited<'a> {
    sheet: Sheet<'a>,
    names: Vec<String>,
    pieces: Vec<Range<usize>>,
    pub notes: Vec<String>,
}

impl<'a> Delimited<'a> {
    pub fn new(text: &'a str, index: Index, id_columns: &[String]) -> Result<Self> {
        let sheet = Sheet::new(text);
        let sample = sheet.sample()?;
        ensure!(!sample.is_empty(), "there are no rows, only blank lines or comments");
        let rows: Vec<&[String]> = sample.iter().map(|row| &row.1[..]).collect();
        let opening = &rows[..rows.len().min(MAX_TITLE_ROWS)];
        // Rows lose their empty cells at the end, so the usual width is an upper quantile.
        let mut widths: Vec<usize> = rows.iter().map(|row| row.len()).collect();
        widths.sort_unstable();
        let width = widths[widths.len() * 3 / 4].max(widths[widths.len() - 1].min(2));

        let is_data = |row: &[String]| index.has(&row[0]) && !is_id_name(&row[0]);
        let names_ids = |row: &[String]| {
            let named =
                id_columns.iter().any(|name| !is_number(name) && find_column(row, name).is_some());
            named || !is_data(row) && row.iter().any(|name| is_id_name(name))
        };
        let first_data = opening.iter().position(|row| is_data(row)).unwrap_or(opening.len());
        let above = &opening[..opening.len().min(first_data + 1)];
        let header =
            above.iter().position(|row| row.len() >= width && names_ids(row)).or_else(|| {
                let mut full = (0..first_data).rev().filter(|&row| rows[row].len() >= width);
                full.find(|&row| is_header(rows[row], &rows[row + 1..]))
            });
        // R names each row by its id, and gives that column no name in the header.
        let of_r = first_data
            .checked_sub(1)
            .filter(|&row| header.is_none() && width > 2 && rows[row].len() + 1 == width);
        let header = header.or(of_r);
        let first = match header {
            Some(row) => row + 1,
            None => opening.iter().position(|row| row.len() >= width).unwrap_or(0).min(first_data),
        };
        let names = match header {
            Some(row) => {
                of_r.map(|_| String::new()).into_iter().chain(rows[row].to_vec()).collect()
            }
            None => vec![String::new(); widths[widths.len() - 1]],
        };
        let title = |row: &(usize, _)| format!("line {} is taken as a title", sheet.line(row.0));
        let notes = sample[..header.unwrap_or(first)].iter().map(title).collect();
        let pieces = sheet.pieces(sample.get(first).map_or(text.len(), |row| row.0));
        Ok(Self { sheet, names, pieces, notes })
    }
}

/// For a row that does not start with a node of the graph. Rows of data are like those below them.
fn is_header(row: &[String], below: &[&[String]]) -> bool {
    let column =
        |at: usize| below.iter().filter_map(move |row| row.get(at)).filter(|cell| !cell.is_empty());
    let counts = |start: usize| {
        row.len() > 2 && (start..).zip(&row[1..]).all(|(n, name)| *name == n.to_string())
    };
    let unlike = |at: usize| !is_number(&row[at]) && !is_missing(&row[at]);
    let fresh = |at: usize| unlike(at) && column(at).all(|cell| *cell != row[at]);
    row[0].is_empty()
        || (counts(0) || counts(1)) && !is_number(&row[0])
        || (1..row.len()).all(fresh)
        || unlike(0) && column(0).all(|id| is_number(id))
}

impl Rows for Delimited<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn pieces(&self) -> usize {
        self.pieces.len()
    }

    fn visit(&self, piece: usize, visitor: Visitor) -> Result<()> {
        let (width, sheet) = (self.names.len(), &self.sheet);
        sheet.rows(self.pieces[piece].clone(), |Row { at, cells }| {
            let comment = starts_comment(cells[0])
                && cells[0][1..].chars().next().is_none_or(char::is_whitespace);
            if comment || self.names == cells {
                return Ok(true);
            }
            // Empty cells at the end have their separators. Without those, one in the middle may be lost.
            let line = || sheet.text[at..].lines().next().unwrap_or_default();
            let separators = |separator| line().bytes().filter(|&byte| byte == separator).count();
            let ends_empty = || {
                width == 2
                    || line().contains('"')
                    || sheet.separator.map(separators) >= Some(width - 1)
            };
            ensure!(
                cells.len() == width || cells.len() < width && ends_empty(),
                "line {}: expected {width} cells, but found {} in {}",
                sheet.line(at),
                cells.len(),
                quoted(line())
            );
            let mut row: Vec<Cell> = cells.iter().map(|&cell| Cell::Text(cell)).collect();
            row.resize(width, Cell::EMPTY);
            Ok(visitor(at, &row)?.is_continue())
        })
    }

    fn spell(&self, at: usize) -> String {
        format!("line {}", self.sheet.line(at))
    }

    fn has_decimal_commas(&self) -> bool {
        self.sheet.separator == Some(b';')
    }
}
