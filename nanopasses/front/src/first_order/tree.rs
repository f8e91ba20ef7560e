//! The forms of the first-order languages. These comments are their specification.
//!
//! Like the [core languages](arrc_ir::Language), they are one tree with gates.

use super::types::{Operand, Type, Variable};
use crate::symbols::Name;
use arrc_ir::{Absent, FunctionKind, Gate, Mode, Operator, Origin, Origins, Parallelism, Present};
pub use arrc_syntax::tree::{Range, Step, Subscript};
use arrc_values::{Scalar, ScalarType, Signature};
use std::fmt::Debug;

pub trait Language: Debug + 'static {
    const NAME: &'static str;
    /// [`Operation::Match`].
    type Matches: Gate;
    /// [`Operation::Fallible`].
    type Fallible: Gate;
}

macro_rules! language {
    ($name:ident $text:literal: $matches:ident Matches, $fallible:ident Fallible) => {
        #[derive(Debug)]
        pub enum $name {}

        impl Language for $name {
            const NAME: &'static str = $text;
            type Matches = $matches;
            type Fallible = $fallible;
        }
    };
}

language!(Specialised "first-order with matches": Present Matches, Present Fallible);
language!(Branching "first-order": Absent Matches, Present Fallible);
language!(Guarded "first-order with checks": Absent Matches, Absent Fallible);

#[derive(Debug)]
pub struct Program<L: Language> {
    /// What the source calls each variable, if anything.
    pub names: Vec<Option<Name>>,
    pub origins: Origins,
    /// Indexed by [`FunctionId`].
    pub functions: Vec<Function<L>>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub usize);

#[derive(Debug)]
pub struct Entry {
    pub name: String,
    pub signature: Signature,
    pub function: FunctionId,
}

#[derive(Debug)]
pub struct Function<L: Language> {
    pub head: Head,
    pub body: Block<L>,
}

#[derive(Clone, Debug)]
pub struct Head {
    pub name: Name,
    pub convention: Convention,
    /// The parameters that come before the body's: the sizes that its types mention.
    pub sizes: Vec<Variable>,
    /// For each of the body's parameters, whether a call gives it up.
    pub consumes: Vec<bool>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Convention {
    /// It is closed, and has the shapes that its arguments have.
    Plain(FunctionKind),
    /// It takes and gives arrays of any shapes. It may mention what is in scope at its one call from outside.
    Recursive(Interface),
    /// It takes and gives arrays of any shapes, and is closed.
    Entry(Interface),
}

#[derive(Clone, Debug)]
pub struct Interface {
    pub parameters: Vec<Type>,
    pub result: Type,
}

#[derive(Debug)]
pub struct Block<L: Language> {
    pub parameters: Vec<Variable>,
    pub statements: Vec<Statement<L>>,
    pub result: Operand,
}

#[derive(Debug)]
pub struct Statement<L: Language> {
    pub variable: Variable,
    pub operation: Operation<L>,
    /// The tokens of the checks that must pass before it runs.
    pub guards: Vec<Variable>,
    pub origin: Origin,
}

#[derive(Debug)]
pub enum Operation<L: Language> {
    Simple(Simple),
    Nested(Box<Nested<Block<L>>>),
    /// Runs the first case whose pattern matches. One always does.
    Match {
        gate: L::Matches,
        subject: Operand,
        cases: Vec<(Pattern, Block<L>)>,
        ty: Type,
    },
    Fallible(L::Fallible, Safety, Box<Fallible>),
}

/// It binds nothing, since a case takes the parts of the subject as operands.
#[derive(Debug)]
pub enum Pattern {
    Any,
    Constant(Scalar),
    Record(Vec<(Name, Pattern)>),
    /// The constructor, its tag and a pattern for its payload.
    Constructor(Name, Scalar, Box<Pattern>),
}

/// What the attributes around an operation say of its checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Safety {
    Checked,
    /// The programmer is to be told of a check that the optimiser cannot decide.
    Watched,
    Unchecked,
}

/// The operations that the language demands checks for. The first four give a token, and no value.
#[derive(Debug)]
pub enum Fallible {
    /// A condition, and its text.
    Assert(Operand, String),
    /// The number of an array's rows.
    Count(Operand),
    /// The value must have the sizes of the type. In the complaint, `SHAPE` stands for its own and then for those.
    Fit {
        value: Operand,
        ty: Type,
        complaint: String,
    },
    /// Every position `offset + i₁ * stride₁ + ...` must be in the array, for each `[count, stride]`.
    Strides {
        array: Operand,
        offset: Operand,
        dimensions: Vec<[Operand; 2]>,
    },
    /// A division, a remainder or a power of integers.
    Arithmetic(Operator, ScalarType, [Operand; 2]),
    Range(ScalarType, Range<Operand>),
    /// Here and in an update, all subscripts are `i64`.
    Index(Operand, Vec<Subscript<Operand>>),
    Update {
        array: Operand,
        steps: Vec<Step<Operand>>,
        value: Operand,
    },
    Unflatten {
        array: Operand,
        shape: [Operand; 2],
    },
}

/// The operations without blocks. None checks its operands.
#[derive(Debug)]
pub enum Simple {
    /// With guards, every part of the value waits for them.
    Operand(Operand),
    /// The operand, of which only some part waits for the guards. That is enough for them to be checked.
    Anchor(Operand),
    Scalar(Operator, Vec<Operand>),
    /// `==` or `!=`, at any type.
    Compare {
        equal: bool,
        operands: [Operand; 2],
    },
    /// Fails unless the condition holds, and gives a token. In the text, each `{}` stands for the next value.
    Check {
        condition: Operand,
        text: String,
        values: Vec<Operand>,
    },
    /// A token that stands for the statement's guards.
    Token,
    /// The absent payloads have the sizes that the type gives.
    Construct {
        ty: Type,
        constructor: Name,
        payload: Vec<Operand>,
    },
    /// A value with the type's sizes, or 0 for any that it lacks.
    Blank(Type, Filling),
    BlankLike(Operand, Filling),
    /// The same value, with the type's names for its sizes.
    Coerce(Operand, Type),
    /// A tuple of arrays as an array of tuples, or the reverse.
    Regroup(Operand),
    Copy(Operand),
    Opaque(Operand),
    Trace(arrc_values::Caption, Operand),

    Bytes(Vec<u8>),
    /// An array of at least one row.
    Array(Vec<Operand>),
    Iota {
        start: Operand,
        step: Operand,
        count: Operand,
    },
    /// `iota`, where reverse mode is asked for the sensitivity of an `i64`, which may be this count.
    SensitiveIota(Operand),
    Replicate {
        count: Operand,
        row: Operand,
    },
    Concat([Operand; 2]),
    Transpose(Operand),
    /// Replaces the first `dimensions` of an array by others.
    Reshape {
        array: Operand,
        dimensions: usize,
        outer: Vec<Operand>,
    },
    /// The slice covers the leading dimensions.
    Index(Operand, Vec<Dimension>),
    /// Overwrites a slice of the part of an array that the fields lead to.
    Update {
        array: Operand,
        fields: Vec<Name>,
        slice: Vec<Dimension>,
        value: Operand,
    },
    Accumulate {
        accumulator: Operand,
        place: Dimension,
        value: Operand,
    },

    Call {
        function: FunctionId,
        sizes: Vec<Operand>,
        arguments: Vec<Operand>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Filling {
    Zeros,
    Unspecified,
}

#[derive(Clone, Debug)]
pub enum Dimension {
    At(Operand),
    Range {
        start: Operand,
        count: Operand,
        step: Operand,
    },
}

/// The operations with blocks.
#[derive(Debug)]
pub enum Nested<B> {
    /// The type gives the sizes on which the arms agree.
    If {
        condition: Operand,
        arms: [B; 2],
        ty: Option<Type>,
    },
    /// The type's hidden sizes may change between iterations. The body takes any counter, and then the carried value.
    /// With `levels` above 1, a counted loop becomes a nest of that many.
    Loop {
        form: LoopForm<B>,
        initial: Operand,
        ty: Type,
        body: B,
        levels: u8,
    },
    /// The body takes an index below the count, and then any accumulator that it is lent.
    Map {
        count: Operand,
        body: B,
        output: Output<B>,
        parallelism: Parallelism,
    },
    /// The body takes an accumulator for the target, and gives it back.
    WithAccumulator { target: Target<B>, body: B },
    /// Gives the function's result, which has the type, and the derivative.
    Derivative {
        mode: Mode,
        function: B,
        point: Operand,
        seed: Operand,
        ty: Type,
    },
    /// The rule takes the function's result, which has the type, and that result's adjoint.
    CustomRule {
        function: B,
        rule: B,
        point: Operand,
        ty: Type,
    },
}

#[derive(Debug)]
pub enum LoopForm<B> {
    For(Operand),
    /// The condition takes the carried value.
    While(B),
}

/// What a map does with the results of its body.
#[derive(Debug)]
pub enum Output<B> {
    /// They are the rows of an array, and have this type.
    Collect(Type),
    Reduce(Monoid<B>),
    Scan(Monoid<B>),
    /// Each is a pair of a position and a value.
    Write(Target<B>),
    /// Each is this accumulator, given back.
    Lend(Operand),
}

#[derive(Debug)]
pub struct Monoid<B> {
    pub operator: B,
    pub neutral: Operand,
    pub commutative: bool,
}

/// An array that is updated in parallel. With no monoid, an update overwrites.
#[derive(Debug)]
pub struct Target<B> {
    pub array: Operand,
    pub combine: Option<Monoid<B>>,
}

impl<L: Language> From<Simple> for Operation<L> {
    fn from(simple: Simple) -> Self {
        Self::Simple(simple)
    }
}

impl<L: Language> From<Nested<Block<L>>> for Operation<L> {
    fn from(nested: Nested<Block<L>>) -> Self {
        Self::Nested(nested.into())
    }
}
