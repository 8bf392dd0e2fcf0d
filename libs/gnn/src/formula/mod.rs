//! Functions of single rows, written once as arithmetic and run fused on any device.
//!
//! A formula is built from [`Term`]s, each one number for each row. It is differentiated
//! symbolically, and both passes are compiled to a short `program` that a kernel interprets. So a
//! chain of twenty operations reads its rows once, and needs neither a kernel nor a gradient by hand.

mod program;
mod term;

use std::rc::Rc;

use anyhow::Result;
use renorm_graph::Sparse;

pub use self::program::{MAX_OPERANDS, Op, Program};
use self::term::Expressions;
pub use self::term::{Term, dot, scaled, sum};
use crate::backend::{Backend, Buffer};

/// The width of a formula's input, and whether it takes a gradient.
#[derive(Clone, Copy)]
pub enum Shape {
    Learned(usize),
    Constant(usize),
}

pub struct Formula<B: Backend> {
    pub(crate) shapes: Vec<Shape>,
    pub(crate) forward: Program<B>,
    /// From the inputs and the output's gradient, to the gradient of each learned input.
    pub(crate) backward: Program<B>,
}

impl Shape {
    pub fn width(self) -> usize {
        let (Self::Learned(width) | Self::Constant(width)) = self;
        width
    }
}

impl<B: Backend> Formula<B> {
    pub fn new<const N: usize>(
        device: &B,
        shapes: [Shape; N],
        write: impl for<'e> FnOnce([&[Term<'e>]; N]) -> Vec<Term<'e>>,
    ) -> Result<Rc<Self>> {
        assert!(N < MAX_OPERANDS);
        let expressions = Expressions::default();
        let inputs: [Vec<Term>; N] =
            std::array::from_fn(|at| expressions.input(at, shapes[at].width()));
        let output = write(inputs.each_ref().map(Vec::as_slice));

        let learned =
            inputs.iter().zip(shapes).filter(|(_, shape)| matches!(shape, Shape::Learned(_)));
        let learned: Vec<&[Term]> = learned.map(|(input, _)| &input[..]).collect();
        let gradients =
            expressions.gradients(&output, &expressions.input(N, output.len()), &learned);
        Ok(Rc::new(Self {
            shapes: shapes.into(),
            forward: Program::compile(device, &expressions, &[output])?,
            backward: Program::compile(device, &expressions, &gradients)?,
        }))
    }
}

/// Some rows of a matrix, in any order and with repeats.
pub struct Selection<B: Backend> {
    pub(crate) rows: B::Indices,
    pub(crate) length: usize,
    /// Adds each selected row back onto its place in the matrix.
    pub(crate) scatter: (B::Pattern, Buffer<B>),
}

impl<B: Backend> Selection<B> {
    /// `rows` are those of a matrix with `height` rows.
    pub fn new(device: &B, rows: Vec<u32>, height: usize) -> Result<Rc<Self>> {
        let scatter = Sparse::from_rows(height, rows.iter().map(|&row| [(row, 1.0)])).transposed();
        let scatter = (device.pattern(&scatter)?, device.upload(scatter.values().to_vec())?);
        Ok(Rc::new(Self { length: rows.len(), rows: device.indices(rows)?, scatter }))
    }

    /// Gives the one row of a parameter to each of `length` rows.
    pub fn repeated(device: &B, length: usize) -> Result<Rc<Self>> {
        Self::new(device, vec![0; length], 1)
    }
}
