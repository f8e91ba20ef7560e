//! Brings back an array that a loop updates in place, by undoing its writes from the last to the first.
//!
//! That serves a loop whose reads do not fit a regular tape, such as a sparse triangular solve, as long as
//! its writes do. The forward sweep keeps where each went, and what it overwrote.
//!
//! ```text
//! let ys = xs[k] <- v    =>    forwards:  places[i] <- k;  olds[i] <- xs[k];  let ys = xs[k] <- v
//!                              backwards: let xs = ys[places[i]] <- olds[i]
//! ```

use super::super::context::{Builder, L};
use super::tape::Tapes;
use crate::arrays::Arrays;
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// What an iteration does to an array, last first.
pub struct History(Vec<Write>);

enum Write {
    /// The key of an update, and the names under which the forward sweep keeps what undoes it.
    Update {
        key: Name,
        happened: Name,
        slice: Vec<Dimension>,
        old: Name,
    },
    /// A loop with this bound.
    Repeated(Atom, History),
}

struct Tracer<'a> {
    names: &'a mut Names,
    is_invariant: &'a dyn Fn(Atom) -> bool,
}

impl Tracer<'_> {
    /// Follows a block's result back to the array from outside, or the parameter, that it is an update of.
    fn block(&mut self, block: &Block<L>, position: usize) -> Option<(Name, Vec<Write>)> {
        let (mut array, mut writes) = (block.results[position].name()?, Vec::new());
        for statement in block.statements.iter().rev() {
            let Some(position) = statement.names.iter().position(|&name| name == array) else {
                continue;
            };
            array = match &statement.expression {
                Expression::Atom(Atom::Name(source)) | Expression::Coerce(source) => *source,
                Expression::Update {
                    array,
                    slice,
                    value,
                } => {
                    writes.push(self.update(statement.key(), slice, *value)?);
                    *array
                }
                Expression::If {
                    then, otherwise, ..
                } => {
                    let (first, second) = (
                        self.block(then, position)?,
                        self.block(otherwise, position)?,
                    );
                    writes.extend(first.1.into_iter().chain(second.1));
                    (first.0 == second.0).then_some(first.0)?
                }
                Expression::Loop {
                    form: LoopForm::For(count),
                    initial,
                    body,
                } if (self.is_invariant)(*count) => {
                    let (source, inner) = self.block(body, position)?;
                    writes.push(Write::Repeated(*count, History(inner)));
                    initial[position]
                        .name()
                        .filter(|_| source == body.parameters[1 + position])?
                }
                _ => return None,
            };
        }
        Some((array, writes))
    }

    fn update(&mut self, key: Name, slice: &[Dimension], value: Atom) -> Option<Write> {
        let ty = self.names.type_of(value);
        let mut kept = |dimension: &Dimension| {
            let start = self.names.fresh("place", Type::SIZE).into();
            match *dimension {
                Dimension::At(_) => Some(Dimension::At(start)),
                Dimension::Range { count, step, .. } => [count, step]
                    .into_iter()
                    .all(self.is_invariant)
                    .then_some(Dimension::Range { start, count, step }),
            }
        };
        let slice: Vec<Dimension> = slice.iter().map(&mut kept).collect::<Option<_>>()?;
        let old = self.names.fresh(
            "overwritten",
            Type::array(ty.element(), Dimension::shape(&slice)),
        );
        Some(Write::Update {
            key,
            happened: self.names.fresh("happened", Type::BOOL),
            slice,
            old,
        })
    }
}

fn start(dimension: &mut Dimension) -> &mut Atom {
    let (Dimension::At(start) | Dimension::Range { start, .. }) = dimension;
    start
}

impl History {
    /// For a carried array of a `for` loop's body, if each iteration only updates it, a regular number of times.
    pub fn of(
        names: &mut Names,
        body: &Block<L>,
        position: usize,
        is_invariant: &dyn Fn(Atom) -> bool,
    ) -> Option<Self> {
        let parameter = body.parameters[1 + position];
        let has_one_shape = names
            .shape(parameter)
            .iter()
            .all(|&size| is_invariant(size));
        let (source, writes) = Tracer {
            names,
            is_invariant,
        }
        .block(body, position)?;
        (has_one_shape && source == parameter).then_some(Self(writes))
    }

    fn updates<'a>(&'a self, found: &mut FxHashMap<Name, &'a Write>) {
        for write in &self.0 {
            match write {
                Write::Update { key, .. } => _ = found.insert(*key, write),
                Write::Repeated(_, inner) => inner.updates(found),
            }
        }
    }

    /// Binds in the body what undoes each write, and adds those names to the ones to keep.
    pub fn log(&self, body: &mut Block<L>, kept: &mut FxHashSet<Name>) {
        let mut updates = FxHashMap::default();
        self.updates(&mut updates);
        body.for_each_block_mut(&mut |block| {
            for statement in std::mem::take(&mut block.statements) {
                if let Some(Write::Update {
                    happened,
                    slice: places,
                    old,
                    ..
                }) = updates.get(&statement.key())
                    && let Expression::Update { array, slice, .. } = &statement.expression
                {
                    let mut keep = |name: Name, expression| {
                        let (guards, origin) = (statement.guards.clone(), statement.origin);
                        block.statements.push(Statement {
                            names: vec![name],
                            expression,
                            guards,
                            origin,
                        });
                        kept.insert(name);
                    };
                    keep(*happened, Expression::Atom(true.into()));
                    keep(
                        *old,
                        Expression::Index {
                            array: *array,
                            slice: slice.clone(),
                        },
                    );
                    for (mut place, mut dimension) in
                        places.iter().copied().zip(slice.iter().copied())
                    {
                        let at = Expression::Atom(*start(&mut dimension));
                        start(&mut place)
                            .name()
                            .into_iter()
                            .for_each(|place| keep(place, at.clone()));
                    }
                }
                block.statements.push(statement);
            }
        });
    }

    /// Consumes the array as an iteration left it, and gives it as it was before. `row` is the iteration's on the tapes.
    pub fn undo(
        &self,
        builder: &mut Builder,
        mut array: Name,
        tapes: &Tapes,
        row: &[Atom],
    ) -> Name {
        for write in &self.0 {
            let recall = |builder: &mut Builder, name: Name| builder.at(tapes[&name], row);
            array = match write {
                Write::Update {
                    happened,
                    slice,
                    old,
                    ..
                } => {
                    let restore = |builder: &mut Builder| {
                        let mut slice = slice.clone();
                        for place in slice.iter_mut().map(start) {
                            *place = place.name().map_or(*place, |name| recall(builder, name));
                        }
                        let old = recall(builder, *old);
                        vec![builder.update(array, slice, old).into()]
                    };
                    let happened = recall(builder, *happened);
                    builder.branch(happened, restore, |_| vec![array.into()])[0]
                }
                Write::Repeated(bound, inner) => {
                    let count = builder.iterations(*bound);
                    builder.repeat(count, vec![array.into()], |builder, step, carried| {
                        let row = [row, &[builder.mirror(count, step)]].concat();
                        vec![inner.undo(builder, carried[0], tapes, &row).into()]
                    })[0]
                }
            };
        }
        array
    }
}
