//! The Loops language. These comments are its specification.
//!
//! It is typed and structured, with no jumps, and each variable is bound once. Memory is a flat *buffer*
//! of elements, which lives for as long as a variable refers to it. Shapes and strides are ordinary
//! arithmetic, so there are no arrays: only a routine's argument gathers them into a [`View`].
//!
//! No program can touch memory outside its buffers, whatever its indices.

use arrc_values::{Array, Caption, Operator, Scalar, ScalarType};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Variable(pub u32);

/// A position in the plan's table of places in the source. The default is an unknown place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Scalar(ScalarType),
    /// This many lanes, a multiple of 4 up to [`MOST_LANES`], of a type that [has vectors](has_vectors).
    Vector(ScalarType, u8),
    Buffer(ScalarType),
}

pub const MOST_LANES: u8 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Operand {
    #[serde(rename = "v")]
    Variable(Variable),
    #[serde(rename = "c")]
    Constant(Scalar),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// A constant has no parameters and runs once: later calls give the same results.
    pub constant: bool,
    /// The type of each variable.
    pub types: Vec<Type>,
    /// Takes and gives scalars and buffers.
    pub body: Block,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Block {
    pub parameters: Vec<Variable>,
    pub statements: Vec<Statement>,
    pub results: Vec<Operand>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Statement {
    pub results: Vec<Variable>,
    pub expression: Expression,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expression {
    /// If the result is a vector, this goes lane by lane, and a scalar operand serves every lane.
    Apply(Operator, Vec<Operand>),
    /// The vector of these scalars.
    Pack(Vec<Operand>),
    /// One lane, or from a multiple of 4 on, as many as the result has.
    Lane(Variable, u8),
    /// In each lane, the lanes up to it combined by an associative operator. They are not `bool`s.
    Prefixes(Operator, Variable),
    /// Whether any lane of a vector of `bool` is true.
    Any(Variable),

    /// The number of elements in a buffer.
    Length(Variable),
    /// The element at an `i64` index, or some element if that is out of bounds. A vector's lanes are
    /// consecutive elements; it is loaded only in a sweep, and leaves that if it is out of bounds.
    Load { buffer: Variable, index: Operand },
    /// Overwrites elements, or with an operator combines the value into them. Out of bounds, a scalar is
    /// a failure, and a vector leaves its sweep.
    Store {
        buffer: Variable,
        index: Operand,
        value: Operand,
        combine: Option<Operator>,
    },

    /// Fails unless the condition holds. A failure in an earlier kernel is reported in preference.
    Check {
        condition: Operand,
        check: u32,
        values: Vec<Operand>,
    },
    If {
        condition: Operand,
        then: Block,
        otherwise: Block,
    },
    /// Does nothing. It says that its block seldom runs.
    Seldom,
    /// The body takes a counter, of any integer type, and the values that it carries.
    ///
    /// With `combine`, the iterations may run in any order, or together: none reads what another stores,
    /// and one may begin again, as long as it has not combined a value into memory.
    /// The carried values are then totals, which start from their neutral elements. `combine` takes two
    /// lists of them, and gives one. If it is empty instead, the carried values go from each iteration to
    /// the next, but float sums and products of them may be regrouped.
    For {
        start: Operand,
        end: Operand,
        initial: Vec<Operand>,
        body: Block,
        combine: Option<Block>,
        site: Site,
    },
    /// Runs while the first carried value, a `bool`, is true.
    While { initial: Vec<Operand>, body: Block },
    /// A loop that takes `lanes` steps of an `i64` counter at a time, for as long as they all lie below
    /// `end` and nothing leaves it. It gives the counter and the carried values with which the first
    /// unfinished iteration began. It binds no buffer, and holds no other sweep.
    Sweep {
        start: Operand,
        end: Operand,
        lanes: u8,
        initial: Vec<Operand>,
        body: Block,
        site: Site,
    },
    /// Leaves the sweep around it, unless the condition holds.
    Assume(Operand),
    /// In the rest of the sweep's text a vector that is out of bounds does not leave: a load gives any
    /// values, and a store fails.
    Commit,
    /// Runs the body for each `i64` below `tasks`, on any threads. If several fail, the lowest is reported.
    /// Nothing in it involves a device or a trace.
    Parallel {
        tasks: Operand,
        body: Block,
        site: Site,
    },

    Call {
        function: u32,
        arguments: Vec<Operand>,
        site: Site,
    },
    Routine {
        routine: Routine,
        arguments: Vec<Argument>,
        site: Site,
    },

    /// Adds a reference to a buffer. Only the machine counts references, as it loads a plan.
    #[serde(skip)]
    Retain(Variable),
    #[serde(skip)]
    Release(Variable),
}

/// What the machine has in its library.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Routine {
    /// From a shape, a buffer with unspecified contents.
    Allocate(Home),
    /// A new buffer that holds these elements.
    Constants(Array),
    /// From sizes, the number of points in their space. A negative size counts as 0, and it stops at 2^62.
    Volume,
    /// Overwrites an array with a scalar or another array, which is repeated over the leading dimensions
    /// that it lacks. Both may be on either side.
    Copy,
    /// Brings an array to the host. Where a plan uses a device, this comes before any load or store.
    Fetch {
        to_write: bool,
    },
    /// Overwrites a matrix of `f32` or `f64` with the product of two others. If it `absorbs`, 0 times
    /// anything is 0.
    Product {
        absorbs: bool,
    },
    Trace(Caption),
    /// Prints what a kernel with these traces has left in its [journal](crate::journal).
    Journal(Vec<crate::journal::Trace>),
    /// For a profile: a stretch of code starts here, and lasts until the `Leave` that matches.
    Enter(Activity),
    Leave,
    /// Runs this kernel. It takes the number of workgroups, an `i64`, then scalars, then arrays.
    Launch(u32),
    /// Runs this nest on a device, if that pays. It takes its work, depth and launches as `f64`s, then its
    /// arguments. It gives whether it ran, then the results: an array as a buffer and an offset, row-major.
    Offload(u32),
}

/// What a stretch of code does. A map with several outputs counts as the last of them here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Activity {
    Map,
    Reduce,
    Scan,
    Scatter,
    Histogram,
    Accumulate,
    Copy,
    Loop,
    Call,
}

impl Activity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Map => "map",
            Self::Reduce => "reduce",
            Self::Scan => "scan",
            Self::Scatter => "scatter",
            Self::Histogram => "hist",
            Self::Accumulate => "accumulate",
            Self::Copy => "copy",
            Self::Loop => "loop",
            Self::Call => "call",
        }
    }
}

/// Where a new buffer starts its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Home {
    Host,
    /// On the side that first writes to it.
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Argument {
    Scalar(Operand),
    Array(View),
}

/// An array within a buffer. All operands are `i64`s that count elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct View {
    pub buffer: Variable,
    pub offset: Operand,
    pub axes: Vec<Axis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Axis {
    pub extent: Operand,
    pub stride: Operand,
}

/// Whether there are vectors of this type.
pub fn has_vectors(ty: ScalarType) -> bool {
    ty != ScalarType::F16
}

/// Whether processors apply the operator to whole vectors of this type, and not lane by lane.
pub fn is_vector_operator(operator: Operator, ty: ScalarType) -> bool {
    use {Operator::*, ScalarType::*};
    has_vectors(ty)
        && has_vectors(operator.result_type(ty))
        && match operator {
            And | Or | Xor | Not | Equal | NotEqual | Select | Bitcast(_) => true,
            Add | Subtract | Multiply | Min | Max | Negate | Abs | Less | LessEqual => ty != Bool,
            ChainMultiply | Divide | Sqrt | Ceil | Floor | Trunc | Round | Fma | IsNan | IsInf
            | CopySign => ty.is_float(),
            // The count must be a scalar.
            ShiftLeft | ShiftRight | ShiftRightLogical => true,
            Convert(to) => match (ty, to) {
                (F64, F32) | (F32, F64 | I32) => true,
                (F32 | F64, _) | (I64 | U64, F32 | F64) | (_, Bool) => false,
                _ => true,
            },
            _ => false,
        }
}

/// Whether the operator is associative and commutative, but for rounding.
pub fn is_associative(operator: Operator) -> bool {
    use Operator::*;
    matches!(operator, Add | Multiply | Min | Max | And | Or | Xor)
}

impl Variable {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Type {
    pub const INDEX: Self = Self::Scalar(ScalarType::I64);
    pub const BOOL: Self = Self::Scalar(ScalarType::Bool);

    pub fn element(self) -> ScalarType {
        let (Self::Scalar(element) | Self::Vector(element, _) | Self::Buffer(element)) = self;
        element
    }

    pub fn lanes(self) -> Option<u8> {
        if let Self::Vector(_, lanes) = self {
            Some(lanes)
        } else {
            None
        }
    }

    pub fn is_buffer(self) -> bool {
        matches!(self, Self::Buffer(_))
    }
}

impl Operand {
    pub fn variable(self) -> Option<Variable> {
        if let Self::Variable(variable) = self {
            Some(variable)
        } else {
            None
        }
    }

    pub fn constant(self) -> Option<Scalar> {
        if let Self::Constant(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// The value of an integer or `bool` constant.
    pub fn integer(self) -> Option<i128> {
        self.constant()?.integer()
    }

    pub fn ty(self, types: &[Type]) -> Type {
        match self {
            Self::Variable(variable) => types[variable.index()],
            Self::Constant(value) => Type::Scalar(value.ty()),
        }
    }
}

impl From<Variable> for Operand {
    fn from(variable: Variable) -> Self {
        Self::Variable(variable)
    }
}

impl From<Scalar> for Operand {
    fn from(value: Scalar) -> Self {
        Self::Constant(value)
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Self {
        Self::Constant(value.into())
    }
}

impl From<bool> for Operand {
    fn from(value: bool) -> Self {
        Self::Constant(value.into())
    }
}

impl View {
    pub fn shape(&self) -> Vec<Operand> {
        self.axes.iter().map(|axis| axis.extent).collect()
    }
}

/// The variables, as operands.
pub fn operands(variables: &[Variable]) -> Vec<Operand> {
    variables.iter().copied().map(Operand::Variable).collect()
}
