//! Features as they are in their file: numbers, categories and gaps.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail, ensure};
use foldhash::HashMap;
use renorm_graph::{Ids, Sparse};

use super::Options;
use super::cell::{Cell, Mark, Meaning, is_missing};
use super::encoding::Encoding;
use super::join::is_row_numbers;
use super::rows::Rows;
use super::source::{Content, Source};
use crate::text::{column_in_words, column_named, listed, plain, quoted};

/// A row for each row of the file, and after [`Raw::place`] for each node.
pub struct Raw {
    /// `None` where the file does not name its columns.
    pub names: Option<Vec<String>>,
    /// For a column of categories, the texts in order. Its cells count them from 1, and 0 is a gap.
    pub categories: HashMap<usize, Vec<String>>,
    /// NaN is a gap in a column of numbers.
    pub values: Sparse,
    /// Whether each node has a row.
    pub present: Vec<bool>,
    /// The columns that hold the labels after all.
    pub unused: Vec<usize>,
    pub notes: Vec<String>,
}

/// `answers` names columns that hold labels. `model` says what each column holds, if it is known.
pub fn read(
    source: Source,
    options: &Options,
    answers: &[String],
    model: Option<&Encoding>,
) -> Result<(Raw, Ids)> {
    let Source { content, keyed, mut notes } = source;
    let (mut names, mut categories) = (None, HashMap::default());
    let values = match content {
        Content::Sparse(matrix) => matrix,
        Content::Array(mut array) => {
            array.shape.resize(array.shape.len().max(2), 1);
            array.matrix_with_gaps()?
        }
        Content::Table { rows, id_column } => {
            let columns = choose_columns(rows, id_column, options, answers, model, &mut notes)?;
            let named = rows.names().iter().any(|name| !name.is_empty());
            names = named
                .then(|| columns.iter().map(|&at| rows.names()[at].clone()).collect::<Vec<_>>());
            let table = Table { rows, columns };
            let categorical = match model {
                Some(model) => model.categorical_among(names.as_deref(), table.columns.len())?,
                None => table.categorical(options)?,
            };
            categories = table.categories(&categorical)?;
            table.values(&categories)?
        }
    };
    let bits = |row| values.row(row).map(|(column, value)| (column, value.to_bits()));
    notes.extend(keyed.check_repeats(|a, b| bits(a).eq(bits(b)))?);
    Ok((
        Raw { names, categories, values, present: Vec::new(), unused: Vec::new(), notes },
        keyed.ids,
    ))
}

impl Raw {
    /// `rows` has the row of each node.
    pub fn place(&mut self, rows: &[Option<u32>]) {
        if rows.len() != self.values.rows()
            || !rows.iter().zip(0..).all(|(&row, own)| row == Some(own))
        {
            let empty = self.values.rows() as u32;
            self.values.push_row([]);
            self.values = self
                .values
                .select_rows(&rows.iter().map(|row| row.unwrap_or(empty)).collect::<Vec<_>>());
        }
        self.present = rows.iter().map(Option::is_some).collect();
        let absent = rows.iter().filter(|row| row.is_none()).count();
        self.notes.extend(
            (absent > 0)
                .then(|| format!("nodes with no row, whose features are all imputed: {absent}")),
        );
    }
}

fn choose_columns(
    rows: &dyn Rows,
    id_column: usize,
    options: &Options,
    answers: &[String],
    model: Option<&Encoding>,
    notes: &mut Vec<String>,
) -> Result<Vec<usize>> {
    let names = rows.names();
    let has_header = names.iter().any(|name| !name.is_empty());
    let mut columns: Vec<usize> = (0..names.len()).filter(|&at| at != id_column).collect();
    if !has_header {
        return Ok(columns);
    }
    let mut leave_out = |why: &str, goes: &dyn Fn(usize) -> bool| {
        let gone: Vec<usize> = columns.extract_if(.., |at| goes(*at)).collect();
        notes
            .extend((!gone.is_empty()).then(|| {
                format!("left out, {why}: {}", listed(gone.iter().map(|&at| &names[at])))
            }));
    };
    if let Some(known) = model.and_then(Encoding::names) {
        leave_out("as the model does not use them", &|at| {
            !known.contains(&names[at].to_lowercase())
        });
    } else if model.is_none() {
        let find = |name: &String| column_named(names, name);
        let ignored: Vec<usize> = options.ignore.iter().map(find).collect::<Result<_>>()?;
        let answers: Vec<String> =
            answers.iter().map(|name| plain(name)).filter(|name| !name.is_empty()).collect();
        leave_out("as asked", &|at| ignored.contains(&at));
        leave_out("as row numbers", &|at| {
            is_row_numbers(&names[at]) && (at == 0 || at + 1 == names.len() && names[at].is_empty())
        });
        leave_out("as they hold the labels or the split", &|at| {
            answers.contains(&plain(&names[at]))
        });
    }
    let mut seen = HashMap::default();
    for &at in &columns {
        ensure!(!names[at].is_empty(), "column {} has no name", at + 1);
        if let Some(first) = seen.insert(names[at].to_lowercase(), at) {
            bail!("columns {} and {} are both called {}", first + 1, at + 1, quoted(&names[at]));
        }
    }
    Ok(columns)
}

struct Table<'a> {
    rows: &'a dyn Rows,
    /// The features among the file's columns.
    columns: Vec<usize>,
}

impl Table<'_> {
    /// The columns that hold more words than numbers, and those that the user names.
    fn categorical(&self, options: &Options) -> Result<Vec<usize>> {
        let names = self.rows.names();
        let find = |name: &String| column_named(names, name);
        let named: Vec<usize> = options.categorical.iter().map(find).collect::<Result<_>>()?;
        let margins = self.rows.fold(
            || vec![0i64; self.columns.len()],
            |margins, _, cells| {
                for (margin, &at) in margins.iter_mut().zip(&self.columns) {
                    *margin += match cells[at].meaning() {
                        Meaning::Word => 1,
                        Meaning::Missing => 0,
                        Meaning::Number(..) | Meaning::Ornate => -1,
                    };
                }
                Ok(())
            },
        )?;
        let worded = |column: usize| margins.iter().map(|part| part[column]).sum::<i64>() > 0;
        Ok((0..self.columns.len())
            .filter(|&column| worded(column) || named.contains(&self.columns[column]))
            .collect())
    }

    fn categories(&self, categorical: &[usize]) -> Result<HashMap<usize, Vec<String>>> {
        let start = || vec![BTreeSet::<String>::new(); categorical.len()];
        let add = |sets: &mut Vec<BTreeSet<String>>, _, cells: &[Cell]| {
            for (set, &column) in sets.iter_mut().zip(categorical) {
                let text = cells[self.columns[column]].category();
                set.extend(
                    (!is_missing(&text) && !set.contains(&*text)).then(|| text.into_owned()),
                );
            }
            Ok(())
        };
        let parts = if categorical.is_empty() { Vec::new() } else { self.rows.fold(start, add)? };
        let mut all = start();
        parts
            .into_iter()
            .for_each(|part| all.iter_mut().zip(part).for_each(|(all, part)| all.extend(part)));
        Ok(categorical.iter().copied().zip(all.into_iter().map(Vec::from_iter)).collect())
    }

    fn values(&self, categories: &HashMap<usize, Vec<String>>) -> Result<Sparse> {
        let width = self.columns.len();
        ensure!(
            (1..=Sparse::MAX_WIDTH).contains(&width),
            "there are {width} columns of features; expected 1 to 2^24"
        );
        let texts: Vec<Option<&Vec<String>>> =
            (0..width).map(|column| categories.get(&column)).collect();
        // With each part, the first number that has each decimal mark: its place and text.
        let start = || (Sparse::new(width), <[Option<(usize, String)>; 5]>::default(), Vec::new());
        let parts = self.rows.fold(start, |(matrix, marks, entries), place, cells| {
            for (column, cell) in self.columns.iter().map(|&at| cells[at]).enumerate() {
                let refuse = |problem: &str| {
                    let (place, name, text) = (self.rows.spell(place), column_in_words(self.rows.names(), self.columns[column]), quoted(&cell.text()));
                    anyhow!("{place}: {text} in {name} {problem}")
                };
                let value = match texts[column] {
                    Some(texts) => {
                        let text = cell.category();
                        texts.binary_search_by(|known| known[..].cmp(&text)).map_or(0.0, |at| (at + 1) as f32)
                    }
                    None => match cell.meaning() {
                        Meaning::Missing => f32::NAN,
                        Meaning::Number(value, mark) if (value as f32).is_finite() => {
                            marks[mark as usize].get_or_insert_with(|| (place, cell.text().into_owned()));
                            value as f32
                        }
                        Meaning::Number(..) => return Err(refuse("is infinite, or too large")),
                        Meaning::Ornate => return Err(refuse("is no plain number; save it without units or marks of thousands, or name the column in `categorical`")),
                        Meaning::Word => return Err(refuse("is not a number; mend it, or name the column in `categorical` or `ignore`")),
                    },
                };
                entries.extend((value != 0.0).then_some((column as u32, value)));
            }
            matrix.push_row(entries.drain(..));
            Ok(())
        })?;

        let first = |mark: Mark| parts.iter().find_map(|part| part.1[mark as usize].as_ref());
        let spell = |(place, text): &(usize, String)| {
            format!("{}: {}", self.rows.spell(*place), quoted(text))
        };
        if let (None, Some(unclear), true) =
            (first(Mark::Point), first(Mark::PointOrThousands), self.rows.has_decimal_commas())
        {
            bail!(
                "{} may be a decimal or thousands; save numbers without marks of thousands, and commas between cells",
                spell(unclear)
            );
        }
        match (
            first(Mark::Point).or(first(Mark::PointOrThousands)),
            first(Mark::Comma),
            first(Mark::CommaOrThousands),
        ) {
            (Some(point), Some(comma), _) | (Some(point), _, Some(comma)) => {
                bail!(
                    "{} has a comma, and {} a point; use one decimal mark, and none for thousands",
                    spell(comma),
                    spell(point)
                );
            }
            (_, None, Some(unclear)) if !self.rows.has_decimal_commas() => {
                bail!(
                    "{} may be a decimal or thousands; save numbers with a decimal point",
                    spell(unclear)
                );
            }
            _ => {}
        }
        Ok(Sparse::stacked(width, parts.into_iter().map(|part| part.0).collect()))
    }
}
