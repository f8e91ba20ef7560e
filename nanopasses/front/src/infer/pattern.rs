//! Patterns. Each is checked against the type of what it matches.

use super::scope::distinct_fields;
use super::variables::Shape;
use super::*;
use crate::typed::{Pattern, PatternKind};
use arrc_syntax::tree;

impl Checker<'_> {
    /// Checks a pattern, but does not bring its names into scope.
    pub fn pattern(&mut self, syntax: &tree::Pattern, ty: &Type) -> Checked<Pattern> {
        const SUBJECT: &str = "the value that this pattern matches";
        let span = syntax.span;
        let mut marks = None;
        let kind = match &syntax.kind {
            tree::PatternKind::Wildcard => PatternKind::Wildcard,
            tree::PatternKind::Name(name) => PatternKind::Name(self.symbol(name, span, Role::Local)),
            tree::PatternKind::Literal(literal) => {
                let own = self.literal_type(literal, span);
                self.expect(&own, ty, span, SUBJECT)?;
                PatternKind::Literal(*literal)
            }
            tree::PatternKind::Ascription(inner, annotation) => {
                let (stated, stars) = self.inferred_annotation(annotation)?;
                self.expect(&stated, ty, span, SUBJECT)?;
                let inner = self.pattern(inner, &stated)?;
                let marks = if stars.any() { Some(stars) } else { inner.marks.clone().or(Some(stars)) };
                return Ok(Pattern { marks, span, ..inner });
            }
            tree::PatternKind::Record(fields) => {
                distinct_fields("field", fields)?;
                let fields = sorted(fields.iter().map(|(field, pattern)| (field.name.clone(), pattern)));
                let types = self.parts_of(&self.head(ty), fields.iter().map(|field| field.0.clone()), span);
                self.expect(&Type::Record(types.clone()), ty, span, SUBJECT)?;
                let parts = fields
                    .iter()
                    .zip(types.iter())
                    .map(|((name, part), (_, ty))| Ok((name.clone(), self.pattern(part, ty)?)));
                let parts = parts.collect::<Checked<Vec<_>>>()?;
                if parts.iter().any(|part| part.1.marks.is_some()) {
                    let stars = parts.iter().map(|(name, part)| (name.clone(), part.marks.clone().unwrap_or_default()));
                    marks = Some(Marks::of_fields(stars.collect()));
                }
                PatternKind::Record(parts)
            }
            tree::PatternKind::Constructor(name, payload) => {
                let known = field(self.head(ty).fields(), name).cloned().unwrap_or_else(|| Type::tuple([]));
                let types = self.parts_of(&known, numbered(payload).into_iter().map(|part| part.0), span);
                let shape = Shape::Constructors(vec![(name.clone(), Type::Record(types.clone()))]);
                let sum = self.constrained(span, shape, Lifting::Functions);
                self.expect(&sum, ty, span, SUBJECT)?;
                let parts = payload.iter().zip(types.iter()).map(|(part, (_, ty))| self.pattern(part, ty));
                PatternKind::Constructor(name.clone(), parts.collect::<Checked<_>>()?)
            }
        };
        Ok(Pattern { kind, ty: ty.clone(), marks, span })
    }

    /// The types of these fields where `record` has them, else fresh variables.
    fn parts_of(&mut self, record: &Type, names: impl Iterator<Item = Name>, span: Span) -> Fields<Type> {
        let known = if let Type::Record(fields) = record { &fields[..] } else { &[] };
        names.map(|name| (name.clone(), field(known, &name).cloned().unwrap_or_else(|| self.any_type(span)))).collect()
    }

    /// Brings a pattern's names into scope, one level deeper than the variables of its type.
    pub fn bind_pattern(&mut self, pattern: &Pattern) -> Checked<()> {
        let names = pattern.names();
        if names.len() > 1 {
            self.distinct_symbols("name", names.iter().map(|name| name.0))?;
        }
        self.level += 1;
        for (id, ty) in names {
            self.program.symbols[id].level = self.level;
            self.bind(id, ty.clone());
        }
        Ok(())
    }
}
