//! The state that the rules of size inference share.

use super::variables::Variables;
use crate::faults::Faults;
use crate::resolved::Item;
use crate::session::{Checked, Session};
use crate::sized;
use crate::symbols::{Id, Lifting, Name, Role, Symbols};
use crate::typed::{self, Skeleton};
use crate::types::{Fold, Part, Printer, Scheme, Size, Type};
use arrc_syntax::{Class, Diagnostic, Span};
use rustc_hash::FxHashMap;

/// What the items so far have established.
#[derive(Default)]
pub struct Found {
    pub program: sized::Program,
    /// The types of top-level values, and what the names of types stand for.
    pub schemes: FxHashMap<Id, Scheme>,
    /// What each refinement hides. Any other type declares that.
    pub liftings: FxHashMap<Id, Lifting>,
    pub faults: Faults,
}

/// Where in the item a name is bound.
#[derive(Clone, Copy)]
pub struct Binder {
    /// How deeply it is nested in binders. Inference may not carry it further out.
    pub level: u32,
    /// Its place in the order of binding, from 1.
    pub time: usize,
}

/// Infers the sizes in one item.
pub struct Checker<'a> {
    pub session: &'a Session<'a>,
    pub typed: &'a typed::Program,
    pub item: &'a Item,
    pub found: &'a mut Found,
    pub variables: Variables,
    pub locals: FxHashMap<Id, Scheme>,
    binders: FxHashMap<Id, Binder>,
    pub level: u32,
    /// The type parameters that local functions have only so that their sizes may vary.
    pub skeletons: FxHashMap<Id, Skeleton>,
}

impl<'a> Checker<'a> {
    pub fn new(
        session: &'a Session<'a>,
        typed: &'a typed::Program,
        item: &'a Item,
        found: &'a mut Found,
    ) -> Self {
        let (variables, locals, binders, skeletons) = Default::default();
        Self {
            session,
            typed,
            item,
            found,
            variables,
            locals,
            binders,
            level: 0,
            skeletons,
        }
    }

    pub fn symbols(&self) -> &Symbols {
        &self.found.program.symbols
    }

    pub fn name(&self, id: Id) -> &Name {
        &self.symbols()[id].name
    }

    /// Runs `inside` one level deeper.
    pub fn deeper<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let level = self.level;
        self.level += 1;
        let result = inside(self);
        self.level = level;
        result
    }

    /// Every name that is bound from here on has at least this time.
    pub fn now(&self) -> usize {
        self.binders.len() + 1
    }

    /// A name that the item does not bind is outside and before all that it does.
    pub fn binder(&self, id: Id) -> Binder {
        self.binders
            .get(&id)
            .copied()
            .unwrap_or(Binder { level: 0, time: 0 })
    }

    pub fn bind(&mut self, id: Id, scheme: impl Into<Scheme>) {
        self.binders.insert(
            id,
            Binder {
                level: self.level,
                time: self.now(),
            },
        );
        self.locals.insert(id, scheme.into());
    }

    /// A name that the program does not have. It may be mentioned at any level.
    pub fn invent(&mut self, span: Span, role: Role) -> Id {
        let id = self.found.program.symbols.unnamed(span, role);
        self.binders.insert(
            id,
            Binder {
                level: 0,
                time: self.now(),
            },
        );
        id
    }

    /// A size that is equal to no other.
    pub fn unknown(&mut self, span: Span, source: &'static str) -> Id {
        self.invent(span, Role::Unknown(source))
    }

    /// As [`Self::unknown`], for an expression that brings the `unknowns` into being.
    pub fn unknown_among(
        &mut self,
        unknowns: &mut Vec<Id>,
        span: Span,
        source: &'static str,
    ) -> Size {
        let id = self.unknown(span, source);
        unknowns.push(id);
        Size::Name(id)
    }

    /// The type of a top-level value, or the meaning of a type's name, as this item sees it. A type parameter has neither.
    pub fn global(&self, id: Id) -> Checked<Option<Scheme>> {
        if let Some(cause) = self.found.faults.broken.get(&id) {
            return Err(cause.clone().into());
        }
        Ok(self.found.schemes.get(&id).map(|scheme| {
            let mut reveals = false;
            scheme.body.walk(&mut |part| {
                reveals |= matches!(part, Part::Type(Type::Named(id, _)) if self.representation(*id).is_some())
            });
            let body = if reveals { Reveal(self).ty(&scheme.body) } else { scheme.body.clone() };
            Scheme { parameters: scheme.parameters.clone(), body }
        }))
    }

    /// As [`Self::global`], of a name that is no type parameter.
    pub fn declared(&self, id: Id) -> Checked<Scheme> {
        self.global(id)?
            .ok_or_else(|| ill_typed("declared", self.symbols()[id].span))
    }

    fn representation(&self, id: Id) -> Option<&Scheme> {
        self.found
            .schemes
            .get(&self.typed.resolved.modules.revealed(id, self.item)?)
    }

    pub fn show(&mut self, ty: &Type) -> String {
        let ty = self.expand_fully(ty);
        Printer::new(self.symbols()).ty(&ty)
    }
}

/// An earlier pass did not establish what it should have.
pub fn ill_typed(what: &str, span: Span) -> Box<Diagnostic> {
    Diagnostic::error(
        Class::Internal,
        span,
        format!("the pass `infer-sizes` went wrong: this is not {what}"),
    )
    .into()
}

/// Replaces the abstract types that an item can see through.
struct Reveal<'c, 'a>(&'c Checker<'a>);

impl Fold for Reveal<'_, '_> {
    fn ty(&mut self, ty: &Type) -> Type {
        match ty {
            Type::Named(id, arguments) if let Some(actual) = self.0.representation(*id) => {
                self.ty(&actual.apply(arguments))
            }
            _ => ty.fold_parts(self),
        }
    }

    fn size(&mut self, size: &Size) -> Size {
        size.clone()
    }
}
