//! The running totals of reductions and scans.

use super::state::{Lowering, Value};
use crate::operators::{elementwise, primitives};
use arrc_ir::{Language, Monoid, Names, Operator, Scalar, ScalarType};
use arrc_plan::loops::{Operand, View, is_associative};

/// A monoid, and what is known of it.
#[derive(Clone)]
pub struct Total<'a, L: Language> {
    pub monoid: &'a Monoid<L>,
    pub primitives: Option<Vec<Operator>>,
    /// As the program has it.
    pub neutral: Vec<Value>,
}

/// The operator for each component, element by element, if they all have one of the usual few.
pub fn simple_operators<L: Language>(names: &Names, monoid: &Monoid<L>) -> Option<Vec<Operator>> {
    let operators = primitives(&elementwise(names, &monoid.operator)?)?;
    operators
        .iter()
        .all(|operator| is_associative(*operator))
        .then_some(operators)
}

/// What a part of a total starts from. Programs do pass a first value in place of a neutral element, and
/// that must count only once. `None` where it can count any number of times.
pub fn identity(operator: Operator, ty: ScalarType, neutral: &Value) -> Option<Scalar> {
    let zero = Scalar::zero(ty);
    match operator {
        Operator::Add if ty.is_float() && *neutral != Value::Scalar(zero.into()) => {
            Some(Scalar::from_f64(ty, -0.0))
        }
        Operator::Add | Operator::Xor => Some(zero),
        Operator::Multiply => Some(Scalar::from_i64(ty, 1)),
        _ => None,
    }
}

impl<L: Language> Total<'_, L> {
    pub fn is_scalar(&self) -> bool {
        self.neutral
            .iter()
            .all(|value| matches!(value, Value::Scalar(_)))
    }

    pub fn commutes(&self) -> bool {
        self.monoid.commutative || self.primitives.is_some()
    }
}

impl<'a, L: Language> Lowering<'a, L> {
    pub(super) fn total(&mut self, monoid: &'a Monoid<L>) -> Total<'a, L> {
        Total {
            monoid,
            primitives: simple_operators(self.names, monoid),
            neutral: self.values(&monoid.neutral),
        }
    }

    /// What every part but the whole starts from. A scalar stands for an array that is filled with it.
    pub(super) fn identities(&self, total: &Total<L>) -> Vec<Value> {
        let component = |(position, neutral): (usize, &Value)| {
            let (operators, ty) = (
                total.primitives.as_ref(),
                self.names.element_of(total.monoid.neutral[position]),
            );
            let identity =
                operators.and_then(|operators| identity(operators[position], ty, neutral));
            identity.map_or(neutral.clone(), |identity| Value::Scalar(identity.into()))
        };
        total.neutral.iter().enumerate().map(component).collect()
    }

    /// Whether rounding makes a long total worse than the total of its blocks.
    pub(super) fn drifts(&self, total: &Total<L>) -> bool {
        let rounds = |position| {
            total
                .primitives
                .as_ref()
                .is_none_or(|operators: &Vec<_>| operators[position] == Operator::Add)
        };
        let mut components = total.monoid.neutral.iter().enumerate();
        components.any(|(position, neutral)| {
            self.names.element_of(*neutral).is_float() && rounds(position)
        })
    }

    pub(super) fn combine(
        &mut self,
        total: &Total<'a, L>,
        left: &[Value],
        right: &[Value],
    ) -> Vec<Value> {
        self.unsplit(|this| this.apply(&total.monoid.operator, [left, right].concat()))
    }

    /// Values in the shapes of `models`, from their parts.
    pub(super) fn reassemble(&mut self, models: &[Value], parts: &mut &[Operand]) -> Vec<Value> {
        let value = |model: &Value| match (model, parts.split_off(..model.parts(false).len())) {
            (Value::Scalar(_), Some([scalar])) => Value::Scalar(*scalar),
            (Value::Array(view), Some(own)) => {
                View::from_parts(own, &view.shape()).map_or(Value::Nothing, Value::Array)
            }
            _ => Value::Nothing,
        };
        models.iter().map(value).collect()
    }
}

pub fn parts(values: &[Value]) -> Vec<Operand> {
    values.iter().flat_map(|value| value.parts(false)).collect()
}
