//! A parallel rule for any associative operator: the points are cut into blocks, and each block is a loop, which has
//! a rule. The operands keep their order and the neutral element is used once, so ties fall as they would in one loop.
//!
//! ```text
//! scan op ne xs    =>    let locals, totals = map block { loop over its points }
//!                        let befores = loop over the totals
//!                        map i { op(befores[i / length], locals[i / length, i % length]) }
//! ```

use super::super::context::{Builder, L};
use crate::arrays::Arrays;
use crate::inline::bind_results;
use arrc_ir::Operator::*;
use arrc_ir::*;

/// A histogram is cut up only if it has this many updates for each bin, since each block has bins of its own.
const FEWEST_BLOCKS: i64 = 16;

/// Emits a map whose operators are applied by loops within blocks, under the statement's names.
pub(super) fn in_blocks(builder: &mut Builder, statement: &Statement<L>, map: &Map<L>) {
    builder.origin = statement.origin;
    let results = builder.guarded(&statement.guards, |builder| {
        let mut operands = Map {
            outputs: Vec::new(),
            ..map.clone()
        };
        for output in &map.outputs {
            match output.monoid() {
                Some(_) => operands
                    .outputs
                    .extend((0..output.takes()).map(|_| Output::Collect)),
                None => operands.outputs.push(output.clone()),
            }
        }
        let all = builder.bind_all(
            "operands",
            builder.map_types(&operands),
            Expression::Map(operands),
        );
        let (mut rest, mut results) = (&all[..], Vec::new());
        for output in &map.outputs {
            let own;
            (own, rest) = rest.split_at(output.monoid().map_or(output.gives(), |_| output.takes()));
            results.extend(match (output, output.monoid()) {
                (Output::Write(target), Some(monoid)) => {
                    histogram(builder, target, monoid, own, map.width())
                }
                (_, Some(monoid)) => fold(
                    builder,
                    monoid,
                    own,
                    map.width(),
                    matches!(output, Output::Scan(_)),
                ),
                (_, None) => atoms(own),
            });
        }
        results
    });
    builder.extend(bind_results(builder.names, statement, &results));
}

fn rows(builder: &mut Builder, arrays: &[Name], indices: &[Atom]) -> Vec<Atom> {
    let row = |&array| {
        let row = builder.at(array, indices);
        builder.copy(row)
    };
    arrays.iter().map(row).collect()
}

fn store(builder: &mut Builder, arrays: &[Name], indices: &[Atom], values: &[Atom]) -> Vec<Atom> {
    let update = |(&array, &value)| {
        builder
            .update(
                array,
                Dimension::prefix(indices, builder.names.shape(array)),
                value,
            )
            .into()
    };
    arrays.iter().zip(values).map(update).collect()
}

fn apply(builder: &mut Builder, monoid: &Monoid<L>, left: &[Atom], right: &[Atom]) -> Vec<Atom> {
    builder.inline(&monoid.operator, &[left, right].concat())
}

/// Room for values like the monoid's.
fn tables(builder: &mut Builder, monoid: &Monoid<L>, shape: &[Atom]) -> Vec<Atom> {
    let types = builder.types_of(&monoid.neutral);
    types
        .iter()
        .map(|ty| builder.zeros(&ty.within(shape)))
        .collect()
}

/// Blocks of about the square root of the width, or of `least` points if that is more.
fn cut(builder: &mut Builder, width: Atom, least: Atom) -> Strips {
    let digits = builder.digits(width);
    let half = builder.binary(ShiftRight, digits, 1);
    let root = builder.binary(ShiftLeft, 1, half);
    let length = builder.binary(Max, root, least);
    builder.strips(width, length)
}

/// A reduction, or with `scans` its prefixes.
fn fold(
    builder: &mut Builder,
    monoid: &Monoid<L>,
    operands: &[Name],
    width: Atom,
    scans: bool,
) -> Vec<Atom> {
    let (blocks, parts) = (cut(builder, width, 1.into()), operands.len());
    let within = builder.tabulate(blocks.count, |builder, block| {
        let (start, count) = builder.strip(blocks, block);
        let first = [
            rows(builder, operands, &[start]),
            tables(builder, monoid, &[blocks.length]),
        ]
        .concat();
        atoms(
            &builder.repeat(blocks.length, first, |builder, step, carried| {
                let (running, prefixes) = carried.split_at(parts);
                let (follows, is_inside) = (
                    builder.binary(Less, 0, step),
                    builder.binary(Less, step, count),
                );
                let (is_wanted, position) = (
                    builder.binary(And, follows, is_inside),
                    builder.binary(Add, start, step),
                );
                let further = |builder: &mut Builder| {
                    let next = rows(builder, operands, &[position]);
                    apply(builder, monoid, &atoms(running), &next)
                };
                let running = atoms(&builder.branch(is_wanted, further, |_| atoms(running)));
                [running.clone(), store(builder, prefixes, &[step], &running)].concat()
            }),
        )
    });
    let (totals, locals) = within.split_at(parts);
    let first = [
        monoid.neutral.clone(),
        tables(builder, monoid, &[blocks.count]),
    ]
    .concat();
    let across = builder.repeat(blocks.count, first, |builder, block, carried| {
        let (running, befores) = carried.split_at(parts);
        let (befores, total) = (
            store(builder, befores, &[block], &atoms(running)),
            rows(builder, totals, &[block]),
        );
        [apply(builder, monoid, &atoms(running), &total), befores].concat()
    });
    let (total, befores) = across.split_at(parts);
    if !scans {
        return rows(builder, total, &[]);
    }
    atoms(&builder.tabulate(width, |builder, point| {
        let [block, step] =
            [Quotient, Remainder].map(|part| builder.binary(part, point, blocks.length));
        let (before, local) = (
            rows(builder, befores, &[block]),
            rows(builder, locals, &[block, step]),
        );
        apply(builder, monoid, &before, &local)
    }))
}

/// `operands` are the arrays of the indices, and of the values.
fn histogram(
    builder: &mut Builder,
    target: &Target<L>,
    monoid: &Monoid<L>,
    operands: &[Name],
    width: Atom,
) -> Vec<Atom> {
    let shape = builder.names.shape(target.arrays[0])[..target.rank].to_vec();
    let bins = (shape.iter()).fold(1.into(), |so_far: Atom, &size| {
        builder.binary(Multiply, so_far, size)
    });
    let blocks = cut(builder, width, bins);
    let in_one_loop = |builder: &mut Builder| {
        atoms(
            &builder.repeat(width, atoms(&target.arrays), |builder, point, arrays| {
                let all = rows(builder, operands, &[point]);
                builder.write_if_inside(target, arrays, &all[..target.rank], &all[target.rank..])
            }),
        )
    };
    let by_blocks = |builder: &mut Builder| {
        let own = builder.tabulate(blocks.count, |builder, block| {
            let (start, count) = builder.strip(blocks, block);
            let first = [
                vec![builder.replicate(&shape, false.into()).into()],
                tables(builder, monoid, &shape),
            ]
            .concat();
            atoms(
                &builder.repeat(blocks.length, first, |builder, step, carried| {
                    let (is_inside, point) = (
                        builder.binary(Less, step, count),
                        builder.binary(Add, start, step),
                    );
                    let update = |builder: &mut Builder| {
                        let all = rows(builder, operands, &[point]);
                        add_to_bin(builder, monoid, carried, all.split_at(target.rank))
                    };
                    atoms(&builder.branch(is_inside, update, |_| atoms(carried)))
                }),
            )
        });
        merge(builder, target, monoid, (&own, blocks.count), &[])
    };
    let pays = builder.binary(LessEqual, FEWEST_BLOCKS, blocks.count);
    atoms(&builder.branch(pays, by_blocks, in_one_loop))
}

/// `bins` are whether each has a value yet, and the values.
fn add_to_bin(
    builder: &mut Builder,
    monoid: &Monoid<L>,
    bins: &[Name],
    (place, values): (&[Atom], &[Atom]),
) -> Vec<Atom> {
    let shape = builder.names.shape(bins[0]).to_vec();
    let is_inside = builder.in_bounds(place, &shape);
    let update = |builder: &mut Builder| {
        let old = rows(builder, bins, place);
        let new = builder.branch(
            old[0],
            |builder| apply(builder, monoid, &old[1..], values),
            |_| values.to_vec(),
        );
        store(
            builder,
            bins,
            place,
            &[vec![true.into()], atoms(&new)].concat(),
        )
    };
    atoms(&builder.branch(is_inside, update, |_| atoms(bins)))
}

/// The target's bins at some leading indices, each combined with those of all the blocks.
fn merge(
    builder: &mut Builder,
    target: &Target<L>,
    monoid: &Monoid<L>,
    (own, blocks): (&[Name], Atom),
    place: &[Atom],
) -> Vec<Atom> {
    if place.len() < target.rank {
        let size = builder.names.shape(target.arrays[0])[place.len()];
        return atoms(&builder.tabulate(size, |builder, index| {
            merge(
                builder,
                target,
                monoid,
                (own, blocks),
                &[place, &[index]].concat(),
            )
        }));
    }
    let first = rows(builder, &target.arrays, place);
    atoms(&builder.repeat(blocks, first, |builder, block, so_far| {
        let next = rows(builder, own, &[&[block], place].concat());
        atoms(&builder.branch(
            next[0],
            |builder| apply(builder, monoid, &atoms(so_far), &next[1..]),
            |_| atoms(so_far),
        ))
    }))
}
