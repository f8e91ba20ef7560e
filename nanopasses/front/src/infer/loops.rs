//! Loops, and which of their sizes change from one iteration to the next.
//!
//! The body is checked once, with a fresh variable for each size of the initial value. Those that the body
//! and the annotations leave unsolved are first assumed to keep their initial sizes. Each that the body's
//! result contradicts is variant, which may contradict others, until nothing changes.

use super::branch::zip_sizes;
use super::sizes::unpacking;
use super::*;
use crate::typed::{Expression, Kind, Loop, LoopForm, Pattern};
use arrc_syntax::Class;
use arrc_syntax::tree::{self, ExpressionKind as E, PatternKind as P};

/// The expression that a loop without an initial value starts from.
fn initial_value(pattern: &tree::Pattern) -> Checked<tree::Expression> {
    let span = pattern.span;
    let kind = match &pattern.kind {
        P::Name(name) => E::Name(vec![tree::Identifier { name: name.clone(), span }]),
        P::Ascription(inner, _) => return initial_value(inner),
        P::Record(fields) => E::Record(
            fields.iter().map(|(name, part)| Ok((name.clone(), initial_value(part)?))).collect::<Checked<_>>()?,
        ),
        P::Constructor(name, payload) => {
            E::Constructor(name.clone(), payload.iter().map(initial_value).collect::<Checked<_>>()?)
        }
        P::Literal(literal) => E::Literal(*literal),
        P::Wildcard => {
            return Err(
                Diagnostic::error(Class::Name, span, "a loop with `_` in its pattern needs an initial value").into()
            );
        }
    };
    Ok(tree::Expression { kind, span })
}

impl Checker<'_> {
    pub fn sequential_loop(&mut self, syntax: &tree::Loop, span: Span) -> Checked<Expression> {
        let initial = match &syntax.initial {
            Some(initial) => self.expression(initial)?,
            None => self.expression(&initial_value(&syntax.pattern)?)?,
        };
        self.limit_lifting(&initial.ty, Lifting::Sizes, initial.span, "loop parameters")?;
        let (pattern, form, body, variant) = self.scoped(|checker| -> Checked<_> {
            // The source of a `for` loop is outside the scope of the loop's parameters.
            let counted = checker.counted_form(&syntax.form)?;
            let (first, level) = (checker.variables.sizes.len(), checker.level);
            let carried = checker.resolve(&initial.ty).map_sizes(|_| checker.any_size(syntax.pattern.span));
            let pattern = checker.pattern(&syntax.pattern, &carried)?;
            let candidates = first..checker.variables.sizes.len();
            checker.bind_pattern(&pattern)?;
            let form = match counted {
                Ok(form) => form,
                Err(condition) => LoopForm::While(checker.expression_of(&Type::BOOL, condition, "the condition")?),
            };
            if let LoopForm::Count(variable, _) | LoopForm::Each(variable, _) = &form {
                checker.bind_pattern(variable)?;
            }
            let body = checker.expression(&syntax.body)?;
            checker.expect_shape(&pattern.ty, &body.ty, body.span, "the loop's body")?;
            let variant = checker.settle_sizes(&pattern, &initial, &body, candidates, level)?;
            Ok((pattern, form, body, variant))
        })?;
        let unknowns: Vec<Id> =
            variant.iter().map(|_| self.unknown(span, "a size that changes in this loop")).collect();
        let renaming = Substitution::of_sizes(variant.iter().copied().zip(unknowns.iter().copied().map(Size::Name)));
        let ty = renaming.apply(&self.resolve(&pattern.ty));
        Ok(unpacking(unknowns, Kind::Loop(Loop { variant, pattern, initial, form, body }.into()), ty, span))
    }

    /// The checked form of a `for` loop, or else the condition of a `while` loop.
    fn counted_form<'s>(
        &mut self,
        form: &'s LoopForm<tree::Pattern, tree::Expression>,
    ) -> Checked<Result<LoopForm<Pattern, Expression>, &'s tree::Expression>> {
        Ok(match form {
            LoopForm::While(condition) => Err(condition),
            LoopForm::Count(variable, bound) => {
                let ty = self.one_of(bound.span, arrc_values::ScalarType::is_signed);
                let bound = self.expression_of(&ty, bound, "the loop's bound")?;
                Ok(LoopForm::Count(self.pattern(variable, &ty)?, bound))
            }
            LoopForm::Each(variable, source) => {
                let row = self.constrained(source.span, variables::Shape::Any, Lifting::Unlifted);
                let (source, size) = (self.expression(source)?, self.any_size(source.span));
                self.expect(&Type::array(size, row.clone()), &source.ty, source.span, "what the loop runs over")?;
                Ok(LoopForm::Each(self.pattern(variable, &row)?, source))
            }
        })
    }

    /// Solves the `candidates`, and gives the names of the variant sizes.
    fn settle_sizes(
        &mut self,
        pattern: &Pattern,
        initial: &Expression,
        body: &Expression,
        candidates: std::ops::Range<usize>,
        level: u32,
    ) -> Checked<Vec<Id>> {
        let carried = self.resolve(&pattern.ty);
        let pairs = |checker: &Self, other: &Type| {
            let mut pairs = vec![];
            zip_sizes(&carried, &checker.resolve(other), &mut |size, other| {
                if let Size::Variable(index) = size
                    && candidates.contains(index)
                {
                    pairs.push((*index, other.clone()));
                }
                size.clone()
            });
            pairs
        };
        let (starts, nexts) = (pairs(self, &initial.ty), pairs(self, &body.ty));
        let mut invariant: std::collections::BTreeMap<usize, Size> = starts.into_iter().collect();
        let mut changing = vec![];
        loop {
            let assumed = |size: &Size| {
                size.rewrite(&mut |part| {
                    if let Size::Variable(index) = part { invariant.get(index).cloned() } else { None }
                })
            };
            let undetermined = |size: &Size| matches!(size, Size::Variable(index) if *index >= candidates.end && self.variables.sizes[*index].level >= level);
            let contradicts = |(index, next): &&(usize, Size)| {
                !undetermined(next) && invariant.get(index).is_some_and(|start| *start != assumed(next))
            };
            let Some((index, _)) = nexts.iter().find(contradicts) else { break };
            invariant.remove(index);
            changing.push(*index);
        }
        let mut variant = vec![];
        for index in changing {
            if self.variables.sizes[index].level < level && !self.attempt.ignore_sizes {
                let message = "a size that changes in this loop is also the size of something outside it";
                return Err(Diagnostic::error(Class::Size, pattern.span, message)
                    .hint("annotate the sizes of the function's parameters")
                    .into());
            }
            variant.push(self.unknown(pattern.span, "a size that changes in this loop"));
            self.variables.sizes[index].solution = variant.last().copied().map(Size::Name);
        }
        for (value, subject) in [(initial, "the loop's initial value"), (body, "the loop's body")] {
            let expected = self.with_any_sizes(&variant, &self.resolve(&pattern.ty), value.span);
            self.expect(&expected, &value.ty, value.span, subject)?;
        }
        Ok(variant)
    }
}
