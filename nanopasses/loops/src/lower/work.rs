//! Estimates what a statement will cost, as code that runs before it. The unit is one simple operation.
//!
//! Sizes that are bound outside the statement count as they are, and the others are guessed.

use super::state::Lowering;
use arrc_ir::{
    Atom, Block, Expression, FunctionKind, Language, LoopForm, Name, Operator, Scalar, ScalarType,
    Statement,
};
use arrc_plan::loops::{Operand, View};

/// For a size that is not known yet, and the steps of a `while` loop.
const GUESS: f64 = 24.0;
/// A call costs this many times the statements of its function, which may loop.
const CALL_FACTOR: f64 = 4.0;
/// A wait for the device, in launches.
const READ_BACK: f64 = 6.0;

pub fn weight(value: f64) -> Operand {
    Scalar::from_f64(ScalarType::F64, value).into()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    /// All the operations.
    Work,
    /// Those that one thread of a device would do, one after another.
    Depth,
    Launches,
}

fn cost(operator: Operator) -> f64 {
    use Operator::*;
    match operator {
        Divide | Modulo | Quotient | Remainder | Sqrt | Rsqrt => 3.0,
        _ if (Cbrt..=Erfc).contains(&operator) || matches!(operator, Power | Atan2 | Hypot) => 20.0,
        _ => 1.0,
    }
}

impl<L: Language> Lowering<'_, L> {
    pub(super) fn work_of(&mut self, statement: &Statement<L>) -> Operand {
        self.measure(Measure::Work, statement, statement, false)
    }

    pub(super) fn elements_in(&mut self, arrays: &[View]) -> Operand {
        let count = |array: &View| {
            array
                .axes
                .iter()
                .fold(weight(1.0), |count, axis| self.times(count, axis.extent))
        };
        let counts: Vec<Operand> = arrays.iter().map(count).collect();
        self.sum(&counts)
    }

    fn times(&mut self, each: Operand, count: Operand) -> Operand {
        let count = self.code.unary(Operator::Convert(ScalarType::F64), count);
        let count = self.code.binary(Operator::Max, count, weight(0.0));
        if each == weight(1.0) {
            count
        } else {
            self.code.multiply(each, count)
        }
    }

    fn repeated(&mut self, whole: &Statement<L>, each: Operand, count: Atom) -> Operand {
        let is_known = |size: &Atom| {
            !self.scopes.is_bound_within(whole, *size)
                && size.name().is_none_or(|name| !whole.names.contains(&name))
        };
        // The length of a chunk is the least of a known size and of what is left.
        let mut known = Some(count).filter(is_known);
        whole.any(&mut |inner| {
            if let (Expression::Scalar(Operator::Min, both), true) =
                (&inner.expression, count == inner.key().into())
            {
                known = both.iter().copied().find(is_known);
            }
            known.is_some()
        });
        let count = known.map_or(weight(GUESS), |count| self.scalar(count));
        if each == weight(0.0) {
            each
        } else {
            self.times(each, count)
        }
    }

    /// Adds the constants first, so that they make no code.
    fn sum(&mut self, terms: &[Operand]) -> Operand {
        let constant: f64 = terms
            .iter()
            .filter_map(|term| term.constant()?.float())
            .sum();
        terms
            .iter()
            .filter(|term| term.constant().is_none())
            .fold(weight(constant), |sum, term| match sum == weight(0.0) {
                true => *term,
                false => self.code.add(sum, *term),
            })
    }

    fn measure_block(
        &mut self,
        measure: Measure,
        whole: &Statement<L>,
        block: &Block<L>,
        in_map: bool,
    ) -> Operand {
        let terms: Vec<Operand> = block
            .statements
            .iter()
            .map(|part| self.measure(measure, whole, part, in_map))
            .collect();
        self.sum(&terms)
    }

    fn size_of(&mut self, whole: &Statement<L>, array: Name) -> Operand {
        self.names
            .shape(array)
            .iter()
            .fold(weight(1.0), |count, size| {
                self.repeated(whole, count, *size)
            })
    }

    /// A part of `whole`. Outside its maps, scalar code runs on the host whichever side has the rest.
    pub(super) fn measure(
        &mut self,
        measure: Measure,
        whole: &Statement<L>,
        part: &Statement<L>,
        in_map: bool,
    ) -> Operand {
        let inner =
            |this: &mut Self, block: &Block<L>| this.measure_block(measure, whole, block, in_map);
        let once = |cost: f64, launches: f64| match (measure, in_map) {
            (Measure::Launches, false) => weight(launches),
            (Measure::Launches, true) | (_, false) => weight(0.0),
            (_, true) => weight(cost),
        };
        match &part.expression {
            Expression::Map(map) => {
                let blocks = part
                    .expression
                    .blocks()
                    .into_iter()
                    .map(|block| self.measure_block(measure, whole, block, true));
                let mut terms: Vec<Operand> = blocks.collect();
                let combines = map.outputs.iter().any(|output| output.monoid().is_some());
                terms.push(weight(if measure == Measure::Launches {
                    1.0 + f64::from(combines)
                } else {
                    map.outputs.len() as f64
                }));
                let each = self.sum(&terms);
                if measure == Measure::Work {
                    self.repeated(whole, each, map.width())
                } else {
                    each
                }
            }
            Expression::Loop { form, body, .. } => {
                let terms = [
                    inner(self, body),
                    once(
                        1.0,
                        if *form == LoopForm::While {
                            READ_BACK
                        } else {
                            0.0
                        },
                    ),
                ];
                match (self.sum(&terms), form) {
                    (each, _) if in_map && measure == Measure::Launches => each,
                    (each, LoopForm::For(bound)) => self.repeated(whole, each, *bound),
                    (each, LoopForm::While) => self.code.multiply(each, weight(GUESS)),
                }
            }
            Expression::If {
                then, otherwise, ..
            } => {
                let [then, otherwise] = [then, otherwise].map(|arm| inner(self, arm));
                let terms = [
                    self.code.binary(Operator::Max, then, otherwise),
                    once(1.0, READ_BACK),
                ];
                self.sum(&terms)
            }
            Expression::WithAccumulators { body, .. } => inner(self, body),
            Expression::Call { function, .. } => match self.program.function(*function) {
                constant if constant.kind == FunctionKind::Constant => once(1.0, 0.0),
                function => once(CALL_FACTOR * function.body.size() as f64, 0.0),
            },
            Expression::Scalar(operator, _) => once(cost(*operator), 0.0),
            Expression::Iota { .. }
            | Expression::Replicate(_)
            | Expression::Copy(_)
            | Expression::Concat(_) => match measure {
                Measure::Work => self.size_of(whole, part.key()),
                _ => once(1.0, 1.0),
            },
            Expression::Accumulate { values, .. } if measure == Measure::Work => {
                let sizes = values.iter().map(|value| {
                    value
                        .name()
                        .map_or(weight(1.0), |name| self.size_of(whole, name))
                });
                let terms: Vec<Operand> = sizes.chain([weight(2.0)]).collect();
                self.sum(&terms)
            }
            Expression::Index { .. } if self.names.ty(part.key()).is_scalar() => {
                once(1.0, READ_BACK)
            }
            Expression::Update { .. } | Expression::Accumulate { .. } | Expression::Literal(_) => {
                once(1.0, 1.0)
            }
            _ => weight(0.0),
        }
    }
}
