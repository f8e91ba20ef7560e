//! Evaluates top-level values at the start of the function that uses them, where the host can.
//!
//! ```text
//! map i < n do                 let table = call table()
//!   let table = call table()   map i < n do
//!   in table[i]          =>      table[i]
//! ```

use arrc_ir::*;

pub struct HoistConstants;

impl Pass for HoistConstants {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "hoist-constants";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        let constant: Vec<bool> = program
            .functions
            .iter()
            .map(|function| function.kind == FunctionKind::Constant)
            .collect();
        for function in &mut program.functions {
            let mut calls = Vec::new();
            let mut take_calls = |block: &mut Block<Core>| {
                calls.extend(block.statements.extract_if(.., |statement| {
                    matches!(statement.expression, Expression::Call { function, .. } if constant[function.index()])
                }));
            };
            for statement in &mut function.body.statements {
                statement
                    .expression
                    .blocks_mut()
                    .into_iter()
                    .for_each(|block| block.for_each_block_mut(&mut take_calls));
            }
            calls.iter_mut().for_each(|call| call.guards.clear());
            function.body.statements.splice(..0, calls);
        }
        Ok(program)
    }
}
