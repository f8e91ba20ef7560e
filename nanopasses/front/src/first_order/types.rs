//! Operands, and the types whose sizes they are.

use crate::fields::{Fields, field, map_fields, numbered};
use crate::symbols::Name;
use arrc_values::{Scalar, ScalarType, Size, ValueType};
use std::rc::Rc;

/// It is bound once, by a statement or as a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub(super) u32);

impl Variable {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A value that is at hand: once records are flattened, it takes no code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Constant(Scalar),
    Variable(Variable),
    Record(Fields<Operand>),
    /// A record's field or a constructor's payload. Of an array of those, it is the array of that part.
    Field(Rc<Operand>, Name),
    /// The position of a sum's constructor among those of its type.
    Tag(Rc<Operand>),
    /// The size of one dimension of an array.
    Length(Rc<Operand>, usize),
}

impl Operand {
    pub fn tuple(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::Record(numbered(parts).into())
    }

    pub fn field(&self, name: &Name) -> Self {
        match self {
            Self::Record(fields) if let Some(part) = field(fields, name) => part.clone(),
            _ => Self::Field(self.clone().into(), name.clone()),
        }
    }

    pub fn length(&self, dimension: usize) -> Self {
        Self::Length(self.clone().into(), dimension)
    }

    pub fn integer(&self) -> Option<i128> {
        if let Self::Constant(value) = self {
            arrc_ir::Atom::Constant(*value).integer()
        } else {
            None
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

impl From<&Operand> for Operand {
    fn from(operand: &Operand) -> Self {
        operand.clone()
    }
}

/// Only those operations state a type whose results' sizes do not follow from their operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(ScalarType),
    Array(Extent, Rc<Type>),
    Record(Fields<Type>),
    /// A constructor's payload is a record with numbered fields.
    Sum(Fields<Type>),
    Accumulator,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    Known(Operand),
    /// Values of the type differ in it. Within one type, equal numbers are equal sizes.
    Hidden(usize),
    /// It is not needed, or cannot be computed here.
    Unstated,
}

impl Type {
    /// A record's fields or a sum's constructors.
    pub fn fields(&self) -> &[(Name, Type)] {
        if let Self::Record(fields) | Self::Sum(fields) = self {
            fields
        } else {
            &[]
        }
    }

    /// Whether the test holds of the type, or of a part that is outside every array.
    pub fn has(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self) || self.fields().iter().any(|field| field.1.has(test))
    }

    /// The type as values are printed, unless it has an accumulator.
    pub fn printable(&self) -> Option<ValueType> {
        let fields = |ty: &Self| {
            let field = |(name, ty): &(Name, Self)| Some((name.to_string(), ty.printable()?));
            ty.fields().iter().map(field).collect::<Option<Vec<_>>>()
        };
        let constructor = |(name, payload): &(Name, Self)| {
            let payload = fields(payload)?.into_iter().map(|field| field.1);
            Some((name.to_string(), payload.collect()))
        };
        Some(match self {
            Self::Scalar(element) => ValueType::Scalar(*element),
            Self::Array(_, row) => ValueType::Array(Size::Any, row.printable()?.into()),
            Self::Record(_) => ValueType::Record(fields(self)?),
            Self::Sum(all) => ValueType::Sum(all.iter().map(constructor).collect::<Option<_>>()?),
            Self::Accumulator => return None,
        })
    }

    pub fn map_extents(&self, change: &mut impl FnMut(&Extent) -> Extent) -> Self {
        match self {
            Self::Scalar(_) | Self::Accumulator => self.clone(),
            Self::Array(extent, row) => Self::Array(change(extent), row.map_extents(change).into()),
            Self::Record(fields) => {
                Self::Record(map_fields(fields, |part| part.map_extents(change)))
            }
            Self::Sum(constructors) => {
                Self::Sum(map_fields(constructors, |part| part.map_extents(change)))
            }
        }
    }
}
