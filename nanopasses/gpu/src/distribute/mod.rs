//! Flattens nests of maps into launches, by distributing each map over the statements of its body.
//!
//! ```text
//! map i < n do                          let s = launch i < n, j < m reduce (+) do xs[i, j]
//!   let s = map j < m reduce (+) do     launch i < n, j < m do
//!             xs[i, j]            =>      xs[i, j] / s[i]
//!   map j < m do xs[i, j] / s
//! ```
//!
//! Whether that pays depends on sizes, so unless the nest is perfect the program keeps both versions and
//! chooses as it runs: one launch whose threads run the body sequentially, or the distributed launches.
//! A very long body runs sequentially in [`pieces`].
//!
//! [`layout`] decides what becomes of each statement, and [`distributor`] carries that out: [`launches`] builds
//! the launches of a [`nest`], and [`interchange`] moves loops, branches and accumulators out of one.

mod distributor;
mod facts;
mod interchange;
mod launches;
mod layout;
mod nest;
mod pieces;

use crate::{rewrite::rewrite_block, tuning::Tuning};
use arrc_ir::*;
use distributor::outermost;
use facts::FunctionFacts;

pub struct Distribute(pub Tuning);

impl Pass for Distribute {
    type From = Program<Core>;
    type To = Program<Kernels>;
    const NAME: &'static str = "distribute";

    fn run(&self, program: Self::From) -> Result<Self::To, PassError> {
        let mut program = program.translate::<Kernels>()?;
        for position in 0..program.functions.len() {
            let facts = FunctionFacts::of(&program, &program.functions[position]);
            let (builder, body) = (
                &mut Builder::new(&mut program.names, Origin::default()),
                &mut program.functions[position].body,
            );
            rewrite_block(builder, body, &mut |builder, statement| {
                outermost(builder, &facts, &self.0, statement)
            });
        }
        Ok(program)
    }
}
