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
    /// Whether no derivative lies around this one.
    pub is_outermost: bool,
}

/// The most derived functions. Only a function that differentiates itself asks for more and more.
const MOST: usize = 256;

/// What is derived from a recursive function.
#[derive(Clone, PartialEq)]
pub(super) enum Variant {
    Forward,
    /// With adjoints for the parameters at these positions.
    Reverse(Vec<usize>),
    /// The three runs of a [journal](super::journal).
    Count,
    Record,
    Replay,
}

#[derive(Clone)]
pub(super) struct Request {
    pub source: FunctionId,
    pub variant: Variant,
    pub target: FunctionId,
}

#[derive(Default)]
pub(super) struct Derived {
    requests: Vec<Request>,
    defined: usize,
    pub marks: Vec<(Origin, Mark)>,
    pub checks_floats: bool,
    /// The loops that copy an array in each iteration only where a journal would cost more.
    pub journalled: Vec<Origin>,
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
        Ok(self.requests.get(self.defined - 1).cloned())
    }

    /// The function whose results this one replays, if it is of that kind.
    pub fn replayed_by(&self, function: FunctionId) -> Option<FunctionId> {
        let is_it =
            |request: &&Request| request.target == function && request.variant == Variant::Replay;
        self.requests
            .iter()
            .find(is_it)
            .map(|request| request.source)
    }
}

impl Context<'_> {
    /// Declares a variant of a function, to be [defined](super::recursion::define) later. `signature` gives its
    /// parameters, the positions of those that it consumes, and its results, which are fresh.
    pub fn declare(
        &mut self,
        source: FunctionId,
        variant: Variant,
        signature: impl FnOnce(&Function<L>) -> (Vec<Name>, Vec<usize>, Vec<Name>),
    ) -> FunctionId {
        let mut requests = self.derived.requests.iter();
        if let Some(known) =
            requests.find(|request| request.source == source && request.variant == variant)
        {
            return known.target;
        }
        let function = &self.functions[source.index()];
        let (parameters, consumes, results) = signature(function);
        let suffix = match variant {
            Variant::Forward => "jvp",
            Variant::Reverse(_) => "vjp",
            Variant::Count => "count",
            Variant::Record => "record",
            Variant::Replay => "replay",
        };
        let fresh = |name| FunctionResult {
            name,
            aliases: Vec::new(),
            shares: Vec::new(),
        };
        let declared = Function {
            name: format!("{}_{suffix}", function.name).into(),
            kind: FunctionKind::Ordinary,
            body: Block {
                parameters,
                ..Block::default()
            },
            consumes,
            results: results.into_iter().map(fresh).collect(),
            origin: function.origin,
        };
        let target = FunctionId(self.functions.len() as u32);
        self.functions.push(declared);
        self.derived.requests.push(Request {
            source,
            variant,
            target,
        });
        target
    }

    /// It takes the arguments and their tangents, and gives the results and theirs.
    pub fn forward_derivative(&mut self, names: &mut Names, source: FunctionId) -> FunctionId {
        self.declare(source, Variant::Forward, |function| {
            let [inputs, outputs] =
                signature(names, function).map(|own| [own.clone(), likes(names, &own)].concat());
            (inputs, Vec::new(), outputs)
        })
    }

    /// It takes the arguments, the results, the results' adjoints and then, for the arrays among the `active`
    /// arguments, their adjoints so far, which it consumes. It gives the adjoints of the active arguments.
    pub fn reverse_derivative(
        &mut self,
        names: &mut Names,
        source: FunctionId,
        active: &[usize],
    ) -> FunctionId {
        self.declare(source, Variant::Reverse(active.to_vec()), |function| {
            let [inputs, outputs] = signature(names, function);
            let active: Vec<Name> = active.iter().map(|&position| inputs[position]).collect();
            let arrays: Vec<Name> = active
                .iter()
                .copied()
                .filter(|&name| names.ty(name).is_array())
                .collect();
            let parameters = [
                inputs,
                outputs.clone(),
                likes(names, &outputs),
                likes(names, &arrays),
            ]
            .concat();
            let consumes = (parameters.len() - arrays.len()..parameters.len()).collect();
            (parameters, consumes, likes(names, &active))
        })
    }
}

/// New names for a function's parameters and for its results.
fn signature(names: &mut Names, function: &Function<L>) -> [Vec<Name>; 2] {
    let (mut renaming, results) = (
        Substitution::default(),
        function.results.iter().map(|result| result.name),
    );
    [function.body.parameters.clone(), results.collect()]
        .map(|own| renaming.copy_binders(names, &own))
}

fn likes(names: &mut Names, models: &[Name]) -> Vec<Name> {
    models.iter().map(|&name| names.fresh_like(name)).collect()
}
