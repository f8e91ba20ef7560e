//! Patterns.

use super::*;

impl Parser<'_> {
    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        self.pattern_with(Self::ty)
    }

    /// After `case`, an arrow ends the pattern, and so cannot be part of an ascribed type.
    pub(super) fn pattern_with(&mut self, ty: fn(&mut Self) -> Parsed<Type>) -> Parsed<Pattern> {
        self.attributes()?;
        let start = self.here();
        let mut pattern = if self.peek().kind == Kind::Constructor {
            let kind = PatternKind::Constructor(self.constructor().name, self.parameters()?);
            self.mark(Shape::Application, start);
            Pattern {
                kind,
                span: self.since(start),
            }
        } else {
            self.pattern_atom()?
        };
        if let Some(ty) = self.after(":", ty)? {
            pattern = Pattern {
                kind: PatternKind::Ascription(pattern.into(), ty),
                span: self.since(start),
            };
            self.mark(Shape::Item, start);
        }
        Ok(pattern)
    }

    pub(super) fn at_pattern(&self) -> bool {
        matches!(
            self.peek().kind,
            Kind::Name | Kind::Constructor | Kind::Literal(_)
        ) || self.at_any(&["_", "(", "{", "#["])
            || self.at("-") && matches!(self.ahead(1).kind, Kind::Literal(_))
    }

    pub(super) fn parameters(&mut self) -> Parsed<Vec<Pattern>> {
        self.repeat(Self::at_pattern, Self::pattern_atom)
    }

    pub(super) fn pattern_atom(&mut self) -> Parsed<Pattern> {
        self.attributes()?;
        let start = self.here();
        let negative = self.at_pattern() && self.accept("-");
        let kind = match self.peek().kind.clone() {
            Kind::Literal(literal) => {
                self.position += 1;
                self.mark(Shape::Tight, start);
                PatternKind::Literal(if negative {
                    expression::negated(literal)
                } else {
                    literal
                })
            }
            Kind::Constructor => PatternKind::Constructor(self.constructor().name, vec![]),
            Kind::Name => PatternKind::Name(self.take().name),
            _ if self.at_operator_name() => PatternKind::Name(self.binder()?.name),
            _ if self.accept("_") => PatternKind::Wildcard,
            _ if self.at("(") => match <[Pattern; 1]>::try_from(
                self.nested(|parser| parser.list(")", Self::pattern))?,
            ) {
                Ok([only]) => return Ok(only),
                Err(parts) => PatternKind::Record(positional(parts, |part| part.span)),
            },
            _ if self.at("{") => {
                PatternKind::Record(self.nested(|parser| parser.list("}", Self::field_pattern))?)
            }
            _ => return Err(self.expected("a pattern")),
        };
        Ok(Pattern {
            kind,
            span: self.since(start),
        })
    }

    fn field_pattern(&mut self) -> Parsed<(Identifier, Pattern)> {
        let start = self.position;
        let field = self.field()?;
        if !self.accept("=") {
            // `{x}` and `{x: t}` bind the field's own name.
            self.position = start;
        }
        Ok((field, self.pattern()?))
    }
}
