//! Enforces the restrictions that let a recursive function be specialised to its function arguments:
//! it gives no function, and passes on unchanged those that it takes. Warns of one that can never return.

use crate::session::Session;
use crate::sized::*;
use crate::symbols::Id;
use arrc_ir::{Pass, PassError};
use arrc_syntax::{Class, Diagnostic, Span};
use rustc_hash::FxHashSet;

pub struct CheckRecursion<'a>(pub &'a Session<'a>);

impl Pass for CheckRecursion<'_> {
    type From = Program;
    type To = Program;
    const NAME: &'static str = "check-recursion";

    fn run(&self, program: Program) -> Result<Program, PassError> {
        for Definition { id, function, .. } in program
            .untrusted()
            .filter(|definition| definition.recursive)
        {
            let symbol = &program.symbols[*id];
            if function.result().is_functional(&program.symbols) {
                let error = Diagnostic::error(
                    Class::Type,
                    symbol.span,
                    format!(
                        "`{}` is recursive, so it cannot give a function",
                        symbol.name
                    ),
                );
                self.0.report(error.hint("give it more parameters"));
                continue;
            }
            if let Some(span) = certain_call(&function.body, *id, function.parameters.len()) {
                let message = format!(
                    "`{}` always calls itself here, so it never returns",
                    symbol.name
                );
                let hint =
                    "to call an earlier function of the same name, give that another name first";
                self.0
                    .report(Diagnostic::warning(Class::Name, span, message).hint(hint));
            }
            let fixed: Vec<_> = function
                .parameters
                .iter()
                .enumerate()
                .filter(|pair| pair.1.ty.is_functional(&program.symbols))
                .collect();
            let is_itself = |expression: &Expression| matches!(expression.kind, Kind::Variable(other) if other == *id);
            let mut applied: FxHashSet<Span> = FxHashSet::default();
            function.body.walk(&mut |node| {
                let Child::Expression(expression) = node else {
                    return;
                };
                let arguments = match &expression.kind {
                    Kind::Apply {
                        function,
                        arguments,
                        ..
                    } if is_itself(function.bare()) && applied.insert(function.span) => {
                        &arguments[..]
                    }
                    _ if is_itself(expression) && !applied.contains(&expression.span) => &[],
                    _ => return,
                };
                let changed = fixed.iter().find(|(at, parameter)| {
                    !arguments
                        .get(*at)
                        .is_some_and(|argument| repeats(parameter, &argument.value))
                });
                if let Some((at, parameter)) = changed {
                    let span = arguments
                        .get(*at)
                        .map_or(expression.span, |argument| argument.value.span);
                    let error = Diagnostic::error(
                        Class::Type,
                        span,
                        "a recursive call must pass on each function argument unchanged",
                    );
                    self.0
                        .report(error.label(parameter.span, "this parameter holds a function"));
                }
            });
        }
        Ok(program)
    }
}

/// A call of the function, with all of its arguments, that is outside every branch, loop and lambda.
fn certain_call(expression: &Expression, id: Id, arity: usize) -> Option<Span> {
    match &expression.kind {
        Kind::Apply {
            function,
            arguments,
            ..
        } if arguments.len() >= arity
            && matches!(function.bare().kind, Kind::Variable(other) if other == id) =>
        {
            Some(function.span)
        }
        Kind::If(head, ..) | Kind::Match(head, _) => certain_call(head, id, arity),
        Kind::Loop(parts) => certain_call(&parts.initial, id, arity),
        _ => {
            let mut found = None;
            expression.children(&mut |child| {
                if let Child::Expression(part) = child {
                    found = found.or_else(|| certain_call(part, id, arity));
                }
            });
            found
        }
    }
}

/// Whether the expression is written just as the pattern is.
fn repeats(pattern: &Pattern, expression: &Expression) -> bool {
    match (&pattern.kind, &expression.bare().kind) {
        (PatternKind::Name(bound), Kind::Variable(used)) => bound == used,
        (PatternKind::Record(parts), Kind::Record(values)) => values.iter().all(|(name, value)| {
            crate::fields::field(parts, name).is_some_and(|part| repeats(part, value))
        }),
        _ => false,
    }
}
