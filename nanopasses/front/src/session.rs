//! What the front passes share during one compilation.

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
}

impl Session<'_> {
    pub(crate) fn report(&self, diagnostic: Diagnostic) {
        let mut diagnostics = self.diagnostics.borrow_mut();
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }

    /// What a message calls a function.
    pub(crate) fn describe(&self, function: &Expression) -> String {
        let text = || format!("`{}`", self.sources.borrow().text(function.span).trim_matches(['(', ')']));
        if matches!(function.kind, Kind::Variable(_)) { text() } else { "this function".into() }
    }

    /// A pass's output, unless an error has been reported.
    pub(crate) fn unless_rejected<T>(&self, output: T) -> Result<T, PassError> {
        if self.diagnostics.borrow().iter().any(Diagnostic::is_error) { Err(PassError::Rejected) } else { Ok(output) }
    }
}
