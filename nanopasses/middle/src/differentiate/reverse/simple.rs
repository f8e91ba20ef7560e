//! The return sweeps of statements that run no block again. A linear form's is its transpose: reading
//! becomes adding, replicating becomes summing, and concatenating becomes slicing.
//!
//! None of these reads an array of the original, so none stands in the way of an update in place.

use super::super::context::L;
use super::super::partials::scale;
use super::state::{Adjoint, Reverse};
use crate::arrays::Arrays;
use crate::check_floats::check_derivative;
use arrc_ir::*;

impl Reverse<'_, '_, '_> {
    pub fn simple(&mut self, statement: &Statement<L>) {
        match &statement.expression {
            Expression::Trace { values, .. } => {
                for (&name, &value) in statement.names.iter().zip(values) {
                    self.take(name)
                        .into_iter()
                        .for_each(|adjoint| self.add(value, adjoint));
                }
            }
            Expression::Call {
                function,
                arguments,
            } => {
                let given = self.results_and_adjoints(statement);
                self.call(statement, *function, arguments, given);
            }
            Expression::CustomRule {
                kind,
                adjoint: rule,
                arguments,
                ..
            } => {
                let given = self.results_and_adjoints(statement);
                let mut adjoints = self.builder.inline(rule, &given);
                if *kind == RuleKind::Given {
                    ignore_if_unread(self.builder, &given[statement.names.len()..], &mut adjoints);
                }
                arguments
                    .iter()
                    .zip(adjoints)
                    .for_each(|(&argument, adjoint)| self.add(argument, Adjoint::Shared(adjoint)));
            }
            Expression::Update {
                array,
                slice,
                value,
            } => {
                let Atom::Name(adjoint) = self.take_owned(statement.key()) else {
                    return;
                };
                let written = self.builder.slice(adjoint, slice.clone());
                let written = self.builder.copy(written.into());
                // What was overwritten has no bearing on the result.
                let zeros = self.builder.zeros(&self.ty(written));
                let rest = self.builder.update(adjoint, slice.clone(), zeros);
                self.add(*array, Adjoint::Owned(rest.into()));
                self.add(*value, Adjoint::Owned(written));
            }
            other => self
                .take(statement.key())
                .into_iter()
                .for_each(|adjoint| self.transpose(other, statement.key(), adjoint)),
        }
    }

    fn results_and_adjoints(&mut self, statement: &Statement<L>) -> Vec<Atom> {
        [
            atoms(&statement.names),
            statement
                .names
                .iter()
                .map(|&name| self.take_value(name))
                .collect(),
        ]
        .concat()
    }

    fn transpose(&mut self, expression: &Expression<L>, result: Name, adjoint: Adjoint) {
        let seed = adjoint.atom();
        match (expression, seed) {
            (Expression::Atom(value) | Expression::Opaque(value), _) => self.add(*value, adjoint),
            (Expression::Copy(array) | Expression::Coerce(array), _) => self.add(*array, adjoint),
            (Expression::Scalar(operator, operands), _) => {
                for (position, &operand) in operands.iter().enumerate() {
                    if self.is_active(operand) {
                        let ty = self.ty(operand).element();
                        let term = scale(
                            self.builder,
                            *operator,
                            operands,
                            result.into(),
                            position,
                            seed,
                            ty,
                        );
                        let term = term.map(|term| match self.context.derived.checks_floats {
                            true => check_derivative(self.builder, *operator, operands, seed, term),
                            false => term,
                        });
                        term.into_iter()
                            .for_each(|term| self.add(operand, Adjoint::Owned(term)));
                    }
                }
            }
            (Expression::Index { array, slice }, _) => self.add_at(*array, slice, seed),
            (Expression::Reshape(array), Atom::Name(seed)) => {
                let reshaped = self.builder.reshape(seed, self.ty(*array).shape());
                self.add(*array, adjoint.renamed(reshaped.into()));
            }
            (Expression::Transpose { array, permutation }, Atom::Name(seed)) => {
                let mut inverse = permutation.clone();
                permutation
                    .iter()
                    .enumerate()
                    .for_each(|(to, &from)| inverse[from] = to);
                let transposed = self.builder.transpose(seed, inverse);
                self.add(*array, adjoint.renamed(transposed.into()));
            }
            (Expression::Literal(rows), _) => {
                for (&row, position) in rows.iter().zip(0i64..) {
                    let part = self.builder.at(seed, &[position.into()]);
                    self.add(row, Adjoint::Shared(part));
                }
            }
            (Expression::Concat(arrays), Atom::Name(seed)) => {
                let mut start = Atom::from(0);
                for &array in arrays {
                    let mut slice = Dimension::prefix(&[], self.ty(array).shape());
                    let count = self.ty(array).shape()[0];
                    slice[0] = Dimension::Range {
                        start,
                        count,
                        step: 1.into(),
                    };
                    let part = self.builder.slice(seed, slice);
                    self.add(array, Adjoint::Shared(part.into()));
                    start = self.builder.binary(Operator::Add, start, count);
                }
            }
            (Expression::Replicate(value), _) => {
                let (row, whole) = (self.ty(*value), self.ty(result));
                let copies = &whole.shape()[..whole.rank() - row.rank()];
                let sum = self.builder.nest(row.shape(), &mut |builder, within| {
                    total(builder, seed, copies, &[], within)
                });
                self.add(*value, Adjoint::Owned(sum));
            }
            _ => {}
        }
    }
}

/// The sum of `array[before, i, j, ..., after]` over all indices below `sizes`.
fn total(
    builder: &mut Builder<L>,
    array: Atom,
    sizes: &[Atom],
    before: &[Atom],
    after: &[Atom],
) -> Atom {
    let Some((&width, sizes)) = sizes.split_first() else {
        return builder.at(array, &[before, after].concat());
    };
    let sum = Output::Reduce(builder.sum(builder.names.element_of(array)));
    builder.map(width, vec![sum], |builder, index, _| {
        vec![total(
            builder,
            array,
            sizes,
            &[before, &[index]].concat(),
            after,
        )]
    })[0]
        .into()
}

/// Where the programmer's rule for scalars makes a NaN of weights that are all zero, it adds nothing.
fn ignore_if_unread(builder: &mut Builder<L>, weights: &[Atom], adjoints: &mut [Atom]) {
    if weights
        .iter()
        .any(|&weight| builder.names.type_of(weight).is_array())
    {
        return;
    }
    let is_unread = weights.iter().fold(Atom::from(true), |all, &weight| {
        let is_zero = builder.binary(
            Operator::Equal,
            weight,
            Scalar::zero(builder.names.element_of(weight)),
        );
        builder.binary(Operator::And, all, is_zero)
    });
    for adjoint in adjoints {
        let ty = builder.names.type_of(*adjoint);
        if ty.is_scalar() && ty.element().is_float() {
            let is_nan = builder.unary(Operator::IsNan, *adjoint);
            let is_void = builder.binary(Operator::And, is_unread, is_nan);
            *adjoint = builder.select(is_void, Scalar::zero(ty.element()), *adjoint);
        }
    }
}
