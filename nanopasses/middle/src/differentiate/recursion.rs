//! Derivatives of recursive functions, which cannot be inlined and so become functions themselves.
//! The [context](super::context) declares them, and has their signatures.

use super::apply::{bind_parameters, prepare};
use super::context::{Builder, Context, Derived, L, Request, Variant};
use super::journal::calls;
use super::{forward, reverse};
use crate::arrays::Arrays;
use crate::simplify::drop_dead_statements;
use arrc_ir::*;

/// The function whose body it takes to define a request.
pub(super) fn model(derived: &Derived, request: &Request) -> FunctionId {
    let replayed = derived.replayed_by(request.source);
    replayed
        .filter(|_| matches!(request.variant, Variant::Reverse(_)))
        .unwrap_or(request.source)
}

/// `body` is a copy of the [model]'s, with its other calls inlined.
pub(super) fn define(
    program: &mut Program<L>,
    derived: &mut Derived,
    mut body: Block<L>,
    request: Request,
) -> Result<(), PassError> {
    let (declared, source) = (
        program.function(request.target).clone(),
        program.function(request.source),
    );
    let (consumes, models, parameters) = (
        source.consumes.clone(),
        source.body.parameters.clone(),
        &declared.body.parameters,
    );
    let is_replayed = model(derived, &request) != request.source;
    let builder = &mut Builder::new(&mut program.names, declared.origin);
    let context = &mut Context {
        functions: &mut program.functions,
        derived,
        tape_bytes: None,
        is_outermost: false,
    };
    if is_replayed {
        let own = Substitution::default().copy_binders(builder.names, &models);
        body = calls::replayed_body(builder, context, &body, &own);
    }
    builder.enter();
    let results = match &request.variant {
        Variant::Count | Variant::Record => Ok(splice(
            calls::recorder(builder, context, &body, parameters),
            builder,
        )),
        Variant::Replay => Ok(splice(calls::replayer(builder, &declared), builder)),
        Variant::Forward => forwards(builder, context, &body, &consumes, parameters),
        Variant::Reverse(active) => {
            backwards(builder, context, (&body, &consumes), active, parameters)
        }
    };
    let mut body = builder.leave(parameters.clone(), results?);
    drop_dead_statements(&program.names, &mut body);
    program.functions[request.target.index()].body = body;
    Ok(())
}

fn splice(block: Block<L>, builder: &mut Builder) -> Vec<Atom> {
    builder.extend(block.statements);
    block.results
}

/// The body as a function of its `active` parameters, which are bound to their arguments. It consumes none.
fn function_of(
    builder: &mut Builder,
    (body, consumes): (&Block<L>, &[usize]),
    active: &[usize],
    arguments: &[Name],
) -> Block<L> {
    let given: Vec<Name> = active.iter().map(|&position| arguments[position]).collect();
    let inputs: Vec<Name> = given
        .iter()
        .map(|&argument| builder.names.fresh_like(argument))
        .collect();
    let function = builder.block(inputs.clone(), |builder| {
        let own = |(position, &argument): (usize, &Name)| {
            // The sizes in the types stay those of the derived function's own parameters.
            let is_size = arguments
                .iter()
                .any(|&other| builder.names.shape(other).contains(&argument.into()));
            let input = active
                .iter()
                .position(|&own| own == position && !is_size)
                .map_or(argument, |own| inputs[own]);
            if consumes.contains(&position) {
                builder.copy(input.into())
            } else {
                input.into()
            }
        };
        let owned: Vec<Atom> = arguments.iter().enumerate().map(own).collect();
        builder.inline(body, &owned)
    });
    bind_parameters(builder, &function, &atoms(&given))
}

fn forwards(
    builder: &mut Builder,
    context: &mut Context,
    body: &Block<L>,
    consumes: &[usize],
    parameters: &[Name],
) -> Result<Vec<Atom>, PassError> {
    let (arguments, seeds) = parameters.split_at(body.parameters.len());
    let mut function = function_of(
        builder,
        (body, consumes),
        &Vec::from_iter(0..arguments.len()),
        arguments,
    );
    prepare(builder, Mode::Forward, &mut function)?;
    let results = [
        function.results.clone(),
        forward::tangents(builder, context, function, &atoms(seeds)),
    ]
    .concat();
    Ok(results
        .into_iter()
        .map(|result| builder.copy(result))
        .collect())
}

fn backwards(
    builder: &mut Builder,
    context: &mut Context,
    source @ (body, _): (&Block<L>, &[usize]),
    active: &[usize],
    parameters: &[Name],
) -> Result<Vec<Atom>, PassError> {
    let (arguments, rest) = parameters.split_at(body.parameters.len());
    let (seeds, so_far) = rest[body.results.len()..].split_at(body.results.len());
    let mut function = function_of(builder, source, active, arguments);
    prepare(builder, Mode::Reverse, &mut function)?;
    let arrays = function
        .parameters
        .iter()
        .copied()
        .filter(|&name| builder.names.ty(name).is_array());
    let so_far: Vec<(Name, Name)> = arrays.zip(so_far.iter().copied()).collect();
    let (results, _) = reverse::adjoints(builder, context, function, &atoms(seeds), &so_far)?;
    let fit = |(&adjoint, &position): (&Atom, &usize)| {
        builder.fit(adjoint, &builder.names.ty(arguments[position]).clone())
    };
    Ok(results[body.results.len()..]
        .iter()
        .zip(active)
        .map(fit)
        .collect())
}
