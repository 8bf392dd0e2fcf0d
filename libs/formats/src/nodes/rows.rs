//! A table with named columns, whatever file it is in.

use std::ops::ControlFlow;

use anyhow::Result;
use rayon::prelude::*;

use super::cell::Cell;
use crate::edges::Attributes;

/// It gets a row's place, which only [`Rows::spell`] understands, and a cell for each column.
pub type Visitor<'v> = &'v mut dyn FnMut(usize, &[Cell]) -> Result<ControlFlow<()>>;

pub trait Rows: Sync {
    /// Empty for a column with no name.
    fn names(&self) -> &[String];
    /// How many pieces can be read side by side.
    fn pieces(&self) -> usize;
    fn visit(&self, piece: usize, visitor: Visitor) -> Result<()>;
    /// As in `line 7`.
    fn spell(&self, place: usize) -> String;

    /// Whether a comma in a number is surely its decimal mark.
    fn has_decimal_commas(&self) -> bool {
        false
    }
}

impl dyn Rows + '_ {
    /// What `add` makes of each piece's rows, in order. The error is that of the first bad row.
    pub fn fold<T: Send>(
        &self,
        start: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, usize, &[Cell]) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        // Runs of pieces, since `T` may have an entry for each of very many columns.
        let pieces: Vec<usize> = (0..self.pieces()).collect();
        let fold = |pieces: &[usize]| {
            let mut sum = start();
            for &piece in pieces {
                self.visit(piece, &mut |place, cells| {
                    add(&mut sum, place, cells).map(ControlFlow::Continue)
                })?;
            }
            Ok(sum)
        };
        pieces.par_chunks(pieces.len() / 64 + 1).map(fold).collect::<Vec<_>>().into_iter().collect()
    }

    /// The first rows, as text.
    pub fn sample(&self) -> Result<Vec<Vec<String>>> {
        let mut rows = Vec::new();
        for piece in 0..self.pieces().min(1) {
            self.visit(piece, &mut |_, cells| {
                rows.push(cells.iter().map(|cell| cell.text().into_owned()).collect());
                Ok(if rows.len() < 200 {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                })
            })?;
        }
        Ok(rows)
    }
}

impl Rows for Attributes {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn pieces(&self) -> usize {
        1
    }

    fn visit(&self, _: usize, visitor: Visitor) -> Result<()> {
        let mut cells = vec![Cell::EMPTY; self.names.len()];
        for (line, given) in &self.rows {
            cells.fill(Cell::EMPTY);
            given.iter().for_each(|(column, text)| cells[*column] = Cell::Text(text));
            if visitor(*line, &cells)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn spell(&self, line: usize) -> String {
        format!("line {line}")
    }
}
