//! Makes parameters of what is free in recursive functions, which is what their function arguments captured.

use super::flattener::{Form, Role};
use arrc_ir::query::Scopes;
use arrc_ir::{Atom, Differentiable, FunctionId, Name, Program, Substitution};

/// Passing those on makes more names free in the callers, so this repeats until none is left.
pub fn close_recursive_functions(program: &mut Program<Differentiable>, functions: &[(FunctionId, Role)]) {
    let recursive: Vec<FunctionId> =
        functions.iter().filter(|pair| pair.1 == Role::Recursive).map(|pair| pair.0).collect();
    let mut lifted: Vec<Vec<Name>> = vec![vec![]; program.functions.len()];
    let mut changed = !recursive.is_empty();
    while std::mem::take(&mut changed) {
        for id in &recursive {
            let known = &mut lifted[id.index()];
            let mut free = Scopes::of(&program.names, &program.function(*id).body).free().to_vec();
            free.extend(
                free.clone().into_iter().flat_map(|name| program.names.shape(name)).filter_map(|size| size.name()),
            );
            free.retain(|name| !known.contains(name));
            free.sort();
            free.dedup();
            changed |= !free.is_empty();
            for function in program.functions.iter_mut().filter(|_| !free.is_empty()) {
                function.body.for_each_statement_mut(&mut |statement| match &mut statement.expression {
                    Form::Call { function, arguments } if function == id => {
                        arguments.extend(free.iter().copied().map(Atom::from))
                    }
                    _ => {}
                });
            }
            known.extend(free);
        }
    }
    for (function, free) in program.functions.iter_mut().zip(lifted).filter(|pair| !pair.1.is_empty()) {
        let mut renaming = Substitution::default();
        let parameters = renaming.copy_binders(&mut program.names, &free);
        renaming.apply_to_block(&mut program.names, &mut function.body);
        function.body.parameters.extend(parameters);
    }
}
