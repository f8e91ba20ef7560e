//! Removes a copy when nobody could tell: either nothing will write to the copy or to its source, or the
//! source was allocated in the same block and is never seen again.
//!
//! ```text
//! let xs = map i < n { ... }         let xs = map i < n { ... }
//! let ys = copy(xs)            =>    let ys = xs
//! let zs = ys[0] <- 1                let zs = ys[0] <- 1
//! ```

use arrc_ir::query::Aliases;
use arrc_ir::*;
use rustc_hash::FxHashSet;

/// Tells whether anything changed.
pub(super) fn remove_copies<L: Language>(program: &mut Program<L>, function: usize) -> bool {
    if !program.functions[function].body.any(&mut |statement| matches!(statement.expression, Expression::Copy(_))) {
        return false;
    }
    let aliases = Aliases::of(program, &program.functions[function]);
    // Removing a copy joins two roots, after which the answers about both are stale.
    let mut joined = FxHashSet::default();
    program.functions[function].body.for_each_block_mut(&mut |block| {
        if !block.statements.iter().any(|statement| matches!(statement.expression, Expression::Copy(_))) {
            return;
        }
        let mut local: FxHashSet<Name> = FxHashSet::default();
        block.for_each_statement(&mut |statement| match &statement.expression {
            // A call's result may be a constant's.
            Expression::Call { .. } => {}
            other => local
                .extend(statement.names.iter().chain(other.blocks().into_iter().flat_map(|inner| &inner.parameters))),
        });
        let mut views: FxHashSet<Name> = FxHashSet::default();
        for statement in &mut block.statements {
            if let Expression::Copy(source) = statement.expression {
                let (copy, roots) = (statement.key(), aliases.roots(source));
                let is_whole = !views.contains(&source) && (roots == [source] || local.contains(&source));
                // Once there are launches, a copy of a view is there to change its layout.
                let is_unwritten = !aliases.is_ever_consumed(copy)
                    && !aliases.is_returned(copy)
                    && !aliases.is_ever_consumed(source)
                    && (is_whole || L::Launches::OPEN.is_none());
                let is_last_use = || {
                    is_whole
                        && roots.iter().all(|root| local.contains(root))
                        && aliases.span(copy).is_some_and(|span| !aliases.is_used_after(source, span.end))
                };
                if !roots.iter().any(|root| joined.contains(root)) && (is_unwritten || is_last_use()) {
                    joined.extend(roots);
                    joined.insert(copy);
                    statement.expression = Expression::Atom(source.into());
                }
            }
            match statement.expression {
                Expression::Index { .. } | Expression::Transpose { .. } => views.extend(&statement.names),
                Expression::Atom(Atom::Name(array)) | Expression::Reshape(array) | Expression::Coerce(array)
                    if views.contains(&array) || !local.contains(&array) =>
                {
                    views.extend(&statement.names)
                }
                _ => {}
            }
        }
    });
    !joined.is_empty()
}
