//! Variables, operands and types. A size is an ordinary operand of type `i64`.

use arrc_values::{Scalar, ScalarType};

/// A variable. Each is bound in exactly one place in a program, so a copy of code must be renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(pub u32);

impl Name {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An operand: a variable or a scalar constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Name(Name),
    Constant(Scalar),
}

impl Atom {
    pub fn name(self) -> Option<Name> {
        match self {
            Self::Name(name) => Some(name),
            Self::Constant(_) => None,
        }
    }

    pub fn constant(self) -> Option<Scalar> {
        match self {
            Self::Name(_) => None,
            Self::Constant(value) => Some(value),
        }
    }

    /// The value of an integer or `bool` constant.
    pub fn integer(self) -> Option<i128> {
        self.constant()?.integer()
    }
}

/// The variables, as operands.
pub fn atoms(names: &[Name]) -> Vec<Atom> {
    names.iter().copied().map(Atom::Name).collect()
}

impl From<Name> for Atom {
    fn from(name: Name) -> Self {
        Self::Name(name)
    }
}

impl From<Scalar> for Atom {
    fn from(value: Scalar) -> Self {
        Self::Constant(value)
    }
}

impl From<i64> for Atom {
    fn from(value: i64) -> Self {
        Self::Constant(value.into())
    }
}

impl From<bool> for Atom {
    fn from(value: bool) -> Self {
        Self::Constant(value.into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A regular array, or with an empty shape a scalar. A size is negative at run time only under a
    /// size that is 0, and then counts as 0.
    Value {
        element: ScalarType,
        shape: Vec<Atom>,
    },
    /// A linear, write-only handle on arrays. Every use consumes it.
    Accumulator(Box<AccumulatorType>),
    /// Evidence that a check passed. It appears only among a statement's guards.
    Token,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccumulatorType {
    /// The parameter of the [`WithAccumulators`](crate::Expression::WithAccumulators) body that
    /// introduced it. This is an identity, not a use.
    pub root: Name,
    /// How many leading dimensions an update addresses.
    pub rank: usize,
    /// The types of the arrays that it stands for.
    pub arrays: Vec<Type>,
}

impl Type {
    pub const SIZE: Self = Self::scalar(ScalarType::I64);
    pub const BOOL: Self = Self::scalar(ScalarType::Bool);

    pub const fn scalar(element: ScalarType) -> Self {
        Self::Value {
            element,
            shape: Vec::new(),
        }
    }

    pub fn array(element: ScalarType, shape: impl Into<Vec<Atom>>) -> Self {
        Self::Value {
            element,
            shape: shape.into(),
        }
    }

    /// The element type of a value. Tokens and accumulators carry no data, and give `bool`.
    pub fn element(&self) -> ScalarType {
        match self {
            Self::Value { element, .. } => *element,
            Self::Accumulator(_) | Self::Token => ScalarType::Bool,
        }
    }

    pub fn shape(&self) -> &[Atom] {
        match self {
            Self::Value { shape, .. } => shape,
            Self::Accumulator(_) | Self::Token => &[],
        }
    }

    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    pub fn is_array(&self) -> bool {
        self.rank() > 0
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Value { shape, .. } if shape.is_empty())
    }

    pub fn accumulator(&self) -> Option<&AccumulatorType> {
        match self {
            Self::Accumulator(accumulator) => Some(accumulator),
            Self::Value { .. } | Self::Token => None,
        }
    }

    /// An array of this type's values, with `outer` as its leading dimensions.
    pub fn within(&self, outer: &[Atom]) -> Self {
        Self::array(self.element(), [outer, self.shape()].concat())
    }

    /// What is left after indexing the first `dimensions`, or all that there are.
    pub fn peel(&self, dimensions: usize) -> Self {
        Self::array(self.element(), &self.shape()[dimensions.min(self.rank())..])
    }

    /// Visits every size that the type mentions.
    pub fn for_each_size(&self, visit: &mut dyn FnMut(Atom)) {
        match self {
            Self::Value { shape, .. } => shape.iter().copied().for_each(visit),
            Self::Accumulator(accumulator) => accumulator
                .arrays
                .iter()
                .for_each(|ty| ty.for_each_size(visit)),
            Self::Token => {}
        }
    }

    /// Replaces every size, and an accumulator's root.
    pub fn substitute(&mut self, replace: &mut dyn FnMut(Atom) -> Atom) {
        match self {
            Self::Value { shape, .. } => shape.iter_mut().for_each(|size| *size = replace(*size)),
            Self::Accumulator(accumulator) => {
                accumulator.root = replace(accumulator.root.into())
                    .name()
                    .unwrap_or(accumulator.root);
                accumulator
                    .arrays
                    .iter_mut()
                    .for_each(|ty| ty.substitute(replace));
            }
            Self::Token => {}
        }
    }
}
