//! Rejects a `match` that misses a case, and a pattern anywhere else that can fail.
//!
//! The search for a value that no pattern matches is Maranget's ("Warnings for pattern matching", 2007):
//! the patterns form a matrix with a column for each part of the value, and each step takes the first apart.

use crate::fields::show_record;
use crate::session::Session;
use crate::sized::*;
use crate::types::Type;
use arrc_ir::{Pass, PassError};
use arrc_syntax::tree::Number;
use arrc_syntax::{Class, Diagnostic, Span};
use arrc_values::ScalarType;

/// The search can take exponential time, so it may look at only this many rows.
const BUDGET: usize = 5_000_000;

pub struct CheckMatches<'a>(pub &'a Session<'a>);

impl Pass for CheckMatches<'_> {
    type From = Program;
    type To = Program;
    const NAME: &'static str = "check-matches";

    fn run(&self, program: Program) -> Result<Program, PassError> {
        for definition in program.untrusted() {
            definition.function.walk(&mut |node| match node {
                Child::Expression(Expression {
                    kind: Kind::Match(subject, cases),
                    span,
                    ..
                }) => {
                    let error = |missing| {
                        let error = Diagnostic::error(
                            Class::Match,
                            *span,
                            format!("this `match` has no case for `{missing}`"),
                        );
                        error.hint("add that case, or end with `case _ ->`")
                    };
                    self.cover(&subject.ty, cases.iter().map(|case| &case.0), *span, error);
                }
                Child::Expression(outer) => outer.children(&mut |child| {
                    if let Child::Pattern(pattern) = child {
                        self.irrefutable(pattern)
                    }
                }),
                Child::Function(function) => function
                    .parameters
                    .iter()
                    .for_each(|parameter| self.irrefutable(parameter)),
                Child::Pattern(_) => {}
            });
        }
        Ok(program)
    }
}

impl CheckMatches<'_> {
    fn irrefutable(&self, pattern: &Pattern) {
        self.cover(&pattern.ty, [pattern], pattern.span, |missing| {
            let error = Diagnostic::error(
                Class::Match,
                pattern.span,
                format!("this pattern does not match `{missing}`"),
            );
            error.hint("only the patterns of a `match` may fail")
        });
    }

    fn cover<'p>(
        &self,
        ty: &Type,
        patterns: impl IntoIterator<Item = &'p Pattern>,
        span: Span,
        error: impl Fn(String) -> Diagnostic,
    ) {
        let mut budget = BUDGET;
        let missing = unmatched(
            &[ty],
            patterns
                .into_iter()
                .map(|pattern| vec![Some(pattern)])
                .collect(),
            &mut budget,
        );
        if budget == 0 {
            self.0.report(
                Diagnostic::error(
                    Class::Limit,
                    span,
                    "these patterns are too intricate to check",
                )
                .hint("split them into nested matches"),
            );
        } else if let Some(value) = missing {
            self.0.report(error(value.concat()));
        }
    }
}

/// A pattern for each column, with the first column last. `None` matches anything.
type Row<'p> = Vec<Option<&'p Pattern>>;

fn always_matches(pattern: &Pattern) -> bool {
    !matches!(
        pattern.kind,
        PatternKind::Literal(_) | PatternKind::Constructor(..)
    ) && pattern.parts().into_iter().all(always_matches)
}

/// A value for each column, with the first last, that together match no row.
fn unmatched(types: &[&Type], rows: Vec<Row>, budget: &mut usize) -> Option<Vec<String>> {
    *budget = budget.saturating_sub(rows.len() + types.len());
    if *budget == 0
        || rows
            .iter()
            .any(|row| row.iter().flatten().all(|pattern| always_matches(pattern)))
    {
        return None;
    }
    let Some((first, rest)) = types.split_last().filter(|_| !rows.is_empty()) else {
        return Some(vec!["_".into(); types.len()]);
    };
    // Keeps the rows whose first pattern admits a value of one form, and puts that value's parts in its place.
    let mut try_form = |parts: &[(crate::symbols::Name, Type)],
                        admits: &dyn Fn(&PatternKind) -> bool,
                        show: &dyn Fn(Vec<String>) -> String| {
        let narrowed = rows.iter().filter_map(|row| {
            let (head, tail) = row.split_last()?;
            let inner = match head.filter(|pattern| !always_matches(pattern)) {
                None => vec![None; parts.len()],
                Some(pattern) => admits(&pattern.kind)
                    .then(|| pattern.parts().into_iter().rev().map(Some).collect())?,
            };
            Some([tail, &inner].concat())
        });
        let types: Vec<&Type> = rest
            .iter()
            .copied()
            .chain(parts.iter().rev().map(|part| &part.1))
            .collect();
        let mut values = unmatched(&types, narrowed.collect(), budget)?;
        let own = show(values.drain(rest.len()..).rev().collect());
        values.push(own);
        Some(values)
    };
    let inspected = rows.iter().any(|row| {
        row.last()
            .copied()
            .flatten()
            .is_some_and(|pattern| !always_matches(pattern))
    });
    match first.unpacked() {
        Type::Record(fields) if inspected => {
            try_form(fields, &|_| true, &|parts| show_record(fields.iter().map(|field| field.0.clone()).zip(parts).collect(), " ="))
        }
        Type::Sum(constructors) if inspected => constructors.iter().find_map(|(name, payload)| {
            let nested = |part: &String| if part.starts_with('#') && part.contains(' ') { format!(" ({part})") } else { format!(" {part}") };
            let admits = |kind: &PatternKind| matches!(kind, PatternKind::Constructor(other, _) if other == name);
            try_form(payload.fields(), &admits, &|parts| format!("#{name}{}", parts.iter().map(nested).collect::<String>()))
        }),
        Type::Scalar(ScalarType::Bool) if inspected => [false, true].into_iter().find_map(|truth| {
            let admits = |kind: &PatternKind| matches!(kind, PatternKind::Literal(literal) if literal.number == Number::Integer(truth.into()));
            try_form(&[], &admits, &|_| truth.to_string())
        }),
        _ => try_form(&[], &|_| false, &|_| "_".into()),
    }
}
