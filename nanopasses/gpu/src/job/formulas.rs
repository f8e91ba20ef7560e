//! The arithmetic that the host does for a launch, as data.

use arrc_ir::{Atom, Operator, Scalar};

/// A scalar that the host knows before it launches a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantity {
    /// A constant, or a variable of the host.
    Atom(Atom),
    /// The value of a [`Formula`], by its number.
    Computed(usize),
    Decided(Decision),
    /// The room that is now on offer for a demand, by its number.
    Capacity(usize),
}

/// What a kernel is told of its memory, and `lay-out-memory` decides. Arenas and places go by their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decision {
    /// How many threads run, where each takes points until none are left.
    Threads,
    /// The elements of one thread's slice of an arena.
    SliceLength(usize),
    /// Where the stack starts in a slice of an arena.
    StackStart(usize),
    /// Where a place starts in its slice.
    PlaceStart(usize),
    /// Whether a place has no room yet.
    IsWithheld(usize),
}

#[derive(Clone, Debug)]
pub enum Formula {
    Apply(Operator, Vec<Quantity>),
    /// The number of elements in an array of this shape. It does not wrap around.
    Volume(Vec<Quantity>),
}

#[derive(Clone, Debug, Default)]
pub struct Formulas(pub Vec<Formula>);

impl Formulas {
    fn add(&mut self, formula: Formula) -> Quantity {
        self.0.push(formula);
        Quantity::Computed(self.0.len() - 1)
    }

    pub fn apply(&mut self, operator: Operator, operands: Vec<Quantity>) -> Quantity {
        match operands
            .iter()
            .map(|operand| operand.constant())
            .collect::<Option<Vec<_>>>()
        {
            Some(constants) => Quantity::Atom(operator.apply(&constants).into()),
            None => self.add(Formula::Apply(operator, operands)),
        }
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        left: impl Into<Quantity>,
        right: impl Into<Quantity>,
    ) -> Quantity {
        self.apply(operator, vec![left.into(), right.into()])
    }

    pub fn select(
        &mut self,
        condition: Quantity,
        then: impl Into<Quantity>,
        otherwise: impl Into<Quantity>,
    ) -> Quantity {
        self.apply(
            Operator::Select,
            vec![then.into(), otherwise.into(), condition],
        )
    }

    /// How many pieces of this size it takes to cover `whole`.
    pub fn pieces(&mut self, whole: impl Into<Quantity>, piece: u32) -> Quantity {
        let padded = self.binary(Operator::Add, whole, i64::from(piece) - 1);
        self.binary(Operator::Quotient, padded, i64::from(piece))
    }

    pub fn volume<Q: Into<Quantity> + Copy>(&mut self, sizes: &[Q]) -> Quantity {
        self.add(Formula::Volume(
            sizes.iter().map(|&size| size.into()).collect(),
        ))
    }
}

impl Quantity {
    pub fn constant(self) -> Option<Scalar> {
        if let Self::Atom(atom) = self {
            atom.constant()
        } else {
            None
        }
    }
}

impl From<Atom> for Quantity {
    fn from(atom: Atom) -> Self {
        Self::Atom(atom)
    }
}

impl From<i64> for Quantity {
    fn from(value: i64) -> Self {
        Self::Atom(value.into())
    }
}

impl From<bool> for Quantity {
    fn from(value: bool) -> Self {
        Self::Atom(value.into())
    }
}

impl From<Decision> for Quantity {
    fn from(decision: Decision) -> Self {
        Self::Decided(decision)
    }
}
