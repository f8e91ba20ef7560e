//! The type of every name in the user's files, for an editor to show.

use super::tree::*;
use crate::symbols::Role;
use crate::types::{Printer, Type};
use arrc_syntax::Span;
use std::collections::BTreeMap;

impl Program {
    /// Each binder, use of a name, field and literal with its type, in the order of the source. Inside a
    /// parametric module, these are the types that were checked, and not those of any one application.
    pub fn types(&self) -> BTreeMap<Span, String> {
        let mut types = BTreeMap::new();
        for definition in self.untrusted() {
            let mut printer = Printer::new(&self.symbols);
            let mut note =
                |span: Span, ty: &Type| _ = types.entry(span).or_insert_with(|| printer.ty(ty));
            note(
                self.symbols[definition.id].span,
                &definition.function.scheme.body,
            );
            definition.function.walk(&mut |node| match node {
                Child::Pattern(pattern) => {
                    let written = pattern
                        .names()
                        .into_iter()
                        .filter(|name| self.symbols[name.0].role != Role::Implicit);
                    written.for_each(|(id, ty)| note(self.symbols[id].span, ty));
                }
                Child::Expression(Expression { kind, ty, span }) => match kind {
                    Kind::Variable(id) if self.symbols[*id].role == Role::Implicit => {}
                    Kind::Variable(_) | Kind::Literal(_) | Kind::Text(_) | Kind::Hole => {
                        note(*span, ty)
                    }
                    Kind::Access(_, Step::Field(field)) => note(field.span, ty),
                    Kind::Let(bindings, _) => bindings.iter().for_each(|binding| match binding {
                        Binding::Function(id, function) => {
                            note(self.symbols[*id].span, &function.scheme.body)
                        }
                        Binding::Value { sizes, .. } => sizes
                            .iter()
                            .for_each(|id| note(self.symbols[*id].span, &Type::SIZE)),
                    }),
                    _ => {}
                },
                Child::Function(_) => {}
            });
        }
        types
    }
}
