//! GML: keys with values, and with lists of more in square brackets.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::declared::Declared;
use super::{Listed, Options};
use crate::limits::MAX_DEPTH;
use crate::text::{line_at, quoted};

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Open,
    Close,
    Word(&'a str),
    Quoted(&'a str),
    Unclosed,
}

/// Each token, with the byte at which it starts.
fn tokens(text: &str) -> impl Iterator<Item = (usize, Token<'_>)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, next)| next).trim_start();
        }
        let at = text.len() - rest.len();
        let (token, length) = match rest.bytes().next()? {
            b'[' => (Token::Open, 1),
            b']' => (Token::Close, 1),
            b'"' => match rest[1..].split_once('"') {
                Some((inside, _)) => (Token::Quoted(inside), inside.len() + 2),
                None => (Token::Unclosed, rest.len()),
            },
            _ => {
                let end = rest.find(|c: char| c.is_whitespace() || "[]\"".contains(c));
                let word = &rest[..end.unwrap_or(rest.len())];
                (Token::Word(word), word.len())
            }
        };
        rest = &rest[length..];
        Some((at, token))
    })
}

/// Whether `graph [` comes among the first few keys.
pub fn is_gml(text: &str) -> bool {
    let first: Vec<Token> = tokens(text).take(16).map(|(_, token)| token).collect();
    first.chunks(2).any(|pair| pair == [Token::Word("graph"), Token::Open])
}

pub fn read(text: &str, options: &Options) -> Result<Listed> {
    let (mut tokens, mut declared) = (tokens(text), Declared::new(text));
    // The lists that are open, and the entries so far of the node or edge among them.
    let mut open: Vec<(usize, &str)> = Vec::new();
    let mut entries: Vec<(String, String)> = Vec::new();
    let (mut graphs, mut directed, mut weighted) = (0, false, false);
    while let Some((at, token)) = tokens.next() {
        let line = || line_at(text, at);
        let key = match (token, &open[..]) {
            (Token::Word(key), _) if key.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                key
            }
            (Token::Close, &[(_, "graph"), (start, list)]) => {
                let mut entries = std::mem::take(&mut entries);
                let mut take = |key: &str| {
                    let found = entries.iter().position(|entry| entry.0 == key);
                    let lacks =
                        || format!("line {}: the {list} has no `{key}`", line_at(text, start));
                    found.map(|index| entries.remove(index).1).with_context(lacks)
                };
                if list == "node" {
                    declared.node(start, take("id")?, numbered_repeats(entries))?;
                } else if list == "edge" {
                    declared.edges.push((start, [take("source")?, take("target")?]));
                    weighted |=
                        entries.iter().any(|entry| ["weight", "value"].contains(&&entry.0[..]));
                }
                open.pop();
                continue;
            }
            (Token::Close, [_, ..]) => {
                open.pop();
                continue;
            }
            _ => bail!(
                "line {}: expected a key, but found {}",
                line(),
                quoted(text[at..].lines().next().unwrap_or(""))
            ),
        };
        let value = match tokens.next().map(|(_, token)| token) {
            Some(Token::Open) => {
                graphs += usize::from(open.is_empty() && key == "graph");
                ensure!(graphs <= 1, "line {}: a second graph begins; give one in a file", line());
                ensure!(
                    open.len() < MAX_DEPTH,
                    "line {}: lists nest over {MAX_DEPTH} deep",
                    line()
                );
                open.push((at, key));
                continue;
            }
            Some(Token::Word(word)) => word.into(),
            // A lone `&` is common, though it should be `&amp;`.
            Some(Token::Quoted(text)) => quick_xml::escape::unescape(text).unwrap_or(text.into()),
            Some(Token::Unclosed) => bail!("line {}: a quotation mark is never closed", line()),
            _ => bail!("line {}: the key {} has no value", line(), quoted(key)),
        };
        match open[..] {
            [(_, "graph")] => directed |= key == "directed" && value == "1",
            [(_, "graph"), _] => entries.push((key.into(), value.into())),
            _ => {}
        }
    }
    if let Some(&(at, list)) = open.last() {
        bail!("line {}: the list {} is never closed", line_at(text, at), quoted(list));
    }
    Ok(declared.finish(!options.numbered)?.noting(directed, weighted))
}

/// NetworkX writes a vector by repeating its key.
fn numbered_repeats(mut entries: Vec<(String, String)>) -> Vec<(String, String)> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    for (key, _) in &mut entries {
        if let repeat @ 1.. = *seen.entry(key.clone()).and_modify(|count| *count += 1).or_default()
        {
            *key = format!("{key}[{repeat}]");
        }
    }
    entries
}
