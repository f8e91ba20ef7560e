//! Replaces an entry point by one of its derivatives, for callers that differentiate from outside.
//!
//! ```text
//! entry f w x = ...      =>      entry f w x = let (y, w') = vjp2 (\w -> f w x) w 1 in (y, w')
//! ```
//!
//! It works on flat leaves, so it needs no names for the source's types. What it makes is an entry point like any
//! other, and can be differentiated again.

use super::context::{Builder, L};
use crate::arrays::Arrays;
use arrc_ir::*;
use arrc_values::{Leaf, Parameter, Signature, ValueType};

/// Which derivative of an entry point to take. Numbers are positions among the leaves of its [`Signature`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Derivation {
    pub seeds: Seeds,
    /// The leaves of the new entry point's result.
    pub results: Vec<Part>,
}

/// The floats that a derivative starts from. It takes their seeds after the original's arguments, in this order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seeds {
    /// Forward mode, from these arguments.
    Tangents(Vec<usize>),
    /// Reverse mode, from these results.
    Adjoints(Vec<usize>),
    /// Reverse mode, from this scalar result. Its seed is 1, and is no argument.
    One(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Argument(usize),
    Result(usize),
    /// The tangent of this result, or in reverse mode the adjoint of this argument. It is zero unless it is a float.
    Derivative(usize),
}

/// Replaces each entry point by its derivative.
#[derive(Clone, Copy, Debug)]
pub struct DeriveEntries<'a>(pub &'a Derivation);

impl Pass for DeriveEntries<'_> {
    type From = Program<L>;
    type To = Program<L>;
    const NAME: &'static str = "derive-entries";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        for entry in std::mem::take(&mut program.entries) {
            let derived = derive(&mut program, &entry, self.0)?;
            program.entries.push(derived);
        }
        Ok(program)
    }
}

impl Seeds {
    fn mode(&self) -> Mode {
        match self {
            Self::Tangents(_) => Mode::Forward,
            Self::Adjoints(_) | Self::One(_) => Mode::Reverse,
        }
    }

    fn leaves(&self) -> &[usize] {
        match self {
            Self::Tangents(leaves) | Self::Adjoints(leaves) => leaves,
            Self::One(leaf) => std::slice::from_ref(leaf),
        }
    }

    /// What goes with the arguments and what with the results, as the seeded side and then the other. It is its own
    /// inverse.
    fn sides<T>(&self, arguments: T, results: T) -> (T, T) {
        match self.mode() {
            Mode::Forward => (arguments, results),
            Mode::Reverse => (results, arguments),
        }
    }
}

/// Adds the derivative's function to the program, and gives its entry point.
pub(super) fn derive(
    program: &mut Program<L>,
    entry: &Entry,
    derivation: &Derivation,
) -> Result<Entry, PassError> {
    let signature = signature(&entry.signature, derivation).ok_or_else(|| {
        PassError::unsupported(format!(
            "The entry point `{}` has no such derivative: {derivation:?}.",
            entry.name
        ))
    })?;
    let original = &program.functions[entry.function.index()];
    let function = function(&mut program.names, entry, original, derivation);
    program.functions.push(function);
    Ok(Entry {
        name: entry.name.clone(),
        function: FunctionId(program.functions.len() as u32 - 1),
        signature,
    })
}

/// `None` unless every position is a leaf's, and the seeds are distinct floats.
fn signature(original: &Signature, derivation: &Derivation) -> Option<Signature> {
    let (arguments, results) = (original.parameter_leaves(), original.result.leaves());
    let (seeded, derived) = derivation.seeds.sides(&arguments, &results);
    let plain = |leaf: &Leaf| ValueType::array(leaf.element, leaf.sizes.len());
    let mut parameters = original.parameters.clone();
    parameters.iter_mut().for_each(|own| own.consumed = false);
    let positions = derivation.seeds.leaves();
    for (turn, position) in positions.iter().enumerate() {
        let leaf = seeded
            .get(*position)
            .filter(|leaf| leaf.element.is_float() && !positions[..turn].contains(position))?;
        match derivation.seeds {
            Seeds::One(_) if leaf.sizes.is_empty() => {}
            Seeds::One(_) => return None,
            _ => parameters.push(Parameter {
                name: "_".into(),
                ty: plain(leaf),
                consumed: false,
            }),
        }
    }
    let types = derivation.results.iter().map(|part| match *part {
        Part::Argument(position) => arguments.get(position).map(plain),
        Part::Result(position) => results.get(position).map(plain),
        Part::Derivative(position) => derived.get(position).map(plain),
    });
    let result = ValueType::tuple(types.collect::<Option<Vec<_>>>()?);
    Some(Signature::new(parameters, result))
}

/// The leaves among an entry point's parameters or results, where each comes after its sizes.
fn leaves_among(names: &[Name], leaves: &[Leaf]) -> Vec<Name> {
    let mut names = names.iter().copied();
    leaves
        .iter()
        .filter_map(|leaf| names.nth(leaf.sizes.len()))
        .collect()
}

/// Names for a leaf of this type as it crosses an entry point: its sizes, and then itself.
fn crossing(names: &mut Names, hint: &str, ty: &Type) -> Vec<Name> {
    let mut all: Vec<Name> = (0..ty.rank())
        .map(|_| names.fresh("size", Type::SIZE))
        .collect();
    all.push(names.fresh(hint, Type::array(ty.element(), atoms(&all))));
    all
}

/// Calls the original, sparing the arguments that it consumes, and gives the leaves of its result.
fn call(
    builder: &mut Builder,
    entry: &Entry,
    original: &Function<L>,
    arguments: &[Atom],
) -> Vec<Name> {
    let parameters = original.body.parameters.iter().copied();
    let mut known: Substitution = parameters.zip(arguments.iter().copied()).collect();
    let declared: Vec<Name> = original.results.iter().map(|result| result.name).collect();
    let results = known.copy_binders(builder.names, &declared);
    let spare = |(position, &argument): (usize, &Atom)| {
        if original.consumes.contains(&position) {
            builder.copy(argument)
        } else {
            argument
        }
    };
    let arguments = arguments.iter().enumerate().map(spare).collect();
    let function = entry.function;
    builder.bind_to(
        results.clone(),
        Expression::Call {
            function,
            arguments,
        },
    );
    leaves_among(&results, &entry.signature.result.leaves())
}

/// Adds parameters for the seed of `model`, and gives the seed, checked to have that one's shape.
fn take_seed(builder: &mut Builder, parameters: &mut Vec<Name>, model: Name) -> Atom {
    let ty = builder.names.ty(model).clone();
    let own = crossing(builder.names, "seed", &ty);
    let check = |(&given, &wanted): (&Name, &Atom)| {
        let agree = builder.binary(Operator::Equal, given, wanted);
        let message = vec![
            MessagePart::Text("A seed has the size ".into()),
            MessagePart::Value(given.into()),
            MessagePart::Text(", where its value has ".into()),
            MessagePart::Value(wanted),
            MessagePart::Text(".".into()),
        ];
        builder.check(agree, message)
    };
    let tokens: Vec<Name> = own.iter().zip(ty.shape()).map(check).collect();
    parameters.extend(&own);
    builder.guarded(&tokens, |builder| builder.fit(own[ty.rank()].into(), &ty))
}

fn function(
    names: &mut Names,
    entry: &Entry,
    original: &Function<L>,
    derivation: &Derivation,
) -> Function<L> {
    let mut parameters = Substitution::default().copy_binders(names, &original.body.parameters);
    let (flat, mut builder) = (atoms(&parameters), Builder::new(names, original.origin));
    let arguments = leaves_among(&parameters, &entry.signature.parameter_leaves());
    // This call tells the results' sizes, and gives those that the derivative does not. The rest of it is dead.
    let results = call(&mut builder, entry, original, &flat);

    let (seeded, derived) = derivation.seeds.sides(&arguments, &results);
    let seeded: Vec<Name> = (derivation.seeds.leaves().iter())
        .map(|&position| seeded[position])
        .collect();
    let seeds = seeded.iter().map(|&model| match derivation.seeds {
        Seeds::One(_) => builder.constant_like(model.into(), 1.0),
        _ => take_seed(&mut builder, &mut parameters, model),
    });
    let seeds = seeds.collect();
    let is_wanted = |position: &usize| {
        derivation.results.contains(&Part::Derivative(*position))
            && builder.names.ty(derived[*position]).element().is_float()
            && !seeded.is_empty()
    };
    let wanted: Vec<Name> = (0..derived.len())
        .filter(is_wanted)
        .map(|position| derived[position])
        .collect();

    // What the derivative gives for each leaf that it has: the leaf's value, or its derivative.
    let (mut values, mut slopes) = (Vec::new(), Vec::new());
    if !wanted.is_empty() {
        let (inputs, outputs) = derivation.seeds.sides(&seeded, &wanted);
        let varying: Vec<Name> = (inputs.iter())
            .map(|&input| builder.names.fresh_like(input))
            .collect();
        let replaced: Substitution = inputs.iter().copied().zip(varying.clone()).collect();
        let function = builder.block(varying, |builder| {
            let again = call(builder, entry, original, &replaced.atoms(&flat));
            let pairs: Vec<(Name, Name)> = results.iter().copied().zip(again).collect();
            let fit = |&output: &Name| {
                let ty = builder.names.ty(output).clone();
                look_up(&pairs, output).map(|again| builder.fit(again.into(), &ty))
            };
            outputs.iter().filter_map(fit).collect()
        });
        let types = builder.types_of(&atoms(&[&outputs[..], &wanted].concat()));
        let derivative = Expression::Derivative {
            gate: Present,
            mode: derivation.seeds.mode(),
            function,
            arguments: atoms(inputs),
            seeds,
        };
        let mut given = builder
            .bind_all("derivative", types, derivative)
            .into_iter();
        values.extend(outputs.iter().copied().zip(&mut given));
        slopes.extend(wanted.iter().copied().zip(given));
    }

    let mut given = Vec::new();
    for part in &derivation.results {
        let fresh = match *part {
            Part::Argument(position) => builder.copy(arguments[position].into()),
            Part::Result(position) => match look_up(&values, results[position]) {
                Some(value) => value.into(),
                None => builder.copy(results[position].into()),
            },
            Part::Derivative(position) => match look_up(&slopes, derived[position]) {
                Some(slope) => slope.into(),
                None => builder.zeros(&builder.names.ty(derived[position]).clone()),
            },
        };
        let is_repeated = given.contains(&fresh);
        given.push(if is_repeated {
            builder.copy(fresh)
        } else {
            fresh
        });
    }
    // A tuple of nothing still has a leaf.
    if given.is_empty() {
        given.push(false.into());
    }

    let (statements, mut returned, mut declared) = (builder.finish(), Vec::new(), Vec::new());
    for value in given {
        let ty = names.type_of(value);
        returned.extend(ty.shape().iter().copied().chain([value]));
        declared.extend(crossing(names, "result", &ty));
    }
    let unaliased = |name| FunctionResult {
        name,
        aliases: Vec::new(),
        shares: Vec::new(),
    };
    Function {
        name: "derivative".into(),
        kind: FunctionKind::Ordinary,
        body: Block {
            parameters,
            statements,
            results: returned,
        },
        consumes: Vec::new(),
        results: declared.into_iter().map(unaliased).collect(),
        origin: original.origin,
    }
}

fn look_up(pairs: &[(Name, Name)], key: Name) -> Option<Name> {
    let found = pairs.iter().find(|(own, _)| *own == key);
    found.map(|(_, value)| *value)
}
