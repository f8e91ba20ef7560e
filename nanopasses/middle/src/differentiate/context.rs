//! What both modes need of the rest of the program: its functions, and the derivatives asked of them.

use arrc_ir::*;

pub(super) type L = Differentiable;
pub(super) type Builder<'a> = arrc_ir::Builder<'a, L>;

pub(super) struct Context<'a> {
    pub functions: &'a mut Vec<Function<L>>,
    pub derived: &'a mut Derived,
    /// The budget for a loop's tapes. There is none in a map, whose iterations are to stay alike, nor in
    /// code that will be differentiated again.
    pub tape_bytes: Option<i64>,
}

/// The most derived functions. Only a function that differentiates itself asks for more and more.
const MOST: usize = 256;

/// A function, a mode, and the function that is its derivative in that mode.
pub(super) type Request = (FunctionId, Mode, FunctionId);

#[derive(Default)]
pub(super) struct Derived {
    requests: Vec<Request>,
    defined: usize,
    pub marks: Vec<(Origin, Mark)>,
    pub checks_floats: bool,
}

impl Derived {
    pub fn new(checks_floats: bool) -> Self {
        Self {
            checks_floats,
            ..Self::default()
        }
    }

    pub fn next_wanted(&mut self) -> Result<Option<Request>, PassError> {
        if self.defined > MOST {
            return Err(PassError::unsupported(
                "a recursive function takes derivatives of itself of unbounded order",
            ));
        }
        self.defined += 1;
        Ok(self.requests.get(self.defined - 1).copied())
    }
}

impl Context<'_> {
    /// Declares the derivative of a function, to be [defined](super::recursion::define) later.
    pub(super) fn derivative_of(
        &mut self,
        names: &mut Names,
        source: FunctionId,
        mode: Mode,
    ) -> FunctionId {
        if let Some(&(.., known)) = self
            .derived
            .requests
            .iter()
            .find(|request| (request.0, request.1) == (source, mode))
        {
            return known;
        }
        let function = &self.functions[source.index()];
        let mut substitution = Substitution::default();
        let inputs = substitution.copy_binders(names, &function.body.parameters);
        let outputs = substitution.copy_binders(
            names,
            &function
                .results
                .iter()
                .map(|result| result.name)
                .collect::<Vec<_>>(),
        );
        let [input_derivatives, output_derivatives] = [&inputs, &outputs].map(|all| {
            all.iter()
                .map(|&name| names.fresh_like(name))
                .collect::<Vec<_>>()
        });
        let (suffix, parameters, results) = match mode {
            Mode::Forward => (
                "jvp",
                [inputs, input_derivatives].concat(),
                [outputs, output_derivatives].concat(),
            ),
            Mode::Reverse => (
                "vjp",
                [inputs, outputs, output_derivatives].concat(),
                input_derivatives,
            ),
        };
        let declared = Function {
            name: format!("{}_{suffix}", function.name).into(),
            kind: FunctionKind::Ordinary,
            body: Block {
                parameters,
                ..Block::default()
            },
            consumes: Vec::new(),
            results: results
                .into_iter()
                .map(|name| FunctionResult {
                    name,
                    aliases: Vec::new(),
                    shares: Vec::new(),
                })
                .collect(),
            origin: function.origin,
        };
        let target = FunctionId(self.functions.len() as u32);
        self.functions.push(declared);
        self.derived.requests.push((source, mode, target));
        target
    }
}
