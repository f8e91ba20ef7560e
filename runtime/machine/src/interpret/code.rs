//! The interpreter's code. A register is one word of a frame, and a vector has one for each lane.

use crate::routines::RoutineCall;
use arrc_plan::loops::Site;
use arrc_values::{ScalarFunction, ScalarType};

pub type Register = u32;
/// A position in a function's instructions.
pub type Label = u32;

pub struct Code {
    pub instructions: Vec<Instruction>,
    pub registers: usize,
    /// The registers that hold constants.
    pub constants: Vec<(Register, u64)>,
    pub parameters: Vec<Register>,
    pub results: Vec<Register>,
}

pub enum Instruction {
    Move {
        to: Register,
        from: Register,
    },
    /// On `i64`s, as `Multiply` and `Next` are.
    Add {
        to: Register,
        left: Register,
        right: Register,
    },
    Multiply {
        to: Register,
        left: Register,
        right: Register,
    },
    Apply {
        function: ScalarFunction,
        to: Register,
        operands: [Register; 3],
    },
    /// An operand's step is 1 for a vector, and 0 for a scalar.
    ApplyToLanes {
        function: ScalarFunction,
        lanes: u8,
        to: Register,
        operands: [Register; 3],
        steps: [u8; 3],
    },
    Any {
        to: Register,
        mask: Register,
        lanes: u8,
    },

    Length {
        to: Register,
        buffer: Register,
    },
    Load {
        width: u8,
        to: Register,
        buffer: Register,
        index: Register,
    },
    Store {
        width: u8,
        buffer: Register,
        index: Register,
        value: Register,
        combine: Option<ScalarFunction>,
    },
    /// Jumps unless this many elements lie in the buffer, from the index on.
    JumpUnlessInside {
        buffer: Register,
        index: Register,
        lanes: u8,
        target: Label,
    },
    Retain(Register),
    Release(Register),

    Jump(Label),
    JumpUnless {
        condition: Register,
        target: Label,
    },
    /// Adds 1 to the counter, and jumps if it is still below the end.
    Next {
        counter: Register,
        end: Register,
        target: Label,
    },
    Check {
        condition: Register,
        check: u32,
        values: Box<[(ScalarType, Register)]>,
    },
    Call(Box<Call>),
    Routine(Box<(RoutineCall, Vec<Register>, Vec<Register>)>),
    Return,
}

pub struct Call {
    pub function: u32,
    pub arguments: Vec<Register>,
    pub results: Vec<Register>,
    pub site: Site,
}
