//! Interprets a formula's program on blocks of rows. A register holds one number for each row of a
//! block, so the cost of decoding an instruction is shared, and its arithmetic fills the vector units.

use rayon::prelude::*;

use super::Cpu;
use super::rows::larger;
use super::work::{exp_bounded, vectorized};
use crate::backend::Operand;
use crate::formula::{Op, Program};

const BLOCK: usize = 64;
/// Instructions times rows in one piece of work.
const PIECE_COST: usize = 1 << 18;

type Register = [f32; BLOCK];

/// An input's values, its width, and the row of it that each row reads.
type Input<'a> = (&'a [f32], usize, Option<&'a [u32]>);

/// Adds to `outputs`.
pub fn evaluate(
    program: &Program<Cpu>,
    rows: usize,
    inputs: &[Operand<Cpu>],
    outputs: &mut [Vec<f32>],
) {
    let inputs: Vec<Input> =
        inputs.iter().map(|i| (&i.values[..], i.width, i.rows.map(|rows| &rows[..]))).collect();
    let (code, widths) = (program.code.as_chunks::<4>().0, &program.widths);
    let size = (PIECE_COST / code.len().max(1) + 1).next_multiple_of(BLOCK);
    let mut parts: Vec<_> =
        outputs.iter_mut().zip(widths).map(|(all, width)| all.chunks_mut(size * width)).collect();
    let pieces: Vec<(usize, Vec<&mut [f32]>)> = (0..rows)
        .step_by(size)
        .map(|first| (first, parts.iter_mut().flat_map(Iterator::next).collect()))
        .collect();
    let count = program.registers;
    pieces.into_par_iter().for_each(|(first, mut outputs)| {
        let (mut registers, mut starts) =
            (vec![[0.0; BLOCK]; count], vec![[0; BLOCK]; inputs.len()]);
        for block in (first..rows.min(first + size)).step_by(BLOCK) {
            // Lanes past the end repeat the last row, and are not stored.
            let row = |lane: usize| (block + lane).min(rows - 1);
            for (starts, &(_, width, selected)) in starts.iter_mut().zip(&inputs) {
                *starts = std::array::from_fn(|lane| {
                    width * selected.map_or(row(lane), |rows| rows[row(lane)] as usize)
                });
            }
            vectorized(
                #[inline(always)]
                || {
                    for &[op, own, a, b] in code {
                        let (own, a, b) = (own as usize, a as usize, b as usize);
                        registers[own] = match Op::ALL[op as usize] {
                            Op::Load => load(&inputs[a].0[b..], &starts[a]),
                            Op::Store => {
                                let cells = outputs[a][(block - first) * widths[a] + b..]
                                    .chunks_mut(widths[a]);
                                cells
                                    .zip(&registers[own])
                                    .for_each(|(cells, value)| cells[0] += value);
                                continue;
                            }
                            Op::Constant => [f32::from_bits(a as u32); BLOCK],
                            op => arithmetic(op, &registers[a], &registers[b]),
                        };
                    }
                },
            );
        }
    });
}

#[inline(always)]
fn load(values: &[f32], starts: &[usize; BLOCK]) -> Register {
    let mut register = [0.0; BLOCK];
    for lane in 0..BLOCK {
        register[lane] = values[starts[lane]];
    }
    register
}

#[inline(always)]
fn arithmetic(op: Op, a: &Register, b: &Register) -> Register {
    let mut register = [0.0; BLOCK];
    macro_rules! each {
        (|$a:ident, $b:pat_param| $value:expr) => {
            for lane in 0..BLOCK {
                let ($a, $b) = (a[lane], b[lane]);
                register[lane] = $value;
            }
        };
    }
    match op {
        Op::Add => each!(|a, b| a + b),
        Op::Subtract => each!(|a, b| a - b),
        Op::Multiply => each!(|a, b| a * b),
        Op::Divide => each!(|a, b| a / b),
        // A NaN in `a` stays.
        Op::Max => each!(|a, b| larger(b, a)),
        Op::Min => each!(|a, b| if b < a { b } else { a }),
        Op::Above => each!(|a, b| f32::from(a > b)),
        Op::Sqrt => each!(|a, _| a.sqrt()),
        Op::Exp => each!(|a, _| exp_bounded(if a > 80.0 { 80.0 } else { a })),
        Op::Ln => each!(|a, _| a.ln()),
        Op::Load | Op::Store | Op::Constant => unreachable!("these read no two registers"),
    }
    register
}
