//! A value of the first-order language, as a tree whose leaves are core operands.

use crate::fields::{Fields, field, map_fields, with_field};
use crate::symbols::Name as Field;
use arrc_ir::{Atom, Name, PassError};

pub type Flat<T> = Result<T, PassError>;

/// A value does not have the form that an operation needs.
pub fn ill_typed(what: &str) -> PassError {
    PassError::internal(format!("a value is not {what}"))
}

/// The field that holds a sum's tag. It sorts before every constructor.
pub const TAG: &str = "#";

#[derive(Clone)]
pub enum Value {
    Leaf(Atom),
    Record(Fields<Value>),
    /// The checks that a token stands for. It has none if they are known to pass.
    Tokens(Vec<Name>),
}

impl<T: Into<Atom>> From<T> for Value {
    fn from(atom: T) -> Self {
        Self::Leaf(atom.into())
    }
}

impl Value {
    pub fn record(fields: Fields<Self>) -> Self {
        if fields.is_empty() {
            false.into()
        } else {
            Self::Record(fields)
        }
    }

    pub fn atom(&self) -> Flat<Atom> {
        if let Self::Leaf(atom) = self {
            Ok(*atom)
        } else {
            Err(ill_typed("a scalar"))
        }
    }

    pub fn field(&self, name: &str) -> Flat<&Self> {
        let Self::Record(fields) = self else {
            return Err(ill_typed("a record"));
        };
        field(fields, name).ok_or_else(|| ill_typed("a record with the right fields"))
    }

    /// Changes the part that the fields lead to.
    pub fn change_part(
        &self,
        path: &[Field],
        change: impl FnOnce(&Self) -> Flat<Self>,
    ) -> Flat<Self> {
        match (path, self) {
            ([], _) => change(self),
            ([name, rest @ ..], Self::Record(fields)) => Ok(Self::Record(with_field(
                fields,
                name,
                &self.field(name)?.change_part(rest, change)?,
            ))),
            _ => Err(ill_typed("a record")),
        }
    }

    pub fn leaves(&self) -> Vec<Atom> {
        match self {
            Self::Leaf(atom) => vec![*atom],
            Self::Record(fields) => fields.iter().flat_map(|field| field.1.leaves()).collect(),
            Self::Tokens(_) => vec![],
        }
    }

    pub fn first_leaf(&self) -> Option<Atom> {
        match self {
            Self::Leaf(atom) => Some(*atom),
            Self::Record(fields) => fields.iter().find_map(|field| field.1.first_leaf()),
            Self::Tokens(_) => None,
        }
    }

    /// The leaves of an array.
    pub fn arrays(&self) -> Flat<Vec<Name>> {
        self.leaves()
            .into_iter()
            .map(|leaf| leaf.name().ok_or_else(|| ill_typed("an array")))
            .collect()
    }

    pub fn map(&self, change: &mut impl FnMut(Atom) -> Atom) -> Self {
        match self {
            Self::Leaf(atom) => Self::Leaf(change(*atom)),
            Self::Record(fields) => Self::Record(map_fields(fields, |part| part.map(change))),
            Self::Tokens(_) => self.clone(),
        }
    }

    /// Changes each leaf of an array.
    pub fn map_arrays(&self, change: impl FnMut(Name) -> Name) -> Flat<Self> {
        Ok(self.with_leaves(self.arrays()?.into_iter().map(change)))
    }

    /// The same tree with other leaves.
    pub fn with_leaves<T: Into<Atom>>(&self, leaves: impl IntoIterator<Item = T>) -> Self {
        let mut leaves = leaves.into_iter();
        self.map(&mut |old| leaves.next().map_or(old, Into::into))
    }
}
