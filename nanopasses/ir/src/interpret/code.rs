//! The interpreter's flat code.
//!
//! Every variable has a slot of its own for the whole run, and a function's slots are contiguous. Only
//! a recursive call has to save them.

use crate::{Origin, Origins, ScalarType};
use arrc_values::ScalarFunction;
use std::{ops::Range, sync::Arc};

/// A slot that holds a scalar's bits.
pub type Register = u32;
/// A slot that holds a view of an array.
pub type ArraySlot = u32;
/// A position in the code.
pub type Label = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Scalar(Register),
    Array(ArraySlot),
    /// Tokens and accumulators carry no data.
    Nothing,
}

#[derive(Debug, Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// The source of each instruction.
    pub sources: Vec<Origin>,
    pub origins: Origins,
    /// What the registers hold at the start: the constants.
    pub registers: Vec<u64>,
    pub array_slots: usize,
    pub routines: Vec<Routine>,
    pub entries: Vec<(String, usize)>,
}

#[derive(Debug)]
pub struct Routine {
    pub start: Label,
    pub parameters: Vec<Typed>,
    pub results: Vec<Typed>,
    pub registers: Range<usize>,
    pub arrays: Range<usize>,
    /// Whether its results are computed once and kept.
    pub constant: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Typed {
    pub slot: Slot,
    pub element: ScalarType,
    pub rank: usize,
}

/// The instructions that inner loops are made of. They are kept small, and cannot allocate.
#[derive(Debug)]
pub enum Instruction {
    Apply {
        function: ScalarFunction,
        to: Register,
        operands: [Register; 3],
    },
    Move {
        to: Register,
        from: Register,
    },
    Jump(Label),
    JumpUnless {
        condition: Register,
        target: Label,
    },
    JumpIf {
        condition: Register,
        target: Label,
    },
    /// Zeroes the counter, and jumps if the loop is empty.
    Enter {
        counter: Register,
        bound: Register,
        target: Label,
    },
    /// Counts, and jumps back while below the bound.
    Next {
        counter: Register,
        bound: Register,
        target: Label,
    },
    /// Jumps unless the index is within that dimension of the array.
    Guard {
        array: ArraySlot,
        dimension: u32,
        index: Register,
        target: Label,
    },
    Load1 {
        to: Register,
        array: ArraySlot,
        index: Register,
    },
    Load2 {
        to: Register,
        array: ArraySlot,
        indices: [Register; 2],
    },
    Load {
        to: Register,
        array: ArraySlot,
        indices: Box<[Register]>,
    },
    Store1 {
        array: ArraySlot,
        index: Register,
        from: Register,
    },
    Store {
        array: ArraySlot,
        indices: Box<[Register]>,
        from: Register,
    },
    Check {
        condition: Register,
        message: Box<[Piece]>,
    },
    Bulk(Box<Bulk>),
}

/// The instructions on whole arrays and calls.
#[derive(Debug)]
pub enum Bulk {
    Alias {
        to: ArraySlot,
        from: ArraySlot,
    },
    Allocate {
        to: ArraySlot,
        element: ScalarType,
        shape: Vec<Register>,
    },
    /// Dimensions past the end of `cuts` are taken whole.
    Slice {
        to: ArraySlot,
        from: ArraySlot,
        cuts: Vec<Cut>,
    },
    Transpose {
        to: ArraySlot,
        from: ArraySlot,
        permutation: Vec<usize>,
    },
    Reshape {
        to: ArraySlot,
        from: ArraySlot,
        shape: Vec<Register>,
    },
    Copy {
        to: ArraySlot,
        from: ArraySlot,
    },
    /// Overwrites the elements, repeating `from` over the leading dimensions that it lacks.
    Assign {
        to: ArraySlot,
        from: Slot,
    },
    /// These two fill an array that was just allocated.
    Iota {
        to: ArraySlot,
        start: Register,
        step: Register,
    },
    Constants {
        to: ArraySlot,
        bytes: Vec<u8>,
    },
    /// Lets go of arrays that nothing will read again.
    Release(Vec<ArraySlot>),
    Trace {
        label: Arc<str>,
        values: Vec<Typed>,
    },
    Call {
        routine: usize,
        arguments: Vec<Slot>,
        results: Vec<Slot>,
    },
    Return,
}

#[derive(Clone, Copy, Debug)]
pub enum Cut {
    At(Register),
    Range { start: Register, count: Register, step: Register },
}

#[derive(Debug)]
pub enum Piece {
    Text(Arc<str>),
    Value(Register, ScalarType),
}
