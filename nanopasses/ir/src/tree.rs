//! The skeleton that all core languages share. These comments are its specification.
//!
//! A program is in A-normal form. Only two things bind variables: a [`Statement`] and the parameters of
//! a [`Block`]. A variable's type is in [`Names`], and may mention sizes that are in scope or that are
//! bound in the same list as the variable itself; that is how a branch, loop or call returns an array
//! whose size is not known beforehand.
//!
//! No operation checks its operands. A [`Check`](Expression::Check) before it does, and yields a token
//! that the operation lists among its guards. An operation whose check was left out (`#[unsafe]`) has an
//! unspecified result when the check would have failed, but never touches memory outside the program's.
//!
//! An array result is fresh unless its form says that it *aliases* an operand.

use crate::language::Language;
use crate::names::Names;
use crate::origin::{Origin, Origins};
use crate::types::{Atom, Name};
use arrc_values::{Caption, Operator, Scalar};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Program<L: Language> {
    pub names: Names,
    pub origins: Origins,
    /// Indexed by [`FunctionId`].
    pub functions: Vec<Function<L>>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub u32);

impl FunctionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A function that the outside can call.
///
/// For each flat leaf of the signature's parameters, in order, the function takes one `i64` for each
/// dimension and then the value. It checks for itself that the sizes agree. Its results follow the same
/// convention. The caller gives up the arguments that the function consumes.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub signature: arrc_values::Signature,
    pub function: FunctionId,
}

/// A closed, first-order function. It neither takes nor returns accumulators or tokens.
#[derive(Clone, Debug, PartialEq)]
pub struct Function<L: Language> {
    pub name: Arc<str>,
    pub kind: FunctionKind,
    pub body: Block<L>,
    /// The positions of the parameters that a call consumes.
    pub consumes: Vec<usize>,
    pub results: Vec<FunctionResult>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Ordinary,
    /// Marked `#[inline]`.
    Inline,
    /// Marked `#[noinline]`.
    NoInline,
    /// A top-level value: it has no parameters and is evaluated once. Its results cannot be consumed,
    /// and a call of it may be moved out of any branch or loop.
    Constant,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FunctionResult {
    /// Carries the result's type, whose sizes are constants, parameters and other results.
    pub name: Name,
    /// The positions of the parameters that it may alias.
    pub aliases: Vec<usize>,
    /// The positions of the other results that it may alias.
    pub shares: Vec<usize>,
}

/// A function's body, a branch, a loop's body or an operator.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Block<L: Language> {
    pub parameters: Vec<Name>,
    pub statements: Vec<Statement<L>>,
    pub results: Vec<Atom>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Statement<L: Language> {
    /// One name for each result, and never none: the first identifies the statement.
    pub names: Vec<Name>,
    pub expression: Expression<L>,
    /// The tokens of the checks that must pass before it runs.
    pub guards: Vec<Name>,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expression<L: Language> {
    /// The operand itself, which it aliases. With guards, this ties a value to a check.
    Atom(Atom),
    /// As `Atom`, but no pass looks through it.
    Opaque(Atom),
    /// Prints the values, and aliases them one for one.
    Trace {
        caption: Arc<Caption>,
        values: Vec<Atom>,
    },
    Scalar(Operator, Vec<Atom>),
    /// Fails with the message unless the condition holds, and yields a token.
    Check {
        kind: CheckKind,
        condition: Atom,
        message: Vec<MessagePart>,
    },

    /// An array with the given rows.
    Literal(Vec<Atom>),
    /// An array of constants in row-major order, with the shape of its type.
    Constants(Arc<[Scalar]>),
    /// An array with the shape of its type, and unspecified contents.
    Blank,
    /// `start`, `start + step` and so on, of an integer type. Its type gives the length.
    Iota {
        start: Atom,
        step: Atom,
    },
    /// The value, repeated over the leading dimensions that the result's type has and its own has not.
    Replicate(Atom),
    Copy(Name),
    /// The arrays joined along their outer dimension. Its type gives the total length.
    Concat(Vec<Name>),

    /// An element, or a slice that aliases the array. There is one [`Dimension`] for each of the array's.
    Index {
        array: Name,
        slice: Vec<Dimension>,
    },
    /// Dimension `d` of the result is dimension `permutation[d]` of the array, which it aliases.
    Transpose {
        array: Name,
        permutation: Vec<usize>,
    },
    /// The same elements in the same row-major order, with the shape of its type. Aliases the array.
    Reshape(Name),
    /// The same array under other names for its sizes, which are equal at run time. Aliases the array.
    Coerce(Name),
    /// Consumes the array and overwrites a slice of it. The value does not alias the array.
    Update {
        array: Name,
        slice: Vec<Dimension>,
        value: Atom,
    },

    /// Each result aliases what either branch gives for it.
    If {
        condition: Atom,
        then: Block<L>,
        otherwise: Block<L>,
    },
    /// Carries values through the iterations of its body. If the body consumes a carried parameter, the
    /// loop consumes that parameter's initial value. The body consumes nothing that is free in it.
    Loop {
        form: LoopForm,
        initial: Vec<Atom>,
        body: Block<L>,
    },
    Call {
        function: FunctionId,
        arguments: Vec<Atom>,
    },
    /// A parallel loop over one dimension.
    Map(Map<L>),

    /// Consumes the targets' arrays, and runs the body with an accumulator for each target. The body
    /// returns those accumulators in order and then any other values; the statement gives the targets'
    /// arrays in order and then those values. The body runs once, so it may consume what is free in it.
    WithAccumulators {
        targets: Vec<Target<L>>,
        body: Block<L>,
    },
    /// Consumes the accumulator and combines one value into each of its arrays, giving a new accumulator.
    /// The slice has the accumulator's rank, and its ranges update many elements at once. Positions
    /// that are out of bounds are ignored.
    Accumulate {
        accumulator: Name,
        slice: Vec<Dimension>,
        values: Vec<Atom>,
    },

    /// Applies a function to the arguments, and gives its results followed by derivatives. In forward
    /// mode the seeds are the arguments' tangents and the derivatives are the results'. In reverse mode
    /// the seeds are the results' adjoints and the derivatives are the arguments'. The function consumes
    /// nothing, its result sizes are in scope outside it, and all results are fresh.
    Derivative {
        gate: L::Derivatives,
        mode: Mode,
        function: Block<L>,
        arguments: Vec<Atom>,
        seeds: Vec<Atom>,
    },
    /// Applies `function` to the arguments, with the same restrictions as a derivative's. Reverse mode
    /// gets the arguments' adjoints from `adjoint`, which takes the results and then their adjoints.
    CustomRule {
        gate: L::CustomRules,
        kind: RuleKind,
        function: Block<L>,
        adjoint: Block<L>,
        arguments: Vec<Atom>,
    },
    /// A parallel loop that runs on the device.
    Launch(L::Launches, Launch<L>),
}

/// Who wrote a custom rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuleKind {
    /// The programmer. It need not be linear in the adjoints, so two calls cannot become one.
    Given,
    /// The front end, for the count of an `iota`. It is linear.
    Count,
    /// Reverse mode, for a read whose value comes from a tape. It lasts for one sweep.
    Replay,
}

/// What it means that a check fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CheckKind {
    /// The program is at fault.
    Program,
    /// The program is past a limit of the device or of arrc.
    Limit,
    /// It never fails. It is there so that the code that computes its condition runs, with the checks in that.
    Witness,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MessagePart {
    Text(Arc<str>),
    /// A number, printed without a suffix.
    Value(Atom),
}

/// What a slice takes from one dimension. All operands are `i64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    At(Atom),
    Range {
        start: Atom,
        count: Atom,
        step: Atom,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LoopForm {
    /// The body's first parameter counts from 0 up to this bound, and has its integer type. The rest are carried.
    For(Atom),
    /// All parameters are carried, and the loop runs while the first, a `bool`, is true.
    While,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Forward,
    Reverse,
}

/// Evaluates a body at every point of a space, in any order, and hands its results to the outputs.
///
/// A map has no inputs: its body indexes the arrays that it needs. The body consumes nothing that is free
/// in it, and the sizes of its results are bound outside it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Map<L: Language> {
    /// One size in [`Expression::Map`]. In a launch, the sizes before the last enumerate segments:
    /// reductions and scans run along the last dimension, once for each segment.
    pub space: Vec<Atom>,
    /// Takes an `i64` index for each dimension, then an accumulator for each [`Output::Accumulator`].
    pub body: Block<L>,
    /// Each takes its share of the body's results and gives its share of the statement's, in order.
    pub outputs: Vec<Output<L>>,
    pub parallelism: Parallelism,
}

/// The programmer's advice on a map. It never changes the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Parallelism {
    #[default]
    Any,
    Sequential,
    SequentialOuter,
    SequentialInner,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Output<L: Language> {
    /// Takes one value, and gives the array of them.
    Collect,
    /// Takes as many values as the monoid has, and gives their combination.
    Reduce(Monoid<L>),
    /// As `Reduce`, but gives the arrays of inclusive prefixes. Inside a launch a scan runs from left to
    /// right, so there its neutral element may be any first operand.
    Scan(Monoid<L>),
    /// A scatter or a histogram. Takes `rank` indices and then a value for each of the target's arrays,
    /// which it consumes and gives back updated. Indices that are out of bounds are ignored.
    Write(Target<L>),
    /// Consumes this accumulator, lends it to the body as a parameter, takes it back, and gives it on.
    Accumulator(Name),
}

/// An associative operator and its neutral element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Monoid<L: Language> {
    /// Takes the left operands and then the right, and consumes neither.
    pub operator: Block<L>,
    pub neutral: Vec<Atom>,
    pub commutative: bool,
}

/// Arrays that are updated in parallel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target<L: Language> {
    pub arrays: Vec<Name>,
    /// How many leading dimensions, which the arrays share, an update addresses.
    pub rank: usize,
    /// Combines the old contents with an update, commutatively. With none, an update overwrites.
    pub combine: Option<Monoid<L>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Launch<L: Language> {
    pub map: Map<L>,
    /// How the iterations share their reads. It never changes the result.
    pub tiling: Option<(L::Tiles, Tiling)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tiling {
    /// A workgroup has a tile of points.
    Tiles(TileShape),
    /// A workgroup has one point, and its threads share out the maps in the body.
    Workgroups,
}

/// A tile of a launch's last two dimensions, as `[rows, columns]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TileShape {
    /// The threads of a workgroup.
    pub threads: [u32; 2],
    /// The points that each thread keeps in registers.
    pub registers: [u32; 2],
    /// How many iterations of an inner loop are staged in workgroup memory at a time; 0 stages none.
    pub staged: u32,
}

impl<L: Language> Program<L> {
    pub fn function(&self, id: FunctionId) -> &Function<L> {
        &self.functions[id.index()]
    }
}

impl<L: Language> Default for Block<L> {
    fn default() -> Self {
        Self {
            parameters: Vec::new(),
            statements: Vec::new(),
            results: Vec::new(),
        }
    }
}

impl Dimension {
    /// The whole of a dimension of this size.
    pub fn all(count: Atom) -> Self {
        Self::Range {
            start: 0.into(),
            count,
            step: 1.into(),
        }
    }

    /// Fixes the leading dimensions of `shape` at `indices`, and takes the rest whole.
    pub fn prefix(indices: &[Atom], shape: &[Atom]) -> Vec<Self> {
        let rest = shape.iter().skip(indices.len()).copied().map(Self::all);
        indices.iter().copied().map(Self::At).chain(rest).collect()
    }

    /// The shape that a slice covers.
    pub fn shape(slice: &[Self]) -> Vec<Atom> {
        let count = |dimension: &Self| match dimension {
            Self::At(_) => None,
            Self::Range { count, .. } => Some(*count),
        };
        slice.iter().filter_map(count).collect()
    }
}

impl LoopForm {
    /// How many of the body's parameters come before the carried ones.
    pub fn counters(self) -> usize {
        usize::from(matches!(self, Self::For(_)))
    }
}

impl<L: Language> Map<L> {
    /// The size of the last dimension.
    pub fn width(&self) -> Atom {
        self.space[self.space.len() - 1]
    }

    /// The index of the last dimension.
    pub fn index(&self) -> Name {
        self.body.parameters[self.space.len() - 1]
    }

    pub fn indices(&self) -> &[Name] {
        &self.body.parameters[..self.space.len()]
    }

    /// The parameters through which the body receives accumulators.
    pub fn accumulators(&self) -> &[Name] {
        &self.body.parameters[self.space.len()..]
    }

    /// Each output with the positions of its share of the body's results, and of the statement's names.
    pub fn shares(
        &self,
    ) -> impl Iterator<Item = (&Output<L>, std::ops::Range<usize>, std::ops::Range<usize>)> {
        self.outputs.iter().scan((0, 0), |(taken, given), output| {
            let share = (
                output,
                *taken..*taken + output.takes(),
                *given..*given + output.gives(),
            );
            (*taken, *given) = (share.1.end, share.2.end);
            Some(share)
        })
    }
}

impl<L: Language> Output<L> {
    /// How many of the body's results it takes.
    pub fn takes(&self) -> usize {
        match self {
            Self::Write(target) => target.rank + target.arrays.len(),
            _ => self.gives(),
        }
    }

    /// How many of the statement's results it gives.
    pub fn gives(&self) -> usize {
        match self {
            Self::Collect | Self::Accumulator(_) => 1,
            Self::Reduce(monoid) | Self::Scan(monoid) => monoid.neutral.len(),
            Self::Write(target) => target.arrays.len(),
        }
    }

    pub fn monoid(&self) -> Option<&Monoid<L>> {
        match self {
            Self::Collect | Self::Accumulator(_) => None,
            Self::Reduce(monoid) | Self::Scan(monoid) => Some(monoid),
            Self::Write(target) => target.combine.as_ref(),
        }
    }

    pub fn monoid_mut(&mut self) -> Option<&mut Monoid<L>> {
        match self {
            Self::Collect | Self::Accumulator(_) => None,
            Self::Reduce(monoid) | Self::Scan(monoid) => Some(monoid),
            Self::Write(target) => target.combine.as_mut(),
        }
    }
}
