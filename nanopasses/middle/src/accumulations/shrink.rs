//! Moves out of a region of accumulators whatever does not touch them, since maps fuse only within one block.
//!
//! ```text
//! let r, ys = with write(xs) as (acc) {          let ys = map ...
//!   let ys = map ...                       =>    let r = with write(xs) as (acc) { yield acc[k, 0 :+ n] += ys }
//!   yield acc[k, 0 :+ n] += ys, ys
//! }
//! ```

use crate::inline::bind_results;
use arrc_ir::query::{Aliases, Scopes};
use arrc_ir::*;
use rustc_hash::FxHashSet;

pub(super) fn shrink<L: Language>(program: &mut Program<L>, function: usize) {
    let aliases = Aliases::of(program, &program.functions[function]);
    let names = &program.names;
    program.functions[function]
        .body
        .for_each_block_mut(&mut |block| {
            for mut statement in std::mem::take(&mut block.statements) {
                block
                    .statements
                    .extend(leavers(names, &aliases, &mut statement));
                block.statements.push(statement);
            }
        });
}

/// Takes from a region the statements that go before it.
fn leavers<L: Language>(
    names: &Names,
    aliases: &Aliases,
    region: &mut Statement<L>,
) -> Vec<Statement<L>> {
    let Expression::WithAccumulators { targets, body } = &mut region.expression else {
        return Vec::new();
    };
    let keeps_its_place = |statement: &&Statement<L>| {
        !aliases.consumed_in(statement).is_empty()
            || statement.any(&mut |inner| matches!(inner.expression, Expression::Trace { .. }))
    };
    let (fixed, movable): (Vec<_>, Vec<_>) = body.statements.iter().partition(keeps_its_place);
    let staying = body
        .parameters
        .iter()
        .chain(fixed.iter().flat_map(|statement| &statement.names))
        .copied();
    let leaving = Scopes::of(names, body).independent_statements(movable, staying);
    let leaving: FxHashSet<Name> = leaving.into_iter().map(Statement::key).collect();
    let mut before: Vec<Statement<L>> = body
        .statements
        .extract_if(.., |inner| leaving.contains(&inner.key()))
        .collect();
    before
        .iter_mut()
        .for_each(|statement| statement.guards.extend(&region.guards));

    let (scopes, arrays) = (
        Scopes::of(names, body),
        targets.iter().map(|target| target.arrays.len()).sum(),
    );
    let others = region
        .names
        .split_off(arrays)
        .into_iter()
        .zip(body.results.split_off(targets.len()));
    let (inside, outside): (Vec<_>, Vec<_>) = others.partition(|&(_, value)| scopes.binds(value));
    for (name, value) in inside {
        region.names.push(name);
        body.results.push(value);
    }
    let (known, values): (Vec<Name>, Vec<Atom>) = outside.into_iter().unzip();
    let (guards, origin) = (region.guards.clone(), region.origin);
    let known: Statement<L> = Statement {
        names: known,
        expression: Expression::Blank,
        guards,
        origin,
    };
    before.extend(bind_results(names, &known, &values));
    before
}
