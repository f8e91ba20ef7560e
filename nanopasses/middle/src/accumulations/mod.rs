//! Turns accumulations into maps and reductions, wherever their indices allow.
//!
//! Reverse mode adds to the adjoint of a free array through an accumulator, which on a GPU means atomics.
//! But an update whose index does not depend on an enclosing map is a *sum over* that map, and one at the
//! map's own index, shifted or strided, is an array. So updates are [lifted](lift) out of maps, one level at a time, and an
//! update of a whole array is then [just an addition](close). The gradient of a matrix product becomes
//! two matrix products:
//!
//! ```text
//! map i { map j { map k { acc[k, j] += a[i, k] * dc[i, j] } } }
//!   =>   map k { map j { map i { a[i, k] * dc[i, j] } reduce add } }
//! ```

mod close;
mod interchange;
mod lift;
mod placement;

use crate::fuse::fuse_vertically;
use crate::simplify::{hoist, simplify, tidy};
use arrc_ir::*;

/// Each round closes one more level of nested accumulators, or lifts past one more shifted index.
const ROUNDS: usize = 24;

function_pass! {
    /// Turns accumulations into maps and reductions, wherever their indices allow.
    ReduceAccumulations "reduce-accumulations" = |program, function| reduce_accumulations(program, function, true)
}

/// Without `may_interchange`, nests keep their order, and nothing is fused.
pub(crate) fn reduce_accumulations<L: Language>(program: &mut Program<L>, function: usize, may_interchange: bool) {
    let accumulates = |program: &Program<L>| {
        program.functions[function]
            .body
            .any(&mut |statement| matches!(statement.expression, Expression::Accumulate { .. }))
    };
    if !accumulates(program) {
        return;
    }
    lift_and_close(program, function, false);
    if may_interchange && accumulates(program) {
        // Interchange keeps the rows that pass between the maps of a nest, so those are fused away first.
        fuse_vertically(program, function);
        lift_and_close(program, function, true);
    }
    simplify(program, function);
}

fn lift_and_close<L: Language>(program: &mut Program<L>, function: usize, interchanges: bool) {
    for _ in 0..ROUNDS {
        let lifted = lift::lift(program, function, interchanges);
        if lifted.changed {
            tidy(program, function);
        }
        if lifted.is_waiting {
            // The sizes of what was lifted must leave the maps around it before it can.
            hoist(program, function);
            continue;
        }
        if !close::close(program, function) {
            break;
        }
        tidy(program, function);
    }
}
