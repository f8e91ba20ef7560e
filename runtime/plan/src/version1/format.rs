//! Format 1, exactly as it was stored. Nothing here may change, and nothing here names a live type.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Plan {
    pub hardware: Hardware,
    pub entries: Vec<Entry>,
    pub functions: Vec<Function>,
    pub kernels: Vec<Kernel>,
    pub checks: Vec<Check>,
}

#[derive(Deserialize)]
pub struct Hardware {
    pub native_i64: bool,
    pub native_f64: bool,
    #[serde(default)]
    pub subgroups: bool,
    pub storage_buffers: u32,
    pub workgroup_bytes: u32,
    pub schedule: Schedule,
    pub cuts_loops: bool,
}

#[derive(Deserialize)]
pub enum Schedule {
    Gpu,
    Cpu,
}

/// For each flat leaf, the function takes an `i64` for each dimension and then the value.
#[derive(Deserialize)]
pub struct Entry {
    pub name: String,
    pub signature: Signature,
    pub function: u32,
    /// The positions of the function's parameters that it may overwrite.
    pub consumes: Vec<u32>,
}

#[derive(Deserialize)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: ValueType,
}

#[derive(Deserialize)]
pub struct Parameter {
    pub name: String,
    pub ty: ValueType,
    pub consumed: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueType {
    Scalar(ScalarType),
    Array(Size, Box<ValueType>),
    Record(Vec<(String, ValueType)>),
    Sum(Vec<(String, Vec<ValueType>)>),
    Opaque(String, Box<ValueType>),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Size {
    Any,
    Constant(u64),
    Named(String),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScalarType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Scalar {
    pub ty: ScalarType,
    pub bits: u64,
}

/// Gives a macro the operators that name no type.
macro_rules! with_plain_operators {
    ($then:ident) => {
        $then! {
            Add Subtract Multiply Divide Modulo Quotient Remainder Power Min Max Negate Abs Sign And Or Xor Not
            ShiftLeft ShiftRight ShiftRightLogical MultiplyHigh PopCount LeadingZeros TrailingZeros Equal NotEqual
            Less LessEqual IsNan IsInf Sqrt Rsqrt Cbrt Exp Log Log2 Log10 Log1p Sin Cos Tan SinPi CosPi TanPi Asin
            Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Gamma LogGamma Digamma Erf Erfc Ceil Floor Trunc Round Atan2
            Hypot NextAfter CopySign Ldexp Fma Select
        }
    };
}
pub(super) use with_plain_operators;

macro_rules! declare_operators {
    ($($plain:ident)*) => {
        #[derive(Clone, Copy, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Operator {
            $($plain,)*
            Convert(ScalarType),
            Bitcast(ScalarType),
        }
    };
}
with_plain_operators!(declare_operators);

#[derive(Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

#[derive(Deserialize)]
pub struct Check {
    pub kind: CheckKind,
    pub pieces: Vec<String>,
    pub locations: Vec<Location>,
}

#[derive(Deserialize)]
pub enum CheckKind {
    Program,
    Limit,
}

#[derive(Deserialize)]
pub struct Kernel {
    pub name: String,
    pub location: Option<Location>,
    pub summary: String,
    pub can_fail: bool,
    pub slots: Vec<Access>,
    #[serde(default)]
    pub vector_slots: Vec<u32>,
    pub arrays: Vec<ArrayArgument>,
    pub source: String,
}

#[derive(Deserialize)]
pub enum Access {
    Read,
    ReadWrite,
}

#[derive(Deserialize)]
pub struct ArrayArgument {
    pub element: ScalarType,
    pub slot: u32,
    pub access: Access,
}

#[derive(Deserialize)]
pub struct Function {
    pub name: String,
    pub constant: bool,
    pub parameters: Vec<Register>,
    pub code: Vec<Instruction>,
}

/// Holds a scalar, or an array with its own shape.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct Register(pub u32);

#[derive(Clone, Copy, Deserialize)]
pub enum Operand {
    Register(Register),
    Constant(Scalar),
}

#[derive(Clone, Copy, Deserialize)]
pub enum Dimension {
    At(Operand),
    Range {
        start: Operand,
        count: Operand,
        step: Operand,
    },
}

#[derive(Deserialize)]
pub enum Instruction {
    /// Reads all operands, then writes all registers.
    Move {
        to: Vec<Register>,
        from: Vec<Operand>,
    },
    /// Empties registers.
    Release(Vec<Register>),
    Scalar {
        to: Register,
        operator: Operator,
        operands: Vec<Operand>,
    },
    Volume {
        to: Register,
        sizes: Vec<Operand>,
    },
    Check {
        condition: Operand,
        check: u32,
        values: Vec<Operand>,
    },
    Trace {
        label: String,
        values: Vec<Operand>,
    },
    Allocate {
        to: Register,
        element: ScalarType,
        shape: Vec<Operand>,
    },
    Literal {
        to: Register,
        element: ScalarType,
        shape: Vec<Operand>,
        elements: Vec<Operand>,
    },
    Slice {
        to: Register,
        array: Register,
        slice: Vec<Dimension>,
    },
    Transpose {
        to: Register,
        array: Register,
        permutation: Vec<u32>,
    },
    Reshape {
        to: Register,
        array: Register,
        shape: Vec<Operand>,
    },
    /// Gives 0 out of bounds.
    Read {
        to: Register,
        array: Register,
        indices: Vec<Operand>,
    },
    /// Fails out of bounds.
    Write {
        array: Register,
        indices: Vec<Operand>,
        value: Operand,
    },
    Copy {
        destination: Register,
        source: Operand,
    },
    Launch {
        kernel: u32,
        workgroups: Operand,
        scalars: Vec<Operand>,
        arrays: Vec<Register>,
    },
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
    /// Always a function's last instruction.
    Return(Vec<Operand>),
}
