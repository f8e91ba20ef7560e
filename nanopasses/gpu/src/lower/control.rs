//! Branches, loops and sequential maps inside one thread.
//!
//! An array that a loop carries is updated in place, [swapped](super::swap), or copied into its buffer. So nothing
//! that an iteration allocates outlives it.

use super::{
    accumulate::Sink,
    swap::Moving,
    thread::Thread,
    view::{Extent, Source, View},
};
use crate::imperative::{self, Cell, Step, Value};
use arrc_ir::*;

/// Where a value lives between iterations.
pub enum Carried {
    Scalar(Cell),
    Array(View, Type),
    Swapped(Moving),
    /// An array whose size changes. It is on top of the thread's stack, at this offset.
    Growing(Cell, Type),
}

impl Thread<'_, '_> {
    pub fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Step> {
        self.code.enter();
        write(self);
        self.code.leave()
    }

    pub fn when(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        let then = self.nested(write);
        self.code.branch(condition, then, Vec::new());
    }

    pub fn for_range(&mut self, start: Value, end: Value, stride: Value, write: impl FnOnce(&mut Self, Value)) {
        let counter = self.code.variable(self.code.kernel.type_of(end));
        let body = self.nested(|thread| write(thread, counter.into()));
        self.code.push(Step::For { counter, start, end, stride, body });
    }

    /// Counts from 0. After a failure a bound that the kernel computed may be nonsense, and then the loop does not run.
    pub fn count(&mut self, mut bound: Value, write: impl FnOnce(&mut Self, Value)) {
        let [zero, one] = [0, 1].map(|value| Scalar::from_i64(self.code.kernel.type_of(bound), value));
        if bound.constant().is_none() && !self.from_host.contains(&bound) {
            let failed = self.code.define(ScalarType::Bool, imperative::Source::Failed);
            bound = self.code.select(failed, zero, bound);
        }
        self.for_range(zero.into(), bound, one.into(), write);
    }

    /// Repeats for as long as `condition` holds and nothing has failed.
    pub fn repeat_while(&mut self, condition: impl FnOnce(&mut Self) -> Value, write: impl FnOnce(&mut Self)) {
        let body = self.nested(|thread| {
            let condition = condition(thread);
            let failed = thread.code.define(ScalarType::Bool, imperative::Source::Failed);
            let goes_on = thread.code.select(failed, false, condition);
            thread.code.branch(goes_on, Vec::new(), vec![Step::Break]);
            write(thread);
        });
        self.code.push(Step::Loop(body));
    }

    pub fn branch(&mut self, names: &[Name], condition: Atom, blocks: [&Block<Tiled>; 2]) -> Vec<View> {
        let condition = self.scalar(condition);
        let mut arms = blocks.map(|block| {
            self.code.enter();
            let results = self.block(block);
            (self.code.leave(), results)
        });
        let mut joins = Vec::new();
        for (position, name) in names.iter().enumerate() {
            let mut views = [0, 1].map(|arm| arms[arm].1[position].clone());
            let same_memory = matches!(views[0].source, Source::Memory { .. })
                && matches!(views[1].source, Source::Memory { .. })
                && views[0].memory().map(|(memory, _)| memory) == views[1].memory().map(|(memory, _)| memory);
            let ty = self.names.ty(*name);
            if ty.is_array() && views[0] != views[1] && !same_memory {
                // A view reads one memory, so the two must first be brought into the same.
                let known = ty.shape().iter().all(|size| size.name().is_none_or(|size| !names.contains(&size)));
                let shared = known.then(|| self.allocate(ty));
                for (view, (steps, _)) in views.iter_mut().zip(&mut arms) {
                    steps.extend(self.nested(|thread| {
                        let copy = shared.clone().unwrap_or_else(|| thread.push_array(view.element, &view.sizes()));
                        thread.copy(&copy, view);
                        *view = copy;
                    }));
                }
            }
            let parts = |view: &View| match &view.source {
                Source::Values(values) if view.dimensions.is_empty() => vec![values[0]],
                _ => view
                    .dimensions
                    .iter()
                    .flat_map(|extent| [extent.size, extent.stride])
                    .chain([view.offset])
                    .collect(),
            };
            let mut cells = Vec::new();
            for (one, other) in parts(&views[0]).into_iter().zip(parts(&views[1])) {
                let cell = (one != other).then(|| self.code.cell(self.code.kernel.type_of(one)));
                [one, other]
                    .into_iter()
                    .zip(&mut arms)
                    .for_each(|(value, arm)| arm.0.extend(cell.map(|cell| Step::Set(cell, value))));
                cells.push(cell.ok_or(one));
            }
            joins.push((views, cells));
        }
        let [(then, _), (otherwise, _)] = arms;
        self.code.branch(condition, then, otherwise);
        let join = |([mut view, other], cells): ([View; 2], Vec<Result<Cell, Value>>)| {
            let parts: Vec<Value> =
                cells.into_iter().map(|part| part.map_or_else(|same| same, |cell| self.code.get(cell))).collect();
            if view.dimensions.is_empty() {
                return View::scalar(view.element, parts[0]);
            }
            view.offset = parts[parts.len() - 1];
            view.dimensions = parts.chunks_exact(2).map(|pair| Extent { size: pair[0], stride: pair[1] }).collect();
            if let (true, Source::Memory { allocation, .. }) = (view.source != other.source, &mut view.source) {
                *allocation = None;
            }
            view
        };
        joins.into_iter().map(join).collect()
    }

    pub fn repeat(&mut self, form: LoopForm, initial: &[Atom], body: &Block<Tiled>) -> Vec<View> {
        let (counter, parameters) = body.parameters.split_at(form.counters());
        let initial = self.views(initial);
        let grows = |name: &Name| {
            self.names.shape(*name).iter().any(|size| size.name().is_some_and(|size| parameters.contains(&size)))
        };
        let growing: Vec<bool> = parameters.iter().map(grows).collect();
        let mut carried = Vec::new();
        for ((parameter, value), grows) in parameters.iter().zip(&initial).zip(growing) {
            let ty = self.names.ty(*parameter).clone();
            carried.push(match ty.is_array() {
                true if grows => Carried::Growing(self.code.cell(ScalarType::I32), ty),
                true if self.host.aliases.loop_consumes(*parameter) => Carried::Array(value.clone(), ty),
                _ => self.carry(value, ty),
            });
        }
        let swaps = self.plan_swaps(parameters, &body.results, &mut carried);
        let mark = self.stack_mark();
        self.place_growing(&carried, &initial);
        let iterate = |thread: &mut Self| {
            thread.bind_carried(parameters, &carried);
            let results = thread.swapping(&swaps, body);
            thread.advance(&carried, results, Some(mark));
        };
        match (form, carried.first()) {
            (LoopForm::For(bound), _) => {
                let bound = self.scalar(bound);
                self.count(bound, |thread, index| {
                    thread.bind(counter, [View::scalar(thread.code.kernel.type_of(index), index)]);
                    iterate(thread);
                });
            }
            (LoopForm::While, Some(Carried::Scalar(condition))) => {
                self.repeat_while(|thread| thread.code.get(*condition), iterate)
            }
            (LoopForm::While, _) => self.host.fault("a while loop carries no condition"),
        }
        self.bind_carried(parameters, &carried);
        self.views(&atoms(parameters))
    }

    /// Starts to carry a copy of a value whose size does not change.
    pub fn carry(&mut self, value: &View, ty: Type) -> Carried {
        if !ty.is_array() {
            let value = value.read(&mut self.code);
            return Carried::Scalar(self.code.cell_with(value));
        }
        let buffer = self.allocate(&ty);
        self.copy(&buffer, value);
        Carried::Array(buffer, ty)
    }

    pub fn carry_neutral(&mut self, monoid: &Monoid<Tiled>) -> Vec<Carried> {
        let carry = |neutral: &Atom| {
            let value = self.view(*neutral);
            self.carry(&value, self.names.type_of(*neutral))
        };
        monoid.neutral.iter().map(carry).collect()
    }

    pub fn current(&mut self, carried: &Carried) -> View {
        match carried {
            Carried::Scalar(cell) => View::scalar(self.code.kernel.cells[cell.0 as usize], self.code.get(*cell)),
            Carried::Array(view, _) => view.clone(),
            Carried::Swapped(buffer) => self.moved(buffer),
            Carried::Growing(offset, ty) => {
                let (offset, sizes) = (self.code.get(*offset), self.sizes(ty.shape()));
                self.arena_view(ty.element(), offset, &sizes, None)
            }
        }
    }

    pub fn all_current(&mut self, carried: &[Carried]) -> Vec<View> {
        carried.iter().map(|carried| self.current(carried)).collect()
    }

    /// Binds the scalars first, since they may be the arrays' sizes.
    fn bind_carried(&mut self, names: &[Name], carried: &[Carried]) {
        for scalars in [true, false] {
            for (name, carried) in
                names.iter().zip(carried).filter(|(_, carried)| matches!(carried, Carried::Scalar(_)) == scalars)
            {
                let view = self.current(carried);
                self.locals.insert(*name, view);
            }
        }
    }

    /// Makes the results the carried values, and frees the stack down to the mark.
    pub fn advance(&mut self, carried: &[Carried], mut results: Vec<View>, mark: Option<[Value; 2]>) {
        let is_overwritten = |result: &View| {
            carried.iter().any(|other| matches!(other, Carried::Array(buffer, _) if buffer.may_overlap(result)))
        };
        for (carried, result) in carried.iter().zip(&mut results) {
            let staged = match carried {
                Carried::Array(buffer, ty) if buffer != result && is_overwritten(result) => self.allocate(ty),
                Carried::Growing(..) => self.push_array(result.element, &result.sizes()),
                _ => continue,
            };
            self.copy(&staged, result);
            *result = staged;
        }
        for (carried, result) in carried.iter().zip(&results) {
            match carried {
                Carried::Scalar(cell) => {
                    let value = result.read(&mut self.code);
                    self.code.set(*cell, value);
                }
                Carried::Array(buffer, _) => self.copy(buffer, result),
                Carried::Swapped(_) | Carried::Growing(..) => {}
            }
        }
        mark.into_iter().for_each(|mark| self.free_to(mark));
        self.place_growing(carried, &results);
    }

    /// Copies the growing arrays onto the stack. They only ever move down, so a forward copy is safe.
    fn place_growing(&mut self, carried: &[Carried], values: &[View]) {
        for (carried, value) in carried.iter().zip(values) {
            if let Carried::Growing(offset, _) = carried {
                let place = self.push_array(value.element, &value.sizes());
                self.copy(&place, value);
                self.code.set(*offset, place.offset);
            }
        }
    }

    /// Combines the values into the carried ones, from the right.
    pub fn fold(&mut self, monoid: &Monoid<Tiled>, carried: &[Carried], values: &[View]) {
        let before = self.all_current(carried);
        let after = self.call(&monoid.operator, before.into_iter().chain(values.iter().cloned()));
        self.advance(carried, after, None);
    }

    /// If the block builds this result, has it built where it is going.
    pub fn suggest(&mut self, block: &Block<Tiled>, result: Atom, place: &View) {
        let binder = |name: Name| block.statements.iter().find(|statement| statement.names.contains(&name));
        let Some((name, statement)) = result.name().and_then(|name| Some((name, binder(name)?))) else { return };
        if place.dimensions.is_empty() {
            return;
        }
        // A scatter or a histogram gives back the array that it started from.
        for (output, _, given) in statement.expression.as_map().into_iter().flat_map(Map::shares) {
            if let (Output::Write(target), Some(position)) =
                (output, statement.names[given].iter().position(|own| *own == name))
            {
                return self.suggest(block, target.arrays[position].into(), place);
            }
        }
        self.destinations.insert(name, place.clone());
    }

    /// Runs a map's body, whose indices are bound, and stores what it collects in these rows.
    pub fn collect(&mut self, map: &Map<Tiled>, rows: &[Option<View>]) -> Vec<View> {
        let collected = || {
            map.shares()
                .filter(|(output, ..)| **output == Output::Collect)
                .filter_map(|(_, taken, given)| Some((taken.start, rows[given.start].as_ref()?)))
        };
        collected().for_each(|(taken, row)| self.suggest(&map.body, map.body.results[taken], row));
        let results = self.block(&map.body);
        collected().for_each(|(taken, row)| self.copy(row, &results[taken]));
        results
    }

    pub fn map(&mut self, names: &[Name], map: &Map<Tiled>) -> Vec<View> {
        let (wide, check) = (self.scalar(map.width()), self.host.too_wide());
        let fits = self.code.binary(Operator::LessEqual, wide, i64::from(i32::MAX));
        self.require(fits, check, &[wide]);
        let (mut arrays, mut carried, mut sinks) = (Vec::new(), Vec::new(), Vec::new());
        for (output, _, given) in map.shares() {
            let makes_array = matches!(output, Output::Collect | Output::Scan(_));
            arrays.extend(names[given].iter().map(|name| makes_array.then(|| self.allocate_for(*name))));
            carried.push(if let Output::Reduce(monoid) | Output::Scan(monoid) = output {
                self.carry_neutral(monoid)
            } else {
                Vec::new()
            });
            sinks.push(if let Output::Write(target) = output { Some(Sink::private(self, target)) } else { None });
        }
        let (width, mark) = (self.size(map.width()), self.stack_mark());
        self.count(width, |thread, index| {
            thread.bind_indices(map.indices(), &[index]);
            let rows = thread.rows(&arrays, &[index]);
            let results = thread.collect(map, &rows);
            for (((output, taken, given), carried), sink) in map.shares().zip(&carried).zip(&sinks) {
                if let Output::Reduce(monoid) | Output::Scan(monoid) = output {
                    thread.fold(monoid, carried, &results[taken]);
                    thread.store_current(carried, &rows[given]);
                } else if let Some(sink) = sink {
                    let (place, values) = results[taken].split_at(sink.rank);
                    let place: Vec<Value> = place.iter().map(|index| index.read(&mut thread.code)).collect();
                    thread.update(sink, &place, values);
                }
            }
            thread.free_to(mark);
        });
        let mut results = Vec::new();
        for ((output, _, given), carried) in map.shares().zip(&carried) {
            results.extend(match output {
                Output::Collect | Output::Scan(_) => arrays[given].iter().flatten().cloned().collect(),
                Output::Reduce(_) => self.all_current(carried),
                Output::Write(target) => self.views(&atoms(&target.arrays)),
                Output::Accumulator(accumulator) => vec![self.view(*accumulator)],
            });
        }
        results
    }

    pub fn rows(&mut self, arrays: &[Option<View>], indices: &[Value]) -> Vec<Option<View>> {
        arrays.iter().map(|array| array.as_ref().map(|array| array.at(&mut self.code, indices))).collect()
    }

    /// Copies each carried value to its row, where it has one.
    pub fn store_current(&mut self, carried: &[Carried], rows: &[Option<View>]) {
        for (carried, row) in carried.iter().zip(rows) {
            if let Some(row) = row {
                let value = self.current(carried);
                self.copy(row, &value);
            }
        }
    }
}
