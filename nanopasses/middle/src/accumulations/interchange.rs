//! Rebuilds the nest that computes an array in each iteration of a map, with that map's index moved inwards.
//!
//! ```text
//! map i { let s = f(i); let v = map k { g(s, k) } }
//!   =>   let ss = map i { yield f(i) };  map k { map i { yield g(ss[i], k) } reduce add }
//! ```
//!
//! The map is split first: whatever the inner nest takes from the map's own level is collected, so that no
//! work is repeated for each `k`. Only reads and index arithmetic are done again.

use crate::arrays::Arrays;
use crate::simplify::drop_dead_statements;
use arrc_ir::query::{Aliases, Scopes};
use arrc_ir::*;
use rustc_hash::FxHashSet;

/// The rank from which a collected array that is as large as the whole nest is too large.
const TOO_DEEP: usize = 3;

pub(super) struct Interchange<L: Language> {
    /// The values of the map's body that are collected.
    collected: Vec<Name>,
    /// The statements of the map's body that are run again.
    repeated: Vec<Statement<L>>,
    /// The nest, cut down to the one array, with the value itself as its result.
    nest: Block<L>,
    guards: Vec<Name>,
    ty: Type,
}

fn is_repeatable<L: Language>(names: &Names, statement: &Statement<L>) -> bool {
    match statement.expression {
        Expression::Atom(_)
        | Expression::Check { .. }
        | Expression::Index { .. }
        | Expression::Transpose { .. }
        | Expression::Reshape(_)
        | Expression::Coerce(_) => true,
        Expression::Replicate(_) | Expression::Iota { .. } => true,
        Expression::Scalar(Operator::Add | Operator::Subtract, _) => *names.ty(statement.key()) == Type::SIZE,
        _ => false,
    }
}

/// The body that gives the rows of a block's result, if a collecting map at its end does.
fn rows<L: Language>(block: &Block<L>) -> Option<&Map<L>> {
    let last = block.statements.last().filter(|last| block.results == [last.key().into()])?;
    last.expression.as_map().filter(|map| matches!(map.outputs[..], [Output::Collect]))
}

/// Whether every level above the innermost is one that can be run again for each element.
fn is_perfect<L: Language>(names: &Names, block: &Block<L>) -> bool {
    match rows(block) {
        _ if names.type_of(block.results[0]).is_scalar() => true,
        Some(map) => {
            block.statements.iter().rev().skip(1).all(|statement| is_repeatable(names, statement))
                && is_perfect(names, &map.body)
        }
        None => block.statements.iter().all(|statement| is_repeatable(names, statement)),
    }
}

impl<L: Language> Interchange<L> {
    /// Plans for an array `value` in the body of a map that lies in `depth` others.
    pub fn plan(
        names: &mut Names,
        scopes: &Scopes,
        aliases: &Aliases,
        map: &Map<L>,
        value: Atom,
        guards: &[Name],
        depth: usize,
    ) -> Option<Self> {
        let body = &map.body.statements;
        let producer = body.iter().find(|statement| {
            statement.names.iter().any(|&name| value == name.into()) && statement.expression.as_map().is_some()
        });
        let mut nest =
            Block { parameters: Vec::new(), statements: producer.into_iter().cloned().collect(), results: vec![value] };
        drop_dead_statements(names, &mut nest);
        if !is_perfect(names, &nest)
            || nest.any(&mut |statement| matches!(statement.expression, Expression::Trace { .. }))
        {
            return None;
        }
        let ty = names.type_of(value);
        let mut needed: FxHashSet<Name> = Scopes::of(names, &nest).free().iter().chain(guards).copied().collect();
        let (mut collected, mut repeated) = (Vec::new(), Vec::new());
        for statement in body.iter().rev().filter(|statement| !statement.names.is_empty()) {
            if is_repeatable(names, statement) && needed.contains(&statement.key()) {
                needed.extend(scopes.free_in_statement(statement));
                query::for_each_own_use(names, statement, &mut |name| needed.extend([name]));
                repeated.insert(0, statement.clone());
            } else {
                collected.extend(statement.names.iter().filter(|name| needed.contains(name)));
            }
        }
        let is_inner = |size: &Atom| {
            size.name()
                .is_some_and(|size| size == map.index() || body.iter().any(|statement| statement.names.contains(&size)))
        };
        let can_collect = |&name: &Name| {
            let row = names.ty(name);
            let is_huge = row.rank() >= ty.rank() && depth + 1 + row.rank() >= TOO_DEEP;
            !is_huge && !row.shape().iter().any(is_inner) && !aliases.is_ever_consumed(name)
        };
        collected.iter().all(can_collect).then_some(Self { collected, repeated, nest, guards: guards.to_vec(), ty })
    }

    /// Emits the new nest, to follow the map. The map's index becomes dimension `own` of it, or is summed over.
    pub fn apply(&self, builder: &mut Builder<L>, map: &mut Map<L>, names: &mut Vec<Name>, own: Option<usize>) -> Atom {
        let mut arrays = Vec::new();
        for &value in &self.collected {
            let earlier = map.shares().find(|(output, taken, _)| {
                matches!(output, Output::Collect) && map.body.results[taken.start] == value.into()
            });
            let earlier = earlier.map(|(_, _, given)| names[given.start]);
            arrays.push(earlier.unwrap_or_else(|| {
                map.body.results.push(value.into());
                map.outputs.push(Output::Collect);
                names.push(
                    builder.names.fresh(builder.names.hint(value).clone(), builder.names.ty(value).within(&map.space)),
                );
                names[names.len() - 1]
            }));
        }
        let element = |builder: &mut Builder<L>, index: Atom, within: &[Atom]| {
            let mut known: Substitution = self
                .collected
                .iter()
                .zip(&arrays)
                .map(|(&value, &array)| (value, builder.at(array, &[index])))
                .collect();
            known.insert(map.index(), index);
            copy(builder, &mut known, &self.repeated);
            let value = descend(builder, &mut known, &self.nest, within);
            let guards: Vec<Name> = self.guards.iter().map(|&guard| known.name(guard)).collect();
            builder.guarded(&guards, |builder| {
                builder.bind("addend", builder.names.type_of(value), Expression::Atom(value)).into()
            })
        };
        let mut shape = self.ty.shape().to_vec();
        own.into_iter().for_each(|own| shape.insert(own, map.width()));
        builder.nest(&shape, &mut |builder, indices| match own {
            Some(own) => element(builder, indices[own], &[&indices[..own], &indices[own + 1..]].concat()),
            None => {
                let sum = Output::Reduce(builder.sum(self.ty.element()));
                builder.map(map.width(), vec![sum], |builder, index, _| vec![element(builder, index, indices)])[0]
                    .into()
            }
        })
    }
}

fn copy<L: Language>(builder: &mut Builder<L>, known: &mut Substitution, statements: &[Statement<L>]) {
    for statement in statements {
        let copy = known.copy_statement(builder.names, statement);
        builder.push(copy);
    }
}

/// Computes one element of a block's result.
fn descend<L: Language>(
    builder: &mut Builder<L>,
    known: &mut Substitution,
    block: &Block<L>,
    indices: &[Atom],
) -> Atom {
    match (rows(block), block.statements.split_last()) {
        (Some(map), Some((last, others))) => {
            copy(builder, known, others);
            known.insert(map.index(), indices[0]);
            let guards: Vec<Name> = last.guards.iter().map(|&guard| known.name(guard)).collect();
            builder.guarded(&guards, |builder| descend(builder, known, &map.body, &indices[1..]))
        }
        _ => {
            copy(builder, known, &block.statements);
            builder.at(known.atom(block.results[0]), indices)
        }
    }
}
