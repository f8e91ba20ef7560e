//! Compares the sizes, asterisks and lifting in a module with those in a module type.

use super::checker::Checker;
use crate::resolved::{Match, Pair};
use crate::session::Checked;
use crate::symbols::mark;
use crate::types::{Argument, Marks, Printer, Scheme, Type};
use arrc_syntax::{Class, Diagnostic, Span};

impl Checker<'_> {
    /// Each value that differs is reported.
    pub fn matches(
        &mut self,
        Match {
            span,
            seals,
            abstracts,
            types,
            values,
            ..
        }: &Match,
    ) -> Checked<()> {
        // Any parameter may be mentioned in a comparison.
        self.level = u32::MAX / 2;
        abstracts
            .iter()
            .try_for_each(|pair| self.match_abstract(pair, *span))?;
        types
            .iter()
            .try_for_each(|pair| self.match_types(pair, *span))?;
        values.iter().for_each(|pair| {
            _ = self
                .match_values(pair, *span)
                .map_err(|error| self.session.report(*error))
        });
        values
            .iter()
            .filter(|_| *seals)
            .try_for_each(|pair| self.reject_hidden_sizes(pair, abstracts, *span))
    }

    fn match_abstract(&self, pair: &Pair, span: Span) -> Checked<()> {
        let Scheme { parameters, body } = self.declared(pair.given)?;
        let lifting = self.lifting_of(pair.given, &body);
        let fault = if lifting > self.symbols().lifting(pair.wanted) {
            format!(
                "is declared with `{}`, which the module type does not allow",
                mark(lifting)
            )
        } else if let Some(size) = parameters
            .iter()
            .filter_map(|size| size.size())
            .find(|size| !body.witnesses(*size))
        {
            format!(
                "is abstract, so its parameter `[{}]` must be the size of some array in it",
                self.name(size)
            )
        } else {
            return Ok(());
        };
        let error = Diagnostic::error(
            Class::Module,
            span,
            format!("the module's type `{}` {fault}", pair.name),
        );
        Err(error
            .label(
                self.symbols()[pair.wanted].span,
                "the module type declares it here",
            )
            .into())
    }

    fn match_types(&mut self, pair: &Pair, span: Span) -> Checked<()> {
        let (wanted, given) = (self.declared(pair.wanted)?, self.declared(pair.given)?);
        let renamed = given.apply(
            &wanted
                .parameters
                .iter()
                .copied()
                .map(Argument::from)
                .collect::<Vec<_>>(),
        );
        if self.fit(&wanted.body, &renamed, span).is_ok()
            && self.fit(&renamed, &wanted.body, span).is_ok()
        {
            return Ok(());
        }
        let [wanted, given] = [wanted, given].map(|scheme| {
            let mut printer = Printer::new(self.symbols());
            format!(
                "type {}{} = {}",
                pair.name,
                printer.parameters(&scheme.parameters),
                printer.ty(&scheme.body)
            )
        });
        let message = format!("the module has `{given}`, but its module type demands `{wanted}`");
        Err(Diagnostic::error(Class::Module, span, message).into())
    }

    fn match_values(&mut self, pair: &Pair, span: Span) -> Checked<()> {
        let (wanted, given) = (self.declared(pair.wanted)?, self.declared(pair.given)?);
        let (actual, supplier) = (
            self.instantiate(&given, pair.node, span)?,
            self.typed.resolved.modules.supplier(pair.given),
        );
        self.expect(&wanted.body, &actual, span, "")
            .map_err(|cause| {
                let types = [self.show(&wanted.body), self.show(&given.body)];
                pair.mismatch(types, cause.notes, span, self.symbols()[supplier].span)
            })?;
        if wanted
            .body
            .spine()
            .0
            .iter()
            .any(|arrow| arrow.unique.as_ref().is_some_and(Marks::any))
        {
            self.found
                .program
                .promises
                .push((supplier, wanted.body, span));
        }
        Ok(())
    }

    /// A constant of an abstract type would have sizes that are the same at each use, but have no names.
    fn reject_hidden_sizes(&self, value: &Pair, abstracts: &[Pair], span: Span) -> Checked<()> {
        fn contains(ty: &Type, test: &impl Fn(&Type) -> bool) -> bool {
            test(ty) || ty.fields().iter().any(|field| contains(&field.1, test))
        }
        let is_packed = |pair: &Pair| {
            matches!(
                self.global(pair.given),
                Ok(Some(Scheme {
                    body: Type::Exists(..),
                    ..
                }))
            )
        };
        let hides = |ty: &Type| matches!(ty, Type::Named(id, _) if abstracts.iter().any(|pair| pair.wanted == *id && is_packed(pair)));
        if !self
            .found
            .schemes
            .get(&value.wanted)
            .is_some_and(|scheme| contains(&scheme.body, &hides))
        {
            return Ok(());
        }
        let message = format!(
            "the constant `{}` cannot have an abstract type that hides sizes",
            value.name
        );
        Err(Diagnostic::error(Class::Module, span, message)
            .hint("make it a function that takes `()`")
            .into())
    }
}
