//! The forms of types and sizes.

use crate::fields::{Fields, field, numbered};
use crate::symbols::{Id, Lifting, Name, Parameter, Symbols};
use arrc_syntax::tree::{Literal, RangeEnd, Subscript};
use arrc_values::ScalarType;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Type {
    Scalar(ScalarType),
    Array(Size, Rc<Type>),
    Record(Fields<Type>),
    /// A constructor's payload is a record with numbered fields.
    Sum(Fields<Type>),
    Function(Rc<Arrow>),
    /// A type parameter, or an abstract type with its arguments.
    Named(Id, Rc<[Argument]>),
    Exists(Rc<[Id]>, Rc<Type>),
    /// A type whose sizes are not inferred yet. None is left in a sized program.
    Variable(usize),
}

#[derive(Clone, Debug)]
pub struct Arrow {
    /// The name by which the result's sizes refer to the argument.
    pub name: Option<Id>,
    pub parameter: Type,
    pub consumes: bool,
    pub result: Type,
    /// Which parts of the result are free of aliases. With no annotation, the consumption check finds out.
    pub unique: Option<Marks>,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Size(Size),
    Type(Type),
}

/// Where a type has asterisks.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Marks {
    #[default]
    None,
    All,
    /// Some of a record's fields, and at least one.
    Fields(Fields<Marks>),
}

impl Marks {
    pub fn of_fields(fields: Vec<(Name, Marks)>) -> Self {
        if fields.iter().any(|field| field.1.any()) {
            Self::Fields(fields.into())
        } else {
            Self::None
        }
    }

    pub fn any(&self) -> bool {
        *self != Self::None
    }

    pub fn field(&self, name: &str) -> Marks {
        if let Self::Fields(fields) = self {
            field(fields, name).cloned().unwrap_or(Marks::None)
        } else {
            self.clone()
        }
    }

    /// Whether there is an asterisk on a part of `ty` that can hold arrays.
    fn any_in(&self, ty: &Type) -> bool {
        match ty.unpacked() {
            Type::Record(parts) | Type::Sum(parts) => {
                parts.iter().any(|(name, ty)| self.field(name).any_in(ty))
            }
            other => self.any() && other.holds_memory(),
        }
    }

    /// Whether there is an asterisk, and one on every part of `ty` that can hold arrays.
    pub fn cover(&self, ty: &Type) -> bool {
        let is_covered =
            |(name, ty): &(Name, Type)| !ty.holds_memory() || self.field(name).cover(ty);
        match self {
            Self::None => false,
            Self::All => true,
            Self::Fields(_) => ty.fields().iter().all(is_covered),
        }
    }

    /// Whether a result of type `ty` with these asterisks will do where one with the `wanted` ones is expected.
    /// As in Futhark, any asterisk answers any other. Flattening copies what is then consumed and still shared.
    pub fn satisfy(&self, wanted: &Marks, ty: &Type) -> bool {
        !wanted.any_in(ty) || self.any_in(ty)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Constant(i64),
    Name(Id),
    /// Not inferred yet.
    Variable(usize),
    /// A form and its operands, which may have any type.
    Term(Rc<(Form, Vec<Size>)>),
}

/// The expressions that can be part of a size: those that bind nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// The number's bits, and the literal with its type.
    Literal(u128, Aside<(Literal, Type)>),
    /// A top-level name at one of its types.
    Instance(Id, Aside<Type>),
    /// A function, then its arguments.
    Apply,
    /// An operator and its right operand.
    Section,
    Record(Vec<Name>),
    Field(Name),
    /// The array is the first operand, and the subscripts point at the others.
    Index(Vec<Subscript<usize>>),
    /// The start and the end, then any second element. They have this type.
    Range(RangeEnd, Aside<ScalarType>),
    Array,
    If,
}

/// Carried along, but never compared.
#[derive(Clone, Debug)]
pub struct Aside<T>(pub T);

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Aside<T> {}

impl<T> std::hash::Hash for Aside<T> {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

impl Size {
    pub fn term(form: Form, operands: Vec<Size>) -> Self {
        Self::Term(Rc::new((form, operands)))
    }
}

impl From<Parameter> for Argument {
    fn from(parameter: Parameter) -> Self {
        match parameter {
            Parameter::Size(id) => Self::Size(Size::Name(id)),
            Parameter::Type(id) => Self::Type(Type::named(id)),
        }
    }
}

/// A type under parameters: a polymorphic value's type, or what a type's name stands for.
#[derive(Clone, Debug)]
pub struct Scheme {
    pub parameters: Vec<Parameter>,
    pub body: Type,
}

impl From<Type> for Scheme {
    fn from(body: Type) -> Self {
        Self {
            parameters: vec![],
            body,
        }
    }
}

impl Scheme {
    pub fn has_size_parameters(&self) -> bool {
        self.parameters
            .iter()
            .any(|parameter| matches!(parameter, Parameter::Size(_)))
    }
}

impl Type {
    pub const SIZE: Self = Self::Scalar(ScalarType::I64);
    pub const BOOL: Self = Self::Scalar(ScalarType::Bool);

    pub fn named(id: Id) -> Self {
        Self::Named(id, Rc::new([]))
    }

    pub fn tuple(parts: impl IntoIterator<Item = Type>) -> Self {
        Self::Record(numbered(parts).into())
    }

    pub fn array(size: Size, row: Type) -> Self {
        Self::Array(size, row.into())
    }

    pub fn exists(sizes: Vec<Id>, body: Type) -> Self {
        if sizes.is_empty() {
            body
        } else {
            Self::Exists(sizes.into(), body.into())
        }
    }

    /// The type under any existential sizes.
    pub fn unpacked(&self) -> &Type {
        if let Self::Exists(_, body) = self {
            body.unpacked()
        } else {
            self
        }
    }

    /// A record's fields or a sum's constructors.
    pub fn fields(&self) -> &[(Name, Type)] {
        match self.unpacked() {
            Self::Record(fields) | Self::Sum(fields) => fields,
            _ => &[],
        }
    }

    /// The arrows of a curried function, and what it finally gives.
    pub fn spine(&self) -> (Vec<&Arrow>, &Type) {
        let (mut arrows, mut result) = (vec![], self);
        while let Self::Function(arrow) = result.unpacked() {
            arrows.push(&**arrow);
            result = &arrow.result;
        }
        (arrows, result)
    }

    /// Whether a value may refer to arrays, as a closure or a value of abstract type may.
    pub fn holds_memory(&self) -> bool {
        match self.unpacked() {
            Self::Scalar(_) => false,
            Self::Record(fields) | Self::Sum(fields) => {
                fields.iter().any(|field| field.1.holds_memory())
            }
            _ => true,
        }
    }

    /// Whether a value may be or contain a function.
    pub fn is_functional(&self, symbols: &Symbols) -> bool {
        match self.unpacked() {
            Self::Function(_) => true,
            Self::Named(id, _) => symbols.lifting(*id) == Lifting::Functions,
            other => other
                .fields()
                .iter()
                .any(|field| field.1.is_functional(symbols)),
        }
    }

    /// The sizes that can be read off any value of this type.
    pub fn witnessed(&self) -> Vec<&Size> {
        self.sizes_of_arrays(false)
    }

    /// The witnessed sizes, and those in an abstract type's type arguments, which its values may or may not have.
    pub fn outside_functions(&self) -> Vec<&Size> {
        self.sizes_of_arrays(true)
    }

    fn sizes_of_arrays(&self, in_arguments: bool) -> Vec<&Size> {
        match self.unpacked() {
            Self::Array(size, row) => [vec![size], row.sizes_of_arrays(in_arguments)].concat(),
            Self::Named(_, arguments) => arguments
                .iter()
                .flat_map(|argument| match argument {
                    Argument::Size(size) => vec![size],
                    Argument::Type(ty) if in_arguments => ty.sizes_of_arrays(in_arguments),
                    Argument::Type(_) => vec![],
                })
                .collect(),
            other => other
                .fields()
                .iter()
                .flat_map(|field| field.1.sizes_of_arrays(in_arguments))
                .collect(),
        }
    }

    pub fn witnesses(&self, id: Id) -> bool {
        self.witnessed().contains(&&Size::Name(id))
    }

    pub fn may_witness(&self, id: Id) -> bool {
        self.outside_functions().contains(&&Size::Name(id))
    }
}
