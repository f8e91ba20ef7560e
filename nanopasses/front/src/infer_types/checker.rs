//! The state that the rules of type inference share.

use super::variables::{Bounds, Form, Scalars, Type, Variables};
use crate::faults::Faults;
use crate::resolved::{Item, Node, Overload, Program};
use crate::session::{Checked, Session};
use crate::symbols::{Id, Lifting, Symbols};
use crate::typed::{Skeleton, Types};
use arrc_syntax::Span;
use arrc_values::ScalarType;
use rustc_hash::FxHashMap;

/// A type under type parameters: that of a value, or what a type's name stands for.
#[derive(Clone)]
pub struct Scheme<T> {
    pub parameters: Vec<Id>,
    pub body: T,
}

impl From<Type> for Scheme<Type> {
    fn from(body: Type) -> Self {
        Self {
            parameters: vec![],
            body,
        }
    }
}

/// What the items so far have established.
#[derive(Default)]
pub struct Found {
    pub symbols: Symbols,
    pub types: Types,
    /// Those of top-level values and types.
    pub schemes: FxHashMap<Id, Scheme<Skeleton>>,
    /// For a definition and a type, the place that gave one of its parameters that type only by default.
    pub defaulted: FxHashMap<(Id, ScalarType), Span>,
    pub faults: Faults,
}

impl Found {
    pub fn new(symbols: Symbols) -> Self {
        Self {
            symbols,
            ..Self::default()
        }
    }
}

/// Infers the types in one item.
pub struct Checker<'a> {
    pub session: &'a Session<'a>,
    pub program: &'a Program,
    pub item: &'a Item,
    pub found: &'a mut Found,
    pub variables: Variables,
    pub locals: FxHashMap<Id, Scheme<Type>>,
    /// How many functions are around the expression, and how many were around each type parameter.
    pub level: u32,
    pub levels: FxHashMap<Id, u32>,
    /// What goes into [`Types`] once the variables are solved.
    pub nodes: Vec<(Node, Type)>,
    pub instances: Vec<(Node, Vec<Type>)>,
    /// The types at which `copy` is used.
    pub copied: Vec<(Type, Span)>,
}

impl<'a> Checker<'a> {
    pub fn new(
        session: &'a Session<'a>,
        program: &'a Program,
        item: &'a Item,
        found: &'a mut Found,
    ) -> Self {
        let (variables, locals, levels, nodes, instances, copied) = Default::default();
        Self {
            session,
            program,
            item,
            found,
            variables,
            locals,
            level: 0,
            levels,
            nodes,
            instances,
            copied,
        }
    }

    pub fn constrained(&mut self, span: Span, form: Form, lifting: Lifting) -> Type {
        self.variables.add(Bounds {
            form,
            lifting,
            comparable: false,
            level: self.level,
            span,
        })
    }

    pub fn any_type(&mut self, span: Span) -> Type {
        self.constrained(span, Form::Any, Lifting::Functions)
    }

    pub fn any_row(&mut self, span: Span) -> Type {
        self.constrained(span, Form::Any, Lifting::Unlifted)
    }

    pub fn one_of(&mut self, span: Span, test: impl Fn(ScalarType) -> bool) -> Type {
        self.constrained(
            span,
            Form::OneOf(Scalars::such_that(test)),
            Lifting::Unlifted,
        )
    }

    /// Keeps a type for later passes.
    pub fn note(&mut self, node: Node, ty: Type) -> Type {
        self.nodes.push((node, ty.clone()));
        ty
    }

    /// The type of a top-level value, or the meaning of a type's name, as this item sees it. A type parameter has neither.
    pub fn global(&self, id: Id) -> Checked<Option<Scheme<Type>>> {
        if let Some(cause) = self.found.faults.broken.get(&id) {
            return Err(cause.clone().into());
        }
        Ok(self
            .found
            .schemes
            .get(&id)
            .map(|scheme| self.reveal(scheme)))
    }

    fn reveal(&self, scheme: &Scheme<Skeleton>) -> Scheme<Type> {
        let body = scheme
            .body
            .rebuild(&mut |never| match never {}, &|id, arguments| {
                let representation = self.program.modules.revealed(id, self.item);
                match representation.and_then(|actual| self.found.schemes.get(&actual)) {
                    Some(actual) => self
                        .reveal(actual)
                        .body
                        .substitute(&actual.parameters, &arguments),
                    None => Type::Named(id, arguments),
                }
            });
        Scheme {
            parameters: scheme.parameters.clone(),
            body,
        }
    }

    /// The scheme's type, with a fresh variable for each parameter.
    pub fn instantiate(&mut self, scheme: &Scheme<Type>, node: Node, span: Span) -> Type {
        let argument = |id: &Id| match self.program.overloads.get(id) {
            None => self.constrained(span, Form::Any, self.found.symbols.lifting(*id)),
            Some(Overload::Scalars(test)) => self.one_of(span, test),
            Some(Overload::Comparable) => {
                let level = self.level;
                self.variables.add(Bounds {
                    form: Form::Any,
                    lifting: Lifting::Sizes,
                    comparable: true,
                    level,
                    span,
                })
            }
        };
        let arguments: Vec<Type> = scheme.parameters.iter().map(argument).collect();
        let ty = scheme.body.substitute(&scheme.parameters, &arguments);
        if !arguments.is_empty() {
            self.instances.push((node, arguments));
        }
        ty
    }
}
