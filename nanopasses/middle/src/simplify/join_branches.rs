//! Joins two branches on one condition, so that their arms can share their work.
//!
//! ```text
//! let a = if c { yield xs[i] } else { yield 0 }             let a, b = if c { let x = xs[i]; yield x, x * x }
//! let b = if c { yield xs[i] * xs[i] } else { yield 1 }  =>            else { yield 0, 1 }
//! ```
//!
//! Reverse mode runs an arm again before it undoes it, so without this, nested branches would cost their depth.

use crate::merging::{Item, Rule, merge_pairs};
use arrc_ir::*;
use rustc_hash::FxHashSet;

struct SameCondition;

/// The condition of a branch that may be joined: one of single values, which takes no longer than its text.
fn condition<L: Language>(statement: &Statement<L>) -> Option<Atom> {
    use Expression::*;
    let If { condition, .. } = statement.expression else {
        return None;
    };
    let mut is_other = |inner: &Statement<L>| {
        !matches!(
            inner.expression,
            Atom(_) | Scalar(..) | Check { .. } | Index { .. } | If { .. } | Accumulate { .. }
        )
    };
    (!statement.any(&mut is_other)).then_some(condition)
}

fn has_pair<L: Language>(block: &Block<L>) -> bool {
    let mut seen = FxHashSet::default();
    block.statements.iter().any(|statement| {
        matches!(statement.expression, Expression::If { condition, .. } if !seen.insert(condition))
            || statement.expression.blocks().into_iter().any(has_pair)
    })
}

/// Tells whether anything changed.
pub(super) fn join_branches<L: Language>(program: &mut Program<L>, function: usize) -> bool {
    has_pair(&program.functions[function].body)
        && merge_pairs(program, function, &mut SameCondition)
}

impl<L: Language> Rule<L> for SameCondition {
    fn begin(&mut self, second: &Item<L>) -> bool {
        condition(&second.statement).is_some()
    }

    fn accepts(&mut self, names: &Names, first: &Item<L>, second: &Item<L>) -> bool {
        let (first, second) = (&first.statement, &second.statement);
        let gives = |statement: &Statement<L>, test: fn(&Type) -> bool| {
            statement.names.iter().all(|&name| test(names.ty(name)))
        };
        matches!(
            (&first.expression, &second.expression),
            (Expression::If { condition: a, .. }, Expression::If { condition: b, .. }) if a == b
        ) && gives(first, Type::is_scalar)
            && gives(second, |ty| !ty.is_array())
            && condition(first).is_some()
    }

    fn merge(
        &mut self,
        names: &mut Names,
        mut first: Statement<L>,
        mut second: Statement<L>,
    ) -> Statement<L> {
        for (arm, later) in first
            .expression
            .blocks_mut()
            .into_iter()
            .zip(second.expression.blocks_mut())
        {
            let known: Substitution = first
                .names
                .iter()
                .copied()
                .zip(arm.results.iter().copied())
                .collect();
            known.apply_to_block(names, later);
            arm.statements.append(&mut later.statements);
            arm.results.append(&mut later.results);
        }
        first.names.extend(second.names);
        first
    }
}
