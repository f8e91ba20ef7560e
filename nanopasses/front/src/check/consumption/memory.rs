//! The memory that a value may hold: a name for the analyses at each array, closure or abstract value in it.

use crate::fields::{field, map_fields, with_field};
use crate::symbols::Name as Field;
use crate::types::{Marks, Type};
use arrc_analyses::Name;

#[derive(Clone)]
pub enum Memory {
    None,
    Held(Name),
    /// A record's fields, or the payloads of a sum's constructors.
    Parts(Vec<(Field, Memory)>),
    /// What a closure captures, and what is known of it besides its type.
    Closure(Option<Name>, Summary),
}

/// The inferred uniqueness of a function's result.
#[derive(Clone, Debug)]
pub struct Summary {
    /// How many more arguments it takes, which is at least one.
    pub arity: usize,
    pub unique: Marks,
}

impl Summary {
    /// Whether the function gives the fresh memory that the type promises.
    pub fn fulfils(&self, ty: &Type) -> bool {
        let Some(arrow) = ty.spine().0.get(self.arity - 1).copied() else {
            return true;
        };
        arrow
            .unique
            .as_ref()
            .is_none_or(|wanted| self.unique.satisfy(wanted, &arrow.result))
    }
}

impl Memory {
    /// The memory of a value of the type, with `leaf` asked about each part that can hold some.
    pub fn of_type(ty: &Type, marks: &Marks, leaf: &mut impl FnMut(&Type, bool) -> Memory) -> Self {
        match ty.unpacked() {
            Type::Scalar(_) => Self::None,
            Type::Record(parts) | Type::Sum(parts) => Self::Parts(
                parts
                    .iter()
                    .map(|(name, ty)| (name.clone(), Self::of_type(ty, &marks.field(name), leaf)))
                    .collect(),
            ),
            other => leaf(other, marks.any()),
        }
    }

    pub fn names(&self) -> Vec<Name> {
        match self {
            Self::None | Self::Closure(None, _) => vec![],
            Self::Held(name) | Self::Closure(Some(name), _) => vec![*name],
            Self::Parts(parts) => parts.iter().flat_map(|part| part.1.names()).collect(),
        }
    }

    pub fn part(&self, name: &str) -> Memory {
        let Self::Parts(parts) = self else {
            return self.clone();
        };
        field(parts, name)
            .expect("the memory of a record or sum has a part for each of its type's")
            .clone()
    }

    pub fn with_part(&self, name: &str, new: Memory) -> Memory {
        if let Self::Parts(parts) = self {
            Self::Parts(with_field(parts, name, &new))
        } else {
            self.clone()
        }
    }

    pub fn rename(&self, change: &mut impl FnMut(Name) -> Name) -> Memory {
        match self {
            Self::None => Self::None,
            Self::Held(name) => Self::Held(change(*name)),
            Self::Closure(name, summary) => Self::Closure(name.map(change), summary.clone()),
            Self::Parts(parts) => Self::Parts(map_fields(parts, |part| part.rename(change))),
        }
    }

    /// For each part of the type that can hold memory, in order: its type, whether it is marked, and its name.
    pub fn leaves<'t>(&self, ty: &'t Type, marks: &Marks) -> Vec<(&'t Type, bool, Option<Name>)> {
        match ty.unpacked() {
            Type::Scalar(_) => vec![],
            Type::Record(parts) | Type::Sum(parts) => parts
                .iter()
                .flat_map(|(name, ty)| self.part(name).leaves(ty, &marks.field(name)))
                .collect(),
            other => vec![(other, marks.any(), self.names().first().copied())],
        }
    }

    /// Asterisks on the parts of the type for which `unique` holds, asked in order.
    pub fn marks(ty: &Type, unique: &mut impl FnMut() -> bool) -> Marks {
        match ty.unpacked() {
            Type::Scalar(_) => Marks::None,
            Type::Record(parts) | Type::Sum(parts) => Marks::of_fields(
                parts
                    .iter()
                    .map(|(name, ty)| (name.clone(), Self::marks(ty, unique)))
                    .collect(),
            ),
            _ if unique() => Marks::All,
            _ => Marks::None,
        }
    }
}
