//! YAML as a tree in which every node knows its place.

use std::fmt;

use renorm_stage::Value;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

use super::diagnostic::{Document, Place, Placed, Refusal};

pub type Entry = (Placed<String>, Placed<Node>);

#[derive(Clone)]
pub enum Node {
    Nothing,
    Scalar(Value),
    List(Vec<Placed<Node>>),
    Map(Vec<Entry>),
}

pub fn parse(document: &Document) -> Result<Placed<Node>, Refusal> {
    // Without strict booleans, a stage named `y` or a folder named `no` would change its type.
    let options = serde_saphyr::options! { strict_booleans: true };
    serde_saphyr::from_str_with_options(&document.text, options).map(placed).map_err(|error| {
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        Refusal(message.replace("<input>", &document.name))
    })
}

impl Placed<Node> {
    /// The entries of a map; `example` shows one, for the message if this is no map.
    pub fn entries(&self, document: &Document, example: &str) -> Result<&[Entry], Refusal> {
        match &self.value {
            Node::Nothing => Ok(&[]),
            Node::Map(entries) => Ok(entries),
            _ => Err(document.refuse(
                &self.place,
                "expected keys and values",
                &format!("for example `{example}`"),
            )),
        }
    }

    /// The items of a list, or this alone.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Node::Nothing => &[],
            Node::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn scalar(&self, document: &Document) -> Result<Placed<Value>, Refusal> {
        let (problem, help) = match &self.value {
            Node::Scalar(value) => {
                return Ok(Placed { value: value.clone(), place: self.place.clone() });
            }
            Node::Nothing => ("a value is missing", ""),
            Node::List(_) => (
                "expected one value, found a list",
                "to sweep, put the list under `params` and write `$name` here",
            ),
            Node::Map(_) => ("expected one value, found keys and values", ""),
        };
        Err(document.refuse(&self.place, problem, help))
    }

    /// A list of scalars, or one alone.
    pub fn scalars(&self, document: &Document) -> Result<Vec<Placed<Value>>, Refusal> {
        match &self.value {
            Node::List(items) if items.is_empty() => {
                Err(document.refuse(&self.place, "the list is empty", ""))
            }
            Node::List(items) => items.iter().map(|item| item.scalar(document)).collect(),
            _ => Ok(vec![self.scalar(document)?]),
        }
    }
}

impl Placed<Value> {
    pub fn text(&self) -> Placed<String> {
        Placed { value: self.value.to_string(), place: self.place.clone() }
    }
}

fn placed<T>(spanned: Spanned<T>) -> Placed<T> {
    let span = spanned.referenced.span();
    let start = span.byte_offset().unwrap_or(0) as usize;
    let place = Place::Bytes(start..start + span.byte_len().unwrap_or(0) as usize);
    Placed { value: spanned.value, place }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value, a list or a map")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Nothing)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Bool(value)))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Integer(value)))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Scalar(Value::from_word(&value.to_string())))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Real(value)))
    }

    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Text(value.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.map(|item| item.map(placed)).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        let entries = std::iter::from_fn(|| entries.next_entry().transpose());
        let entries = entries.map(|entry| entry.map(|(key, value)| (placed(key), placed(value))));
        entries.collect::<Result<_, _>>().map(Node::Map)
    }
}
