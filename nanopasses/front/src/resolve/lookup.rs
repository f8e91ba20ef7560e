//! Follows a path such as `a.b.c` to what it means.

use super::resolver::Resolver;
use super::scope::{Meaning, Module, Space, Structure};
use crate::index::{Candidate, CandidateKind};
use crate::session::Checked;
use crate::symbols::Name;
use crate::words::joined;
use arrc_syntax::tree::Identifier;
use arrc_syntax::{Class, Diagnostic, Span};
use std::sync::Arc;

pub fn as_structure(module: &Module, span: Span) -> Checked<Arc<Structure>> {
    let Module::Structure(structure) = module else {
        let message = "this module is parametric, so it has no contents of its own";
        return Err(Diagnostic::error(Class::Module, span, message)
            .hint("apply it to a module first")
            .into());
    };
    Ok(structure.clone())
}

pub fn dotted(path: &[Identifier]) -> String {
    joined(path, ".", |part| part.name.to_string())
}

pub fn span_of(path: &[Identifier]) -> Span {
    path[0].span.to(path[path.len() - 1].span)
}

impl Resolver<'_> {
    fn unknown<'n>(
        &self,
        what: &str,
        path: &[Identifier],
        visible: impl Iterator<Item = (&'n Name, Meaning)>,
    ) -> Box<Diagnostic> {
        let (name, visible): (_, Vec<_>) = (&path[path.len() - 1], visible.collect());
        self.session.note(|index| {
            index.candidates.entry(name.span).or_insert_with(|| {
                visible
                    .iter()
                    .map(|(name, meaning)| self.candidate(name, meaning))
                    .collect()
            });
        });
        if let Some(cause) = self.lost.get(&name.name) {
            return cause.clone().into();
        }
        let error = Diagnostic::error(
            Class::Name,
            span_of(path),
            format!("unknown {what} `{}`", dotted(path)),
        );
        match self
            .numeric_module_with(&name.name)
            .filter(|_| path.len() == 1 && what == "name")
        {
            Some(module) => {
                let qualified = format!("{module}.{}", name.name);
                error
                    .hint(format!(
                        "each numeric type has its own, such as `{qualified}`"
                    ))
                    .edit(name.span, qualified)
            }
            None => error.suggest(&name.name, name.span, visible.iter().map(|pair| &**pair.0)),
        }
        .into()
    }

    fn numeric_module_with(&self, name: &Name) -> Option<&'static str> {
        let has = |module: &&str| {
            matches!(self.prelude.get(&(Space::Terms, Name::from(*module))),
                Some(Meaning::Module(Module::Structure(members), _)) if members.contains_key(&(Space::Terms, name.clone())))
        };
        ["f32", "i32"]
            .into_iter()
            .filter(|_| name.len() > 1)
            .find(has)
    }

    fn candidate(&self, name: &Name, meaning: &Meaning) -> Candidate {
        let kind = match meaning {
            Meaning::Value(id) => CandidateKind::Value(self.program.symbols[*id].span),
            Meaning::Module(..) => CandidateKind::Module,
            Meaning::Scalar(_) | Meaning::Type(_) => CandidateKind::Type,
            Meaning::Signature(..) => CandidateKind::ModuleType,
        };
        Candidate {
            name: name.to_string(),
            kind,
        }
    }

    /// Tells the index what a name means.
    pub fn note_use(&self, name: &Identifier, meaning: &Meaning) {
        self.session.note(|index| {
            let home = meaning
                .home(&self.program.symbols)
                .filter(|_| !self.trusted);
            index.references.extend(home.map(|home| (name.span, home)));
        });
    }

    fn unqualified(&self, what: &str, space: Space, name: &Identifier) -> Checked<Meaning> {
        let (found, path) = (
            self.scopes
                .get(self.context.scope, &(space, name.name.clone())),
            [name.clone()],
        );
        found
            .inspect(|meaning| self.note_use(name, meaning))
            .ok_or_else(|| {
                self.unknown(what, &path, self.scopes.visible(self.context.scope, space))
            })
    }

    /// The last name of the path, in the module that the others lead to.
    fn member(
        &self,
        what: &str,
        space: Space,
        module: &Module,
        path: &[Identifier],
    ) -> Checked<Meaning> {
        let (qualifiers, name) = (&path[..path.len() - 1], &path[path.len() - 1]);
        let structure = as_structure(module, span_of(qualifiers))?;
        let members = structure
            .iter()
            .filter(|(key, _)| key.0 == space)
            .map(|(key, meaning)| (&key.1, meaning.clone()));
        let found = structure.get(&(space, name.name.clone())).cloned();
        found
            .inspect(|meaning| self.note_use(name, meaning))
            .ok_or_else(|| self.unknown(what, path, members))
    }

    /// Follows a path through modules, and gives what it reaches with the fields that remain.
    pub fn term<'p>(&self, path: &'p [Identifier]) -> Checked<(Meaning, &'p [Identifier])> {
        let what = if path.len() > 1 {
            "module or variable"
        } else {
            "name"
        };
        let mut term = self.unqualified(what, Space::Terms, &path[0])?;
        // A function is no record, so `f32.max` in the definition of a function `f32` means the module.
        if path.len() > 1 && matches!(term, Meaning::Value(id) if Some(id) == self.defining) {
            let key = (Space::Terms, path[0].name.clone());
            let mut hidden = self.scopes.declared(self.context.scope, &key);
            term = hidden
                .find(|meaning| matches!(meaning, Meaning::Module(..)))
                .cloned()
                .unwrap_or(term);
            self.note_use(&path[0], &term);
        }
        for index in 1..path.len() {
            let Meaning::Module(module, _) = &term else {
                return Ok((term, &path[index..]));
            };
            term = self.member("name", Space::Terms, module, &path[..=index])?;
        }
        Ok((term, &[]))
    }

    pub fn module_at(&self, path: &[Identifier]) -> Checked<Module> {
        let (term, fields) = self.term(path)?;
        let Meaning::Module(module, _) = term else {
            let path = &path[..path.len() - fields.len()];
            let message = format!("`{}` is a value, not a module", dotted(path));
            return Err(Diagnostic::error(Class::Name, span_of(path), message).into());
        };
        Ok(module)
    }

    /// A type or a module type.
    pub fn look_up(&self, what: &str, space: Space, path: &[Identifier]) -> Checked<Meaning> {
        match path {
            [only] => self.unqualified(what, space, only),
            _ => self.member(what, space, &self.module_at(&path[..path.len() - 1])?, path),
        }
    }
}
