//! Cuts the iterations of a `for` loop into strips.
//!
//! ```text
//! loop (x) for i < n {          loop (x) for strip < ceil(n / 8) {
//!   yield f(i, x)         =>      yield loop (x) for j < min(8, n - 8 * strip) { yield f(8 * strip + j, x) }
//! }                             }
//! ```
//!
//! The result is the same, but reverse mode then keeps a row for each strip, and for each step of only one.

use crate::builder::Builder;
use crate::language::Language;
use crate::rename::Substitution;
use crate::tree::{Block, Expression, LoopForm, Statement};
use crate::types::{Atom, Name, Type, atoms};
use arrc_values::Operator::*;
use arrc_values::ScalarType;

/// How some iterations are cut. All are `i64`s.
#[derive(Clone, Copy)]
pub struct Strips {
    pub total: Atom,
    /// Of each strip but the last. It is positive, and at most 2^62.
    pub length: Atom,
    pub count: Atom,
}

impl<L: Language> Builder<'_, L> {
    /// How often a loop with this bound runs, as a size.
    pub fn iterations(&mut self, bound: Atom) -> Atom {
        let bound = self.unary(Convert(ScalarType::I64), bound);
        self.binary(Max, bound, 0)
    }

    /// How many binary digits a size has.
    pub fn digits(&mut self, size: Atom) -> Atom {
        let spare = self.unary(LeadingZeros, size);
        let spare = self.unary(Convert(ScalarType::I64), spare);
        self.binary(Subtract, 64, spare)
    }

    pub fn strips(&mut self, total: Atom, length: Atom) -> Strips {
        let last = self.binary(Subtract, total, 1);
        let last = self.binary(Divide, last, length);
        Strips {
            total,
            length,
            count: self.binary(Add, last, 1),
        }
    }

    /// The first iteration of a strip, and how many it has.
    pub fn strip(&mut self, strips: Strips, index: Atom) -> (Atom, Atom) {
        let start = self.binary(Multiply, index, strips.length);
        let left = self.binary(Subtract, strips.total, start);
        (start, self.binary(Min, left, strips.length))
    }

    /// Has the body of a `for` loop count from `start`. Its new counter is an `i64`, from 0.
    pub fn count_from(&mut self, body: &mut Block<L>, start: Atom) {
        let step = self.names.fresh("step", Type::SIZE);
        let counter = std::mem::replace(&mut body.parameters[0], step);
        self.enter();
        let position = self.binary(Add, start, step);
        self.bind_to(
            vec![counter],
            Expression::Scalar(Convert(self.names.ty(counter).element()), vec![position]),
        );
        body.statements
            .splice(0..0, self.leave(Vec::new(), Vec::new()).statements);
    }

    /// Makes a `for` loop the last statement of another, which carries the same values `count` times. `prepare`
    /// gets the new loop's counter and the old loop's body, emits what comes before that loop, and gives its bound.
    pub fn nest_loop(
        &mut self,
        statement: &mut Statement<L>,
        count: Atom,
        prepare: impl FnOnce(&mut Self, Atom, &mut Block<L>) -> Atom,
    ) {
        let Expression::Loop {
            form: LoopForm::For(bound),
            body,
            ..
        } = &mut statement.expression
        else {
            return;
        };
        let counter = self.names.fresh("strip", Type::SIZE);
        let [carried, results]: [Vec<Name>; 2] = [(); 2]
            .map(|()| Substitution::default().copy_binders(self.names, &body.parameters[1..]));
        let mut inner = std::mem::take(body);
        *body = self.block([&[counter], &carried[..]].concat(), |builder| {
            let form = LoopForm::For(prepare(builder, counter.into(), &mut inner));
            builder.bind_to(
                results.clone(),
                Expression::Loop {
                    form,
                    initial: atoms(&carried),
                    body: inner,
                },
            );
            atoms(&results)
        });
        *bound = count;
    }

    /// Turns a `for` loop into one over its strips.
    pub fn cut_loop(&mut self, statement: &mut Statement<L>, strips: Strips) {
        self.nest_loop(statement, strips.count, |builder, index, body| {
            let (start, count) = builder.strip(strips, index);
            builder.count_from(body, start);
            count
        });
    }

    /// Turns a `for` loop into a nest of this many, with about equal bounds. Any other statement stays as it is.
    pub fn stripmine(&mut self, statement: &mut Statement<L>, levels: u8) {
        for left in (2..=i64::from(levels)).rev() {
            let Expression::Loop {
                form: LoopForm::For(bound),
                ..
            } = statement.expression
            else {
                return;
            };
            let total = self.iterations(bound);
            let digits = self.digits(total);
            let share = self.binary(Quotient, digits, left);
            let length = self.binary(ShiftLeft, 1, share);
            let strips = self.strips(total, length);
            self.cut_loop(statement, strips);
        }
    }
}
