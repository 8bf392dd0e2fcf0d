//! A formula's pass as instructions on registers.

use anyhow::Result;

use super::term::{Expressions, Term};
use crate::backend::Backend;

/// The most matrices that a program reads, and that it writes.
pub const MAX_OPERANDS: usize = 8;

/// An instruction is `[op, register, a, b]`, and sets the register from the registers `a` and `b`
/// unless it says otherwise. `kernels.cu` has the same list.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    /// From column `b` of input `a`.
    Load,
    /// Adds the register to column `b` of output `a`.
    Store,
    /// From the bits `a`.
    Constant,
    Add,
    Subtract,
    Multiply,
    Divide,
    Max,
    Min,
    Above,
    Sqrt,
    Exp,
    Ln,
}

impl Op {
    pub const ALL: [Self; 13] = {
        use Op::*;
        [Load, Store, Constant, Add, Subtract, Multiply, Divide, Max, Min, Above, Sqrt, Exp, Ln]
    };
}

pub struct Program<B: Backend> {
    pub code: B::Indices,
    pub registers: usize,
    /// Of each output.
    pub widths: Vec<usize>,
}

impl<B: Backend> Program<B> {
    pub(super) fn compile(
        device: &B,
        expressions: &Expressions,
        outputs: &[Vec<Term>],
    ) -> Result<Self> {
        let nodes = expressions.nodes.borrow();
        let reads = |op: Op, own: u32, a: u32, b: u32| match op {
            Op::Load | Op::Constant => vec![],
            Op::Store => vec![own],
            _ => vec![a, b],
        };
        // Depth first from each store, so that nothing is computed before it is needed, or unneeded.
        let (mut code, mut done) = (Vec::new(), vec![false; nodes.len()]);
        for (output, terms) in (0..).zip(outputs) {
            for (column, term) in (0..).zip(terms) {
                let mut pending = vec![term.node];
                while let Some(&node) = pending.last() {
                    let (op, a, b) = nodes[node as usize];
                    match reads(op, node, a, b).into_iter().find(|&read| !done[read as usize]) {
                        Some(read) => pending.push(read),
                        None if std::mem::replace(&mut done[node as usize], true) => {
                            _ = pending.pop()
                        }
                        None => code.push((op, node, a, b)),
                    }
                }
                code.push((Op::Store, term.node, output, column));
            }
        }

        // Going backward, a node takes a register at its last use, and frees it where it is set.
        let (mut register_of, mut free, mut registers) = (vec![None; nodes.len()], Vec::new(), 0);
        let mut words = Vec::new();
        for &(op, node, a, b) in code.iter().rev() {
            let set = register_of[node as usize].filter(|_| op != Op::Store);
            free.extend(set);
            let mut register = |node: u32| {
                *register_of[node as usize].get_or_insert_with(|| {
                    free.pop().unwrap_or_else(|| {
                        registers += 1;
                        registers - 1
                    })
                })
            };
            words.push(match (op, set) {
                (Op::Load | Op::Constant, Some(set)) => [op as u32, set, a, b],
                (_, Some(set)) => [op as u32, set, register(a), register(b)],
                (_, None) => [op as u32, register(node), a, b],
            });
        }
        let code = device.indices(words.into_iter().rev().flatten().collect())?;
        Ok(Self {
            code,
            registers: registers as usize,
            widths: outputs.iter().map(Vec::len).collect(),
        })
    }
}
