//! Hints for the mistakes that people bring from other languages, where an argument does not fit.

use super::checker::Checker;
use super::variables::{Form, Type};
use crate::resolved::{Expression, Kind};
use crate::words::joined;
use arrc_syntax::{Diagnostic, Span};

impl Checker<'_> {
    /// `types` are the parameter's and the argument's.
    pub fn advise(
        &mut self,
        error: Diagnostic,
        function: &Expression,
        argument: &Expression,
        types: [&Type; 2],
    ) -> Diagnostic {
        let [parameter, actual] = types.map(|ty| self.variables.head(ty));
        let bounds = if let Type::Variable(variable) = parameter {
            self.variables.bounds(variable)
        } else {
            None
        };
        let is_operator = bounds.is_some_and(|bounds| matches!(bounds.form, Form::OneOf(_)));
        let sources = self.session.sources.borrow();
        let name = sources.text(function.span).trim_matches(['(', ')']);
        let after = &sources.file(function.span.file).text[function.span.end as usize..];
        let is_named = matches!(function.kind, Kind::Variable(_));
        match (&parameter, &actual, &argument.kind) {
            (Type::Record(_), ..) => error,
            (_, Type::Record(_), Kind::Record(parts))
                if parts.len() > 1 && &*parts[0].0 == "0" && is_named && !is_operator =>
            {
                let enclosed = |part: &(_, Expression)| match (&part.1.kind, sources.text(part.1.span)) {
                    (Kind::Variable(_) | Kind::Literal(_) | Kind::Record(_) | Kind::Array(_), text)
                        if !text.starts_with('-') =>
                    {
                        text.into()
                    }
                    (_, text) => format!("({text})"),
                };
                let spaced = format!(" {}", joined(parts, " ", enclosed));
                let error =
                    error.hint(format!("this passes one tuple: to pass several arguments, write `{name}{spaced}`"));
                let is_next = sources
                    .text(Span {
                        start: function.span.end.min(argument.span.start),
                        end: argument.span.start,
                        ..argument.span
                    })
                    .trim()
                    .is_empty();
                if is_next { error.edit(Span { start: function.span.end, ..argument.span }, spaced) } else { error }
            }
            (_, Type::Array(_), _) if is_operator => error.hint(format!(
                "`{name}` takes scalars: use `map ({name} x) xs`, or `map2 ({name}) xs ys` for two arrays"
            )),
            (_, Type::Function(_), _) if name == "-" && !after.starts_with(char::is_whitespace) => {
                error.hint("this subtracts: put a negative argument in parentheses, as in `f x (-1)`")
            }
            _ => error,
        }
    }
}
