//! Removes a copy when nobody could tell: either nothing will write to the copy or to its source, or the
//! source was allocated in the same block and is never seen again.
//!
//! ```text
//! let xs = map i < n { ... }         let xs = map i < n { ... }
//! let ys = copy(xs)            =>    let ys = xs
//! let zs = ys[0] <- 1                let zs = ys[0] <- 1
//! ```

use arrc_ir::query::{Aliases, Layouts};
use arrc_ir::*;
use rustc_hash::FxHashSet;

/// Tells whether anything changed.
pub(super) fn remove_copies<L: Language>(program: &mut Program<L>, function: usize) -> bool {
    let body = &program.functions[function].body;
    if !body.any(&mut |statement| matches!(statement.expression, Expression::Copy(_))) {
        return false;
    }
    let (aliases, layouts) = (
        Aliases::of(program, &program.functions[function]),
        Layouts::of(&program.names, body, &[]),
    );
    // Removing a copy joins two roots, after which the answers about both are stale.
    let mut joined = FxHashSet::default();
    program.functions[function]
        .body
        .for_each_block_mut(&mut |block| {
            let Some(first) = block
                .statements
                .first()
                .and_then(|first| aliases.span(first.key()))
            else {
                return;
            };
            for statement in &mut block.statements {
                let (Expression::Copy(source), copy) = (&statement.expression, statement.key())
                else {
                    continue;
                };
                let (source, is_whole) = (*source, layouts.is_whole(*source));
                // Once there are launches, a copy of a view is there to change its layout.
                let is_unwritten = !aliases.is_ever_consumed(copy)
                    && !aliases.is_ever_consumed(source)
                    && !aliases.is_returned(copy)
                    && (is_whole || L::Launches::OPEN.is_none());
                let is_last_use = || {
                    is_whole
                        && aliases
                            .span(copy)
                            .is_some_and(|span| !aliases.is_used_after(source, span.end))
                        && aliases.is_owned_since(source, first.start)
                };
                if !is_unwritten && !is_last_use() {
                    continue;
                }
                let roots = aliases.roots(source);
                if !roots.iter().any(|root| joined.contains(root)) {
                    joined.extend(roots.into_iter().chain([copy]));
                    statement.expression = Expression::Atom(source.into());
                }
            }
        });
    !joined.is_empty()
}
