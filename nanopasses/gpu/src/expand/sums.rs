//! Adds up floats in blocks. One running total stops growing once a term is less than its last digit.
//!
//! ```text
//! for i < n do                for each block of n do
//!   total += f(i)       =>      for i in block do running += f(i)
//!                               total += running; running = 0
//! ```

use super::{state::Carried, thread::Thread, view::View};
use crate::imperative::{Cell, Value};
use crate::{operators::primitives, tuning::SUM_BLOCK};
use arrc_ir::*;

/// A float that a reduction or a scan adds to.
#[derive(Clone, Copy)]
pub struct Sum {
    /// The cell that the loop carries. Within a block, it holds only that block's terms.
    running: Cell,
    /// The blocks before this one.
    settled: Cell,
}

impl Thread<'_> {
    /// The sums among a monoid's carried values, unless `width` is known to be within one block. No thread has
    /// enough terms to stall an `f64`.
    pub fn sums(&mut self, monoid: &Monoid<Tiled>, carried: &[Carried], width: Atom) -> Vec<Sum> {
        let is_long = width.integer().is_none_or(|width| width > SUM_BLOCK.into());
        let operators = primitives(&monoid.operator)
            .filter(|_| is_long)
            .into_iter()
            .flatten();
        let sum = |(operator, carried): (Operator, &Carried)| {
            let (Operator::Add, &Carried::Scalar(running)) = (operator, carried) else {
                return None;
            };
            let ty = self.code.kernel.cells[running.0 as usize];
            (ty.is_float() && ty != ScalarType::F64).then(|| Sum {
                running,
                settled: self.code.cell(ty),
            })
        };
        operators.zip(carried).filter_map(sum).collect()
    }

    /// Has `write` loop over the range from `start` to `end`, in blocks of this `length` if there are sums.
    pub fn in_blocks(
        &mut self,
        sums: &[Sum],
        [start, end]: [Value; 2],
        length: u32,
        write: impl FnOnce(&mut Self, [Value; 2]),
    ) {
        if sums.is_empty() {
            return write(self, [start, end]);
        }
        for sum in sums {
            let first = self.code.get(sum.running);
            self.settle(*sum, first);
        }
        // The last block may end past the largest `i32`.
        let ty = self.code.kernel.type_of(end);
        let [start, end] = [start, end].map(|bound| self.code.convert(ScalarType::U32, bound));
        self.for_range(start, end, length.into(), |thread, first| {
            let next = thread.code.binary(Operator::Add, first, length);
            let last = thread.code.binary(Operator::Min, next, end);
            let block = [first, last].map(|bound| thread.code.convert(ty, bound));
            write(thread, block);
            for sum in sums {
                let total = thread.total(*sum);
                thread.settle(*sum, total);
            }
        });
        for sum in sums {
            let total = self.code.get(sum.settled);
            self.code.set(sum.running, total);
        }
    }

    /// Within a block, copies each prefix of a scan to its row, where it has one.
    pub fn store_prefixes(&mut self, sums: &[Sum], carried: &[Carried], rows: &[Option<View>]) {
        for (carried, row) in carried
            .iter()
            .zip(rows)
            .filter_map(|(carried, row)| Some((carried, row.as_ref()?)))
        {
            let prefix = match sums
                .iter()
                .find(|sum| matches!(carried, Carried::Scalar(cell) if *cell == sum.running))
            {
                Some(sum) => View::scalar(row.element, self.total(*sum)),
                None => self.current(carried),
            };
            self.copy(row, &prefix);
        }
    }

    fn total(&mut self, sum: Sum) -> Value {
        let [settled, running] = [sum.settled, sum.running].map(|cell| self.code.get(cell));
        self.code.binary(Operator::Add, settled, running)
    }

    /// Starts a block. Adding -0 changes nothing, not even the sign of a zero.
    fn settle(&mut self, sum: Sum, total: Value) {
        self.code.set(sum.settled, total);
        self.code.set(
            sum.running,
            Scalar::from_f64(self.code.kernel.type_of(total), -0.0),
        );
    }
}
