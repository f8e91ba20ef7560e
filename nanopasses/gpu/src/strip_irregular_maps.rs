//! Recovers the parallelism of an inner map whose width differs from row to row, by cutting every row into
//! the same number of strips. The nest is then regular, and a thread runs one strip.
//!
//! ```text
//! map i < n do                           map i < n do
//!   map j < length[i] reduce (+)   =>      map s < strips reduce (+) do
//!   do f(i, j)                               map j in strip(s, length[i]) reduce (+) do f(i, j)
//! ```
//!
//! There are as many strips as it takes to keep the device busy, so with many rows a row is just a loop.
//! This needs no array of offsets, and nothing read back. It covers the maps that reduce or accumulate, which
//! `flatmap` does; one that gives an array of its own runs whole in its row's thread.

use crate::{rewrite::*, tuning::Tuning};
use arrc_ir::{query::Scopes, *};
use std::cell::LazyCell;

const MOST_STRIPS: i64 = 1 << 10;

pub struct StripIrregularMaps(pub Tuning);

impl Pass for StripIrregularMaps {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "strip-irregular-maps";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(&mut program, &mut |builder, mut statement| {
            let Expression::Map(outer) = &mut statement.expression else {
                return Kept(statement.into());
            };
            let scopes = LazyCell::new(|| Scopes::of(builder.names, &outer.body));
            let is_irregular = |inner: &&Statement<Core>| matches!(&inner.expression, Expression::Map(map) if can_be_stripped(map) && scopes.binds(map.width()));
            let irregular: Vec<Name> = outer
                .body
                .statements
                .iter()
                .filter(is_irregular)
                .map(Statement::key)
                .collect();
            if outer.parallelism != Parallelism::Any || irregular.is_empty() {
                return Kept(statement.into());
            }
            let rows = builder.binary(Operator::Max, outer.width(), 1);
            let wanted = builder.binary(Operator::Quotient, self.0.resident_threads, rows);
            let strips = between_one_and(builder, wanted, MOST_STRIPS.into());
            let (whole, is_one) = (outer.clone(), builder.binary(Operator::Equal, strips, 1));
            let whole = Map {
                body: whole.body.renamed(builder.names),
                outputs: outputs_with(builder.names, &whole, &[]),
                ..whole
            };
            builder.enter();
            for inner in std::mem::take(&mut outer.body.statements) {
                apply_rule(
                    builder,
                    inner,
                    &mut |builder, inner| match &inner.expression {
                        Expression::Map(map) if irregular.contains(&inner.key()) => {
                            Replaced(in_strips(builder, map, strips))
                        }
                        _ => Kept(inner.into()),
                    },
                );
            }
            outer.body.statements = builder.leave(Vec::new(), Vec::new()).statements;
            let version = |builder: &mut Builder<Core>, map: Map<Core>| {
                atoms(&builder.bind_all("mapped", builder.map_types(&map), Expression::Map(map)))
            };
            Replaced(builder.branch(
                is_one,
                |builder| version(builder, whole),
                |builder| version(builder, outer.clone()),
            ))
        });
        Ok(program)
    }
}

fn can_be_stripped(map: &Map<Core>) -> bool {
    map.parallelism == Parallelism::Any
        && map
            .outputs
            .iter()
            .all(|output| matches!(output, Output::Reduce(_) | Output::Accumulator(_)))
}

fn in_strips(builder: &mut Builder<Core>, map: &Map<Core>, strips: Atom) -> Vec<Name> {
    let in_any_order = map
        .outputs
        .iter()
        .filter_map(Output::monoid)
        .all(|monoid| monoid.commutative);
    builder.map(strips, map.outputs.clone(), |builder, strip, lent| {
        // Strips that interleave let neighbouring threads read neighbouring elements.
        let (start, step, length) = if in_any_order {
            let left = builder.binary(Operator::Subtract, map.width(), strip);
            (strip, strips, pieces(builder, left, strips))
        } else {
            let most = pieces(builder, map.width(), strips);
            let start = builder.binary(Operator::Multiply, strip, most);
            let left = builder.binary(Operator::Subtract, map.width(), start);
            (start, 1.into(), builder.binary(Operator::Min, left, most))
        };
        let (length, outputs) = (
            builder.binary(Operator::Max, length, 0),
            outputs_with(builder.names, map, lent),
        );
        atoms(&builder.map(length, outputs, |builder, offset, lent| {
            let index = along(builder, start, offset, step);
            builder.inline(&map.body, &[&[index], &atoms(lent)[..]].concat())
        }))
    })
}
