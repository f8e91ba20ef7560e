//! Expands one derivative: prepares its function, runs a mode over it, and keeps its failures.

use super::context::{Builder, Context, L};
use super::erase_custom_rules::erase;
use super::reverse::Twins;
use super::witness::Checks;
use super::{forward, integers, journal, reverse, ties, writers};
use arrc_ir::*;

/// A copy of the function, whose parameters are bound to the arguments. They keep names of their own,
/// since an argument may also be free in the function.
pub(super) fn bind_parameters(
    builder: &mut Builder,
    function: &Block<L>,
    arguments: &[Atom],
) -> Block<L> {
    let function = function.renamed(builder.names);
    for (&parameter, &argument) in function.parameters.iter().zip(arguments) {
        builder.bind_to(vec![parameter], Expression::Atom(argument));
    }
    function
}

pub(super) fn prepare(
    builder: &mut Builder,
    mode: Mode,
    function: &mut Block<L>,
) -> Result<(), PassError> {
    erase(builder.names, function, &|_| mode == Mode::Forward);
    writers::elect_writers(builder.names, function);
    ties::put_left_first(function);
    if mode == Mode::Forward {
        ties::fix_order(builder.names, function)
    } else {
        Ok(())
    }
}

fn run(
    builder: &mut Builder,
    context: &mut Context,
    mode: Mode,
    function: Block<L>,
    seeds: &[Atom],
) -> Result<(Vec<Atom>, Twins), PassError> {
    match mode {
        Mode::Forward => {
            let results = [
                function.results.clone(),
                forward::tangents(builder, context, function, seeds),
            ]
            .concat();
            Ok((results, Twins::default()))
        }
        Mode::Reverse => reverse::adjoints(builder, context, function, seeds, &[]),
    }
}

/// Emits what an [`Expression::Derivative`] computes, and gives its results, of which some are used.
pub(super) fn derivative(
    builder: &mut Builder,
    context: &mut Context,
    mode: Mode,
    mut function: Block<L>,
    seeds: &[Atom],
    is_used: &[bool],
) -> Result<Vec<Atom>, PassError> {
    erase(builder.names, &mut function, &|_| mode == Mode::Forward);
    integers::cut_steps(builder, context, &mut function);
    prepare(builder, mode, &mut function)?;
    if mode == Mode::Reverse && context.is_outermost {
        journal::add_journals(builder, context, &mut function);
    }
    let (checks, values) = (
        Checks::of(builder.names, context.functions, &function),
        function.results.len(),
    );
    builder.enter();
    let results = run(builder, context, mode, function, seeds);
    let mut code = builder.leave(Vec::new(), Vec::new());
    let (results, twins) = results?;
    let used = |count: usize| -> Vec<Atom> {
        (0..count)
            .filter(|&at| is_used[at])
            .map(|at| results[at])
            .collect()
    };
    code.results = used(results.len());
    let tokens = checks.keep(builder, mode, &mut code, &used(values), &twins);
    builder.extend(code.statements);
    let fresh = |result: Atom| {
        let copy = builder.copy(result);
        if tokens.is_empty() {
            return copy;
        }
        builder.guarded(&tokens, |builder| {
            builder
                .bind(
                    "checked",
                    builder.names.type_of(copy),
                    Expression::Atom(copy),
                )
                .into()
        })
    };
    Ok(results.into_iter().map(fresh).collect())
}
