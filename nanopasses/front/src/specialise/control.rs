//! Branches, matches and loops.

use super::expression::constant;
use super::specialiser::Specialiser;
use super::value::{FrameId, Value, Written, ill_typed};
use crate::fields::{map_fields, numbered, position};
use crate::first_order::{self as fo, Nested, Operand, Operation};
use crate::sized::{Expression, Loop, LoopForm, Pattern, PatternKind};
use crate::symbols::Name;
use crate::types::Type;
use arrc_ir::{Present, Scalar};
use arrc_syntax::Span;
use arrc_values::ValueType;

/// The part of a value that is not known until the program runs.
fn dynamic_part(value: &Value) -> Operand {
    match value {
        Value::Data(operand) => operand.clone(),
        Value::Record(fields) => Operand::Record(map_fields(fields, dynamic_part)),
        Value::Variant(_, payload) => dynamic_part(payload),
        Value::Closure(..) => Operand::tuple([]),
    }
}

/// What a pattern asks of the [`dynamic_part`] of a value, unless it is known not to match.
fn dynamic_pattern(pattern: &Pattern, value: &Value) -> Written<Option<fo::Pattern>> {
    let record = |parts: Vec<(Name, &Pattern)>, value: &Value| -> Written<_> {
        let part = |(name, part): (Name, &Pattern)| {
            Ok(dynamic_pattern(part, &value.field(&name)?)?.map(|part| (name, part)))
        };
        Ok(parts
            .into_iter()
            .map(part)
            .collect::<Written<Option<_>>>()?
            .map(fo::Pattern::Record))
    };
    match &pattern.kind {
        PatternKind::Wildcard | PatternKind::Name(_) => Ok(Some(fo::Pattern::Any)),
        PatternKind::Literal(literal) => {
            Ok(Some(fo::Pattern::Constant(constant(literal, &pattern.ty)?)))
        }
        PatternKind::Record(fields) => record(map_fields(fields, |part| part), value),
        PatternKind::Constructor(name, payload) => {
            let Some(own) = value.part(name) else {
                return Ok(None);
            };
            let tag = position(pattern.ty.fields(), name).ok_or_else(|| ill_typed("a sum"))?;
            Ok(record(numbered(payload), &own)?.map(|payload| match value {
                Value::Variant(..) => payload,
                _ => fo::Pattern::Constructor(
                    name.clone(),
                    Scalar::from_bits(ValueType::TAG, tag as u64),
                    payload.into(),
                ),
            }))
        }
    }
}

impl<'p> Specialiser<'p> {
    pub fn conditional(
        &mut self,
        whole: &Expression,
        [condition, yes, no]: [&'p Expression; 3],
        frame: FrameId,
    ) -> Written<Value<'p>> {
        let condition = self.operand(condition, frame)?;
        self.locate(whole.span, frame);
        let mut arm = |arm| self.block(|this, []| this.expression(arm, frame));
        let (arms, ty) = (
            [arm(yes)?, arm(no)?],
            Some(self.concrete(&whole.ty, frame)?),
        );
        Ok(self
            .writer
            .bind(Nested::If {
                condition,
                arms,
                ty,
            })
            .into())
    }

    pub fn cases(
        &mut self,
        whole: &Expression,
        subject: &'p Expression,
        all: &'p [(Pattern, Expression)],
        frame: FrameId,
    ) -> Written<Value<'p>> {
        let subject = self.expression(subject, frame)?;
        self.locate(whole.span, frame);
        let possible = all.iter().filter_map(|case| {
            dynamic_pattern(&case.0, &subject)
                .map(|test| Some((test?, case)))
                .transpose()
        });
        let possible = possible.collect::<Written<Vec<_>>>()?;
        let run = |this: &mut Self, (pattern, body): &'p (Pattern, Expression)| {
            this.bind(pattern, &subject, frame)?;
            this.expression(body, frame)
        };
        if let [(_, only)] = possible[..] {
            return run(self, only);
        }
        let cases = possible
            .into_iter()
            .map(|(test, case)| Ok((test, self.block(|this, []| run(this, case))?)));
        let (cases, ty) = (
            cases.collect::<Written<_>>()?,
            self.concrete(&whole.ty, frame)?,
        );
        Ok(self
            .writer
            .bind(Operation::Match {
                gate: Present,
                subject: dynamic_part(&subject),
                cases,
                ty,
            })
            .into())
    }

    pub fn sequential_loop(
        &mut self,
        parts: &'p Loop,
        span: Span,
        frame: FrameId,
    ) -> Written<Value<'p>> {
        let Loop {
            variant,
            pattern,
            initial,
            form,
            body,
        } = parts;
        let levels = std::mem::take(&mut self.advice.loop_levels);
        // An expression in a frame of its own, where the patterns are bound to the values.
        let given = |this: &mut Self, bound: &[(&Pattern, Operand)], expression| {
            let inner = this.new_frame(Some(frame))?;
            bound.iter().try_for_each(|(pattern, value)| {
                this.bind(pattern, &value.clone().into(), inner)
            })?;
            this.expression(expression, inner)
        };
        let (initial, form, body) = match form {
            LoopForm::While(condition) => {
                let initial = self.operand(initial, frame)?;
                let mut step = |expression| {
                    self.block(|this, [carried]| given(this, &[(pattern, carried)], expression))
                };
                (initial, fo::LoopForm::While(step(condition)?), step(body)?)
            }
            LoopForm::Count(variable, source) | LoopForm::Each(variable, source) => {
                let (source, initial) =
                    (self.operand(source, frame)?, self.operand(initial, frame)?);
                let each = matches!(form, LoopForm::Each(..));
                self.locate(span, frame);
                let body = self.block(|this, [counter, carried]| {
                    let current = if each {
                        this.writer.row(&source, counter)
                    } else {
                        counter
                    };
                    given(this, &[(pattern, carried), (variable, current)], body)
                })?;
                (
                    initial,
                    fo::LoopForm::For(if each { source.length(0) } else { source }),
                    body,
                )
            }
        };
        let ty = self.outline(&Type::exists(variant.clone(), pattern.ty.clone()), frame);
        self.locate(span, frame);
        Ok(self
            .writer
            .bind(Nested::Loop {
                form,
                initial,
                ty: ty.ok_or_else(|| ill_typed("free of functions"))?,
                body,
                levels,
            })
            .into())
    }
}
