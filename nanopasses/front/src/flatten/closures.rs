//! Makes parameters of what is free in recursive functions, which is what their function arguments captured.
//!
//! A recursive function is called from one place outside, and from the functions that were started inside it. Its
//! calls pass what it captures, so that becomes free in their functions too, unless they bind it.

use super::flattener::{Form, Role};
use arrc_ir::query::Scopes;
use arrc_ir::{Atom, Differentiable, FunctionId, Name, Program, Substitution};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

pub fn close_recursive_functions(
    program: &mut Program<Differentiable>,
    functions: &[(FunctionId, Role)],
) {
    let captures = captures(program, functions);
    if captures.values().all(BTreeSet::is_empty) {
        return;
    }
    for (id, _) in functions {
        let body = &mut program.functions[id.index()].body;
        body.for_each_statement_mut(&mut |statement| {
            if let Form::Call {
                function,
                arguments,
            } = &mut statement.expression
            {
                arguments.extend(
                    captures
                        .get(function)
                        .into_iter()
                        .flatten()
                        .copied()
                        .map(Atom::from),
                );
            }
        });
        if let Some(captured) = captures.get(id) {
            let mut renaming = Substitution::default();
            let parameters = renaming.copy_binders(
                &mut program.names,
                &Vec::from_iter(captured.iter().copied()),
            );
            renaming.apply_to_block(&mut program.names, body);
            body.parameters.extend(parameters);
        }
    }
}

/// What each recursive function needs from outside, with the sizes of that.
fn captures(
    program: &Program<Differentiable>,
    functions: &[(FunctionId, Role)],
) -> FxHashMap<FunctionId, BTreeSet<Name>> {
    let (mut scopes, mut captures, mut pending) =
        (FxHashMap::default(), FxHashMap::default(), vec![]);
    let mut callers: FxHashMap<FunctionId, Vec<FunctionId>> = FxHashMap::default();
    for &(id, _) in functions.iter().filter(|pair| pair.1 == Role::Recursive) {
        let body = &program.function(id).body;
        let scope = scopes.entry(id).or_insert(Scopes::of(&program.names, body));
        pending.extend(scope.free().iter().map(|name| (id, *name)));
        body.for_each_statement(&mut |statement| {
            if let Form::Call { function, .. } = statement.expression {
                callers.entry(function).or_default().push(id);
            }
        });
    }
    while let Some((id, name)) = pending.pop() {
        let captured: &mut BTreeSet<Name> = captures.entry(id).or_default();
        if !scopes[&id].binds(name) && captured.insert(name) {
            pending.extend(
                program
                    .names
                    .shape(name)
                    .iter()
                    .filter_map(|size| Some((id, size.name()?))),
            );
            pending.extend(
                callers
                    .get(&id)
                    .into_iter()
                    .flatten()
                    .map(|caller| (*caller, name)),
            );
        }
    }
    captures
}
