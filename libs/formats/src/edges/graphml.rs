//! GraphML. Nested graphs are flattened, and no entity of the file's own is expanded.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::Listed;
use super::declared::Declared;
use crate::limits::MAX_DEPTH;
use crate::text::{line_at, quoted};

enum Element {
    Key(String),
    Default,
    Node {
        at: usize,
        id: String,
        data: Vec<(String, String)>,
    },
    Edge,
    /// With its key.
    Data(String),
    Other,
}

#[derive(Default)]
struct Document {
    open: Vec<Element>,
    /// Of the innermost element, so far.
    text: String,
    /// The name of each key.
    names: HashMap<String, String>,
    /// The keys of nodes that have a default, and that default.
    defaults: Vec<(String, String)>,
    graphs: usize,
    directed: bool,
    weighted: bool,
}

pub fn read(text: &str) -> Result<Listed> {
    let (mut reader, mut document, mut declared) =
        (Reader::from_str(text), Document::default(), Declared::new(text));
    reader.config_mut().expand_empty_elements = true;
    loop {
        let at = text.floor_char_boundary(reader.buffer_position() as usize);
        let line = || format!("line {}", line_at(text, at));
        match reader.read_event().with_context(line)? {
            Event::Start(tag) => document.start(at, &tag, &mut declared).with_context(line)?,
            Event::End(_) => document.end(&mut declared)?,
            Event::Text(piece) => document.text += &piece,
            Event::CData(piece) => document.text += &piece,
            Event::GeneralRef(name) => {
                document.text += &unescape(&format!("&{};", &*name)).with_context(line)?
            }
            Event::Eof => break,
            _ => {}
        }
    }
    ensure!(
        document.open.is_empty(),
        "line {}: the file ends inside an element",
        line_at(text, text.len())
    );
    // Writers do leave out the nodes that edges name.
    for (at, end) in
        declared.edges.clone().into_iter().flat_map(|(at, ends)| ends.map(|end| (at, end)))
    {
        if !declared.has_node(&end) {
            declared.node(at, end, Vec::new())?;
        }
    }
    Ok(declared.finish(false)?.noting(document.directed, document.weighted))
}

impl Document {
    fn start(&mut self, at: usize, tag: &BytesStart, declared: &mut Declared) -> Result<()> {
        let optional = |name: &str| {
            let found = tag.try_get_attribute(name)?;
            anyhow::Ok(found.map(|found| unescape(&found.value).map(String::from)).transpose()?)
        };
        let name = tag.local_name().into_inner();
        let required =
            |key: &str| optional(key)?.with_context(|| format!("the {name} has no `{key}`"));
        ensure!(self.open.len() < MAX_DEPTH, "elements nest over {MAX_DEPTH} deep");
        ensure!(
            !self.open.is_empty() || name == "graphml",
            "this XML is {}, not GraphML",
            quoted(name)
        );
        // Editors keep their drawings in there.
        let in_data = self.open.iter().any(|element| matches!(element, Element::Data(_)));
        let element = match name {
            _ if in_data => Element::Other,
            "key" => {
                let id = required("id")?;
                self.names.insert(id.clone(), optional("attr.name")?.unwrap_or(id.clone()));
                let of_nodes =
                    optional("for")?.is_none_or(|scope| scope == "node" || scope == "all");
                if of_nodes { Element::Key(id) } else { Element::Other }
            }
            "default" => Element::Default,
            "graph" => {
                self.graphs += usize::from(self.open.len() == 1);
                ensure!(self.graphs <= 1, "a second graph begins; give one in a file");
                self.directed |= optional("edgedefault")?.is_some_and(|way| way == "directed");
                Element::Other
            }
            "node" => Element::Node { at, id: required("id")?, data: Vec::new() },
            "edge" => {
                declared.edges.push((at, [required("source")?, required("target")?]));
                Element::Edge
            }
            "data" => Element::Data(required("key")?),
            "hyperedge" => bail!("hyperedges are not read"),
            _ => Element::Other,
        };
        self.open.push(element);
        self.text.clear();
        Ok(())
    }

    fn end(&mut self, declared: &mut Declared) -> Result<()> {
        let text = std::mem::take(&mut self.text).trim().to_owned();
        let name = |key: &String| self.names.get(key).unwrap_or(key).clone();
        match (self.open.pop(), self.open.last_mut()) {
            (Some(Element::Default), Some(Element::Key(key))) => {
                self.defaults.push((key.clone(), text))
            }
            (Some(Element::Data(key)), Some(Element::Node { data, .. })) => {
                data.push((name(&key), text))
            }
            (Some(Element::Data(key)), Some(Element::Edge)) => {
                self.weighted |= name(&key) == "weight"
            }
            (Some(Element::Node { at, id, data }), _) => {
                ensure!(self.defaults.len() <= 10_000, "over 10,000 keys have defaults");
                // Of two cells in a column, the later holds.
                let defaults = self.defaults.iter().map(|(key, value)| (name(key), value.clone()));
                declared.node(at, id, defaults.chain(data).collect())?;
            }
            _ => {}
        }
        Ok(())
    }
}
