//! Loops, and which of their sizes change from one iteration to the next.
//!
//! The body is checked once, with a fresh variable for each size of the initial value. Those that the body
//! and the annotations leave unsolved are first assumed to keep their initial sizes. Each that the body's
//! result contradicts is variant, which may contradict others, until nothing changes.

use super::checker::{Checker, ill_typed};
use super::choices::Progress;
use super::sizes::unpacking;
use crate::resolved;
use crate::session::Checked;
use crate::sized::{Expression, Kind, Loop, LoopForm, Pattern};
use crate::symbols::Id;
use crate::types::{Size, Substitution, Type, zip_sizes};
use arrc_syntax::{Class, Diagnostic, Span};
use std::collections::BTreeMap;
use std::ops::Range;

const CHANGING: &str = "a size that changes in this loop";

/// Where a loop's own variables begin.
struct Start {
    /// The variables for the sizes of the loop's parameters.
    candidates: Range<usize>,
    level: u32,
    progress: Progress,
}

impl Checker<'_> {
    pub fn sequential_loop(&mut self, syntax: &resolved::Loop, span: Span) -> Checked<Expression> {
        let initial = self.expression(&syntax.initial)?;
        let (pattern, form, body, variant) = self.deeper(|checker| -> Checked<_> {
            let form = checker.counted_form(&syntax.form)?;
            let start = checker.expand_fully(&initial.ty);
            let (first, level, progress) = (
                checker.variables.sizes.len(),
                checker.level,
                checker.progress(),
            );
            let carried = start.map_sizes(|_| checker.any_size(syntax.pattern.span));
            let pattern = checker.pattern(&syntax.pattern, &carried)?;
            let start = Start {
                candidates: first..checker.variables.sizes.len(),
                level,
                progress,
            };
            checker.bind_pattern(&pattern);
            let form =
                form.or_else(|condition| checker.expression(condition).map(LoopForm::While))?;
            if let LoopForm::Count(variable, _) | LoopForm::Each(variable, _) = &form {
                checker.bind_pattern(variable);
            }
            let body = checker.expression(&syntax.body)?;
            let variant = checker.settle_sizes(&pattern, &initial, &body, start)?;
            Ok((pattern, form, body, variant))
        })?;
        let mut unknowns = vec![];
        let renaming = Substitution::of_sizes(
            variant
                .iter()
                .map(|size| (*size, self.unknown_among(&mut unknowns, span, CHANGING))),
        );
        let ty = renaming.apply(&self.resolve(&pattern.ty));
        Ok(unpacking(
            unknowns,
            Kind::Loop(
                Loop {
                    variant,
                    pattern,
                    initial,
                    form,
                    body,
                }
                .into(),
            ),
            ty,
            span,
        ))
    }

    /// The checked form of a `for` loop, or else the condition of a `while` loop, which sees the loop's parameters.
    fn counted_form<'s>(
        &mut self,
        form: &'s LoopForm<resolved::Pattern, resolved::Expression>,
    ) -> Checked<Result<LoopForm<Pattern, Expression>, &'s resolved::Expression>> {
        Ok(match form {
            LoopForm::While(condition) => Err(condition),
            LoopForm::Count(variable, bound) => {
                let bound = self.expression(bound)?;
                Ok(LoopForm::Count(self.pattern(variable, &bound.ty)?, bound))
            }
            LoopForm::Each(variable, source) => {
                let source = self.expression(source)?;
                let Type::Array(_, row) = self.expand(&source.ty) else {
                    return Err(ill_typed("an array", source.span));
                };
                Ok(LoopForm::Each(self.pattern(variable, &row)?, source))
            }
        })
    }

    /// Solves the candidates, and gives the names of the variant sizes.
    fn settle_sizes(
        &mut self,
        pattern: &Pattern,
        initial: &Expression,
        body: &Expression,
        start: Start,
    ) -> Checked<Vec<Id>> {
        let Start {
            candidates,
            level,
            progress,
        } = start;
        let carried = self.resolve(&pattern.ty);
        let [starts, nexts] = [initial, body].map(|value| {
            let mut pairs = vec![];
            zip_sizes(&carried, &self.resolve(&value.ty), &mut |size, other| {
                if let Size::Variable(index) = size
                    && candidates.contains(index)
                {
                    pairs.push((*index, other.clone()));
                }
                size.clone()
            });
            pairs
        });
        let (mut invariant, mut changing) = (BTreeMap::from_iter(starts), vec![]);
        loop {
            let kept = |part: &Size| {
                if let Size::Variable(index) = part {
                    invariant.get(index).cloned()
                } else {
                    None
                }
            };
            let agreed = self.agreeing_choices(progress, kept);
            let mut assume = |part: &Size| {
                if let Size::Name(id) = part {
                    agreed.get(id).cloned()
                } else {
                    kept(part)
                }
            };
            let undetermined = |size: &Size| matches!(size, Size::Variable(index) if *index >= candidates.end && self.variables.sizes[*index].level >= level);
            let contradicts = |(index, next): &&(usize, Size)| {
                !undetermined(next)
                    && invariant
                        .get(index)
                        .is_some_and(|start| *start != next.rewrite(&mut assume))
            };
            let Some((index, _)) = nexts.iter().find(contradicts) else {
                break;
            };
            invariant.remove(index);
            changing.push(*index);
        }
        let mut variant = vec![];
        for index in changing {
            if self.variables.sizes[index].level < level {
                let message = format!("{CHANGING} is also the size of something outside it");
                let error = Diagnostic::error(Class::Size, pattern.span, message);
                return Err(error
                    .hint("annotate the sizes of the function's parameters")
                    .into());
            }
            self.variables.sizes[index].solution =
                Some(self.unknown_among(&mut variant, pattern.span, CHANGING));
        }
        for (value, subject) in [
            (initial, "the loop's initial value"),
            (body, "the loop's body"),
        ] {
            let expected = self.with_any_sizes(&variant, &self.resolve(&pattern.ty), value.span);
            self.expect(&expected, &value.ty, value.span, subject)?;
        }
        Ok(variant)
    }
}
