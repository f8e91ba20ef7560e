//! Removes the functions that no entry point reaches.

use crate::calls::CallGraph;
use arrc_ir::*;

program_pass! {
    /// Removes the functions that no entry point reaches.
    DropDeadFunctions "drop-dead-functions" = |program| {
        drop_dead_functions(program);
        Ok(())
    }
}

pub(crate) fn drop_dead_functions<L: Language>(program: &mut Program<L>) {
    let callers = CallGraph::of(program).callers;
    let mut renumbered = Vec::new();
    for (function, callers) in std::mem::take(&mut program.functions)
        .into_iter()
        .zip(callers)
    {
        renumbered.push(FunctionId(program.functions.len() as u32));
        if callers > 0 {
            program.functions.push(function);
        }
    }
    program
        .entries
        .iter_mut()
        .for_each(|entry| entry.function = renumbered[entry.function.index()]);
    for function in &mut program.functions {
        function.body.for_each_statement_mut(&mut |statement| {
            if let Expression::Call { function, .. } = &mut statement.expression {
                *function = renumbered[function.index()];
            }
        });
    }
}
