//! The instructions of the host. The compiler guards each with whatever checks the language demands.
//! A read that needs no check may be moved to where it is out of bounds and its value unused, so such a read
//! gives zeros. Writing an element out of bounds (under `#[unsafe]`) is a failure.

use arrc_values::{Operator, Scalar, ScalarType};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Register(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operand {
    Register(Register),
    Constant(Scalar),
}

/// What a slice takes from one dimension. All operands are `i64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dimension {
    At(Operand),
    Range { start: Operand, count: Operand, step: Operand },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Instruction {
    /// Reads all operands, then writes all registers. Arrays are shared, not copied.
    Move {
        to: Vec<Register>,
        from: Vec<Operand>,
    },
    /// Empties registers. A buffer that no register holds any more is free for reuse.
    Release(Vec<Register>),
    Scalar {
        to: Register,
        operator: Operator,
        operands: Vec<Operand>,
    },
    /// The number of points in a space, in which a negative size counts as 0. It stops growing at 2^62.
    Volume {
        to: Register,
        sizes: Vec<Operand>,
    },
    /// Fails unless the condition holds. A failure in an earlier kernel is reported in preference.
    Check {
        condition: Operand,
        check: u32,
        values: Vec<Operand>,
    },
    Trace {
        label: String,
        values: Vec<Operand>,
    },

    /// A new row-major array with unspecified contents.
    Allocate {
        to: Register,
        element: ScalarType,
        shape: Vec<Operand>,
    },
    /// A new row-major array of these scalars.
    Literal {
        to: Register,
        element: ScalarType,
        shape: Vec<Operand>,
        elements: Vec<Operand>,
    },
    /// A view of part of an array, with one entry for each of its dimensions and at least one range.
    Slice {
        to: Register,
        array: Register,
        slice: Vec<Dimension>,
    },
    /// A view whose dimension `d` is dimension `permutation[d]` of the array.
    Transpose {
        to: Register,
        array: Register,
        permutation: Vec<u32>,
    },
    /// The same elements, row-major without gaps, in a new shape: a view if the array is laid out like
    /// that already, and otherwise a copy.
    Reshape {
        to: Register,
        array: Register,
        shape: Vec<Operand>,
    },
    Read {
        to: Register,
        array: Register,
        indices: Vec<Operand>,
    },
    Write {
        array: Register,
        indices: Vec<Operand>,
        value: Operand,
    },
    /// Overwrites the whole destination, which does not overlap the source. The source has the
    /// destination's trailing dimensions (a scalar has none) and is repeated over the others.
    Copy {
        destination: Register,
        source: Operand,
    },
    /// Runs a kernel in `workgroups` (an `i64`) workgroups; with none, it does nothing.
    Launch {
        kernel: u32,
        workgroups: Operand,
        scalars: Vec<Operand>,
        arrays: Vec<Register>,
    },

    /// Continues at a position in the function's code.
    Jump(u32),
    JumpUnless {
        condition: Operand,
        target: u32,
    },
    Call {
        function: u32,
        arguments: Vec<Operand>,
        results: Vec<Register>,
    },
    Return(Vec<Operand>),
}
