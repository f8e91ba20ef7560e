//! Runs several iterations of a loop in each round of another, for the passes that unroll.

use super::{tree::*, writer::Writer};
use arrc_ir::{Operator, Scalar};
use rustc_hash::FxHashMap;

/// A loop with a constant stride, about to be written.
pub struct CountedLoop<'a> {
    pub counter: Variable,
    start: &'a mut Value,
    pub end: Value,
    pub stride: i64,
    pub body: &'a [Step],
}

impl Kernel {
    /// Writes the kernel anew, showing `visit` each loop with a constant stride before the loops inside it.
    pub fn unroll(&mut self, mut visit: impl FnMut(&mut Writer, CountedLoop)) {
        let body = std::mem::take(&mut self.body);
        let mut code = Writer::new(std::mem::take(self));
        rewrite(&mut code, body, &mut visit);
        *self = code.finish();
    }
}

fn rewrite(code: &mut Writer, steps: Vec<Step>, visit: &mut dyn FnMut(&mut Writer, CountedLoop)) {
    for mut step in steps {
        if let Step::For {
            counter,
            start,
            end,
            stride,
            body,
        } = &mut step
            && let Some(stride) = stride.integer()
        {
            visit(
                code,
                CountedLoop {
                    counter: *counter,
                    start,
                    end: *end,
                    stride: stride as i64,
                    body,
                },
            );
            if start == end {
                continue;
            }
        }
        for list in step.lists_mut() {
            code.enter();
            rewrite(code, std::mem::take(list), visit);
            *list = code.leave();
        }
        code.push(step);
    }
}

impl CountedLoop<'_> {
    /// Writes a loop over whole rounds, and leaves this one the iterations that remain. `write` gets a fresh
    /// copy of the body for each iteration of a round. The body must have no loop inside it.
    pub fn in_rounds(
        self,
        code: &mut Writer,
        copies: i64,
        write: impl FnOnce(&mut Writer, Vec<Vec<Step>>),
    ) {
        let ty = code.kernel.type_of(self.end);
        let strides = |count: i64| Value::from(Scalar::from_i64(ty, count * self.stride));
        let last = code.binary(Operator::Max, *self.start, self.end);
        let span = code.binary(Operator::Subtract, last, *self.start);
        let spare = code.binary(Operator::Remainder, span, strides(copies));
        let middle = code.binary(Operator::Subtract, last, spare);
        let round = code.variable(ty);
        let copy = |copy| {
            code.enter();
            let (index, mut body) = (
                code.binary(Operator::Add, round, strides(copy)),
                self.body.to_vec(),
            );
            rename(
                code,
                &mut body,
                &mut FxHashMap::from_iter([(self.counter.into(), index)]),
            );
            [code.leave(), body].concat()
        };
        let bodies = (0..copies).map(copy).collect();
        code.enter();
        write(code, bodies);
        let body = code.leave();
        let start = std::mem::replace(self.start, middle);
        code.push(Step::For {
            counter: round,
            start,
            end: middle,
            stride: strides(copies),
            body,
        });
    }
}

fn rename(code: &mut Writer, steps: &mut [Step], renamed: &mut FxHashMap<Value, Value>) {
    for step in steps {
        step.operands_mut()
            .into_iter()
            .for_each(|operand| *operand = renamed.get(operand).copied().unwrap_or(*operand));
        step.lists_mut()
            .into_iter()
            .for_each(|list| rename(code, list, renamed));
        if let Step::Define(variable, _) = step {
            let fresh = code.variable(code.kernel.type_of((*variable).into()));
            renamed.insert(std::mem::replace(variable, fresh).into(), fresh.into());
        }
    }
}
