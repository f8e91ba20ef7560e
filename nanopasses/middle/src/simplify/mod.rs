//! The simplifiers. Each is a pass by itself, and [`Simplify`] runs them all until none has more to do.
//!
//! Folding, indexing and sharing are sets of local rules, which one [`rewriter`] applies on its way down
//! a function. Run together, they finish in one traversal what would take many turns apart.

mod algebra;
mod bounds;
mod choices;
mod control;
mod drop_dead_code;
mod hoist;
mod indexing;
mod join_branches;
mod known;
mod outputs;
mod remove_copies;
mod rewriter;
mod share;

pub(crate) use algebra::is_cheap;
pub(crate) use drop_dead_code::{drop_dead_code, drop_dead_statements};

pub(crate) use hoist::hoist;

use arrc_ir::{Language, Program};
use rewriter::{Rules, rewrite};

/// A bound on the rounds, in case rules undo each other. Each round resolves one more level of nested loops.
const ROUNDS: usize = 16;

function_pass! {
    /// Evaluates what is known: arithmetic, comparisons, checks, branches and loops.
    FoldConstants "fold-constants" = |program, function| rewrite(program, function, Rules { fold: true, ..Rules::NONE })
}

function_pass! {
    /// Reads elements from where they come from, instead of through slices, transpositions and copies.
    SimplifyIndexing "simplify-indexing" = |program, function| rewrite(program, function, Rules { index: true, ..Rules::NONE })
}

function_pass! {
    /// Computes nothing twice.
    ShareExpressions "share-expressions" = |program, function| rewrite(program, function, Rules { share: true, ..Rules::NONE })
}

function_pass! {
    /// Moves statements out of loops and maps when every iteration would compute the same.
    HoistInvariants "hoist-invariants" = hoist
}

function_pass! {
    /// Removes copies that protect nothing.
    RemoveCopies "remove-copies" = remove_chains_of_copies
}

function_pass! {
    /// Removes statements, outputs, loop parameters and branch results that nothing needs.
    DropDeadCode "drop-dead-code" = drop_dead_code
}

function_pass! {
    /// Runs all the simplifiers until nothing changes.
    Simplify "simplify" = simplify
}

/// A round removes one copy of each array.
fn remove_chains_of_copies<L: Language>(program: &mut Program<L>, function: usize) {
    (0..ROUNDS)
        .take_while(|_| remove_copies::remove_copies(program, function))
        .for_each(drop);
}

/// Enough simplification for a pass to see through what it has just written.
pub(crate) fn tidy<L: Language>(program: &mut Program<L>, function: usize) {
    rewrite(program, function, Rules::ALL);
    drop_dead_code(program, function);
}

pub(crate) fn simplify<L: Language>(program: &mut Program<L>, function: usize) {
    for _ in 0..ROUNDS {
        let unfinished = rewrite(program, function, Rules::ALL);
        let dropped = drop_dead_code(program, function);
        let moved = hoist(program, function) | remove_copies::remove_copies(program, function);
        // A branch that can leave its loop does so before it is joined to one that cannot.
        let joined = !moved && join_branches::join_branches(program, function);
        if !(unfinished || dropped || moved || joined) {
            break;
        }
    }
}
