//! Patterns. Each is checked against the type of what it matches.

use super::checker::{Checker, ill_typed};
use crate::fields::{field, map_fields};
use crate::resolved;
use crate::session::Checked;
use crate::sized::{Pattern, PatternKind};
use crate::types::{Marks, Type};
use arrc_syntax::Span;

impl Checker<'_> {
    /// Checks a pattern, but does not bind its names.
    pub fn pattern(&mut self, syntax: &resolved::Pattern, ty: &Type) -> Checked<Pattern> {
        let (span, mut marks) = (syntax.span, None);
        let kind = match &syntax.kind {
            resolved::PatternKind::Wildcard => PatternKind::Wildcard,
            resolved::PatternKind::Name(id) => PatternKind::Name(*id),
            resolved::PatternKind::Literal(literal) => PatternKind::Literal(*literal),
            resolved::PatternKind::Ascription(inner, annotation) => {
                let pattern = self.ascribed(inner, annotation, span)?;
                self.expect(&pattern.ty, ty, span, "the value that this pattern matches")?;
                return Ok(pattern);
            }
            resolved::PatternKind::Record(fields) => {
                let parts = self.parts(fields.iter().map(|field| &field.1), ty)?;
                let parts: Vec<_> = fields
                    .iter()
                    .map(|field| field.0.clone())
                    .zip(parts)
                    .collect();
                if parts.iter().any(|part| part.1.marks.is_some()) {
                    marks = Some(Marks::of_fields(map_fields(&parts, |part| {
                        part.marks.clone().unwrap_or(Marks::None)
                    })));
                }
                PatternKind::Record(parts)
            }
            resolved::PatternKind::Constructor(name, payload) => {
                let own = field(self.expand(ty).fields(), name)
                    .cloned()
                    .ok_or_else(|| ill_typed("a sum", span))?;
                PatternKind::Constructor(name.clone(), self.parts(payload.iter(), &own)?)
            }
        };
        Ok(Pattern {
            kind,
            ty: ty.clone(),
            marks,
            span,
        })
    }

    fn parts<'p>(
        &mut self,
        parts: impl Iterator<Item = &'p resolved::Pattern>,
        record: &Type,
    ) -> Checked<Vec<Pattern>> {
        parts
            .zip(self.expand(record).fields())
            .map(|(part, (_, ty))| self.pattern(part, ty))
            .collect()
    }

    fn ascribed(
        &mut self,
        inner: &resolved::Pattern,
        annotation: &resolved::Type,
        span: Span,
    ) -> Checked<Pattern> {
        let (stated, stars) = self.inferred_annotation(annotation)?;
        let inner = self.pattern(inner, &stated)?;
        let marks = if stars.any() {
            Some(stars)
        } else {
            inner.marks.clone().or(Some(stars))
        };
        Ok(Pattern {
            marks,
            span,
            ..inner
        })
    }

    /// A pattern that has no value to take its sizes from.
    pub fn free_pattern(&mut self, syntax: &resolved::Pattern) -> Checked<Pattern> {
        if let resolved::PatternKind::Ascription(inner, annotation) = &syntax.kind {
            return self.ascribed(inner, annotation, syntax.span);
        }
        let ty = self.type_at(syntax.node, false, syntax.span)?;
        self.pattern(syntax, &ty)
    }

    /// Binds a pattern's names, one level deeper than the variables of its type.
    pub fn bind_pattern(&mut self, pattern: &Pattern) {
        self.level += 1;
        pattern
            .names()
            .into_iter()
            .for_each(|(id, ty)| self.bind(id, ty.clone()));
    }
}
