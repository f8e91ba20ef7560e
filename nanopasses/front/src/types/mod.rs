//! Source types, and the sizes inside them.
//!
//! Types are structural. A size is a small term, and two sizes are equal when their terms are.

mod display;
mod fold;

pub use display::Printer;
pub use fold::{Fold, Part, Substitution};

use arrc_syntax::Span;
pub use arrc_syntax::tree::{Lifting, Name};
use arrc_syntax::tree::{Literal, RangeEnd, Subscript};
use arrc_values::ScalarType;
use std::{cmp::Ordering, rc::Rc};

/// A variable, a size, a type parameter or an abstract type. Ids are handed out in order, so everything
/// that a construct binds has an id at least as large as the next one when the construct began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: Name,
    pub span: Span,
    pub role: Role,
    /// How deeply it is nested in binders. Inference may not carry it further out.
    pub level: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Local,
    Global,
    /// A size that the program does not name, with a phrase that says where it comes from.
    Unknown(&'static str),
    /// An unknown size in the type of this top-level value.
    SizeOf(Id),
    Type(Lifting),
}

#[derive(Clone, Debug, Default)]
pub struct Symbols(Vec<Symbol>);

impl Symbols {
    pub fn add(&mut self, symbol: Symbol) -> Id {
        self.0.push(symbol);
        Id(self.0.len() as u32 - 1)
    }

    pub fn next(&self) -> Id {
        Id(self.0.len() as u32)
    }

    pub fn lifting(&self, id: Id) -> Lifting {
        if let Role::Type(lifting) = self[id].role { lifting } else { Lifting::Unlifted }
    }
}

impl std::ops::Index<Id> for Symbols {
    type Output = Symbol;
    fn index(&self, id: Id) -> &Symbol {
        &self.0[id.0 as usize]
    }
}

impl std::ops::IndexMut<Id> for Symbols {
    fn index_mut(&mut self, id: Id) -> &mut Symbol {
        &mut self.0[id.0 as usize]
    }
}

/// Sorted by [`field_order`].
pub type Fields<T> = Rc<[(Name, T)]>;

/// Positions in order, then names alphabetically.
pub fn field_order(left: &str, right: &str) -> Ordering {
    let digits = |name: &str| if name.starts_with(|c: char| c.is_ascii_digit()) { name.len() } else { usize::MAX };
    (digits(left), left).cmp(&(digits(right), right))
}

pub fn sorted<T>(fields: impl IntoIterator<Item = (Name, T)>) -> Vec<(Name, T)> {
    let mut fields: Vec<_> = fields.into_iter().collect();
    fields.sort_by(|left, right| field_order(&left.0, &right.0));
    fields
}

pub fn position<T>(fields: &[(Name, T)], name: &str) -> Option<usize> {
    fields.binary_search_by(|field| field_order(&field.0, name)).ok()
}

pub fn field<'a, T>(fields: &'a [(Name, T)], name: &str) -> Option<&'a T> {
    position(fields, name).map(|at| &fields[at].1)
}

pub fn numbered<T>(items: impl IntoIterator<Item = T>) -> Vec<(Name, T)> {
    items.into_iter().enumerate().map(|(index, item)| (index.to_string().into(), item)).collect()
}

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
    /// Not inferred yet. None is left in a typed program.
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
        if fields.iter().any(|field| field.1.any()) { Self::Fields(fields.into()) } else { Self::None }
    }

    pub fn any(&self) -> bool {
        *self != Self::None
    }

    pub fn field(&self, name: &str) -> Marks {
        if let Self::Fields(fields) = self { field(fields, name).cloned().unwrap_or_default() } else { self.clone() }
    }

    /// Whether these have an asterisk wherever `wanted` has one on a part of `ty` that can hold arrays.
    pub fn cover(&self, wanted: &Marks, ty: &Type) -> bool {
        match ty {
            Type::Record(fields) => fields.iter().all(|(name, ty)| self.field(name).cover(&wanted.field(name), ty)),
            Type::Exists(_, body) => self.cover(wanted, body),
            _ => !wanted.any() || self.any() || !ty.holds_memory(),
        }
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
    /// The start and the end, then any second element.
    Range(RangeEnd),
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

/// A set of scalar types, for overloading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalars(u16);

impl Scalars {
    pub fn such_that(test: impl Fn(ScalarType) -> bool) -> Self {
        Self(ScalarType::ALL.into_iter().filter(|ty| test(*ty)).map(|ty| 1 << ty as u16).sum())
    }

    pub fn contains(self, ty: ScalarType) -> bool {
        self.0 & 1 << ty as u16 != 0
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The type that an undecided choice takes.
    pub fn default_type(self) -> Option<ScalarType> {
        [ScalarType::I32, ScalarType::F64].into_iter().chain(ScalarType::ALL).find(|ty| self.contains(*ty))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Size(Id),
    Type(Id),
    /// Only the built-in operators have these two.
    OneOf(Id, Scalars),
    Comparable(Id),
}

impl Parameter {
    pub fn id(self) -> Id {
        let (Self::Size(id) | Self::Type(id) | Self::OneOf(id, _) | Self::Comparable(id)) = self;
        id
    }

    /// The parameter as an argument for itself.
    pub fn argument(self) -> Argument {
        if let Self::Size(id) = self { Argument::Size(Size::Name(id)) } else { Argument::Type(Type::named(self.id())) }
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
        Self { parameters: vec![], body }
    }
}

impl Scheme {
    pub fn has_size_parameters(&self) -> bool {
        self.parameters.iter().any(|parameter| matches!(parameter, Parameter::Size(_)))
    }

    pub fn apply(&self, arguments: &[Argument]) -> Type {
        if arguments.is_empty() {
            return self.body.clone();
        }
        let mut substitution = Substitution::default();
        for (parameter, argument) in self.parameters.iter().zip(arguments) {
            match argument.clone() {
                Argument::Size(size) => drop(substitution.sizes.insert(parameter.id(), size)),
                Argument::Type(ty) => drop(substitution.types.insert(parameter.id(), ty.into())),
            }
        }
        substitution.apply(&self.body)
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
        if sizes.is_empty() { body } else { Self::Exists(sizes.into(), body.into()) }
    }

    /// The type under any existential sizes.
    pub fn unpacked(&self) -> &Type {
        if let Self::Exists(_, body) = self { body.unpacked() } else { self }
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
            Self::Record(fields) | Self::Sum(fields) => fields.iter().any(|field| field.1.holds_memory()),
            _ => true,
        }
    }

    /// Whether a value may be or contain a function.
    pub fn is_functional(&self, symbols: &Symbols) -> bool {
        match self.unpacked() {
            Self::Function(_) => true,
            Self::Named(id, _) => symbols.lifting(*id) == Lifting::Functions,
            other => other.fields().iter().any(|field| field.1.is_functional(symbols)),
        }
    }

    /// The sizes that can be read off a value of this type. Those in an abstract type's type arguments
    /// may not be there to read, and count only if `hopeful`.
    pub fn witnessed(&self, hopeful: bool) -> Vec<&Size> {
        match self.unpacked() {
            Self::Array(size, row) => [vec![size], row.witnessed(hopeful)].concat(),
            Self::Named(_, arguments) => arguments
                .iter()
                .flat_map(|argument| match argument {
                    Argument::Size(size) => vec![size],
                    Argument::Type(ty) if hopeful => ty.witnessed(hopeful),
                    Argument::Type(_) => vec![],
                })
                .collect(),
            other => other.fields().iter().flat_map(|field| field.1.witnessed(hopeful)).collect(),
        }
    }

    pub fn witnesses(&self, id: Id) -> bool {
        self.witnessed(true).contains(&&Size::Name(id))
    }
}

/// The source of a size that inference could not determine.
pub const AMBIGUOUS: &str = "a size that nothing determines";
