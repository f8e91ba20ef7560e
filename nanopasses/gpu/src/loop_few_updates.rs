//! Leaves a handful of updates of a large histogram to the host, when a kernel would have to log them. A log
//! costs a walk over every bin, however few get anything.
//!
//! ```text
//! launch i < 2 write bins (+) do        loop bins for i < 2 do
//!   (key(i), value(i))             =>     bins with [key(i)] = bins[key(i)] + value(i)
//! ```

use crate::{operators::Strategy, rewrite::*};
use arrc_ir::*;

const MOST_UPDATES: i64 = 32;
const FEWEST_BINS: i64 = 1 << 14;

pub struct LoopFewUpdates;

impl Pass for LoopFewUpdates {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "loop-few-updates";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(&mut program, &mut |builder, statement| {
            let Expression::Launch(_, Launch { map, .. }) = &statement.expression else {
                return Kept(statement.into());
            };
            let ([width], [Output::Write(target)]) = (&map.space[..], &map.outputs[..]) else {
                return Kept(statement.into());
            };
            let mut blocks = statement.expression.blocks().into_iter();
            if !matches!(Strategy::of(builder.names, target), Strategy::Log)
                || blocks.any(|block| has_loops(block) || allocates(builder.names, block))
            {
                return Kept(statement.into());
            }
            let bins = builder.names.shape(target.arrays[0])[..target.rank].to_vec();
            let bins = product(builder, &bins);
            let few = builder.binary(Operator::LessEqual, *width, MOST_UPDATES);
            let many = builder.binary(Operator::LessEqual, FEWEST_BINS, bins);
            let pays = builder.binary(Operator::And, few, many);
            Replaced(builder.branch(
                pays,
                |builder| builder.map_as_loop(map),
                |builder| atoms(&launch(builder, map.clone())),
            ))
        });
        Ok(program)
    }
}
