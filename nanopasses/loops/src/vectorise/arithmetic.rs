//! Arithmetic in lanes. An index stays one scalar and a step for as long as it can, under assumptions.

use super::lanes::{Lanes, Widener};
use Operator::*;
use arrc_plan::loops::*;
use arrc_values::{Operator, Scalar, ScalarType};

/// A step up to this size cannot wrap around a type more than once in a vector.
const LARGEST_STEP: i128 = 1 << 20;

/// The least and the greatest of a value's lanes, which they are if `is_ordered` holds.
struct Extremes {
    least: Operand,
    greatest: Operand,
    is_ordered: Operand,
    /// Whether the first lane has the least.
    rises: bool,
}

impl Widener<'_> {
    /// `is_expected` says that the result is a condition which should hold.
    pub fn apply(
        &mut self,
        operator: Operator,
        values: &[Lanes],
        is_expected: bool,
    ) -> Option<Lanes> {
        let uniform = |value: &Lanes| {
            if let Lanes::Uniform(same) = value {
                Some(*same)
            } else {
                None
            }
        };
        if let Some(scalars) = values.iter().map(uniform).collect::<Option<Vec<_>>>() {
            return Some(Lanes::Uniform(self.code.apply(operator, &scalars)));
        }
        let ty = self.element(&values[0]);
        if let Some(simple) = (ty.is_integer() && ty.bytes() >= 4)
            .then(|| self.on_indices(operator, ty, values, is_expected))
            .flatten()
        {
            return Some(simple);
        }
        // Indices that were loaded one by one will most likely be used one by one.
        let is_scattered = !values.iter().any(|value| matches!(value, Lanes::Vector(_)))
            && values.iter().any(|value| matches!(value, Lanes::Each(_)))
            && matches!(ty, ScalarType::I64 | ScalarType::U64 | ScalarType::Bool);
        let has_own_counts = matches!(operator, ShiftLeft | ShiftRight | ShiftRightLogical)
            && uniform(&values[1]).is_none();
        if is_vector_operator(operator, ty) && !is_scattered && !has_own_counts {
            let operands = values
                .iter()
                .map(|value| self.operand(value))
                .collect::<Option<Vec<_>>>()?;
            let result = self.code.apply(operator, &operands);
            return Some(self.lanes_of(result));
        }
        let columns: Vec<Vec<Operand>> = values.iter().map(|value| self.each(value)).collect();
        let lane = |lane: usize| {
            self.code.apply(
                operator,
                &columns
                    .iter()
                    .map(|column| column[lane])
                    .collect::<Vec<_>>(),
            )
        };
        Some(Lanes::Each((0..columns[0].len()).map(lane).collect()))
    }

    /// A value's first lane and its step, if it has one.
    fn line(&self, value: &Lanes) -> Option<(Operand, Operand)> {
        match *value {
            Lanes::Uniform(same) => Some((same, Scalar::zero(self.element(value)).into())),
            Lanes::Affine { first, step } => Some((first, step)),
            _ => None,
        }
    }

    fn extremes(&mut self, value: &Lanes) -> Option<Extremes> {
        let (first, step) = self.line(value)?;
        let signed = if self.element(value).bytes() == 8 {
            ScalarType::I64
        } else {
            ScalarType::I32
        };
        let rises = self
            .code
            .unary(Bitcast(signed), step.constant()?)
            .integer()
            .filter(|step| step.abs() <= LARGEST_STEP)?
            >= 0;
        let last = self.at(first, step, self.count - 1);
        let (least, greatest) = if rises { (first, last) } else { (last, first) };
        Some(Extremes {
            least,
            greatest,
            is_ordered: self.code.binary(LessEqual, least, greatest),
            rises,
        })
    }

    fn on_indices(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        values: &[Lanes],
        is_expected: bool,
    ) -> Option<Lanes> {
        let affine = |first, step: Operand| {
            if step.integer() == Some(0) {
                Lanes::Uniform(first)
            } else {
                Lanes::Affine { first, step }
            }
        };
        let (a, da) = self.line(&values[0])?;
        if let [only] = values {
            return match operator {
                Negate => Some(affine(
                    self.code.unary(Negate, a),
                    self.code.unary(Negate, da),
                )),
                Convert(to) => self.convert(only, ty, to),
                _ => None,
            };
        }
        let (b, db) = self.line(&values[1])?;
        match (operator, values) {
            (Add | Subtract, _) => Some(affine(
                self.code.binary(operator, a, b),
                self.code.binary(operator, da, db),
            )),
            (Multiply | ShiftLeft, [_, Lanes::Uniform(_)]) => Some(affine(
                self.code.binary(operator, a, b),
                self.code.binary(operator, da, b),
            )),
            (Multiply, [Lanes::Uniform(_), _]) => {
                Some(affine(self.code.multiply(a, b), self.code.multiply(a, db)))
            }
            (Select, [.., Lanes::Uniform(condition)]) if da == db => {
                Some(affine(self.code.select(*condition, a, b), da))
            }
            (Equal | NotEqual, _) if da == db => {
                Some(Lanes::Uniform(self.code.binary(operator, a, b)))
            }
            (Less | LessEqual, [left, right]) if is_expected => {
                self.compare(operator, left, right, true)
            }
            _ if !self.facts.has_middle => None,
            _ => {
                let simple = self.away_from_edges(operator, ty, values);
                self.has_edges |= simple.is_some();
                simple
            }
        }
    }

    /// What is simple in the middle of a loop, and needs single steps near its ends.
    fn away_from_edges(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        values: &[Lanes],
    ) -> Option<Lanes> {
        match (operator, values) {
            (Less | LessEqual | Equal | NotEqual, [left, right]) => {
                self.compare(operator, left, right, false)
            }
            (Min | Max, [own, Lanes::Uniform(bound)] | [Lanes::Uniform(bound), own]) => {
                let Extremes {
                    least,
                    greatest,
                    is_ordered,
                    ..
                } = self.extremes(own)?;
                let (low, high) = if operator == Min {
                    (greatest, *bound)
                } else {
                    (*bound, least)
                };
                let is_within = self.code.binary(LessEqual, low, high);
                self.assume(&[is_ordered, is_within]).then(|| own.clone())
            }
            (
                Divide | Modulo | Quotient | Remainder,
                [own @ Lanes::Affine { step, .. }, Lanes::Uniform(divisor)],
            ) if ty.is_signed() && step.integer() == Some(1) => {
                self.divide(operator, own, *divisor)
            }
            _ => None,
        }
    }

    /// Assumes that a comparison comes out alike in every lane.
    fn compare(
        &mut self,
        operator: Operator,
        left: &Lanes,
        right: &Lanes,
        is_expected: bool,
    ) -> Option<Lanes> {
        let (left, right) = (self.extremes(left)?, self.extremes(right)?);
        let (condition, outcome) = match operator {
            Less | LessEqual
                if is_expected
                    && (left.least == left.greatest || right.least == right.greatest) =>
            {
                (
                    self.code.binary(operator, left.greatest, right.least),
                    true.into(),
                )
            }
            Less | LessEqual => {
                let ends = |own: &Extremes| {
                    if own.rises {
                        [own.least, own.greatest]
                    } else {
                        [own.greatest, own.least]
                    }
                };
                let [first, last] = [0, 1].map(|end| {
                    self.code
                        .binary(operator, ends(&left)[end], ends(&right)[end])
                });
                (self.code.binary(Equal, first, last), first)
            }
            _ => {
                let (below, above) = (
                    self.code.binary(Less, left.greatest, right.least),
                    self.code.binary(Less, right.greatest, left.least),
                );
                (
                    self.code.binary(Or, below, above),
                    (operator == NotEqual).into(),
                )
            }
        };
        self.assume(&[left.is_ordered, right.is_ordered, condition])
            .then_some(Lanes::Uniform(outcome))
    }

    /// Assumes that consecutive integers have one quotient.
    fn divide(&mut self, operator: Operator, value: &Lanes, divisor: Operand) -> Option<Lanes> {
        let (
            ty,
            Extremes {
                least, is_ordered, ..
            },
        ) = (self.element(value), self.extremes(value)?);
        if divisor
            .integer()
            .is_some_and(|divisor| divisor < 4 * i128::from(self.count))
        {
            return None;
        }
        let [zero, one, count] =
            [0, 1, self.count.into()].map(|number| Operand::from(Scalar::from_i64(ty, number)));
        let floors = matches!(operator, Divide | Modulo);
        let rest = self
            .code
            .binary(if floors { Modulo } else { Remainder }, least, divisor);
        let room = self.code.binary(Subtract, divisor, rest);
        let (fits, is_positive) = (
            self.code.binary(LessEqual, count, room),
            self.code.binary(Less, zero, divisor),
        );
        let rounds_down = if floors {
            true.into()
        } else {
            self.code.binary(LessEqual, zero, least)
        };
        self.assume(&[is_ordered, is_positive, rounds_down, fits])
            .then(|| match operator {
                Modulo | Remainder => Lanes::Affine {
                    first: rest,
                    step: one,
                },
                _ => Lanes::Uniform(self.code.binary(operator, least, divisor)),
            })
    }

    fn convert(&mut self, value: &Lanes, from: ScalarType, to: ScalarType) -> Option<Lanes> {
        let (first, step) = self.line(value)?;
        if to.is_integer() && to.bytes() >= 4 {
            let is_ordered = if to.bytes() > from.bytes() {
                self.extremes(value)?.is_ordered
            } else {
                true.into()
            };
            let step = self.code.unary(
                Bitcast(if from.bytes() == 8 {
                    ScalarType::I64
                } else {
                    ScalarType::I32
                }),
                step,
            );
            let [first, step] = [first, step].map(|part| self.code.unary(Convert(to), part));
            return (is_ordered == true.into() || self.assume(&[is_ordered]))
                .then_some(Lanes::Affine { first, step });
        }
        // Processors convert whole vectors only from 32 bits, which are enough for nearly any index.
        let Extremes { least, .. } = self
            .extremes(value)
            .filter(|_| from == ScalarType::I64 && to.is_float() && has_vectors(to))?;
        let raised = self.code.add(least, 1 << 30);
        let is_small = self.code.is_below(raised, (1 << 31).into());
        let narrow = self
            .assume(&[is_small])
            .then(|| self.convert(value, from, ScalarType::I32))??;
        self.apply(Convert(to), &[narrow], false)
    }
}
