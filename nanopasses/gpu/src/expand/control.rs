//! Branches, loops and sequential maps inside one thread.

use super::state::Carried;
use super::sums::Sum;
use super::thread::Thread;
use super::view::{Extent, Source, View};
use crate::imperative::{Cell, Step, Value};
use crate::{job::Failure, rewrite::builds_array, tuning::SUM_BLOCK};
use arrc_ir::*;

/// Whether a block becomes code with no loop in it.
fn is_straight(names: &Names, block: &Block<Tiled>) -> bool {
    !block.any(&mut |statement| {
        builds_array(names, statement)
            || matches!(
                statement.expression,
                Expression::Map(_) | Expression::Loop { .. }
            )
    })
}

impl Thread<'_> {
    pub fn branch(
        &mut self,
        names: &[Name],
        condition: Atom,
        blocks: [&Block<Tiled>; 2],
    ) -> Vec<View> {
        let condition = self.scalar(condition);
        let places: Vec<Option<View>> = names
            .iter()
            .map(|name| self.destinations.remove(name))
            .collect();
        let mut arms = blocks.map(|block| {
            for (result, place) in block.results.iter().zip(&places) {
                place
                    .iter()
                    .for_each(|place| self.suggest(block, *result, place));
            }
            self.code.enter();
            let results = self.block(block);
            (self.code.leave(), results)
        });
        let mut joins = Vec::new();
        for ((position, name), place) in names.iter().enumerate().zip(places) {
            let mut views = [0, 1].map(|arm| arms[arm].1[position].clone());
            let same_memory =
                matches!(views[0].source, Source::Memory(_)) && views[0].source == views[1].source;
            let ty = self.names.ty(*name);
            if ty.is_array() && views[0] != views[1] && !same_memory {
                // A view reads one memory, so the two must first be brought into the same.
                let known = ty
                    .shape()
                    .iter()
                    .all(|size| size.name().is_none_or(|size| !names.contains(&size)));
                let shared = place.or_else(|| known.then(|| self.allocate(ty)));
                for (view, (steps, _)) in views.iter_mut().zip(&mut arms) {
                    steps.extend(self.nested(|thread| {
                        let copy = shared
                            .clone()
                            .unwrap_or_else(|| thread.push_array(view.element, &view.sizes()));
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
            let [view, _] = views;
            joins.push((view, cells));
        }
        let [(then, _), (otherwise, _)] = arms;
        self.code.branch(condition, then, otherwise);
        let join = |(mut view, cells): (View, Vec<Result<Cell, Value>>)| {
            let parts: Vec<Value> = cells
                .into_iter()
                .map(|part| part.map_or_else(|same| same, |cell| self.code.get(cell)))
                .collect();
            if view.dimensions.is_empty() {
                return View::scalar(view.element, parts[0]);
            }
            view.offset = parts[parts.len() - 1];
            view.dimensions = parts
                .chunks_exact(2)
                .map(|pair| Extent {
                    size: pair[0],
                    stride: pair[1],
                })
                .collect();
            view
        };
        joins.into_iter().map(join).collect()
    }

    pub fn repeat(&mut self, form: LoopForm, initial: &[Atom], body: &Block<Tiled>) -> Vec<View> {
        let (counter, parameters) = body.parameters.split_at(form.counters());
        let initial = self.views(initial);
        let grows = |name: &Name| {
            self.names
                .shape(*name)
                .iter()
                .any(|size| size.name().is_some_and(|size| parameters.contains(&size)))
        };
        let growing: Vec<bool> = parameters.iter().map(grows).collect();
        let mut carried = Vec::new();
        for ((parameter, value), grows) in parameters.iter().zip(&initial).zip(growing) {
            let ty = self.names.ty(*parameter).clone();
            carried.push(match ty.is_array() {
                true if grows => Carried::Growing(self.code.cell(ScalarType::I32), ty),
                true if self.context.aliases.loop_consumes(*parameter) => {
                    Carried::Array(value.clone(), ty)
                }
                _ => self.carry(value, ty),
            });
        }
        let swaps = self.plan_swaps(parameters, &body.results, &mut carried);
        let mark = self.stack_mark();
        self.place_growing(&carried, &initial);
        let iterate = |thread: &mut Self| {
            thread.bind_carried(parameters, &carried);
            let results = thread.swapping(&swaps, body);
            thread.advance(&carried, (parameters, &body.results), results, Some(mark));
        };
        match (form, carried.first()) {
            (LoopForm::For(bound), _) => {
                let bound = self.scalar(bound);
                let bound = self.take_turns(bound);
                self.count(bound, |thread, index| {
                    thread.bind(
                        counter,
                        [View::scalar(thread.code.kernel.type_of(index), index)],
                    );
                    iterate(thread);
                });
            }
            (LoopForm::While, Some(Carried::Scalar(condition))) => self.repeat_while(
                |thread| {
                    thread.take_turns(1u32.into());
                    thread.code.get(*condition)
                },
                iterate,
            ),
            (LoopForm::While, _) => self.fault("a while loop carries no condition"),
        }
        self.bind_carried(parameters, &carried);
        self.views(&atoms(parameters))
    }

    /// Counts turns against the thread's [limit](crate::Tuning::most_turns), and gives how many it may take.
    fn take_turns(&mut self, wanted: Value) -> Value {
        let Some(most) = self.tuning.most_turns else {
            return wanted;
        };
        let turns = *self
            .turns
            .get_or_insert_with(|| self.code.cell(ScalarType::F32));
        let (before, more) = (
            self.code.get(turns),
            self.code.convert(ScalarType::F32, wanted),
        );
        let [none, most] = [0, most].map(|count| Scalar::from_f64(ScalarType::F32, count.into()));
        let more = self.code.binary(Operator::Max, more, none);
        let after = self.code.binary(Operator::Add, before, more);
        self.code.set(turns, after);
        let fits = self.code.binary(Operator::LessEqual, after, most);
        self.require(fits, Failure::TooManyTurns, &[]);
        self.code
            .select(fits, wanted, Scalar::zero(self.code.kernel.type_of(wanted)))
    }

    /// If the block builds this result, has it built where it is going.
    pub fn suggest(&mut self, block: &Block<Tiled>, result: Atom, place: &View) {
        let binder = |name: Name| {
            block
                .statements
                .iter()
                .find(|statement| statement.names.contains(&name))
        };
        let Some((name, statement)) = result.name().and_then(|name| Some((name, binder(name)?)))
        else {
            return;
        };
        if place.dimensions.is_empty() {
            return;
        }
        // A scatter or a histogram gives back the array that it started from.
        for (output, _, given) in statement
            .expression
            .as_map()
            .into_iter()
            .flat_map(Map::shares)
        {
            if let (Output::Write(target), Some(position)) = (
                output,
                statement.names[given].iter().position(|own| *own == name),
            ) {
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
        let wide = self.scalar(map.width());
        let fits = self
            .code
            .binary(Operator::LessEqual, wide, i64::from(i32::MAX));
        self.require(fits, Failure::TooWide, &[wide]);
        let (mut arrays, mut carried, mut sinks) = (Vec::new(), Vec::new(), Vec::new());
        for (output, _, given) in map.shares() {
            let makes_array = matches!(output, Output::Collect | Output::Scan(_));
            arrays.extend(
                names[given]
                    .iter()
                    .map(|name| makes_array.then(|| self.allocate_for(*name))),
            );
            carried.push(
                if let Output::Reduce(monoid) | Output::Scan(monoid) = output {
                    self.carry_neutral(monoid)
                } else {
                    Vec::new()
                },
            );
            sinks.push(if let Output::Write(target) = output {
                Some(self.private_sink(target))
            } else {
                None
            });
        }
        let monoids = map
            .outputs
            .iter()
            .zip(&carried)
            .filter_map(|(output, own)| Some((output.monoid()?, own)));
        let sums: Vec<_> = monoids
            .flat_map(|(monoid, carried)| self.sums(monoid, carried, map.width()))
            .collect();
        let (width, mark) = (self.size(map.width()), self.stack_mark());
        let iterate = |thread: &mut Self, sums: &[Sum], index: Value| {
            thread.bind_indices(map.indices(), &[index]);
            let rows = thread.rows(&arrays, &[index]);
            let results = thread.collect(map, &rows);
            for (((output, taken, given), carried), sink) in map.shares().zip(&carried).zip(&sinks)
            {
                if let Output::Reduce(monoid) | Output::Scan(monoid) = output {
                    thread.fold(monoid, carried, &results[taken]);
                    thread.store_prefixes(sums, carried, &rows[given]);
                } else if let Some(sink) = sink {
                    let (place, values) = results[taken].split_at(sink.rank);
                    let place: Vec<Value> = place
                        .iter()
                        .map(|index| index.read(&mut thread.code))
                        .collect();
                    thread.update(sink, &place, values);
                }
            }
            thread.free_to(mark);
        };
        let width = self.unless_failed(width);
        let run = |thread: &mut Self, sums: &[Sum]| {
            thread.in_blocks(
                sums,
                [0.into(), width],
                SUM_BLOCK,
                |thread, [start, end]| {
                    thread.for_range(start, end, 1.into(), |thread, index| {
                        iterate(thread, sums, index)
                    })
                },
            )
        };
        // A software adapter pays as much to enter the loop over blocks as for several terms of a simple sum.
        if !sums.is_empty() && !self.tuning.for_gpu() && is_straight(self.names, &map.body) {
            let is_short = self
                .code
                .binary(Operator::LessEqual, width, SUM_BLOCK as i32);
            let [short, long] =
                [&[][..], &sums].map(|sums| self.nested(|thread| run(thread, sums)));
            self.code.branch(is_short, short, long);
        } else {
            run(self, &sums);
        }
        let mut results = Vec::new();
        for ((output, _, given), carried) in map.shares().zip(&carried) {
            results.extend(match output {
                Output::Collect | Output::Scan(_) => {
                    arrays[given].iter().flatten().cloned().collect()
                }
                Output::Reduce(_) => self.all_current(carried),
                Output::Write(target) => self.views(&atoms(&target.arrays)),
                Output::Accumulator(accumulator) => vec![self.view(*accumulator)],
            });
        }
        results
    }

    pub fn rows(&mut self, arrays: &[Option<View>], indices: &[Value]) -> Vec<Option<View>> {
        arrays
            .iter()
            .map(|array| {
                array
                    .as_ref()
                    .map(|array| array.at(&mut self.code, indices))
            })
            .collect()
    }
}
