//! What names mean: the contents of modules, and local variables.

use super::*;
use crate::modules::{Functor, Signature};
use arrc_syntax::tree::Identifier;
use arrc_syntax::{Class, closest};
use std::collections::BTreeMap;

/// The contents of a module, in Futhark's three name spaces.
#[derive(Clone, Debug, Default)]
pub struct Structure {
    pub terms: BTreeMap<Name, Term>,
    pub types: BTreeMap<Name, Rc<Abbreviation>>,
    pub signatures: BTreeMap<Name, Rc<Signature>>,
}

#[derive(Clone, Debug)]
pub enum Term {
    Value(Rc<Value>),
    Module(Module),
}

#[derive(Clone, Debug)]
pub enum Module {
    Structure(Rc<Structure>),
    Functor(Rc<Functor>),
}

/// A value as one scope sees it. A module type changes the scheme, and never the id.
#[derive(Clone, Debug)]
pub struct Value {
    pub id: Id,
    pub scheme: Scheme,
}

/// What a type's name stands for. That of an abstract type stands for [`Type::Named`].
#[derive(Clone, Debug)]
pub struct Abbreviation {
    pub scheme: Scheme,
    pub lifting: Lifting,
}

impl Abbreviation {
    pub fn of_abstract(id: Id, parameters: Vec<Parameter>, lifting: Lifting) -> Rc<Self> {
        let body = Type::Named(id, parameters.iter().map(|parameter| parameter.argument()).collect());
        Self { scheme: Scheme { parameters, body }, lifting }.into()
    }
}

impl Structure {
    pub fn include(&mut self, other: &Structure) {
        self.terms.extend(other.terms.clone());
        self.types.extend(other.types.clone());
        self.signatures.extend(other.signatures.clone());
    }
}

#[derive(Default)]
pub struct Locals {
    /// The bindings of each name, innermost last, each with the number of scopes that were open.
    bindings: FxHashMap<Name, Vec<(usize, Rc<Value>)>>,
    order: Vec<Name>,
}

impl Checker<'_> {
    /// Runs `inside` one level deeper, and forgets what it binds.
    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (locals, scopes, level) = (self.locals.order.len(), self.scopes.len(), self.level);
        self.level += 1;
        let result = inside(self);
        for name in self.locals.order.drain(locals..) {
            self.locals.bindings.get_mut(&name).and_then(Vec::pop);
        }
        self.scopes.truncate(scopes);
        self.level = level;
        result
    }

    pub fn bind(&mut self, id: Id, scheme: impl Into<Scheme>) {
        let name = self.name(id).clone();
        let value = Value { id, scheme: scheme.into() };
        self.locals.bindings.entry(name.clone()).or_default().push((self.scopes.len(), value.into()));
        self.locals.order.push(name);
    }

    /// Adds to the innermost scope.
    pub fn extend_scope(&mut self, more: &Structure) {
        if let Some(scope) = self.scopes.last_mut() {
            Rc::make_mut(scope).include(more);
        }
    }

    fn unqualified(&self, name: &str) -> Option<Term> {
        let local = self.locals.bindings.get(name).and_then(|bindings| bindings.last());
        let opened_since = &self.scopes[local.map_or(0, |local| local.0)..];
        let opened = opened_since.iter().rev().find_map(|scope| scope.terms.get(name).cloned());
        opened.or_else(|| local.map(|local| Term::Value(local.1.clone())))
    }

    fn unknown_name<'n>(
        &self,
        what: &str,
        path: &[Identifier],
        visible: impl Iterator<Item = &'n Name>,
    ) -> Box<Diagnostic> {
        if let Some(cause) = self.lost.get(&path[0].name) {
            return cause.clone().into();
        }
        let error = Diagnostic::error(Class::Name, span_of(path), format!("unknown {what} `{}`", dotted(path)));
        match closest(&path[path.len() - 1].name, visible.map(|name| &**name)) {
            Some(near) => error.hint(format!("did you mean `{near}`?")).into(),
            None => error.into(),
        }
    }

    /// Follows a path through modules, and gives what it reaches with the fields that remain.
    pub fn term<'p>(&self, path: &'p [Identifier]) -> Checked<(Term, &'p [Identifier])> {
        let first = &path[0].name;
        // A function is no record, so `f32.max` in the definition of a function `f32` means the module.
        let hidden = || {
            self.scopes
                .iter()
                .rev()
                .find_map(|scope| scope.terms.get(first).filter(|term| matches!(term, Term::Module(_))))
        };
        let mut term = match self.unqualified(first) {
            Some(Term::Value(value))
                if path.len() > 1 && Some(value.id) == self.attempt.defining && hidden().is_some() =>
            {
                hidden().cloned()
            }
            found => found,
        }
        .ok_or_else(|| {
            let visible = self.scopes.iter().flat_map(|scope| scope.terms.keys()).chain(&self.locals.order);
            self.unknown_name(if path.len() > 1 { "module or variable" } else { "name" }, &path[..1], visible)
        })?;
        for (index, next) in path.iter().enumerate().skip(1) {
            let Term::Module(module) = &term else { return Ok((term, &path[index..])) };
            let structure = as_structure(module, path[index - 1].span)?;
            let found = structure.terms.get(&next.name).cloned();
            term = found.ok_or_else(|| self.unknown_name("name", &path[..=index], structure.terms.keys()))?;
        }
        Ok((term, &[]))
    }

    pub fn module_at(&self, path: &[Identifier]) -> Checked<Module> {
        match self.term(path)? {
            (Term::Module(module), _) => Ok(module),
            (Term::Value(_), rest) => {
                let path = &path[..path.len() - rest.len()];
                Err(Diagnostic::error(
                    Class::Name,
                    span_of(path),
                    format!("`{}` is a value, not a module", dotted(path)),
                )
                .into())
            }
        }
    }

    pub fn structure_at(&self, path: &[Identifier]) -> Checked<Rc<Structure>> {
        as_structure(&self.module_at(path)?, span_of(path))
    }

    /// Looks a path up in the name space that `space` picks.
    pub fn look_up<T: Clone>(
        &self,
        what: &str,
        path: &[Identifier],
        space: fn(&Structure) -> &BTreeMap<Name, T>,
    ) -> Checked<T> {
        let (qualifiers, name) = (&path[..path.len() - 1], &path[path.len() - 1].name);
        let qualified = if qualifiers.is_empty() { None } else { Some([self.structure_at(qualifiers)?]) };
        let scopes = qualified.as_ref().map_or(&self.scopes[..], |only| only);
        let found = scopes.iter().rev().find_map(|scope| space(scope).get(name).cloned());
        found.ok_or_else(|| self.unknown_name(what, path, scopes.iter().flat_map(|scope| space(scope).keys())))
    }
}

pub fn as_structure(module: &Module, span: Span) -> Checked<Rc<Structure>> {
    let Module::Structure(structure) = module else {
        let error =
            Diagnostic::error(Class::Module, span, "this module is parametric, so it has no contents of its own");
        return Err(error.hint("apply it to a module first").into());
    };
    Ok(structure.clone())
}

pub fn dotted(path: &[Identifier]) -> String {
    path.iter().map(|part| &*part.name).collect::<Vec<_>>().join(".")
}

pub fn span_of(path: &[Identifier]) -> Span {
    path[0].span.to(path[path.len() - 1].span)
}

/// Rejects a name that occurs twice.
pub fn distinct<'a>(what: &str, names: impl IntoIterator<Item = (&'a Name, Span)>) -> Checked<()> {
    let mut seen = FxHashMap::default();
    for (name, span) in names {
        if let Some(first) = seen.insert(name, span) {
            let error = Diagnostic::error(Class::Name, span, format!("the {what} `{name}` appears twice"));
            return Err(error.label(first, "it first appears here").into());
        }
    }
    Ok(())
}

pub fn distinct_fields<T>(what: &str, fields: &[(Identifier, T)]) -> Checked<()> {
    distinct(what, fields.iter().map(|(field, _)| (&field.name, field.span)))
}
