//! Fusion: maps that run over the same indices become one, so that the arrays between them disappear.
//!
//! A round fuses the outermost maps that it can. That makes siblings of the maps inside them, which the
//! next round fuses, so the rounds are as many as the nests are deep.

mod merge;
mod obstacle;
mod recompute;
mod source;
mod updates;

pub(crate) use obstacle::Obstacle;
pub use updates::FuseUpdates;

use crate::simplify::{drop_dead_code, simplify, tidy};
use arrc_ir::{Language, Program};
use merge::{Direction, merge_maps};

const ROUNDS: usize = 16;

/// What stands in the way of vertical fusion in a function. It merges whatever still can be.
pub(crate) fn obstacles<L: Language>(
    program: &mut Program<L>,
    function: usize,
) -> merge::Obstacles {
    merge_maps(program, function, Direction::Vertical).1
}

function_pass! {
    /// Computes the elements of an array in the map that reads them.
    FuseVertically "fuse-vertically" = fuse_vertically
}

function_pass! {
    /// Joins independent maps of one width, and fuses vertically whatever that brings together.
    FuseHorizontally "fuse-horizontally" = |program, function| fuse(program, function, &[Direction::Vertical, Direction::Horizontal])
}

pub(crate) fn fuse_vertically<L: Language>(program: &mut Program<L>, function: usize) {
    fuse(program, function, &[Direction::Vertical]);
}

fn fuse<L: Language>(program: &mut Program<L>, function: usize, directions: &[Direction]) {
    let mut changed = false;
    for _ in 0..ROUNDS {
        let recomputed = recompute::recompute(program, function);
        if recomputed {
            drop_dead_code(program, function);
        }
        if !(directions
            .iter()
            .any(|&direction| merge_maps(program, function, direction).0)
            || recomputed)
        {
            break;
        }
        tidy(program, function);
        changed = true;
    }
    if changed {
        simplify(program, function);
    }
}
