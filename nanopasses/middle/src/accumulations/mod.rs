//! Turns accumulations into maps and reductions, wherever their indices allow.
//!
//! Reverse mode adds to the adjoint of a free array through an accumulator, which on a GPU means atomics.
//! But an update whose index does not depend on an enclosing map is a *sum over* that map, and one at the
//! map's own index is an array. So updates are [lifted](lift) out of maps, one level at a time, and an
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

use crate::fuse::fuse_vertically;
use crate::simplify::simplify;
use arrc_ir::*;

/// Each round closes one more level of nested accumulators.
const ROUNDS: usize = 8;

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
    for interchanges in [false, true] {
        if !accumulates(program) || interchanges && !may_interchange {
            return;
        }
        // Interchange keeps the rows that pass between the maps of a nest, so those must be fused away first.
        if interchanges {
            fuse_vertically(program, function);
        }
        for _ in 0..ROUNDS {
            let mut changed = false;
            for step in [
                |program: &mut Program<L>, function, interchanges| lift::lift(program, function, interchanges),
                |program: &mut Program<L>, function, _| close::close(program, function),
            ] {
                if step(program, function, interchanges) {
                    changed = true;
                    simplify(program, function);
                }
            }
            if !changed {
                break;
            }
        }
    }
}
