//! What the front passes share during one compilation.

use crate::index::Index;
use crate::resolved::{Expression, Kind};
use arrc_ir::PassError;
use arrc_syntax::{Diagnostic, Loader, SourceMap};
use std::{cell::RefCell, collections::BTreeMap};

pub(crate) type Checked<T> = Result<T, Box<Diagnostic>>;

pub struct Session<'a> {
    pub loader: &'a dyn Loader,
    pub sources: &'a RefCell<SourceMap>,
    pub diagnostics: &'a RefCell<Vec<Diagnostic>>,
    /// The values of `#[param(NAME)]`.
    pub parameters: &'a BTreeMap<String, i64>,
    /// Checks the prelude like any other code, instead of trusting it.
    pub distrust_prelude: bool,
    /// With an index to fill, every check runs whatever errors those before it found.
    pub index: Option<&'a RefCell<Index>>,
}

impl Session<'_> {
    pub(crate) fn report(&self, diagnostic: Diagnostic) {
        let mut diagnostics = self.diagnostics.borrow_mut();
        if !diagnostics
            .iter()
            .any(|other| other.span() == diagnostic.span() && *other == diagnostic)
        {
            diagnostics.push(diagnostic);
        }
    }

    /// Reporting this again says nothing, so it can stand for an error that follows from another.
    pub(crate) fn first_error(&self) -> Option<Diagnostic> {
        self.diagnostics
            .borrow()
            .iter()
            .find(|diagnostic| diagnostic.is_error())
            .cloned()
    }

    /// Adds to the index, if there is one.
    pub(crate) fn note(&self, add: impl FnOnce(&mut Index)) {
        if let Some(index) = self.index {
            add(&mut index.borrow_mut());
        }
    }

    /// What a message calls a function.
    pub(crate) fn describe(&self, function: &Expression) -> String {
        let text = || {
            format!(
                "`{}`",
                self.sources
                    .borrow()
                    .text(function.span)
                    .trim_matches(['(', ')'])
            )
        };
        if matches!(function.kind, Kind::Variable(_)) {
            text()
        } else {
            "this function".into()
        }
    }

    /// A pass's output, unless an error has been reported.
    pub(crate) fn unless_rejected<T>(&self, output: T) -> Result<T, PassError> {
        if self.index.is_none() && self.first_error().is_some() {
            Err(PassError::Rejected)
        } else {
            Ok(output)
        }
    }
}
