//! Runs a map over a window of its rows at a time, so that the device never holds the whole of a large array.
//!
//! ```text
//! map i < n reduce (+) do          loop total = 0 for each window of n do
//!   xs[i] * xs[i + 1]        =>      let a = copy xs[start :+ count]; let b = copy xs[start + 1 :+ count]
//!                                    total + map i < count reduce (+) do a[i] * b[i]
//! ```
//!
//! The footprints analysis finds the reads that move by one row for each row of the map. Any other array goes to the
//! device whole. The pass does nothing unless `arrc.window_bytes` is set, as it is once a call has proved too large.

use crate::{rewrite::*, tuning::Tuning};
use arrc_ir::Operator::*;
use arrc_ir::query::{Footprints, Motion, Scopes};
use arrc_ir::*;
use rustc_hash::FxHashMap;

pub struct WindowMaps(pub Tuning);

impl Pass for WindowMaps {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "window-maps";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        let Some(bytes) = self.0.window_bytes else {
            return Ok(program);
        };
        rewrite_program(&mut program, &mut |builder, mut statement| {
            if let Expression::Iota { start, step } = statement.expression {
                let ty = builder.names.ty(statement.key()).clone();
                statement.expression = Expression::Map(map_over(
                    builder,
                    ty.shape(),
                    Vec::new(),
                    |builder, indices, _| {
                        let position = builder.unary(Convert(ty.element()), indices[0]);
                        vec![along(builder, start, position, step)]
                    },
                ));
            }
            match &statement.expression {
                Expression::Map(map) => {
                    Replaced(Windows::of(builder.names, &statement, map).run(builder, bytes))
                }
                _ => Kept(statement.into()),
            }
        });
        Ok(program)
    }
}

/// Reads of an array whose index in one dimension grows by one with the map's.
#[derive(Clone, Copy, PartialEq)]
struct Moving {
    array: Name,
    dimension: usize,
    index: Atom,
}

struct Windows<'a> {
    map: &'a Map<Core>,
    /// The operations that moving indices are made by.
    arithmetic: FxHashMap<Name, (Operator, &'a [Atom])>,
    moving: Vec<Moving>,
    /// The types of the arrays that one row builds, where their sizes are known outside.
    built: Vec<Type>,
}

impl<'a> Windows<'a> {
    fn of(names: &Names, statement: &Statement<Core>, map: &'a Map<Core>) -> Self {
        let alone = Block {
            statements: vec![statement.clone()],
            ..Block::default()
        };
        let (footprints, scopes) = (Footprints::of(names, &alone), Scopes::of(names, &map.body));
        let mut windows = Self {
            map,
            arithmetic: FxHashMap::default(),
            moving: Vec::new(),
            built: Vec::new(),
        };
        map.body.for_each_statement(&mut |inner| {
            let is_known = |value: Atom| {
                !scopes.binds(value)
                    || value.name().is_some_and(|name| {
                        name == map.index() || windows.arithmetic.contains_key(&name)
                    })
            };
            match &inner.expression {
                Expression::Scalar(operator @ (Add | Subtract | Multiply), operands)
                    if operands.iter().copied().all(is_known) =>
                {
                    windows
                        .arithmetic
                        .insert(inner.key(), (*operator, operands));
                }
                &Expression::Index { array, ref slice } if !scopes.binds(array) => {
                    let moves = |(dimension, own): (usize, &Dimension)| match *own {
                        Dimension::At(index)
                            if is_known(index)
                                && footprints.motion(index, statement.key())
                                    == Motion::By(1.into()) =>
                        {
                            Some(Moving {
                                array,
                                dimension,
                                index,
                            })
                        }
                        _ => None,
                    };
                    let read = slice.iter().enumerate().find_map(moves);
                    windows
                        .moving
                        .extend(read.filter(|read| !windows.moving.contains(read)));
                }
                _ if builds_array(names, inner) => {
                    let types = inner.names.iter().map(|&name| names.ty(name));
                    let is_sized = |ty: &&Type| {
                        ty.is_array() && !ty.shape().iter().any(|&size| scopes.binds(size))
                    };
                    windows.built.extend(types.filter(is_sized).cloned());
                }
                _ => {}
            }
        });
        windows
    }

    /// The value of a moving index at one of the map's rows.
    fn at(&self, builder: &mut Builder<Core>, index: Atom, row: Atom) -> Atom {
        match index.name().and_then(|name| self.arithmetic.get(&name)) {
            Some((operator, operands)) => {
                let operands: Vec<Atom> = operands
                    .iter()
                    .map(|&operand| self.at(builder, operand, row))
                    .collect();
                builder.scalar(*operator, &operands)
            }
            None if index == self.map.index().into() => row,
            None => index,
        }
    }

    /// How many rows fit in this many bytes, with what they read, build and give.
    fn rows_in(&self, builder: &mut Builder<Core>, bytes: i64) -> Atom {
        let read = self.moving.iter().map(|read| {
            let ty = builder.names.ty(read.array);
            let mut shape = ty.shape().to_vec();
            shape.remove(read.dimension);
            (ty.element(), shape)
        });
        let given = builder
            .types_of(&self.map.body.results)
            .into_iter()
            .filter(|ty| ty.is_scalar());
        let others = self
            .built
            .iter()
            .cloned()
            .chain(given)
            .map(|ty| (ty.element(), ty.shape().to_vec()));
        let mut row = 1.into();
        for (element, shape) in read.chain(others).collect::<Vec<_>>() {
            let own = product(
                builder,
                &[&shape[..], &[(element.bytes() as i64).into()]].concat(),
            );
            row = builder.binary(Add, row, own);
        }
        // A size inside the map means nothing until its check has passed.
        let row = builder.binary(Max, row, 1);
        let rows = builder.binary(Quotient, bytes, row);
        between_one_and(builder, rows, (SIZE_LIMIT / 2).into())
    }

    fn run(&self, builder: &mut Builder<Core>, bytes: i64) -> Vec<Name> {
        let (map, rows) = (self.map, self.rows_in(builder, bytes));
        let (strips, types) = (builder.strips(map.width(), rows), builder.map_types(map));
        let mut initial = Vec::new();
        for (output, _, given) in map.shares() {
            match output {
                Output::Collect | Output::Scan(_) => {
                    initial.extend(types[given].iter().map(|ty| blank(builder, ty.clone())))
                }
                Output::Reduce(monoid) => {
                    initial.extend(monoid.neutral.iter().map(|&neutral| builder.copy(neutral)))
                }
                Output::Write(target) => initial.extend(atoms(&target.arrays)),
                Output::Accumulator(accumulator) => initial.push((*accumulator).into()),
            }
        }
        builder.repeat(strips.count, initial, |builder, window, before| {
            let (start, count) = builder.strip(strips, window);
            let parts = self.window(builder, [start, count], before);
            let mut after = Vec::new();
            for (output, _, given) in map.shares() {
                let (before, parts) = (&before[given.clone()], &parts[given]);
                let parts = match output {
                    Output::Collect => parts.to_vec(),
                    Output::Scan(monoid) => {
                        continued(builder, monoid, before, parts, [start, count])
                    }
                    Output::Reduce(monoid) => {
                        let totals =
                            builder.inline(&monoid.operator, &atoms(&[before, parts].concat()));
                        after.extend(totals.into_iter().map(|total| builder.copy(total)));
                        continue;
                    }
                    Output::Write(_) | Output::Accumulator(_) => {
                        after.extend(atoms(parts));
                        continue;
                    }
                };
                for (&whole, part) in before.iter().zip(parts) {
                    let slice = rows_of(builder.names.shape(whole), 0, start, count);
                    after.push(builder.update(whole, slice, part.into()).into());
                }
            }
            after
        })
    }

    /// The map over some of its rows. `before` are its results so far.
    fn window(
        &self,
        builder: &mut Builder<Core>,
        [start, count]: [Atom; 2],
        before: &[Name],
    ) -> Vec<Name> {
        let copies: Vec<(Name, Atom)> = self
            .moving
            .iter()
            .map(|read| self.copy(builder, read, [start, count]))
            .collect();
        let mut body = self.map.body.clone();
        body.for_each_block_mut(&mut |block| {
            builder.enter();
            for mut statement in std::mem::take(&mut block.statements) {
                if let Expression::Index { array, slice } = &mut statement.expression {
                    let is_this = |read: &Moving| {
                        read.array == *array && slice[read.dimension] == Dimension::At(read.index)
                    };
                    if let Some(position) = self.moving.iter().position(is_this) {
                        let (read, (copy, first)) = (self.moving[position], copies[position]);
                        (*array, slice[read.dimension]) = (
                            copy,
                            Dimension::At(builder.binary(Subtract, read.index, first)),
                        );
                    }
                }
                builder.push(statement);
            }
            block.statements = builder.leave(Vec::new(), Vec::new()).statements;
        });
        let mut outputs = outputs_with(builder.names, self.map, &[]);
        for (output, (_, _, given)) in outputs.iter_mut().zip(self.map.shares()) {
            match output {
                Output::Write(target) => target.arrays = before[given].to_vec(),
                Output::Accumulator(accumulator) => *accumulator = before[given.start],
                _ => {}
            }
        }
        builder.map(count, outputs, |builder, offset, lent| {
            let row = builder.binary(Add, start, offset);
            builder.inline(&body, &[&[row], &atoms(lent)[..]].concat())
        })
    }

    /// What some rows read of an array, and where in it that starts. A read that is past an end is never made.
    fn copy(
        &self,
        builder: &mut Builder<Core>,
        read: &Moving,
        [start, count]: [Atom; 2],
    ) -> (Name, Atom) {
        let shape = builder.names.shape(read.array).to_vec();
        let first = self.at(builder, read.index, start);
        let [first, end] = [first, builder.binary(Add, first, count)].map(|bound| {
            let bound = builder.binary(Max, bound, 0);
            builder.binary(Min, bound, shape[read.dimension])
        });
        let count = builder.binary(Subtract, end, first);
        let part = builder.slice(read.array, rows_of(&shape, read.dimension, first, count));
        (apart(builder, part.into()).name().unwrap_or(part), first)
    }
}

/// A part of an array, in a buffer of its own. Later passes would remove a plain copy, since nothing writes to it.
fn apart(builder: &mut Builder<Core>, part: Atom) -> Atom {
    let ty = builder.names.type_of(part);
    if !ty.is_array() {
        return part;
    }
    let zero = builder.bind("zero", Type::SIZE, Expression::Opaque(0.into()));
    let slice = rows_of(ty.shape(), 0, zero.into(), ty.shape()[0]);
    let room = builder.bind("window", ty, Expression::Blank);
    builder.update(room, slice, part).into()
}

/// Some positions in one dimension, and the whole of the others.
fn rows_of(shape: &[Atom], dimension: usize, start: Atom, count: Atom) -> Vec<Dimension> {
    let mut slice = Dimension::prefix(&[], shape);
    slice[dimension] = Dimension::Range {
        start,
        count,
        step: 1.into(),
    };
    slice
}

/// A window's own prefixes, each combined with the last of those before it.
fn continued(
    builder: &mut Builder<Core>,
    monoid: &Monoid<Core>,
    before: &[Name],
    own: &[Name],
    [start, count]: [Atom; 2],
) -> Vec<Name> {
    let is_first = builder.binary(Equal, start, 0);
    builder.branch(
        is_first,
        |_| atoms(own),
        |builder| {
            let previous = builder.binary(Subtract, start, 1);
            let last = index_all(builder, before, &[previous]);
            let last: Vec<Atom> = last.into_iter().map(|row| apart(builder, row)).collect();
            atoms(&builder.tabulate(count, |builder, offset| {
                let own = index_all(builder, own, &[offset]);
                builder.inline(&monoid.operator, &[last, own].concat())
            }))
        },
    )
}
