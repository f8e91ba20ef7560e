//! Symbolic values. Data is an operand of the program being written; what holds a function exists only here.

use crate::fields::{Fields, field, map_fields, sorted, with_field};
use crate::first_order::{FunctionId, Operand, Variable};
use crate::sized::{Definition, Function};
use crate::symbols::{Id, Name};
use crate::types::Type;
use arrc_ir::PassError;
use std::rc::Rc;

pub type Written<T> = Result<T, PassError>;

/// A value does not have the form that its type promised.
pub fn ill_typed(what: &str) -> PassError {
    PassError::internal(format!("a value is not {what}"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameId(pub usize);

#[derive(Clone)]
pub enum Value<'p> {
    Data(Operand),
    /// A record with a function somewhere in it.
    Record(Fields<Value<'p>>),
    /// A constructor and its payload, where the sum's type has a function in it. No branch can give such a value,
    /// so the constructor is always known.
    Variant(Name, Rc<Value<'p>>),
    /// A function, and the arguments that it has been given so far.
    Closure(Rc<Callee<'p>>, Vec<Value<'p>>),
}

pub enum Callee<'p> {
    /// A lambda or a local function, and the frame that it closes over.
    Local(&'p Function, FrameId),
    /// A top-level function, and the frame that binds its type and size parameters.
    Definition(&'p Definition, FrameId),
    /// The recursive function that is being written, at the sizes that the frame binds.
    Itself(Rc<Recursive<'p>>, FrameId),
    Intrinsic(Intrinsic<'p>),
    /// An operator and its right operand.
    Section(Value<'p>, Value<'p>),
    /// A function whose results wait for this token.
    Guarded(Value<'p>, Variable),
    /// A function that fails, and its result's type.
    Hole(Type, FrameId),
}

/// One use of a function that the compiler provides.
pub struct Intrinsic<'p> {
    pub name: &'p str,
    pub parameters: Vec<Type>,
    pub result: Type,
    /// The frame in whose terms the types are.
    pub frame: FrameId,
}

pub struct Recursive<'p> {
    pub definition: &'p Definition,
    pub function: FunctionId,
    /// The size parameters that calls pass.
    pub sizes: Vec<Id>,
}

impl<'p> From<Callee<'p>> for Value<'p> {
    fn from(callee: Callee<'p>) -> Self {
        Self::Closure(callee.into(), vec![])
    }
}

impl From<Operand> for Value<'_> {
    fn from(operand: Operand) -> Self {
        Self::Data(operand)
    }
}

impl From<Variable> for Value<'_> {
    fn from(variable: Variable) -> Self {
        Self::Data(variable.into())
    }
}

impl<'p> Value<'p> {
    pub fn record(fields: Vec<(Name, Self)>) -> Self {
        let fields = sorted(fields);
        let data = fields
            .iter()
            .map(|(name, part)| Some((name.clone(), part.as_data()?.clone())))
            .collect::<Option<_>>();
        data.map_or_else(
            || Self::Record(fields.into()),
            |data| Self::Data(Operand::Record(data)),
        )
    }

    pub fn as_data(&self) -> Option<&Operand> {
        if let Self::Data(operand) = self {
            Some(operand)
        } else {
            None
        }
    }

    pub fn data(&self) -> Written<Operand> {
        self.as_data()
            .cloned()
            .ok_or_else(|| ill_typed("free of functions"))
    }

    /// A field, or the payload of a constructor that the value may have.
    pub fn part(&self, name: &Name) -> Option<Self> {
        match self {
            Self::Data(operand) => Some(operand.field(name).into()),
            Self::Record(fields) => field(fields, name).cloned(),
            Self::Variant(constructor, payload) => {
                (constructor == name).then(|| (**payload).clone())
            }
            Self::Closure(..) => None,
        }
    }

    pub fn field(&self, name: &Name) -> Written<Self> {
        self.part(name)
            .ok_or_else(|| ill_typed("a record with the right fields"))
    }

    /// The record of type `ty`, with a new value for one field.
    pub fn with_field(&self, ty: &Type, name: &str, new: &Self) -> Written<Self> {
        let fields = ty
            .fields()
            .iter()
            .map(|(name, _)| Ok((name.clone(), self.field(name)?)));
        Ok(Self::record(with_field(
            &fields.collect::<Written<Vec<_>>>()?,
            name,
            new,
        )))
    }

    /// Changes each operand and each closure.
    pub fn map(&self, change: &mut impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Record(fields) => Self::Record(map_fields(fields, |part| part.map(change))),
            Self::Variant(name, payload) => Self::Variant(name.clone(), payload.map(change).into()),
            Self::Data(_) | Self::Closure(..) => change(self),
        }
    }

    pub fn map_data(&self, mut change: impl FnMut(Operand) -> Operand) -> Self {
        self.map(&mut |part| {
            part.as_data()
                .map_or_else(|| part.clone(), |operand| change(operand.clone()).into())
        })
    }
}
