//! Completes the core functions once all are written, by asking the analyses about their bodies.

use super::*;
use arrc_ir::query::{Aliases, Scopes};
use arrc_ir::{FunctionId, Program, Substitution};

/// Makes parameters of what is free in recursive functions. Passing those on makes more names free in the
/// callers, so this repeats until none is left.
pub fn close_recursive_functions(program: &mut Program<Target>, recursive: &[FunctionId]) {
    let mut lifted: Vec<Vec<Name>> = vec![vec![]; program.functions.len()];
    let mut changed = !recursive.is_empty();
    while std::mem::take(&mut changed) {
        for id in recursive {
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

/// Says what each function consumes, and what its results may alias. A recursive function's calls were written
/// before that could be known, so it keeps their promise of fresh results by copying.
pub fn infer_signatures(program: &mut Program<Target>, callees_first: &[FunctionId], recursive: &[FunctionId]) {
    for id in callees_first {
        let body = &program.function(*id).body;
        let array = |atom: &Atom| atom.name().filter(|name| program.names.ty(*name).is_array());
        let parameters: Vec<Option<Name>> = body.parameters.iter().map(|name| array(&(*name).into())).collect();
        let results: Vec<Option<Name>> = body.results.iter().map(array).collect();
        if parameters.iter().chain(&results).all(Option::is_none) {
            continue;
        }
        let aliases = Aliases::of_block(&program.names, &program.functions, body);
        let positions = |names: &[Option<Name>], test: &dyn Fn(Name) -> bool| {
            (0..names.len()).filter(|at| names[*at].is_some_and(test)).collect::<Vec<_>>()
        };
        let Program { names, functions, .. } = program;
        let function = &mut functions[id.index()];
        if !recursive.contains(id) {
            function.consumes = positions(&parameters, &|parameter| aliases.is_ever_consumed(parameter));
        }
        for (position, result) in
            results.iter().enumerate().filter_map(|(position, result)| Some((position, (*result)?)))
        {
            let mut aliased = positions(&parameters, &|parameter| aliases.may_alias(result, parameter));
            aliased.retain(|parameter| !function.consumes.contains(parameter));
            let shares = positions(&results[..position], &|earlier| aliases.may_alias(result, earlier));
            if !recursive.contains(id) {
                (function.results[position].aliases, function.results[position].shares) = (aliased, shares);
            } else if !aliased.is_empty() || !shares.is_empty() {
                let mut builder = Builder::new(names, function.origin);
                function.body.results[position] = builder.copy(result.into());
                function.body.statements.extend(builder.finish());
            }
        }
    }
}
