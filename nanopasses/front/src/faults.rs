//! Lets inference go on after an error, so that one error neither hides others nor causes them.
//!
//! A definition with an error keeps its head and loses its body. If the head states the whole type, code that uses
//! it is checked as ever. Otherwise the type is a guess, and nothing is said of that code.

use crate::resolved::{Definition, Expression, Item, ItemKind, Kind, Modules, PatternKind};
use crate::session::Session;
use crate::symbols::{Id, Symbols};
use arrc_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Faults {
    /// The values whose types are guesses.
    guessed: FxHashSet<Id>,
    /// The items that have no type at all, each with an error that has been reported.
    pub broken: FxHashMap<Id, Diagnostic>,
}

impl Faults {
    /// Comes before an item is inferred.
    pub fn spread_to(&mut self, item: &mut Item, modules: &Modules) {
        let is_guessed =
            |id: &Id| self.guessed.contains(id) || self.guessed.contains(&modules.supplier(*id));
        item.faulty |= !self.guessed.is_empty() && item.mentions.iter().any(is_guessed);
        self.note_guess(item);
    }

    /// Reports an item's error unless it may follow from another. Says whether a head is left to infer.
    pub fn blame(
        &mut self,
        item: &mut Item,
        error: Diagnostic,
        symbols: &Symbols,
        session: &Session,
    ) -> bool {
        if !std::mem::replace(&mut item.faulty, true) {
            session.report(item.explain(error, symbols));
        }
        self.note_guess(item);
        if let ItemKind::Definition(Definition {
            function,
            entry,
            recursive,
            ..
        }) = &mut item.kind
            && !matches!(function.body.kind, Kind::Hole)
        {
            function.body = Expression {
                kind: Kind::Hole,
                span: function.body.span,
                node: function.node,
            };
            (*entry, *recursive) = (false, false);
            return true;
        }
        self.guessed.extend(item.id());
        self.broken.extend(item.id().zip(session.first_error()));
        false
    }

    fn note_guess(&mut self, item: &Item) {
        let is_stated = matches!(&item.kind, ItemKind::Definition(Definition { function, .. })
            if function.result.is_some() && function.parameters.iter().all(|parameter| matches!(parameter.kind, PatternKind::Ascription(..))));
        self.guessed
            .extend(item.id().filter(|_| item.faulty && !is_stated));
    }
}
