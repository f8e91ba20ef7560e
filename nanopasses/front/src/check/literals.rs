//! Rejects a literal that does not fit the type inferred for it, such as `256 : u8`. One with a suffix wraps around.

use crate::Session;
use crate::typed::*;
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
                Child::Expression(Expression { kind: Kind::Literal(literal), ty, span }) => {
                    self.literal(literal, ty, *span)
                }
                Child::Pattern(pattern) => self.pattern(pattern),
                _ => {}
            });
        }
        Ok(program)
    }
}

impl CheckLiterals<'_> {
    fn pattern(&self, pattern: &Pattern) {
        if let PatternKind::Literal(literal) = &pattern.kind {
            self.literal(literal, &pattern.ty, pattern.span);
        }
        pattern.parts().into_iter().for_each(|part| self.pattern(part));
    }

    fn literal(&self, literal: &Literal, ty: &Type, span: Span) {
        let (None, Type::Scalar(ty)) = (literal.ty, ty) else { return };
        let finite = |value: f64| Scalar::from_f64(*ty, value).float().is_some_and(f64::is_finite);
        let note = match literal.number {
            Number::Integer(value) if ty.is_integer() => {
                let least = if ty.is_signed() { -(1i128 << (ty.bits() - 1)) } else { 0 };
                let most = least + (1 << ty.bits()) - 1;
                (!(least..=most).contains(&value)).then(|| format!("`{ty}` holds {least} to {most}"))
            }
            Number::Integer(_) => None,
            Number::Float(value) => (!finite(value)).then(|| format!("infinity is written `{ty}.inf`")),
        };
        if let Some(note) = note {
            self.0.report(
                Diagnostic::error(Class::Type, span, format!("this literal is out of bounds for its type, `{ty}`"))
                    .note(note),
            );
        }
    }
}
