//! Symbolic values: trees whose leaves are core operands.
//!
//! An array of records is a record of arrays. A sum is a record of its tag and every constructor's payload,
//! and the absent payloads are zeros. `()` is the leaf `false`, so that an array of it keeps its shape.

use super::*;
use std::rc::Rc;

/// The field that holds a sum's tag. It sorts before every constructor.
pub const TAG: &str = "#";

#[derive(Clone)]
pub enum Value<'p> {
    Leaf(Atom),
    Record(crate::fields::Fields<Value<'p>>),
    /// A function, and the arguments that it has been given so far.
    Closure(Rc<Callee<'p>>, Vec<Value<'p>>),
}

pub enum Callee<'p> {
    /// A lambda or a local function, and the frame that it closes over.
    Local(&'p sized::Function, FrameId),
    /// A top-level function, and the frame that binds its type and size parameters.
    Definition(&'p sized::Definition, FrameId),
    /// The recursive function that is being written, at the sizes that the frame binds.
    Itself(Rc<recursion::Recursive<'p>>, FrameId),
    /// An intrinsic, its number of parameters, and its type there.
    Intrinsic(&'p str, usize, Type, FrameId),
    /// An operator and its right operand.
    Section(Value<'p>, Value<'p>),
    /// A function whose results wait for these checks.
    Guarded(Value<'p>, Vec<Name>),
    /// A function that fails, and its result's type.
    Hole(Type, FrameId),
}

impl<'p> From<Callee<'p>> for Value<'p> {
    fn from(callee: Callee<'p>) -> Self {
        Self::Closure(callee.into(), vec![])
    }
}

impl From<Atom> for Value<'_> {
    fn from(atom: Atom) -> Self {
        Self::Leaf(atom)
    }
}

impl<'p> Value<'p> {
    pub fn tuple(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::Record(crate::fields::numbered(parts).into())
    }

    pub fn record(fields: Vec<(crate::symbols::Name, Self)>) -> Self {
        if fields.is_empty() { Self::Leaf(false.into()) } else { Self::Record(crate::fields::sorted(fields).into()) }
    }

    pub fn atom(&self) -> Lowered<Atom> {
        if let Self::Leaf(atom) = self { Ok(*atom) } else { Err(ill_typed("a scalar")) }
    }

    pub fn field(&self, name: &str) -> Lowered<Self> {
        let Self::Record(fields) = self else { return Err(ill_typed("a record")) };
        crate::fields::field(fields, name).cloned().ok_or_else(|| ill_typed("a record with the right fields"))
    }

    pub fn with_field(&self, name: &str, value: Self) -> Self {
        let Self::Record(fields) = self else { return self.clone() };
        Self::Record(
            fields
                .iter()
                .map(|(field, old)| (field.clone(), if **field == *name { &value } else { old }.clone()))
                .collect(),
        )
    }

    pub fn leaves(&self) -> Vec<Atom> {
        match self {
            Self::Leaf(atom) => vec![*atom],
            Self::Record(fields) => fields.iter().flat_map(|field| field.1.leaves()).collect(),
            Self::Closure(..) => vec![],
        }
    }

    /// The leaves of an array.
    pub fn arrays(&self) -> Lowered<Vec<Name>> {
        self.leaves().into_iter().map(|leaf| leaf.name().ok_or_else(|| ill_typed("an array"))).collect()
    }

    pub fn first_leaf(&self) -> Option<Atom> {
        match self {
            Self::Leaf(atom) => Some(*atom),
            Self::Record(fields) => fields.iter().find_map(|field| field.1.first_leaf()),
            Self::Closure(..) => None,
        }
    }

    pub fn map(&self, change: &mut impl FnMut(Atom) -> Atom) -> Self {
        match self {
            Self::Leaf(atom) => Self::Leaf(change(*atom)),
            Self::Record(fields) => {
                Self::Record(fields.iter().map(|(name, part)| (name.clone(), part.map(change))).collect())
            }
            Self::Closure(..) => self.clone(),
        }
    }

    /// Changes each leaf of an array.
    pub fn map_arrays(&self, mut change: impl FnMut(Name) -> Name) -> Self {
        self.map(&mut |leaf| leaf.name().map_or(leaf, |array| change(array).into()))
    }

    /// The same tree with other leaves.
    pub fn with_leaves<T: Into<Atom>>(&self, leaves: impl IntoIterator<Item = T>) -> Self {
        let mut leaves = leaves.into_iter();
        self.map(&mut |old| leaves.next().map_or(old, Into::into))
    }

    pub fn has_closure(&self) -> bool {
        match self {
            Self::Leaf(_) => false,
            Self::Record(fields) => fields.iter().any(|field| field.1.has_closure()),
            Self::Closure(..) => true,
        }
    }
}
