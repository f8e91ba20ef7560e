//! Turns a map that reaches a recursive function into a loop, since WGSL has no recursion. The loop runs
//! on the host, and any parallelism inside it still runs on the device.
//!
//! ```text
//! map i < n do            loop ys = blank for i < n do
//!   call f(i)       =>      ys with [i] = call f(i)
//! ```
//!
//! Runs after inlining and `hoist-constants`, so that every call left inside a map is recursive.

use crate::rewrite::*;
use arrc_ir::*;
use std::cell::RefCell;

#[derive(Default)]
pub struct SequentialiseRecursion {
    /// Where the maps were that became loops, for a warning.
    pub loops: RefCell<Vec<Location>>,
}

impl Pass for SequentialiseRecursion {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "sequentialise-recursion";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        let mut calls =
            |statement: &Statement<Core>| matches!(statement.expression, Expression::Call { .. });
        let mut origins = Vec::new();
        rewrite_everywhere(
            &mut program,
            &mut |builder, statement| match &statement.expression {
                Expression::Map(map) if statement.any(&mut calls) => {
                    origins.push(statement.origin);
                    Replaced(
                        builder
                            .map_as_loop(map)
                            .into_iter()
                            .filter_map(Atom::name)
                            .collect(),
                    )
                }
                _ => Kept(statement.into()),
            },
        );
        self.loops.borrow_mut().extend(
            origins
                .into_iter()
                .filter_map(|origin| program.origins.location(origin)),
        );
        Ok(program)
    }
}
