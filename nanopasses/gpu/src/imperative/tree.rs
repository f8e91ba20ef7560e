//! Kernels. These comments are their specification.
//!
//! A [`Variable`] is defined once, and is in scope for the rest of its list of steps. A [`Cell`] is
//! mutable, in scope everywhere, and starts at zero. Positions in memory are `i32`s that count elements.

use arrc_ir::{Location, Operator, Scalar, ScalarType};

#[derive(Clone, Debug)]
pub struct Imperative {
    /// Complete but for its kernels.
    pub plan: arrc_plan::Plan,
    pub kernels: Vec<Kernel>,
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub name: String,
    pub location: Option<Location>,
    pub summary: String,
    /// The threads of a workgroup.
    pub threads: u32,
    /// The types of the scalars that a launch passes.
    pub scalars: Vec<ScalarType>,
    /// Whether the first of those estimates the work, by which the executor may cut a launch into several.
    pub is_divisible: bool,
    /// The device memories come in the order in which a launch passes their arrays.
    pub memories: Vec<Memory>,
    pub variables: Vec<ScalarType>,
    pub cells: Vec<ScalarType>,
    /// Variables that are known to lie from 0 up to and including a bound.
    pub natural: Vec<(Variable, i64)>,
    pub body: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Variable(Variable),
    Constant(Scalar),
}

#[derive(Clone, Copy, Debug)]
pub struct Memory {
    /// In device memory this gives only the width: a narrower value may be kept there too.
    pub element: ScalarType,
    pub space: Space,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Device {
        rank: usize,
    },
    Workgroup {
        length: u32,
    },
    /// Workgroup memory in three dimensions. A position has a byte for each index, with the last index lowest.
    Table {
        shape: [u32; 3],
    },
    /// The elements of a table that have this last index, and perhaps this first one. A position has a byte for
    /// each of the others. wgpu clamps every index but a constant, so reads of many sections at one position share
    /// their clamps, and neighbours in the last dimension can be one read.
    Section {
        table: MemoryId,
        first: Option<u32>,
        last: u32,
    },
    Private {
        length: u32,
    },
}

#[derive(Clone, Debug)]
pub enum Step {
    Define(Variable, Source),
    Set(Cell, Value),
    /// Loads four one-word elements of a device memory that the kernel never writes, from any positions.
    /// Where they are neighbours and aligned, that is one access.
    LoadFour {
        memory: MemoryId,
        positions: [Value; 4],
        cells: [Cell; 4],
    },
    Store {
        memory: MemoryId,
        position: Value,
        value: Value,
    },
    /// Combines the value into an element, by one of the operators that have native atomics.
    Atomic {
        operator: Operator,
        memory: MemoryId,
        position: Value,
        value: Value,
    },
    /// Atomically replaces an element, `old`, by what the body makes of it. The body may run many times.
    Exchange {
        memory: MemoryId,
        position: Value,
        old: Variable,
        body: Vec<Step>,
        new: Value,
    },
    If {
        condition: Value,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    For {
        counter: Variable,
        start: Value,
        end: Value,
        stride: Value,
        body: Vec<Step>,
    },
    /// Repeats until a `Break`.
    Loop(Vec<Step>),
    Break,
    /// Ends the thread. A kernel with barriers has none.
    Return,
    /// Waits for the workgroup, and makes its writes to workgroup memory visible to it.
    Barrier,
    /// The same for its writes to device memory.
    Fence,
    /// Notes that a check failed, with the `i64`s of its message. The thread goes on, so that it meets
    /// its barriers, and reports its first failure when it ends.
    Fail {
        check: u32,
        values: Vec<Value>,
    },
}

#[derive(Clone, Debug)]
pub enum Source {
    Apply(Operator, Vec<Value>),
    Get(Cell),
    Load(MemoryId, Value),
    /// Atomically combines a value into a `u32`, or swaps it when there is no operator, and gives what it held.
    Fetch {
        operator: Option<Operator>,
        memory: MemoryId,
        position: Value,
        value: Value,
    },
    /// One of the launch's scalars.
    Scalar(usize),
    /// The offset (0) or a stride (from 1) of the array in a device memory.
    Layout(MemoryId, usize),
    /// The number of the workgroup, a `u32`.
    Group,
    /// The number of the thread in its workgroup, a `u32`.
    Lane,
    /// A `u32` that tells where the thread stands among the subgroups.
    Subgroup(Subgroup),
    /// The values of all threads of the subgroup, combined. It follows a barrier, so that they are all there.
    Total(Operator, Value),
    /// A `u32` zero that the driver cannot see through.
    Zero,
    /// Whether this thread or an earlier kernel has failed, so that values may be nonsense.
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subgroup {
    /// How many the workgroup has.
    Count,
    /// Which of them the thread is in.
    Number,
    /// The thread's number within it.
    Lane,
}

impl Kernel {
    pub fn type_of(&self, value: Value) -> ScalarType {
        match value {
            Value::Variable(variable) => self.variables[variable.0 as usize],
            Value::Constant(constant) => constant.ty(),
        }
    }

    pub fn memory(&self, memory: MemoryId) -> Memory {
        self.memories[memory.0 as usize]
    }
}

impl Variable {
    /// The variable as the analyses know it.
    pub fn name(self) -> arrc_analyses::Name {
        arrc_analyses::Name(self.0)
    }
}

impl Value {
    pub fn name(self) -> Option<arrc_analyses::Name> {
        if let Self::Variable(variable) = self {
            Some(variable.name())
        } else {
            None
        }
    }

    pub fn constant(self) -> Option<Scalar> {
        match self {
            Self::Variable(_) => None,
            Self::Constant(constant) => Some(constant),
        }
    }

    pub fn integer(self) -> Option<i128> {
        self.constant()?.integer()
    }
}

impl From<Variable> for Value {
    fn from(variable: Variable) -> Self {
        Self::Variable(variable)
    }
}

impl From<Scalar> for Value {
    fn from(constant: Scalar) -> Self {
        Self::Constant(constant)
    }
}

macro_rules! constants {
    ($($rust:ty => $ty:ident),*) => {$(
        impl From<$rust> for Value {
            fn from(constant: $rust) -> Self {
                Self::Constant(Scalar::from_i64(ScalarType::$ty, constant.into()))
            }
        }
    )*};
}

constants!(bool => Bool, i32 => I32, u32 => U32, i64 => I64);

/// Lists the values that a step reads, not those inside its lists of steps.
macro_rules! operands {
    ($step:expr, $iter:ident) => {
        match $step {
            Step::Define(_, Source::Apply(_, values)) | Step::Fail { values, .. } => {
                values.$iter().collect()
            }
            Step::Define(_, Source::Load(_, value) | Source::Total(_, value))
            | Step::Set(_, value)
            | Step::If {
                condition: value, ..
            } => {
                vec![value]
            }
            Step::Define(
                _,
                Source::Fetch {
                    position, value, ..
                },
            )
            | Step::Store {
                position, value, ..
            }
            | Step::Atomic {
                position, value, ..
            }
            | Step::Exchange {
                position,
                new: value,
                ..
            } => vec![position, value],
            Step::LoadFour { positions, .. } => positions.$iter().collect(),
            Step::For {
                start, end, stride, ..
            } => vec![start, end, stride],
            _ => Vec::new(),
        }
    };
}

macro_rules! lists {
    ($step:expr) => {
        match $step {
            Step::If {
                then, otherwise, ..
            } => vec![then, otherwise],
            Step::Exchange { body, .. } | Step::For { body, .. } | Step::Loop(body) => vec![body],
            _ => Vec::new(),
        }
    };
}

impl Step {
    pub fn operands(&self) -> Vec<&Value> {
        operands!(self, iter)
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Value> {
        operands!(self, iter_mut)
    }

    pub fn lists(&self) -> Vec<&Vec<Step>> {
        lists!(self)
    }

    pub fn lists_mut(&mut self) -> Vec<&mut Vec<Step>> {
        lists!(self)
    }
}

/// Visits the steps at every depth, each before those inside it.
pub fn for_each_step<'a>(steps: &'a [Step], visit: &mut dyn FnMut(&'a Step)) {
    for step in steps {
        visit(step);
        step.lists()
            .into_iter()
            .for_each(|list| for_each_step(list, visit));
    }
}

pub fn for_each_step_mut(steps: &mut [Step], visit: &mut dyn FnMut(&mut Step)) {
    for step in steps {
        visit(step);
        step.lists_mut()
            .into_iter()
            .for_each(|list| for_each_step_mut(list, visit));
    }
}

pub fn any_step(steps: &[Step], test: impl Fn(&Step) -> bool) -> bool {
    let mut found = false;
    for_each_step(steps, &mut |step| found |= test(step));
    found
}
