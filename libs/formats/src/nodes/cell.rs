//! One cell of a table, and what it may mean.

use std::borrow::Cow;

use crate::sheet::is_digits;

/// What programs write for a missing value, in lower case.
const MISSING: [&str; 10] = ["na", "n/a", "nan", "null", "none", "<na>", "#n/a", "?", "-", "\\n"];

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Text(&'a str),
    /// NaN is missing.
    Real(f64),
    Whole(i128),
}

pub enum Meaning {
    Missing,
    Number(f64, Mark),
    /// Digits with signs of money, shares or thousands.
    Ornate,
    Word,
}

/// The decimal mark that a number was written with.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    None,
    Point,
    Comma,
    /// As in `1,234`.
    CommaOrThousands,
    PointOrThousands,
}

pub fn is_missing(text: &str) -> bool {
    text.is_empty() || text.len() <= 4 && MISSING.iter().any(|word| word.eq_ignore_ascii_case(text))
}

impl<'a> Cell<'a> {
    pub const EMPTY: Self = Self::Text("");

    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Real(value) if value.is_nan() => "".into(),
            Self::Real(value) => value.to_string().into(),
            Self::Whole(value) => value.to_string().into(),
        }
    }

    /// As a category. Each program has its own way to write a truth value, and a column of whole
    /// numbers with a gap is saved as real ones.
    pub fn category(self) -> Cow<'a, str> {
        let text = match self {
            Self::Text(text) => text
                .strip_suffix(".0")
                .or(text.strip_suffix(",0"))
                .filter(|whole| is_digits(whole))
                .unwrap_or(text)
                .into(),
            number => number.text(),
        };
        let truth = ["true", "false"].into_iter().find(|word| word.eq_ignore_ascii_case(&text));
        truth.map_or(text, Cow::Borrowed)
    }

    #[inline]
    pub fn meaning(self) -> Meaning {
        match self {
            Self::Text("0") => Meaning::Number(0.0, Mark::None),
            Self::Text("0.0") => Meaning::Number(0.0, Mark::Point),
            Self::Text(text) => meaning_of(text),
            Self::Real(value) if value.is_nan() => Meaning::Missing,
            Self::Real(value) => Meaning::Number(value, Mark::None),
            Self::Whole(value) => Meaning::Number(value as f64, Mark::None),
        }
    }
}

/// Whether the mark between the two parts of a number could be one of thousands.
fn grouped(whole: &str, part: &str) -> bool {
    let whole = whole.trim_start_matches(['-', '+']);
    part.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0')
}

fn meaning_of(text: &str) -> Meaning {
    if is_missing(text) {
        return Meaning::Missing;
    } else if let Ok(value) = text.parse::<f64>() {
        let point =
            |(whole, part)| if grouped(whole, part) { Mark::PointOrThousands } else { Mark::Point };
        let mark = text.split_once('.').map_or(Mark::None, point);
        return if value.is_nan() { Meaning::Missing } else { Meaning::Number(value, mark) };
    }
    if let Some((whole, part)) = text.split_once(',')
        && let Ok(value) = format!("{whole}.{part}").parse()
    {
        return Meaning::Number(
            value,
            if grouped(whole, part) { Mark::CommaOrThousands } else { Mark::Comma },
        );
    }
    let digits = text.trim_matches(|c: char| "$€£¥%+-−() \u{a0}".contains(c));
    let ornate = digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_digit() || ".,'’ \u{a0}\u{202f}".contains(c));
    if ornate { Meaning::Ornate } else { Meaning::Word }
}
