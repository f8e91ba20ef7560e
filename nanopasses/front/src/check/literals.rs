//! Rejects a literal that does not fit the type inferred for it, such as `256 : u8`. One with a suffix wraps around.
//! Warns of a constant that is too large for the shift that it counts.

use crate::session::Session;
use crate::sized::*;
use crate::types::Type;
use arrc_ir::{Pass, PassError};
use arrc_syntax::tree::Number;
use arrc_syntax::{Class, Diagnostic, Span};
use arrc_values::Scalar;

pub struct CheckLiterals<'a>(pub &'a Session<'a>);

impl Pass for CheckLiterals<'_> {
    type From = Program;
    type To = Program;
    const NAME: &'static str = "check-literals";

    fn run(&self, program: Program) -> Result<Program, PassError> {
        for definition in program.untrusted() {
            definition.function.walk(&mut |node| match node {
                Child::Expression(Expression {
                    kind: Kind::Literal(literal),
                    ty,
                    span,
                }) => self.literal(literal, ty, *span),
                Child::Pattern(pattern) => self.pattern(pattern),
                Child::Expression(Expression {
                    kind: Kind::Section(operator, count),
                    ..
                }) => self.shift(&program, operator, &count.value),
                Child::Expression(Expression {
                    kind:
                        Kind::Apply {
                            function,
                            arguments,
                            ..
                        },
                    ..
                }) => arguments
                    .get(1)
                    .into_iter()
                    .for_each(|count| self.shift(&program, function, &count.value)),
                _ => {}
            });
        }
        Ok(program)
    }
}

/// The value of an integer literal, or of a top-level name for one.
fn constant<'p>(program: &'p Program, mut expression: &'p Expression) -> Option<i128> {
    loop {
        match &expression.bare().kind {
            Kind::Literal(Literal {
                number: Number::Integer(value),
                ..
            }) => return Some(*value),
            Kind::Variable(id) => {
                let function = &program.definition(*id)?.function;
                expression = function.parameters.is_empty().then_some(&function.body)?;
            }
            _ => return None,
        }
    }
}

impl CheckLiterals<'_> {
    fn shift(&self, program: &Program, operator: &Expression, count: &Expression) {
        let (Kind::Variable(id), Type::Scalar(ty)) = (&operator.kind, &count.ty) else {
            return;
        };
        let symbol = &program.symbols[*id];
        if ["<<", ">>", ">>>"].contains(&&*symbol.name)
            && self.0.sources.borrow().in_prelude(symbol.span)
            && let Some(bits) =
                constant(program, count).filter(|bits| !(0..ty.bits().into()).contains(bits))
        {
            let message = format!("Futhark leaves a shift of `{ty}` by {bits} bits undefined");
            let warning = Diagnostic::warning(Class::Type, count.span, message);
            self.0.report(warning.hint(format!(
                "shift by 0 to {} bits, or use a wider type",
                ty.bits() - 1
            )));
        }
    }

    fn pattern(&self, pattern: &Pattern) {
        if let PatternKind::Literal(literal) = &pattern.kind {
            self.literal(literal, &pattern.ty, pattern.span);
        }
        pattern
            .parts()
            .into_iter()
            .for_each(|part| self.pattern(part));
    }

    fn literal(&self, literal: &Literal, ty: &Type, span: Span) {
        let (None, Type::Scalar(ty)) = (literal.ty, ty) else {
            return;
        };
        let finite = |value: f64| {
            Scalar::from_f64(*ty, value)
                .float()
                .is_some_and(f64::is_finite)
        };
        let note = match literal.number {
            Number::Integer(value) if ty.is_integer() => {
                let least = if ty.is_signed() {
                    -(1i128 << (ty.bits() - 1))
                } else {
                    0
                };
                let most = least + (1 << ty.bits()) - 1;
                (!(least..=most).contains(&value))
                    .then(|| format!("`{ty}` holds {least} to {most}"))
            }
            Number::Integer(_) => None,
            Number::Float(value) => {
                (!finite(value)).then(|| format!("infinity is written `{ty}.inf`"))
            }
        };
        if let Some(note) = note {
            self.0.report(
                Diagnostic::error(
                    Class::Type,
                    span,
                    format!("this literal is out of bounds for its type, `{ty}`"),
                )
                .note(note),
            );
        }
    }
}
