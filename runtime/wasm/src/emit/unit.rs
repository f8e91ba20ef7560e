//! One function of the module, while it is written.

use arrc_values::{Scalar, ScalarType};
use wasm_encoder::{BlockType, BranchHint, Function, InstructionSink, MemArg, ValType};

pub const PARAMETERS: [ValType; 4] = [ValType::I32, ValType::I32, ValType::I32, ValType::I64];
pub const CONTEXT: u32 = 0;
pub const WORDS: u32 = 1;
pub const FRAME: u32 = 2;
/// How many more iterations a loop's function may take.
pub const BUDGET: u32 = 3;

/// Something that can be pushed any number of times.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    Local(u32, ValType),
    /// At this offset in the frame.
    Frame(u32, ValType),
    Constant(Scalar),
}

/// A block or a loop, by how many are around it.
#[derive(Clone, Copy)]
pub struct Label(u32);

pub struct Body {
    pub function: Function,
    pub hints: Vec<BranchHint>,
}

#[derive(Default)]
pub struct Unit {
    /// Runs before the rest, and sets the vector constants. Hosts do not take those out of loops.
    prologue: Vec<u8>,
    constants: Vec<(i128, Value)>,
    bytes: Vec<u8>,
    locals: Vec<ValType>,
    free: Vec<Value>,
    /// Locals that are free again after this statement.
    temporaries: Vec<Value>,
    depth: u32,
    /// Where there is a branch that is nearly always taken, or nearly never.
    hints: Vec<(usize, bool)>,
}

/// An integer of under 32 bits is extended as its type says. A `bool` is 0 or 1, and an `f16` its bits.
pub fn machine_type(ty: ScalarType) -> ValType {
    match ty {
        ScalarType::F32 => ValType::F32,
        ScalarType::F64 => ValType::F64,
        ScalarType::I64 | ScalarType::U64 => ValType::I64,
        _ => ValType::I32,
    }
}

pub fn at(offset: usize) -> MemArg {
    MemArg {
        offset: offset as u64,
        align: 0,
        memory_index: 0,
    }
}

impl Value {
    pub fn ty(self) -> ValType {
        match self {
            Self::Local(_, ty) | Self::Frame(_, ty) => ty,
            Self::Constant(value) => machine_type(value.ty()),
        }
    }
}

impl Unit {
    pub fn code(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.bytes)
    }

    fn new_local(&mut self, ty: ValType) -> Value {
        self.locals.push(ty);
        Value::Local((PARAMETERS.len() + self.locals.len() - 1) as u32, ty)
    }

    pub fn local(&mut self, ty: ValType) -> Value {
        match self.free.iter().rposition(|local| local.ty() == ty) {
            Some(position) => self.free.swap_remove(position),
            None => self.new_local(ty),
        }
    }

    /// Lets other values have these locals.
    pub fn discard(&mut self, values: &[Value]) {
        self.free.extend(
            values
                .iter()
                .filter(|value| matches!(value, Value::Local(..))),
        );
    }

    /// Pops a value, which can be pushed until the statement ends.
    pub fn keep(&mut self, ty: ValType) -> Value {
        let local = self.local(ty);
        self.pop(local);
        *self.temporaries.push_mut(local)
    }

    pub fn temporaries(&self) -> usize {
        self.temporaries.len()
    }

    /// Frees all the temporaries but this many.
    pub fn forget_temporaries(&mut self, kept: usize) {
        self.free.extend(self.temporaries.drain(kept..));
    }

    pub fn vector_constant(&mut self, bits: i128) -> Value {
        if let Some((_, known)) = self.constants.iter().find(|(own, _)| *own == bits) {
            return *known;
        }
        let local = self.new_local(ValType::V128);
        let index = (PARAMETERS.len() + self.locals.len() - 1) as u32;
        InstructionSink::new(&mut self.prologue)
            .v128_const(bits)
            .local_set(index);
        self.constants.push((bits, local));
        local
    }

    pub fn push(&mut self, value: Value) -> InstructionSink<'_> {
        let mut code = self.code();
        match value {
            Value::Local(index, _) => code.local_get(index),
            Value::Frame(offset, ty) => {
                let place = at(offset as usize);
                code.local_get(FRAME);
                match ty {
                    ValType::I32 => code.i32_load(place),
                    ValType::I64 => code.i64_load(place),
                    ValType::F32 => code.f32_load(place),
                    ValType::F64 => code.f64_load(place),
                    _ => code.v128_load(place),
                }
            }
            Value::Constant(value) => match machine_type(value.ty()) {
                ValType::F32 => code.f32_const(f32::from_bits(value.bits() as u32).into()),
                ValType::F64 => code.f64_const(f64::from_bits(value.bits()).into()),
                ValType::I64 => code.i64_const(value.bits() as i64),
                _ => code.i32_const(
                    value
                        .integer()
                        .map_or(value.bits() as i32, |whole| whole as i32),
                ),
            },
        };
        code
    }

    pub fn push_all(&mut self, values: &[Value]) -> InstructionSink<'_> {
        for value in values {
            self.push(*value);
        }
        self.code()
    }

    pub fn pop(&mut self, place: Value) {
        match place {
            Value::Local(index, _) => _ = self.code().local_set(index),
            Value::Frame(offset, ty) => {
                let (local, place) = (self.local(ty), at(offset as usize));
                self.pop(local);
                self.free.push(local);
                self.code().local_get(FRAME);
                let mut code = self.push(local);
                match ty {
                    ValType::I32 => code.i32_store(place),
                    ValType::I64 => code.i64_store(place),
                    ValType::F32 => code.f32_store(place),
                    ValType::F64 => code.f64_store(place),
                    _ => code.v128_store(place),
                };
            }
            Value::Constant(_) => unreachable!("a constant is no place"),
        }
    }

    /// Reads all the values before it writes any place.
    pub fn assign(&mut self, places: &[Value], values: &[Value]) {
        self.push_all(values);
        places.iter().rev().for_each(|place| self.pop(*place));
    }

    fn opened(&mut self) -> Label {
        self.depth += 1;
        Label(self.depth)
    }

    pub fn block(&mut self) -> Label {
        self.code().block(BlockType::Empty);
        self.opened()
    }

    pub fn repeat(&mut self) -> Label {
        self.code().loop_(BlockType::Empty);
        self.opened()
    }

    /// Opens an `if`, which pops its condition. `usually` is what that nearly always is.
    pub fn branch(&mut self, result: Option<ValType>, usually: Option<bool>) {
        self.hints
            .extend(usually.map(|taken| (self.bytes.len(), taken)));
        self.code()
            .if_(result.map_or(BlockType::Empty, BlockType::Result));
        self.opened();
    }

    pub fn end(&mut self) {
        self.depth -= 1;
        self.code().end();
    }

    /// Pops a condition.
    pub fn jump_if(&mut self, Label(label): Label, usually: Option<bool>) {
        self.hints
            .extend(usually.map(|taken| (self.bytes.len(), taken)));
        let distance = self.depth - label;
        self.code().br_if(distance);
    }

    /// Pops a position among the labels.
    pub fn jump_among(&mut self, labels: &[Label], Label(otherwise): Label) {
        let depth = self.depth;
        self.code().br_table(
            labels.iter().map(|Label(label)| depth - label),
            depth - otherwise,
        );
    }

    pub fn finish(mut self) -> Body {
        self.code().end();
        let mut function = Function::new_with_locals_types(self.locals);
        let start = function.raw(self.prologue).byte_len();
        function.raw(self.bytes);
        let hint = |&(offset, taken): &(usize, bool)| BranchHint {
            branch_func_offset: (start + offset) as u32,
            branch_hint_value: taken.into(),
        };
        Body {
            function,
            hints: self.hints.iter().map(hint).collect(),
        }
    }
}
