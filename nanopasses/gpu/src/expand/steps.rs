//! Branches, loops, copies and checks as a kernel has them, from which the rest is built.

use super::{thread::Thread, view::View};
use crate::imperative::{self, MemoryId, Step, Value};
use crate::job::Failure;
use arrc_ir::{Operator::Bitcast, Scalar, ScalarType};

impl Thread<'_> {
    pub fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Step> {
        self.code.enter();
        write(self);
        self.code.leave()
    }

    pub fn when(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        let then = self.nested(write);
        self.code.branch(condition, then, Vec::new());
    }

    pub fn for_range(
        &mut self,
        start: Value,
        end: Value,
        stride: Value,
        write: impl FnOnce(&mut Self, Value),
    ) {
        if let [Some(first), Some(last), Some(stride)] = [start, end, stride].map(Value::integer)
            && (1..=stride).contains(&(last - first))
        {
            return write(self, start);
        }
        let counter = self.code.variable(self.code.kernel.type_of(end));
        let body = self.nested(|thread| write(thread, counter.into()));
        self.code.push(Step::For {
            counter,
            start,
            end,
            stride,
            body,
        });
    }

    /// After a failure a bound that the kernel computed may be nonsense, and then this gives 0.
    pub fn unless_failed(&mut self, bound: Value) -> Value {
        if bound.constant().is_some() || self.from_host.contains(&bound) {
            return bound;
        }
        let failed = self
            .code
            .define(ScalarType::Bool, imperative::Source::Failed);
        self.code
            .select(failed, Scalar::zero(self.code.kernel.type_of(bound)), bound)
    }

    /// Counts from 0.
    pub fn count(&mut self, bound: Value, write: impl FnOnce(&mut Self, Value)) {
        let [zero, one] =
            [0, 1].map(|value| Scalar::from_i64(self.code.kernel.type_of(bound), value));
        let bound = self.unless_failed(bound);
        self.for_range(zero.into(), bound, one.into(), write);
    }

    /// Repeats for as long as `condition` holds and nothing has failed.
    pub fn repeat_while(
        &mut self,
        condition: impl FnOnce(&mut Self) -> Value,
        write: impl FnOnce(&mut Self),
    ) {
        let body = self.nested(|thread| {
            let condition = condition(thread);
            let failed = thread
                .code
                .define(ScalarType::Bool, imperative::Source::Failed);
            let goes_on = thread.code.select(failed, false, condition);
            thread.code.branch(goes_on, Vec::new(), vec![Step::Break]);
            write(thread);
        });
        self.code.push(Step::Loop(body));
    }

    /// An integer's value or a float's bits, as an `i64`.
    pub fn bits_of(&mut self, value: Value) -> Value {
        let bits = match self.code.kernel.type_of(value) {
            ScalarType::F16 => self.code.apply(Bitcast(ScalarType::U16), &[value]),
            ScalarType::F32 => self.code.apply(Bitcast(ScalarType::U32), &[value]),
            ScalarType::F64 => self.code.apply(Bitcast(ScalarType::U64), &[value]),
            _ => value,
        };
        self.code.convert(ScalarType::I64, bits)
    }

    /// Fails, with these numbers for the message, unless the condition holds.
    pub fn require(&mut self, condition: Value, failure: Failure, values: &[Value]) {
        self.call.failures.push((failure, self.origin));
        let check = self.call.failures.len() as u32 - 1;
        let fail = self.nested(|thread| {
            let values = values.iter().map(|value| thread.bits_of(*value)).collect();
            thread.code.push(Step::Fail { check, values });
        });
        self.code.branch(condition, Vec::new(), fail);
    }

    /// Where the element at a view's offset is kept.
    pub fn place(&mut self, view: &View) -> (MemoryId, Value) {
        let view = view.resolved(&mut self.code);
        let memory = view.memory().unwrap_or_else(|| {
            self.fault("a kernel writes to an array that has no memory");
            MemoryId(0)
        });
        (memory, view.offset)
    }

    pub fn write(&mut self, view: &View, value: Value) {
        let (memory, position) = self.place(view);
        self.code.push(Step::Store {
            memory,
            position,
            value,
        });
    }

    /// Runs `body` at every index of a shape, in row-major order.
    pub fn for_each(&mut self, sizes: &[Value], body: &mut dyn FnMut(&mut Self, &[Value])) {
        match sizes.split_last() {
            None => body(self, &[]),
            Some((last, outer)) => self.for_each(outer, &mut |thread, outer| {
                thread.count(*last, |thread, index| {
                    body(thread, &[outer, &[index]].concat())
                })
            }),
        }
    }

    pub fn copy(&mut self, destination: &View, source: &View) {
        if destination != source {
            self.for_each(&destination.sizes(), &mut |thread, indices| {
                let value = source.at(&mut thread.code, indices).read(&mut thread.code);
                let place = destination.at(&mut thread.code, indices);
                thread.write(&place, value);
            });
        }
    }
}
