//! An update of a whole accumulator, in the region that opened it, is an addition of two arrays.
//!
//! ```text
//! let r = with write(xs) as (acc) { yield acc[0 :+ n] += ys }    =>    let r = map i < n { yield xs[i] + ys[i] }
//! ```

use crate::arrays::{Arrays, is_sum};
use arrc_ir::query::Aliases;
use arrc_ir::*;
use rustc_hash::FxHashSet;

/// Tells whether anything changed.
pub(super) fn close<L: Language>(program: &mut Program<L>, function: usize) -> bool {
    let aliases = Aliases::of(program, &program.functions[function]);
    let (mut zeros, mut changed) = (FxHashSet::default(), false);
    program.functions[function].body.for_each_statement(&mut |statement| {
        if let Expression::Replicate(Atom::Constant(value)) = statement.expression
            && value.bits() == 0
        {
            zeros.insert(statement.key());
        }
    });
    program.functions[function].body.for_each_block_mut(&mut |block| {
        for mut statement in std::mem::take(&mut block.statements) {
            let mut builder = Builder::new(&mut program.names, statement.origin);
            changed |= close_region(&mut builder, &mut statement, &aliases, &zeros);
            block.statements.push(statement);
            block.statements.extend(builder.finish());
        }
    });
    changed
}

/// Has the region give the addends as further results, and emits the additions.
fn close_region<L: Language>(
    builder: &mut Builder<L>,
    statement: &mut Statement<L>,
    aliases: &Aliases,
    zeros: &FxHashSet<Name>,
) -> bool {
    let Expression::WithAccumulators { targets, body } = &mut statement.expression else { return false };
    let (mut position, before) = (0, statement.names.len());
    for (target, &root) in targets.iter().zip(&body.parameters) {
        position += target.arrays.len();
        let (&[array], true) = (&target.arrays[..], target.combine.as_ref().is_some_and(is_sum)) else { continue };
        let ty = builder.names.ty(array).clone();
        let whole = Dimension::prefix(&[], &ty.shape()[..target.rank]);
        let (mut addends, mut is_untouched) = (Vec::new(), true);
        for inner in &mut body.statements {
            let is_own =
                |name: &Name| builder.names.ty(*name).accumulator().is_some_and(|accumulator| accumulator.root == root);
            match &inner.expression {
                Expression::Accumulate { accumulator, slice, values }
                    if is_own(accumulator)
                        && *slice == whole
                        && values[0].name().is_some_and(|value| !aliases.is_ever_consumed(value)) =>
                {
                    body.results.push(values[0]);
                    addends.push(builder.names.fresh("addend", ty.clone()));
                    inner.expression = Expression::Atom((*accumulator).into());
                }
                Expression::Atom(_) => {}
                _ => is_untouched &= !inner.names.iter().any(is_own),
            }
        }
        if addends.is_empty() {
            continue;
        }
        let rest = builder.names.fresh_like(array);
        let result = std::mem::replace(&mut statement.names[position - 1], rest);
        statement.names.extend(&addends);
        let first =
            if is_untouched && zeros.contains(&array) { builder.copy(addends.remove(0).into()) } else { rest.into() };
        let sum = addends.into_iter().fold(first, |sum, addend| builder.add(sum, addend.into()));
        builder.bind_to(vec![result], Expression::Atom(sum));
    }
    statement.names.len() > before
}
