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

mod batches;
mod close;
mod interchange;
mod lift;
mod placement;
mod shrink;

use crate::fuse::fuse_vertically;
use crate::simplify::{hoist, simplify, tidy};
use arrc_ir::*;

/// Each round closes one more level of nested accumulators, or lifts past one more shifted index.
const ROUNDS: usize = 24;

/// Turns accumulations into maps and reductions, wherever their indices allow.
#[derive(Clone, Copy, Debug)]
pub struct ReduceAccumulations {
    /// The most bytes that it stores for the samples of a batch.
    pub batch_bytes: i64,
}

impl Pass for ReduceAccumulations {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "reduce-accumulations";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        (0..program.functions.len()).for_each(|function| {
            reduce_accumulations(&mut program, function, Some(self.batch_bytes))
        });
        Ok(program)
    }
}

/// With no bytes to store, nests keep their order, and nothing is fused.
pub(crate) fn reduce_accumulations<L: Language>(
    program: &mut Program<L>,
    function: usize,
    batch_bytes: Option<i64>,
) {
    let accumulates = |program: &Program<L>| {
        program.functions[function]
            .body
            .any(&mut |statement| matches!(statement.expression, Expression::Accumulate { .. }))
    };
    if !accumulates(program) {
        return;
    }
    lift_and_close(program, function, false);
    if let Some(budget) = batch_bytes.filter(|_| accumulates(program)) {
        // Interchange keeps the rows that pass between the maps of a nest, so those are fused away first.
        shrink::shrink(program, function);
        fuse_vertically(program, function);
        if batches::cut_batches(program, function, budget) {
            tidy(program, function);
        }
        lift_and_close(program, function, true);
    }
    if accumulates(program) {
        shrink::shrink(program, function);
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
