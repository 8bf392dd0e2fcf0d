//! A reader for the pickles that graph datasets are published in, protocols 2 and 3.
//!
//! It executes nothing. Where Python would call a class, this records the class and its
//! arguments, and it refuses any class outside [`ALLOWED`]. Objects live in a flat arena, so
//! shared, cyclic or deeply nested structures cost neither copies nor stack.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use renorm_graph::Sparse;

use crate::array::{self, Array};

const ALLOWED: [&str; 9] = [
    "__builtin__.list",
    "builtins.dict",
    "collections.defaultdict",
    "networkx.classes.graph.Graph",
    "networkx.classes.reportviews.NodeView",
    "numpy.core.multiarray._reconstruct",
    "numpy.dtype",
    "numpy.ndarray",
    "scipy.sparse.csr.csr_matrix",
];

type Id = usize;

enum Node<'a> {
    None,
    Number(f64),
    Bytes(&'a [u8]),
    /// A list or a tuple.
    Sequence(Vec<Id>),
    /// Keys and values in turn, in the order of insertion.
    Dictionary(Vec<Id>),
    Class(&'static str),
    Instance {
        arguments: Id,
        state: Option<Id>,
    },
}

pub struct Pickle<'a> {
    nodes: Vec<Node<'a>>,
    root: Id,
}

impl<'a> Pickle<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut machine = Machine { rest: bytes, ..Machine::default() };
        loop {
            let at = bytes.len() - machine.rest.len();
            if let Some(root) = machine.step().with_context(|| format!("pickle, byte {at}"))? {
                return Ok(Self { nodes: machine.nodes, root });
            }
        }
    }

    pub fn root(&self) -> Object<'_> {
        Object { nodes: &self.nodes, id: self.root }
    }
}

#[derive(Default)]
struct Machine<'a> {
    rest: &'a [u8],
    nodes: Vec<Node<'a>>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<usize, Id>,
}

impl<'a> Machine<'a> {
    /// Runs one opcode; gives the root at the last. The names are those of Python's `pickletools`.
    fn step(&mut self) -> Result<Option<Id>> {
        let opcode = self.take(1)?[0];
        let node = match opcode {
            b'.' /* STOP */ => return self.pop().map(Some),
            b'N' /* NONE */ => Node::None,
            0x88 /* NEWTRUE */ => Node::Number(1.0),
            0x89 /* NEWFALSE */ => Node::Number(0.0),
            b'K' /* BININT1 */ => Node::Number(self.unsigned(1)? as f64),
            b'M' /* BININT2 */ => Node::Number(self.unsigned(2)? as f64),
            b'J' /* BININT */ => Node::Number((self.unsigned(4)? as i32).into()),
            b'G' /* BINFLOAT */ => Node::Number(f64::from_be_bytes(self.take(8)?.try_into()?)),
            b'U' | b'C' /* SHORT_BINSTRING, SHORT_BINBYTES */ => self.bytes(1)?,
            b'T' | b'B' | b'X' /* BINSTRING, BINBYTES, BINUNICODE */ => self.bytes(4)?,
            b')' | b']' /* EMPTY_TUPLE, EMPTY_LIST */ => Node::Sequence(Vec::new()),
            b'}' /* EMPTY_DICT */ => Node::Dictionary(Vec::new()),
            b't' /* TUPLE */ => Node::Sequence(self.pop_marked()?),
            0x85..=0x87 /* TUPLE1 to 3 */ => Node::Sequence(self.pop_last((opcode - 0x84).into())?),
            b'c' /* GLOBAL */ => self.class()?,
            b'R' | 0x81 /* REDUCE, NEWOBJ */ => self.instance()?,
            _ => return self.modify(opcode).map(|()| None),
        };
        self.stack.push(self.nodes.len());
        self.nodes.push(node);
        Ok(None)
    }

    /// Runs an opcode that makes no new object.
    fn modify(&mut self, opcode: u8) -> Result<()> {
        match opcode {
            0x80 /* PROTO */ => ensure!(self.unsigned(1)? <= 3, "protocols above 3 are not read"),
            b'(' /* MARK */ => self.marks.push(self.stack.len()),
            b'q' | b'r' /* BINPUT, LONG_BINPUT */ => {
                let slot = self.unsigned(if opcode == b'q' { 1 } else { 4 })?;
                self.memo.insert(slot, self.top()?);
            }
            b'h' | b'j' /* BINGET, LONG_BINGET */ => {
                let slot = self.unsigned(if opcode == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&slot).context("a reference to nothing")?);
            }
            b'a' | b'e' | b's' | b'u' | b'b' /* APPEND(S), SETITEM(S), BUILD */ => {
                let items = match opcode {
                    b'a' | b'b' => self.pop_last(1)?,
                    b's' => self.pop_last(2)?,
                    _ => self.pop_marked()?,
                };
                let target = self.top()?;
                match (opcode, &mut self.nodes[target]) {
                    (b'a' | b'e', Node::Sequence(list)) => list.extend(items),
                    (b's' | b'u', Node::Dictionary(map)) if items.len() % 2 == 0 => map.extend(items),
                    (b'b', Node::Instance { state, .. }) => *state = Some(items[0]),
                    _ => bail!("items for an object that cannot hold them"),
                }
            }
            _ => bail!("opcode {opcode:#04x} is not read"),
        }
        Ok(())
    }

    fn class(&mut self) -> Result<Node<'a>> {
        let name = format!("{}.{}", self.line()?, self.line()?);
        let allowed = ALLOWED.into_iter().find(|&allowed| allowed == name);
        allowed.map(Node::Class).with_context(|| format!("the class {name:?} is not allowed"))
    }

    fn instance(&mut self) -> Result<Node<'a>> {
        let (arguments, class) = (self.pop()?, self.pop()?);
        match self.nodes[class] {
            Node::Class("collections.defaultdict") => Ok(Node::Dictionary(Vec::new())),
            Node::Class(_) => Ok(Node::Instance { arguments, state: None }),
            _ => bail!("a call of something that is not a class"),
        }
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).context("the file ends early")
    }

    fn unsigned(&mut self, bytes: usize) -> Result<usize> {
        Ok(self.take(bytes)?.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte)))
    }

    fn bytes(&mut self, length_bytes: usize) -> Result<Node<'a>> {
        let length = self.unsigned(length_bytes)?;
        self.take(length).map(Node::Bytes)
    }

    fn line(&mut self) -> Result<&'a str> {
        let end = self.rest.iter().take(200).position(|&byte| byte == b'\n');
        Ok(std::str::from_utf8(self.take(end.context("a name has no end")? + 1)?)?.trim_end())
    }

    fn top(&self) -> Result<Id> {
        self.stack.last().copied().context("the stack is empty")
    }

    fn pop(&mut self) -> Result<Id> {
        self.stack.pop().context("the stack is empty")
    }

    fn pop_last(&mut self, count: usize) -> Result<Vec<Id>> {
        let start = self.stack.len().checked_sub(count).context("the stack is too short")?;
        Ok(self.stack.split_off(start))
    }

    fn pop_marked(&mut self) -> Result<Vec<Id>> {
        let count = self.marks.pop().and_then(|mark| self.stack.len().checked_sub(mark));
        self.pop_last(count.context("a mark is missing")?)
    }
}

/// A view of one pickled object.
#[derive(Clone, Copy)]
pub struct Object<'p> {
    nodes: &'p [Node<'p>],
    id: Id,
}

impl<'p> Object<'p> {
    fn at(self, id: Id) -> Self {
        Self { id, ..self }
    }

    pub fn number(self) -> Result<f64> {
        let Node::Number(number) = self.nodes[self.id] else { bail!("expected a number") };
        Ok(number)
    }

    pub fn index(self) -> Result<u32> {
        array::as_index(self.number()?).context("expected an index")
    }

    fn bytes(self) -> Result<&'p [u8]> {
        let Node::Bytes(bytes) = self.nodes[self.id] else { bail!("expected a string") };
        Ok(bytes)
    }

    pub fn items(self) -> Result<impl Iterator<Item = Self>> {
        let Node::Sequence(items) = &self.nodes[self.id] else { bail!("expected a list") };
        Ok(items.iter().map(move |&id| self.at(id)))
    }

    fn item(self, index: usize) -> Result<Self> {
        self.items()?.nth(index).context("a tuple is too short")
    }

    pub fn entries(self) -> Result<impl Iterator<Item = (Self, Self)>> {
        let Node::Dictionary(items) = &self.nodes[self.id] else { bail!("expected a dictionary") };
        Ok(items.chunks(2).map(move |pair| (self.at(pair[0]), self.at(pair[1]))))
    }

    pub fn get(self, key: &str) -> Result<Self> {
        let entry = self.entries()?.find(|(name, _)| name.bytes().ok() == Some(key.as_bytes()));
        Ok(entry.with_context(|| format!("no entry `{key}`"))?.1)
    }

    /// An instance's constructor arguments and state.
    pub fn instance(self) -> Result<(Self, Self)> {
        let Node::Instance { arguments, state: Some(state) } = self.nodes[self.id] else {
            bail!("expected an object")
        };
        Ok((self.at(arguments), self.at(state)))
    }

    /// An `ndarray`, whose state is (version, shape, dtype, is_fortran, bytes).
    pub fn array(self) -> Result<Array> {
        let (_, state) = self.instance()?;
        let shape = state.item(1)?.items()?.map(|n| Ok(n.index()? as usize));
        let (dtype_arguments, dtype_state) = state.item(2)?.instance()?;
        let element = [dtype_state.item(1)?.bytes()?, dtype_arguments.item(0)?.bytes()?].concat();
        ensure!(element.is_ascii(), "an unknown element type");
        Array::new(
            shape.collect::<Result<_>>()?,
            std::str::from_utf8(&element)?,
            state.item(3)?.number()? != 0.0,
            state.item(4)?.bytes()?.to_vec(),
        )
    }

    pub fn csr_matrix(self) -> Result<Sparse> {
        let (_, state) = self.instance()?;
        let shape = state.get("_shape")?.items()?.map(Self::index).collect::<Result<Vec<_>>>()?;
        let array = |name| state.get(name)?.array();
        array::csr(&shape, &array("indptr")?, &array("indices")?, &array("data")?)
    }
}

#[cfg(test)]
mod tests {
    use renorm_graph::Random;

    use super::*;

    /// `defaultdict(list, {0: x, 300: x})` with `x = [7, -1]`.
    const SHARED_LIST: &[u8] = b"\x80\x02ccollections\ndefaultdict\nc__builtin__\nlist\n\x85R\
                                 (K\x00]q\x01(K\x07J\xff\xff\xff\xffeM\x2c\x01h\x01u.";

    #[test]
    fn containers_are_shared_through_the_memo() {
        let pickle = Pickle::read(SHARED_LIST).unwrap();
        let numbers = |list: Object| list.items().unwrap().map(|n| n.number().unwrap()).collect();
        let entries = pickle.root().entries().unwrap();
        let found: Vec<(u32, Vec<f64>)> =
            entries.map(|(key, list)| (key.index().unwrap(), numbers(list))).collect();
        assert_eq!(found, [(0, vec![7.0, -1.0]), (300, vec![7.0, -1.0])]);
    }

    #[test]
    fn other_classes_are_refused_by_name() {
        let error = Pickle::read(b"\x80\x02cdatetime\ndate\n)R.").err().unwrap();
        assert_eq!(
            format!("{error:#}"),
            "pickle, byte 2: the class \"datetime.date\" is not allowed"
        );
    }

    #[test]
    fn deep_nesting_needs_no_stack() {
        assert!(Pickle::read(&[b"N", &vec![0x85; 1_000_000][..], b"."].concat()).is_ok());
    }

    #[test]
    fn damaged_files_give_errors() {
        assert!((0..SHARED_LIST.len()).all(|end| Pickle::read(&SHARED_LIST[..end]).is_err()));
        let mut random = Random::new(0, "damage");
        let refused = (0..5000).filter(|_| {
            let mut bytes = SHARED_LIST.to_vec();
            bytes[random.below(SHARED_LIST.len())] = random.bits() as u8;
            Pickle::read(&bytes).is_err()
        });
        assert!(refused.count() > 3000);
    }
}
