//! Rebuilds the nest that computes an array in each iteration of a map, with that map's index moved inwards.
//!
//! ```text
//! map i { let s = f(i); let v = map k { g(s, k) } }
//!   =>   let ss = map i { yield f(i) };  map k { map i { yield g(ss[i], k) } reduce add }
//! ```
//!
//! The map is split first: whatever the inner nest takes from the map's own level is collected, so that no
//! work is repeated for each `k`. Only reads and index arithmetic are done again.

use super::placement::Placement;
use crate::arrays::Arrays;
use crate::simplify::{drop_dead_statements, is_cheap};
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
        | Expression::Coerce(_) => true,
        Expression::Reshape(_) => true,
        Expression::Replicate(_) | Expression::Iota { .. } => true,
        Expression::Scalar(operator, ref operands) => {
            is_cheap(operator)
                && matches!(
                    names.element_of(operands[0]),
                    ScalarType::I64 | ScalarType::Bool
                )
        }
        _ => false,
    }
}

/// The body that gives the rows of a block's result, if a collecting map at its end does.
fn rows<L: Language>(block: &Block<L>) -> Option<&Map<L>> {
    let last = block
        .statements
        .last()
        .filter(|last| block.results == [last.key().into()])?;
    last.expression
        .as_map()
        .filter(|map| matches!(map.outputs[..], [Output::Collect]))
}

/// Whether every level above the innermost is one that can be run again for each element.
fn is_perfect<L: Language>(names: &Names, block: &Block<L>) -> bool {
    match rows(block) {
        _ if names.type_of(block.results[0]).is_scalar() => true,
        Some(map) => {
            block
                .statements
                .iter()
                .rev()
                .skip(1)
                .all(|statement| is_repeatable(names, statement))
                && is_perfect(names, &map.body)
        }
        None => block
            .statements
            .iter()
            .all(|statement| is_repeatable(names, statement)),
    }
}

impl<L: Language> Interchange<L> {
    /// Plans for an array `value` in the body of a map that lies in `depth` others.
    pub fn plan(
        names: &mut Names,
        aliases: &Aliases,
        map: &Map<L>,
        value: Atom,
        guards: &[Name],
        depth: usize,
    ) -> Option<Self> {
        let body = &map.body.statements;
        let producer = body.iter().find(|statement| {
            statement.names.iter().any(|&name| value == name.into())
                && statement.expression.as_map().is_some()
        });
        let mut nest = Block {
            parameters: Vec::new(),
            statements: producer.into_iter().cloned().collect(),
            results: vec![value],
        };
        drop_dead_statements(names, &mut nest);
        if !is_perfect(names, &nest)
            || nest.any(&mut |statement| matches!(statement.expression, Expression::Trace { .. }))
        {
            return None;
        }
        let ty = names.type_of(value);
        let (scopes, own) = (Scopes::of(names, &map.body), Scopes::of(names, &nest));
        // Of an array that the body builds and then flattens, it is the flat one that is collected.
        let flattens = |statement: &Statement<L>| {
            let is_built = |source| {
                body.iter()
                    .any(|each| each.names.contains(&source) && !is_repeatable(names, each))
            };
            matches!(statement.expression, Expression::Reshape(source)
                if names.ty(source).rank() > names.ty(statement.key()).rank() && is_built(source))
        };
        let (repeatable, others): (Vec<_>, Vec<_>) = body
            .iter()
            .partition(|each| is_repeatable(names, each) && !flattens(each));
        let wanted = || own.free().iter().chain(guards).copied();
        let repeated = scopes.needed_statements(repeatable, wanted(), &[]);
        let used: FxHashSet<Name> = wanted()
            .chain(
                repeated
                    .iter()
                    .flat_map(|statement| scopes.free_in_statement(statement))
                    .copied(),
            )
            .collect();
        let collected: Vec<Name> = others
            .iter()
            .rev()
            .flat_map(|statement| &statement.names)
            .copied()
            .filter(|name| used.contains(name))
            .collect();
        let repeated = repeated.into_iter().cloned().collect();
        let can_collect = |&name: &Name| {
            let row = names.ty(name);
            let is_huge = row.rank() >= ty.rank() && depth + 1 + row.rank() >= TOO_DEEP;
            !is_huge
                && !row.shape().iter().any(|&size| scopes.binds(size))
                && !aliases.is_ever_consumed(name)
        };
        collected.iter().all(can_collect).then_some(Self {
            collected,
            repeated,
            nest,
            guards: guards.to_vec(),
            ty,
        })
    }

    /// Emits the new nest, to follow the map. `slice` is the first iteration's, and becomes the one that the nest updates.
    pub fn apply(
        &self,
        builder: &mut Builder<L>,
        map: &mut Map<L>,
        names: &mut Vec<Name>,
        placement: Placement,
        slice: &mut [Dimension],
    ) -> Atom {
        let mut arrays = Vec::new();
        for &value in &self.collected {
            let earlier = map.shares().find(|(output, taken, _)| {
                matches!(output, Output::Collect) && map.body.results[taken.start] == value.into()
            });
            let earlier = earlier.map(|(_, _, given)| names[given.start]);
            arrays.push(earlier.unwrap_or_else(|| {
                map.body.results.push(value.into());
                map.outputs.push(Output::Collect);
                names.push(builder.names.fresh(
                    builder.names.hint(value).clone(),
                    builder.names.ty(value).within(&map.space),
                ));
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
                builder
                    .bind(
                        "addend",
                        builder.names.type_of(value),
                        Expression::Atom(value),
                    )
                    .into()
            })
        };
        placement.gather(builder, slice, map.width(), self.ty.element(), &element)
    }
}

fn copy<L: Language>(
    builder: &mut Builder<L>,
    known: &mut Substitution,
    statements: &[Statement<L>],
) {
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
            builder.guarded(&guards, |builder| {
                descend(builder, known, &map.body, &indices[1..])
            })
        }
        _ => {
            copy(builder, known, &block.statements);
            builder.at(known.atom(block.results[0]), indices)
        }
    }
}
