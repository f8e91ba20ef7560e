//! Ranges: how many elements they have, and whether they are valid.

use super::checker::Checker;
use crate::first_order::{Guarded, Operand, Range, Simple, Writer};
use arrc_ir::Operator::{Add, Convert, Less, LessEqual, Or, Quotient, Sign, Subtract};
use arrc_ir::ScalarType;
use arrc_syntax::tree::RangeEnd;

impl Writer<Guarded> {
    pub(super) fn distance(&mut self, start: &Operand, end: &Operand) -> Operand {
        if start.integer() == Some(0) {
            end.clone()
        } else {
            self.binary(Subtract, end, start)
        }
    }

    /// How many steps from `start` stay short of `end`, which lies in the step's direction.
    pub(super) fn steps_before(
        &mut self,
        start: &Operand,
        end: &Operand,
        step: &Operand,
    ) -> Operand {
        let distance = self.distance(start, end);
        if step.integer() == Some(1) {
            return distance;
        }
        let sign = self.scalar(Sign, [step.clone()]);
        let slack = self.binary(Subtract, step, sign);
        let padded = self.binary(Add, distance, slack);
        self.binary(Quotient, padded, step)
    }
}

impl Checker<'_> {
    pub fn range(&mut self, ty: ScalarType, range: &Range<Operand>) -> Simple {
        let convert = |writer: &mut Writer<Guarded>, value: &Operand, to| {
            if ty == ScalarType::I64 {
                value.clone()
            } else {
                writer.scalar(Convert(to), [value.clone()])
            }
        };
        let mut wide = |bound| convert(self.writer, bound, ScalarType::I64);
        let (start, second, end) = (
            wide(&range.start),
            range.second.as_ref().map(&mut wide),
            wide(&range.end),
        );
        let stated = second.map(|second| self.writer.binary(Subtract, second, &start));
        let step = stated
            .clone()
            .unwrap_or(if range.kind == RangeEnd::Above { -1 } else { 1 }.into());
        let count = if range.kind == RangeEnd::Inclusive {
            let distance = self.writer.distance(&start, &end);
            let steps = stated.iter().fold(distance, |distance, step| {
                self.writer.binary(Quotient, distance, step)
            });
            self.writer.binary(Add, steps, 1)
        } else {
            self.writer.steps_before(&start, &end, &step)
        };
        let text = format!(
            "Range {{}}{}{}{{}} is invalid.",
            if stated.is_some() { "..{}" } else { "" },
            range.kind
        );
        let values = [&range.start]
            .into_iter()
            .chain(&range.second)
            .chain([&range.end])
            .cloned()
            .collect();
        self.require(text, values, |writer| {
            let mut goes = |up: bool| {
                let ends = if up { [&start, &end] } else { [&end, &start] };
                let mut conditions = vec![writer.scalar(LessEqual, ends.map(Operand::clone))];
                conditions.extend(stated.iter().map(|step| {
                    if up {
                        writer.binary(Less, 0, step)
                    } else {
                        writer.binary(Less, step, 0)
                    }
                }));
                writer.all(conditions)
            };
            match range.kind {
                RangeEnd::Inclusive if stated.is_some() => {
                    let either = [goes(true), goes(false)];
                    writer.scalar(Or, either)
                }
                kind => goes(kind != RangeEnd::Above),
            }
        });
        Simple::Iota {
            start: range.start.clone(),
            step: convert(self.writer, &step, ty),
            count,
        }
    }
}
