//! An update of a whole accumulator, in the region that opened it, is an addition of two arrays.
//!
//! ```text
//! let r = with write(xs) as (acc) { yield acc[0 :+ n] += ys }    =>    let r = map i < n { yield xs[i] + ys[i] }
//! ```
//!
//! So is an update of a part, padded with zeros. That visits the whole array, so it is done only where the
//! part is as large, or where the same block has just paid as much to make the array.

use crate::arrays::{Arrays, is_sum};
use arrc_ir::query::{Aliases, Scopes, Shapes};
use arrc_ir::*;
use rustc_hash::FxHashSet;

struct Closer<'a> {
    aliases: &'a Aliases,
    scopes: &'a Scopes,
    shapes: &'a Shapes,
    /// The arrays of zeros that the block at hand has made so far.
    zeros: FxHashSet<Name>,
    /// All the arrays that it has made.
    made: FxHashSet<Name>,
}

/// Tells whether anything changed.
pub(super) fn close<L: Language>(program: &mut Program<L>, function: usize) -> bool {
    if !program.functions[function]
        .body
        .any(&mut |statement| matches!(statement.expression, Expression::WithAccumulators { .. }))
    {
        return false;
    }
    let aliases = Aliases::of(program, &program.functions[function]);
    let body = &program.functions[function].body;
    let (scopes, shapes, mut changed) = (
        Scopes::of(&program.names, body),
        Shapes::of(&program.names, body),
        false,
    );
    program.functions[function]
        .body
        .for_each_block_mut(&mut |block| {
            let mut closer = Closer {
                aliases: &aliases,
                scopes: &scopes,
                shapes: &shapes,
                zeros: FxHashSet::default(),
                made: FxHashSet::default(),
            };
            for mut statement in std::mem::take(&mut block.statements) {
                match &statement.expression {
                    Expression::Replicate(value) => {
                        closer.made.insert(statement.key());
                        closer.zeros.extend(
                            value
                                .constant()
                                .filter(|value| value.bits() == 0)
                                .map(|_| statement.key()),
                        );
                    }
                    Expression::Copy(_) => closer.made.extend(&statement.names),
                    Expression::Map(map) => {
                        let collected = map
                            .shares()
                            .filter(|(output, ..)| matches!(output, Output::Collect));
                        closer
                            .made
                            .extend(collected.map(|(_, _, given)| statement.names[given.start]));
                    }
                    _ => {}
                }
                let mut builder = Builder::new(&mut program.names, statement.origin);
                changed |= closer.region(&mut builder, &mut statement);
                block.statements.push(statement);
                block.statements.extend(builder.finish());
            }
        });
    changed
}

impl Closer<'_> {
    /// Has the region give its addends as further results, and emits the additions.
    fn region<L: Language>(
        &mut self,
        builder: &mut Builder<L>,
        statement: &mut Statement<L>,
    ) -> bool {
        let key = statement.key();
        let Expression::WithAccumulators { targets, body } = &mut statement.expression else {
            return false;
        };
        let is_inside = |value: Atom| self.scopes.is_bound_within_key(key, value);
        let can_pad = |dimension: &Dimension| match *dimension {
            Dimension::At(_) => true,
            Dimension::Range { count, step, .. } => {
                !is_inside(count) && step.integer().is_some_and(|step| step != 0)
            }
        };
        let (mut position, before) = (0, statement.names.len());
        for (target, &root) in targets.iter().zip(&body.parameters) {
            position += target.arrays.len();
            let (&[array], true) = (
                &target.arrays[..],
                target.combine.as_ref().is_some_and(is_sum),
            ) else {
                continue;
            };
            let (shape, is_made) = (
                builder.names.shape(array).to_vec(),
                self.made.contains(&array),
            );
            self.made
                .extend(is_made.then_some(statement.names[position - 1]));
            let can_move = |slice: &[Dimension], value: Atom| {
                let part = Dimension::shape(slice);
                let is_worthwhile = is_made && !part.is_empty()
                    || self.shapes.same_shape(&part, &shape[..target.rank]);
                let covers = is_worthwhile && slice.iter().all(can_pad);
                covers
                    && value
                        .name()
                        .is_some_and(|value| !self.aliases.is_ever_consumed(value))
            };
            let (mut addends, mut guarded, mut is_untouched) = (Vec::new(), Vec::new(), true);
            for inner in &mut body.statements {
                let is_own = |name: &Name| {
                    builder
                        .names
                        .ty(*name)
                        .accumulator()
                        .is_some_and(|accumulator| accumulator.root == root)
                };
                match &inner.expression {
                    Expression::Accumulate {
                        accumulator,
                        slice,
                        values,
                    } if is_own(accumulator) && can_move(slice, values[0]) => {
                        let addend = builder
                            .names
                            .fresh("addend", builder.names.type_of(values[0]));
                        let (name, expression) = (
                            builder.names.fresh_like(addend),
                            Expression::Atom(values[0]),
                        );
                        guarded.push(Statement {
                            names: vec![name],
                            expression,
                            guards: inner.guards.clone(),
                            origin: inner.origin,
                        });
                        body.results.push(name.into());
                        statement.names.push(addend);
                        let mut slice = slice.clone();
                        for dimension in &mut slice {
                            let (Dimension::At(start) | Dimension::Range { start, .. }) = dimension;
                            if is_inside(*start) {
                                let given = builder.names.fresh("start", Type::SIZE);
                                body.results.push(std::mem::replace(start, given.into()));
                                statement.names.push(given);
                            }
                        }
                        addends.push((addend, slice));
                        inner.expression = Expression::Atom((*accumulator).into());
                    }
                    Expression::Atom(_) => {}
                    _ => is_untouched &= !inner.names.iter().any(is_own),
                }
            }
            body.statements.append(&mut guarded);
            if addends.is_empty() {
                continue;
            }
            let rest = builder.names.fresh_like(array);
            let result = std::mem::replace(&mut statement.names[position - 1], rest);
            let sum = builder.nest(&shape, &mut |builder, indices| {
                let mut terms: Vec<Atom> = addends
                    .iter()
                    .map(|(addend, slice)| padded(builder, *addend, slice, &shape, indices))
                    .collect();
                terms.extend(
                    (!(is_untouched && self.zeros.contains(&array)))
                        .then(|| builder.at(rest, indices)),
                );
                terms[1..]
                    .iter()
                    .fold(terms[0], |sum, &term| builder.add(sum, term))
            });
            builder.bind_to(vec![result], Expression::Atom(sum));
        }
        statement.names.len() > before
    }
}

/// What an addend for a slice of an array of this shape gives to one element.
fn padded<L: Language>(
    builder: &mut Builder<L>,
    addend: Name,
    slice: &[Dimension],
    shape: &[Atom],
    indices: &[Atom],
) -> Atom {
    let (mut within, mut is_covered) = (Vec::new(), Atom::from(true));
    for ((&dimension, &size), &index) in slice.iter().zip(shape).zip(indices) {
        let holds = match dimension {
            _ if dimension == Dimension::all(size) => {
                within.push(index);
                continue;
            }
            Dimension::At(at) => builder.binary(Operator::Equal, index, at),
            Dimension::Range { start, count, step } => {
                let is_rising = step.integer().is_some_and(|step| step > 0);
                let (high, low) = if is_rising {
                    (index, start)
                } else {
                    (start, index)
                };
                let (distance, stride) = (
                    builder.binary(Operator::Subtract, high, low),
                    builder.unary(Operator::Abs, step),
                );
                let [offset, rest] = [Operator::Quotient, Operator::Remainder]
                    .map(|part| builder.binary(part, distance, stride));
                within.push(offset);
                let (is_hit, is_inside) = (
                    builder.binary(Operator::Equal, rest, 0),
                    builder.in_bounds(&[offset], &[count]),
                );
                builder.binary(Operator::And, is_hit, is_inside)
            }
        };
        is_covered = builder.binary(Operator::And, is_covered, holds);
    }
    within.extend(&indices[slice.len()..]);
    let zero = Scalar::zero(builder.names.ty(addend).element());
    builder.branch(
        is_covered,
        |builder| vec![builder.at(addend, &within)],
        |_| vec![zero.into()],
    )[0]
    .into()
}
