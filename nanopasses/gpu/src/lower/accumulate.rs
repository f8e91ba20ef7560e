//! Updates through accumulators, scatters and histograms.

use super::{bins::Bins, control::Carried, thread::Thread, view::View};
use crate::{
    imperative::{Step, Value},
    operators::{Strategy, elementwise, is_native_atomic},
};
use arrc_ir::*;
use std::rc::Rc;

/// The arrays behind an accumulator, and how to update them.
pub struct Sink {
    pub rank: usize,
    /// The sizes of the dimensions that an update addresses, as `i64`s.
    bounds: Vec<Atom>,
    pub arrays: Vec<View>,
    method: Method,
    pub bins: Option<Bins>,
}

enum Method {
    Overwrite,
    /// No other thread sees the arrays, and the operator is on their elements.
    PrivateElements(Block<Tiled>),
    /// No other thread sees the arrays, and the operator is on values of these types.
    PrivateValues(Monoid<Tiled>, Vec<Type>),
    Primitives(Vec<Operator>),
    Exchange(Block<Tiled>),
    /// The number of the log in the dispatch.
    Log(usize),
}

impl Sink {
    fn new(thread: &mut Thread, target: &Target<Tiled>, method: Method) -> Self {
        let arrays = if let Method::Log(_) = method { Vec::new() } else { thread.views(&atoms(&target.arrays)) };
        Self {
            rank: target.rank,
            bounds: thread.names.shape(target.arrays[0])[..target.rank].to_vec(),
            arrays,
            method,
            bins: None,
        }
    }

    /// For arrays that only this thread updates, or for parts of them that only it does.
    pub fn private(thread: &mut Thread, target: &Target<Tiled>) -> Self {
        let method = target.combine.as_ref().map_or(Method::Overwrite, |monoid| {
            match elementwise(thread.names, &monoid.operator) {
                Some(operator) => Method::PrivateElements(operator),
                None => Method::PrivateValues(
                    monoid.clone(),
                    target.arrays.iter().map(|array| thread.names.ty(*array).peel(target.rank)).collect(),
                ),
            }
        });
        Self::new(thread, target, method)
    }

    /// For arrays that all threads of the launch update.
    pub fn shared<'a>(thread: &mut Thread<'_, 'a>, target: &'a Target<Tiled>) -> Self {
        let method = match Strategy::of(thread.names, target) {
            Strategy::Overwrite => Method::Overwrite,
            Strategy::Primitives(primitives) => Method::Primitives(primitives),
            Strategy::Exchange(operator) => Method::Exchange(operator),
            Strategy::Log => Method::Log(thread.new_log(target)),
        };
        if let Method::Primitives(_) | Method::Exchange(_) = method {
            thread.dispatch.combined.extend(&target.arrays);
        }
        Self::new(thread, target, method)
    }
}

impl Thread<'_, '_> {
    pub fn with_accumulators(&mut self, targets: &[Target<Tiled>], body: &Block<Tiled>) -> Vec<View> {
        let mut results = Vec::new();
        for (root, target) in body.parameters.iter().zip(targets) {
            let sink = Sink::private(self, target);
            results.extend(sink.arrays.iter().cloned());
            self.sinks.insert(*root, sink.into());
        }
        results.extend(self.block(body).split_off(targets.len()));
        results
    }

    fn sink(&mut self, accumulator: Name) -> Option<Rc<Sink>> {
        let root = self.names.ty(accumulator).accumulator()?.root;
        if !self.sinks.contains_key(&root) {
            let target = *self.host.targets.get(&root)?;
            let sink = Sink::shared(self, target);
            self.sinks.insert(root, sink.into());
        }
        self.sinks.get(&root).cloned()
    }

    pub fn accumulate(&mut self, accumulator: Name, slice: &[Dimension], values: &[Atom]) {
        let Some(sink) = self.sink(accumulator) else { return self.host.fault("an accumulator stands for no array") };
        let index =
            |dimension: &Dimension| if let Dimension::At(index) = dimension { Some(self.scalar(*index)) } else { None };
        let Some(place) = slice.iter().map(index).collect::<Option<Vec<_>>>() else {
            return self.host.fault("an update of a slice was not expanded");
        };
        let values = self.views(values);
        self.update(&sink, &place, &values);
    }

    pub fn all_at(&mut self, views: &[View], indices: &[Value]) -> Vec<View> {
        views.iter().map(|view| view.at(&mut self.code, indices)).collect()
    }

    fn all_settled(&mut self, views: &[View]) -> Vec<View> {
        views.iter().map(|view| view.clone().settled(&mut self.code)).collect()
    }

    /// Combines the values into the place with these `i64` indices, if there is such a place.
    pub fn update(&mut self, sink: &Sink, place: &[Value], values: &[View]) {
        let mut inside = true.into();
        for (index, bound) in place.iter().zip(&sink.bounds) {
            let bound = self.scalar(*bound);
            let (above, below) =
                (self.code.binary(Operator::LessEqual, 0i64, *index), self.code.binary(Operator::Less, *index, bound));
            let both = self.code.binary(Operator::And, above, below);
            inside = self.code.binary(Operator::And, inside, both);
        }
        self.when(inside, |thread| {
            let place: Vec<Value> = place.iter().map(|index| thread.code.convert(ScalarType::I32, *index)).collect();
            let Some(bins) = &sink.bins else { return thread.combine(sink, &sink.arrays, &place, values) };
            let [own, real] = [&bins.arrays, &sink.arrays]
                .map(|arrays| thread.nested(|thread| thread.combine(sink, arrays, &place, values)));
            thread.code.branch(bins.in_use, own, real);
        });
    }

    /// Combines the values into the place with these `i32` indices, which are in bounds.
    pub fn combine(&mut self, sink: &Sink, arrays: &[View], place: &[Value], values: &[View]) {
        let targets = self.all_at(arrays, place);
        let by_elements = |thread: &mut Self, update: &mut dyn FnMut(&mut Self, &[View], Vec<View>)| {
            thread.for_each(&targets[0].sizes(), &mut |thread, indices| {
                let (targets, values) = (thread.all_at(&targets, indices), thread.all_at(values, indices));
                let values = thread.all_settled(&values);
                update(thread, &targets, values);
            });
        };
        match &sink.method {
            Method::Overwrite => targets.iter().zip(values).for_each(|(target, value)| self.copy(target, value)),
            Method::PrivateElements(operator) => by_elements(self, &mut |thread, targets, values| {
                let old = thread.all_settled(targets);
                let new = thread.call(operator, old.into_iter().chain(values));
                targets.iter().zip(new).for_each(|(target, value)| thread.copy(target, &value));
            }),
            Method::PrivateValues(monoid, types) => {
                let arguments = self.all_settled(&[&targets, values].concat());
                let new = self.call(&monoid.operator, arguments);
                let places: Vec<Carried> =
                    targets.iter().zip(types).map(|(target, ty)| Carried::Array(target.clone(), ty.clone())).collect();
                self.advance(&places, new, None);
            }
            Method::Primitives(primitives) => by_elements(self, &mut |thread, targets, values| {
                for ((operator, target), value) in primitives.iter().copied().zip(targets).zip(values) {
                    let value = value.read(&mut thread.code);
                    if is_native_atomic(operator, target.element) {
                        let (memory, position) = thread.place(target);
                        thread.code.push(Step::Atomic { operator, memory, position, value });
                    } else {
                        thread.exchange(target, |thread, old| thread.code.binary(operator, old, value));
                    }
                }
            }),
            Method::Exchange(operator) => by_elements(self, &mut |thread, targets, values| {
                thread.exchange(&targets[0], |thread, old| {
                    let new = thread.call(operator, [View::scalar(targets[0].element, old)].into_iter().chain(values));
                    new[0].read(&mut thread.code)
                });
            }),
            Method::Log(log) => self.append(*log, place, values),
        }
    }

    fn exchange(&mut self, target: &View, combine: impl FnOnce(&mut Self, Value) -> Value) {
        let ((memory, position), old) = (self.place(target), self.code.variable(target.element));
        self.code.enter();
        let new = combine(self, old.into());
        let body = self.code.leave();
        self.code.push(Step::Exchange { memory, position, old, body, new });
    }
}
