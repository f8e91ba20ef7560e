//! Updates through accumulators, scatters and histograms.

use super::state::{Carried, Method, Sink};
use super::{thread::Thread, view::View};
use crate::imperative::{Source, Step, Value};
use crate::job::Scratch;
use crate::operators::{Strategy, elementwise, is_native_atomic};
use crate::rewrite::allocates;
use arrc_ir::*;
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// Whether one run of a block may update an accumulator more than once.
pub fn updates_repeatedly(names: &Names, block: &Block<Tiled>) -> bool {
    let root = |statement: &Statement<Tiled>| match statement.expression {
        Expression::Accumulate { accumulator, .. } => {
            names.ty(accumulator).accumulator().map(|ty| ty.root)
        }
        _ => None,
    };
    let mut updated = FxHashSet::default();
    block.any(&mut |statement| match statement.expression {
        Expression::Loop { .. } | Expression::Map(_) => {
            statement.any(&mut |inner| root(inner).is_some())
        }
        _ => root(statement).is_some_and(|root| !updated.insert(root)),
    })
}

impl<'a> Thread<'a> {
    fn new_sink(&mut self, target: &Target<Tiled>, method: Method) -> Sink {
        let arrays = if let Method::Log(_) = method {
            Vec::new()
        } else {
            self.views(&atoms(&target.arrays))
        };
        Sink {
            rank: target.rank,
            bounds: self.bounds(target).to_vec(),
            arrays,
            method,
            bins: None,
        }
    }

    /// The sizes of the dimensions that an update addresses.
    pub fn bounds(&self, target: &Target<Tiled>) -> &'a [Atom] {
        &self.names.shape(target.arrays[0])[..target.rank]
    }

    /// For arrays that only this thread updates, or for parts of them that only it does.
    pub fn private_sink(&mut self, target: &Target<Tiled>) -> Sink {
        let method = target.combine.as_ref().map_or(Method::Overwrite, |monoid| {
            let rows = target
                .arrays
                .iter()
                .map(|array| self.names.ty(*array).peel(target.rank));
            match elementwise(self.names, &monoid.operator) {
                Some(operator) => Method::PrivateElements(operator),
                None => Method::PrivateValues(monoid.clone(), rows.collect()),
            }
        });
        self.new_sink(target, method)
    }

    /// For the arrays that a statement of the host opened, and that all threads of the launch update.
    pub fn shared_sink(&mut self, opener: &'a Statement<Tiled>, target: &'a Target<Tiled>) -> Sink {
        self.parts.push(self.context.target(opener, target));
        // Only the prelude and the compiler scatter into blank arrays, and then no two values contend for a word.
        let is_uncontended = target
            .arrays
            .iter()
            .all(|array| self.context.blanks.contains(array));
        let method = match Strategy::of(self.names, target) {
            Strategy::Overwrite => Method::Overwrite,
            Strategy::Replace | Strategy::Claim if is_uncontended => Method::Overwrite,
            Strategy::Replace => Method::Replace,
            Strategy::Claim => {
                let places = self.call.formulas.volume(self.bounds(target));
                let words = if self.may_rewrite {
                    places
                } else {
                    self.call.formulas.pieces(places, u32::BITS)
                };
                self.needs.claims.push(words);
                Method::Claim(self.pass_scratch(
                    Scratch::Claims(self.needs.claims.len() - 1),
                    ScalarType::U32,
                    &[],
                ))
            }
            Strategy::Primitives(primitives) => Method::Primitives(primitives),
            Strategy::Exchange(operator)
                if self.works_alone || !allocates(self.names, &operator) =>
            {
                Method::Exchange(operator)
            }
            Strategy::Exchange(_) | Strategy::Log => Method::Log(self.new_log(opener, target)),
        };
        if let Method::Primitives(_) | Method::Exchange(_) = method {
            self.call.combined.extend(&target.arrays);
        }
        self.new_sink(target, method)
    }

    pub fn with_accumulators(
        &mut self,
        targets: &[Target<Tiled>],
        body: &Block<Tiled>,
    ) -> Vec<View> {
        let mut results = Vec::new();
        for (root, target) in body.parameters.iter().zip(targets) {
            let sink = self.private_sink(target);
            results.extend(sink.arrays.iter().cloned());
            self.sinks.insert(*root, sink.into());
        }
        results.extend(self.block(body).split_off(targets.len()));
        results
    }

    fn sink(&mut self, accumulator: Name) -> Option<Rc<Sink>> {
        let root = self.names.ty(accumulator).accumulator()?.root;
        if !self.sinks.contains_key(&root) {
            let (opener, target) = *self.context.targets.get(&root)?;
            let sink = self.shared_sink(opener, target);
            self.sinks.insert(root, sink.into());
        }
        self.sinks.get(&root).cloned()
    }

    pub fn accumulate(&mut self, accumulator: Name, slice: &[Dimension], values: &[Atom]) {
        let Some(sink) = self.sink(accumulator) else {
            return self.fault("an accumulator stands for no array");
        };
        let index = |dimension: &Dimension| {
            if let Dimension::At(index) = dimension {
                Some(self.scalar(*index))
            } else {
                None
            }
        };
        let Some(place) = slice.iter().map(index).collect::<Option<Vec<_>>>() else {
            return self.fault("an update of a slice was not expanded");
        };
        let values = self.views(values);
        self.update(&sink, &place, &values);
    }

    pub fn all_at(&mut self, views: &[View], indices: &[Value]) -> Vec<View> {
        views
            .iter()
            .map(|view| view.at(&mut self.code, indices))
            .collect()
    }

    fn all_settled(&mut self, views: &[View]) -> Vec<View> {
        views
            .iter()
            .map(|view| view.clone().settled(&mut self.code))
            .collect()
    }

    /// Combines the values into the place with these `i64` indices, if there is such a place.
    pub fn update(&mut self, sink: &Sink, place: &[Value], values: &[View]) {
        let mut inside = true.into();
        for (index, bound) in place.iter().zip(&sink.bounds) {
            let bound = self.scalar(*bound);
            let (above, below) = (
                self.code.binary(Operator::LessEqual, 0i64, *index),
                self.code.binary(Operator::Less, *index, bound),
            );
            let both = self.code.binary(Operator::And, above, below);
            inside = self.code.binary(Operator::And, inside, both);
        }
        self.when(inside, |thread| {
            let place: Vec<Value> = place
                .iter()
                .map(|index| thread.code.convert(ScalarType::I32, *index))
                .collect();
            let Some(bins) = &sink.bins else {
                return thread.combine(sink, &sink.arrays, &place, values);
            };
            let [own, real] = [&bins.arrays, &sink.arrays]
                .map(|arrays| thread.nested(|thread| thread.combine(sink, arrays, &place, values)));
            thread.code.branch(bins.in_use, own, real);
        });
    }

    /// Combines the values into the place with these `i32` indices, which are in bounds.
    pub fn combine(&mut self, sink: &Sink, arrays: &[View], place: &[Value], values: &[View]) {
        let targets = self.all_at(arrays, place);
        let by_elements =
            |thread: &mut Self, update: &mut dyn FnMut(&mut Self, &[View], Vec<View>)| {
                thread.for_each(&targets[0].sizes(), &mut |thread, indices| {
                    let (targets, values) = (
                        thread.all_at(&targets, indices),
                        thread.all_at(values, indices),
                    );
                    let values = thread.all_settled(&values);
                    update(thread, &targets, values);
                });
            };
        let overwrite = |thread: &mut Self| {
            targets
                .iter()
                .zip(values)
                .for_each(|(to, value)| thread.copy(to, value))
        };
        match &sink.method {
            Method::Overwrite => overwrite(self),
            Method::Replace => {
                let value = values[0].read(&mut self.code);
                self.exchange(&targets[0], |_, _| value);
            }
            Method::Claim(claims) => {
                let has_won = self.claim(claims, &sink.bounds, place);
                self.when(has_won, overwrite);
            }
            Method::PrivateElements(operator) => {
                by_elements(self, &mut |thread, targets, values| {
                    let old = thread.all_settled(targets);
                    let new = thread.call(operator, old.into_iter().chain(values));
                    targets
                        .iter()
                        .zip(new)
                        .for_each(|(target, value)| thread.copy(target, &value));
                })
            }
            Method::PrivateValues(monoid, types) => {
                let arguments = self.all_settled(&[&targets, values].concat());
                let new = self.call(&monoid.operator, arguments);
                let places: Vec<Carried> = targets
                    .iter()
                    .zip(types)
                    .map(|(target, ty)| Carried::Array(target.clone(), ty.clone()))
                    .collect();
                self.advance(
                    &places,
                    (&monoid.operator.parameters, &monoid.operator.results),
                    new,
                    None,
                );
            }
            Method::Primitives(primitives) => by_elements(self, &mut |thread, targets, values| {
                for ((operator, target), value) in
                    primitives.iter().copied().zip(targets).zip(values)
                {
                    let value = value.read(&mut thread.code);
                    if is_native_atomic(operator, target.element) {
                        let (memory, position) = thread.place(target);
                        thread.code.push(Step::Atomic {
                            operator,
                            memory,
                            position,
                            value,
                        });
                    } else {
                        thread.exchange(target, |thread, old| {
                            thread.code.binary(operator, old, value)
                        });
                    }
                }
            }),
            Method::Exchange(operator) => by_elements(self, &mut |thread, targets, values| {
                thread.exchange(&targets[0], |thread, old| {
                    let new = thread.call(
                        operator,
                        [View::scalar(targets[0].element, old)]
                            .into_iter()
                            .chain(values),
                    );
                    new[0].read(&mut thread.code)
                });
            }),
            Method::Log(log) => self.append(*log, place, values),
        }
    }

    /// The row-major position of a place among those within these bounds.
    pub fn flat_position(&mut self, bounds: &[Atom], place: &[Value]) -> Value {
        place
            .iter()
            .zip(bounds)
            .fold(0.into(), |outer, (index, size)| {
                let size = self.import_size(*size);
                self.code.advance(*index, outer, size)
            })
    }

    /// Gives whether this thread may write a place: if it is the first to set the place's bit, or, where it may come
    /// back to write a later value, if it was the first to leave its number in the place's word.
    fn claim(&mut self, claims: &View, bounds: &[Atom], place: &[Value]) -> Value {
        let position = self.flat_position(bounds, place);
        if self.may_rewrite {
            let (word, number) = (claims.at(&mut self.code, &[position]), self.thread_number());
            let own = self.code.binary(Operator::Add, number, 1u32);
            self.exchange(&word, |thread, owner| {
                let is_free = thread.code.binary(Operator::Equal, owner, 0u32);
                thread.code.select(is_free, own, owner)
            });
            let owner = word.read(&mut self.code);
            return self.code.binary(Operator::Equal, owner, own);
        }
        let (word, bit) = (
            self.code.binary(Operator::ShiftRight, position, 5),
            self.code.binary(Operator::And, position, 31),
        );
        let (word, bit) = (
            claims.at(&mut self.code, &[word]),
            self.code.convert(ScalarType::U32, bit),
        );
        let ((memory, position), value) = (
            self.place(&word),
            self.code.binary(Operator::ShiftLeft, 1u32, bit),
        );
        let before = Source::Fetch {
            operator: Some(Operator::Or),
            memory,
            position,
            value,
        };
        let before = self.code.define(ScalarType::U32, before);
        let taken = self.code.binary(Operator::And, before, value);
        self.code.binary(Operator::Equal, taken, 0u32)
    }

    fn exchange(&mut self, target: &View, combine: impl FnOnce(&mut Self, Value) -> Value) {
        let ((memory, position), old) = (self.place(target), self.code.variable(target.element));
        let mark = self.stack_mark();
        self.code.enter();
        let new = combine(self, old.into());
        self.free_to(mark);
        let body = self.code.leave();
        self.code.push(Step::Exchange {
            memory,
            position,
            old,
            body,
            new,
        });
    }
}
