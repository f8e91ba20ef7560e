//! Derivatives of recursive functions, which cannot be inlined and so become functions themselves.
//!
//! A derived function consumes nothing and gives fresh results. In forward mode it takes the arguments
//! and their tangents, and gives the results and theirs. In reverse mode it takes the arguments, the
//! results and the results' adjoints, and gives the arguments' adjoints.

use super::{Builder, Context, L};
use crate::arrays::Arrays;
use crate::simplify::drop_dead_statements;
use arrc_ir::*;

/// The most derived functions. Only a function that differentiates itself asks for more and more.
const MOST: usize = 256;

/// A function, a mode, and the function that is its derivative in that mode.
pub(super) type Request = (FunctionId, Mode, FunctionId);

#[derive(Default)]
pub(super) struct Derived {
    requests: Vec<Request>,
    defined: usize,
}

impl Derived {
    pub fn next_wanted(&mut self) -> Result<Option<Request>, PassError> {
        if self.defined > MOST {
            return Err(PassError::unsupported("a recursive function takes derivatives of itself of unbounded order"));
        }
        self.defined += 1;
        Ok(self.requests.get(self.defined - 1).copied())
    }
}

impl Context<'_> {
    /// Declares the derivative of a function, to be [defined](define) later.
    pub(super) fn derivative_of(&mut self, names: &mut Names, source: FunctionId, mode: Mode) -> FunctionId {
        if let Some(&(.., known)) =
            self.derived.requests.iter().find(|request| (request.0, request.1) == (source, mode))
        {
            return known;
        }
        let function = &self.functions[source.index()];
        let mut substitution = Substitution::default();
        let inputs = substitution.copy_binders(names, &function.body.parameters);
        let outputs =
            substitution.copy_binders(names, &function.results.iter().map(|result| result.name).collect::<Vec<_>>());
        let [input_derivatives, output_derivatives] =
            [&inputs, &outputs].map(|all| all.iter().map(|&name| names.fresh_like(name)).collect::<Vec<_>>());
        let (suffix, parameters, results) = match mode {
            Mode::Forward => ("jvp", [inputs, input_derivatives].concat(), [outputs, output_derivatives].concat()),
            Mode::Reverse => ("vjp", [inputs, outputs, output_derivatives].concat(), input_derivatives),
        };
        let declared = Function {
            name: format!("{}_{suffix}", function.name).into(),
            kind: FunctionKind::Ordinary,
            body: Block { parameters, ..Block::default() },
            consumes: Vec::new(),
            results: results
                .into_iter()
                .map(|name| FunctionResult { name, aliases: Vec::new(), shares: Vec::new() })
                .collect(),
            origin: function.origin,
        };
        let target = FunctionId(self.functions.len() as u32);
        self.functions.push(declared);
        self.derived.requests.push((source, mode, target));
        target
    }
}

/// `body` is a copy of the source's, with its other calls inlined.
pub(super) fn define(
    program: &mut Program<L>,
    derived: &mut Derived,
    body: Block<L>,
    (source, mode, target): Request,
) -> Result<(), PassError> {
    let parameters = program.function(target).body.parameters.clone();
    let (arguments, rest) = parameters.split_at(body.parameters.len());
    let (consumes, origin) = (program.function(source).consumes.clone(), program.function(source).origin);
    let mut builder = Builder::new(&mut program.names, origin);
    let inputs: Vec<Name> = arguments.iter().map(|&argument| builder.names.fresh_like(argument)).collect();
    let function = builder.block(inputs.clone(), |builder| {
        let own = |(position, &input): (usize, &Name)| {
            // The sizes in the types stay those of the derived function's own parameters.
            let is_size =
                arguments.iter().any(|&other| builder.names.shape(other).contains(&arguments[position].into()));
            match () {
                () if is_size => arguments[position].into(),
                () if consumes.contains(&position) => builder.copy(input.into()),
                () => input.into(),
            }
        };
        let owned: Vec<Atom> = inputs.iter().enumerate().map(own).collect();
        builder.inline(&body, &owned)
    });
    let seeds = atoms(&rest[if mode == Mode::Reverse { body.results.len() } else { 0 }..]);
    let mut context = Context { functions: &mut program.functions, derived };
    let mut results = context.apply(&mut builder, mode, &function, &atoms(arguments), &seeds)?;
    if mode == Mode::Reverse {
        let adjoints = results.split_off(body.results.len()).into_iter().zip(arguments);
        results =
            adjoints.map(|(adjoint, &argument)| builder.fit(adjoint, &builder.names.ty(argument).clone())).collect();
    }
    let mut body = Block { parameters, statements: builder.finish(), results };
    drop_dead_statements(&program.names, &mut body);
    program.functions[target.index()].body = body;
    Ok(())
}
