//! Derivatives of recursive functions, which cannot be inlined and so become functions themselves.
//!
//! A derived function consumes nothing and gives fresh results. In forward mode it takes the arguments
//! and their tangents, and gives the results and theirs. In reverse mode it takes the arguments, the
//! results and the results' adjoints, and gives the arguments' adjoints.

use super::apply::{bind_parameters, sweeps};
use super::context::{Builder, Context, Derived, L, Request};
use crate::arrays::Arrays;
use crate::simplify::drop_dead_statements;
use arrc_ir::*;

/// `body` is a copy of the source's, with its other calls inlined.
pub(super) fn define(
    program: &mut Program<L>,
    derived: &mut Derived,
    body: Block<L>,
    (source, mode, target): Request,
) -> Result<(), PassError> {
    let parameters = program.function(target).body.parameters.clone();
    let (arguments, rest) = parameters.split_at(body.parameters.len());
    let (consumes, origin) = (
        program.function(source).consumes.clone(),
        program.function(source).origin,
    );
    let mut builder = Builder::new(&mut program.names, origin);
    let inputs: Vec<Name> = arguments
        .iter()
        .map(|&argument| builder.names.fresh_like(argument))
        .collect();
    let function = builder.block(inputs.clone(), |builder| {
        let own = |(position, &input): (usize, &Name)| {
            // The sizes in the types stay those of the derived function's own parameters.
            let is_size = arguments.iter().any(|&other| {
                builder
                    .names
                    .shape(other)
                    .contains(&arguments[position].into())
            });
            match () {
                () if is_size => arguments[position].into(),
                () if consumes.contains(&position) => builder.copy(input.into()),
                () => input.into(),
            }
        };
        let owned: Vec<Atom> = inputs.iter().enumerate().map(own).collect();
        builder.inline(&body, &owned)
    });
    let seeds = atoms(
        &rest[if mode == Mode::Reverse {
            body.results.len()
        } else {
            0
        }..],
    );
    let mut context = Context {
        functions: &mut program.functions,
        derived,
        tape_bytes: None,
    };
    let function = bind_parameters(&mut builder, &function, &atoms(arguments));
    let mut results = sweeps(&mut builder, &mut context, mode, function, &seeds)?;
    results
        .iter_mut()
        .for_each(|result| *result = builder.copy(*result));
    if mode == Mode::Reverse {
        let adjoints = results
            .split_off(body.results.len())
            .into_iter()
            .zip(arguments);
        results = adjoints
            .map(|(adjoint, &argument)| builder.fit(adjoint, &builder.names.ty(argument).clone()))
            .collect();
    }
    let mut body = Block {
        parameters,
        statements: builder.finish(),
        results,
    };
    drop_dead_statements(&program.names, &mut body);
    program.functions[target.index()].body = body;
    Ok(())
}
