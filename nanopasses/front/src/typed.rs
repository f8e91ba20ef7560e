//! The typed language: a resolved program, and its types without their sizes.

use crate::fields::{Fields, map_fields, numbered, show_record};
use crate::resolved::{self, Annotations, Node};
use crate::symbols::{Id, Name};
use crate::words::{joined, spaced};
use arrc_values::ScalarType;
use rustc_hash::FxHashMap;
use std::fmt::{self, Display, Formatter};
use std::{convert::Infallible, rc::Rc};

#[derive(Debug)]
pub struct Program {
    pub resolved: resolved::Program,
    pub types: Types,
}

/// The types that the program does not state. All others follow from these, from the inside out.
#[derive(Debug, Default)]
pub struct Types {
    /// Those of parameters, of results, of patterns that bind sizes, and of literals without a suffix, holes,
    /// empty arrays and constructors.
    pub nodes: FxHashMap<Node, Skeleton>,
    /// The arguments for the type parameters of a polymorphic value, where it is used.
    pub instances: FxHashMap<Node, Vec<Skeleton>>,
    /// The type parameters that a definition has after those that it declares.
    pub parameters: FxHashMap<Id, Vec<Id>>,
}

/// A type without its sizes and asterisks. Only during inference does it have variables.
#[derive(Clone, Debug)]
pub enum Skeleton<V = Infallible> {
    Scalar(ScalarType),
    Array(Rc<Self>),
    Record(Fields<Self>),
    /// A constructor's payload is a record with numbered fields.
    Sum(Fields<Self>),
    /// The parameter and the result.
    Function(Rc<[Self; 2]>),
    /// A type parameter, or an abstract type with the arguments for its type parameters.
    Named(Id, Rc<[Self]>),
    Variable(V),
}

impl<V: Copy> Skeleton<V> {
    pub const SIZE: Self = Self::Scalar(ScalarType::I64);
    pub const BOOL: Self = Self::Scalar(ScalarType::Bool);

    pub fn named(id: Id) -> Self {
        Self::Named(id, Rc::new([]))
    }

    pub fn array(row: Self) -> Self {
        Self::Array(row.into())
    }

    pub fn tuple(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::Record(numbered(parts).into())
    }

    pub fn function(parameter: Self, result: Self) -> Self {
        Self::Function(Rc::new([parameter, result]))
    }

    /// A record's fields or a sum's constructors.
    pub fn fields(&self) -> &[(Name, Self)] {
        if let Self::Record(fields) | Self::Sum(fields) = self {
            fields
        } else {
            &[]
        }
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let unnamed = match self {
            Self::Array(row) => std::slice::from_ref(&**row),
            Self::Function(sides) => &sides[..],
            Self::Named(_, arguments) => arguments,
            _ => &[],
        };
        unnamed
            .iter()
            .chain(self.fields().iter().map(|field| &field.1))
    }

    /// Whether the test holds of this type or of any inside it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.parts().any(|part| part.any(test))
    }

    /// Rebuilds the type from the inside out, with what is given for each variable and for each named type.
    pub fn rebuild<W: Copy>(
        &self,
        variable: &mut dyn FnMut(V) -> Skeleton<W>,
        named: &dyn Fn(Id, Rc<[Skeleton<W>]>) -> Skeleton<W>,
    ) -> Skeleton<W> {
        let mut part = |part: &Self| part.rebuild(variable, named);
        match self {
            Self::Scalar(scalar) => Skeleton::Scalar(*scalar),
            Self::Array(row) => Skeleton::array(part(row)),
            Self::Record(fields) => Skeleton::Record(map_fields(fields, part)),
            Self::Sum(constructors) => Skeleton::Sum(map_fields(constructors, part)),
            Self::Function(sides) => Skeleton::Function(sides.each_ref().map(part).into()),
            Self::Named(id, arguments) => named(*id, arguments.iter().map(part).collect()),
            Self::Variable(key) => variable(*key),
        }
    }

    /// Replaces type parameters by their arguments.
    pub fn substitute(&self, parameters: &[Id], arguments: &[Self]) -> Self {
        if parameters.is_empty() {
            return self.clone();
        }
        self.rebuild(&mut Self::Variable, &|id, own| match parameters
            .iter()
            .position(|parameter| *parameter == id)
        {
            Some(at) => arguments[at].clone(),
            None => Self::Named(id, own),
        })
    }

    /// The type as the user would write it.
    pub fn show(&self, names: &mut impl Names<V>) -> String {
        match self {
            Self::Scalar(scalar) => scalar.to_string(),
            Self::Array(row) => format!("[]{}", row.show_row(names)),
            Self::Record(fields) => show_record(map_fields(fields, |ty| ty.show(names)), ":"),
            Self::Sum(constructors) => joined(constructors.iter(), " | ", |(name, payload)| {
                format!(
                    "#{name}{}",
                    spaced(payload.parts(), |part| part.show_atom(names))
                )
            }),
            Self::Function(sides) => {
                format!("{} -> {}", sides[0].show_row(names), sides[1].show(names))
            }
            Self::Named(id, arguments) => {
                names.named(*id) + &spaced(arguments.iter(), |ty| ty.show_atom(names))
            }
            Self::Variable(key) => names.variable(*key),
        }
    }

    fn show_row(&self, names: &mut impl Names<V>) -> String {
        if matches!(self, Self::Array(_)) {
            self.show(names)
        } else {
            self.show_atom(names)
        }
    }

    fn show_atom(&self, names: &mut impl Names<V>) -> String {
        match self {
            Self::Scalar(_) | Self::Record(_) | Self::Variable(_) => self.show(names),
            Self::Named(_, arguments) if arguments.is_empty() => self.show(names),
            _ => format!("({})", self.show(names)),
        }
    }
}

/// What to call the leaves of a skeleton.
pub trait Names<V> {
    fn named(&mut self, id: Id) -> String;
    fn variable(&mut self, variable: V) -> String;
}

impl Names<Infallible> for &mut dyn FnMut(Id) -> String {
    fn named(&mut self, id: Id) -> String {
        self(id)
    }

    fn variable(&mut self, variable: Infallible) -> String {
        match variable {}
    }
}

impl Annotations for Types {
    fn ty(&self, node: Node, mut name: &mut dyn FnMut(Id) -> String) -> Option<String> {
        Some(self.nodes.get(&node)?.show(&mut name))
    }

    fn parameters(&self, definition: Id) -> &[Id] {
        self.parameters.get(&definition).map_or(&[], Vec::as_slice)
    }
}

impl Display for Program {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(&resolved::listing(&self.resolved, Some(&self.types)))
    }
}
