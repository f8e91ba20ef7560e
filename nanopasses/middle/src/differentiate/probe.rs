//! Wraps an entry point in the three functions that `arrc gradcheck` compares, all in `f64`.
//!
//! | Entry point | Takes, after the original's arguments | Gives |
//! | --- | --- | --- |
//! | `value` | nothing | the float results |
//! | `forward` | a tangent for each float argument | their tangents |
//! | `reverse` | an adjoint for each float result | the float arguments' adjoints |

use super::context::{Builder, L};
use crate::arrays::Arrays;
use arrc_ir::*;
use arrc_values::{Leaf, Parameter, Signature, ValueType};

/// Replaces a program's entry points by the probes of the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct AddProbes;

impl Pass for AddProbes {
    type From = Program<L>;
    type To = Program<L>;
    const NAME: &'static str = "add-probes";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        widen(&mut program);
        let Some(entry) = std::mem::take(&mut program.entries).into_iter().next() else {
            return Ok(program);
        };
        for (name, mode) in [
            ("value", None),
            ("forward", Some(Mode::Forward)),
            ("reverse", Some(Mode::Reverse)),
        ] {
            let function = probe(
                &mut program.names,
                &program.functions[entry.function.index()],
                entry.function,
                mode,
            );
            program.entries.push(Entry {
                name: name.to_owned(),
                function: FunctionId(program.functions.len() as u32),
                signature: signature(&entry.signature, mode),
            });
            program.functions.push(function);
        }
        Ok(program)
    }
}

/// A probe takes and gives flat leaves.
fn signature(original: &Signature, mode: Option<Mode>) -> Signature {
    let wide = |leaf: &Leaf| {
        ValueType::array(
            if leaf.element.is_float() {
                ScalarType::F64
            } else {
                leaf.element
            },
            leaf.sizes.len(),
        )
    };
    let floats = |leaves: Vec<Leaf>| {
        leaves
            .iter()
            .filter(|leaf| leaf.element.is_float())
            .map(wide)
            .collect::<Vec<_>>()
    };
    let (arguments, results) = (
        floats(original.parameter_leaves()),
        floats(original.result.leaves()),
    );
    let (seeds, results) = match mode {
        None => (Vec::new(), results),
        Some(Mode::Forward) => (arguments, results),
        Some(Mode::Reverse) => (results, arguments),
    };
    let types = original
        .parameter_leaves()
        .iter()
        .map(wide)
        .chain(seeds)
        .collect::<Vec<_>>();
    let parameters = types
        .into_iter()
        .map(|ty| Parameter {
            name: "_".into(),
            ty,
            consumed: false,
        })
        .collect();
    Signature::new(parameters, ValueType::tuple(results))
}

/// Makes every float an `f64`. A bit cast still sees the type that it was written for.
fn widen(program: &mut Program<L>) {
    let wide = |ty: ScalarType| if ty.is_float() { ScalarType::F64 } else { ty };
    let constant = |value: Scalar| Operator::Convert(wide(value.ty())).apply(&[value]);
    let atom = |atom: Atom| atom.constant().map_or(atom, |value| constant(value).into());
    let mut narrow = Vec::new();
    for function in &mut program.functions {
        function.body.for_each_block_mut(&mut |block| {
            block
                .results
                .iter_mut()
                .for_each(|result| *result = atom(*result));
            let mut builder = Builder::new(&mut program.names, Origin::default());
            for mut statement in std::mem::take(&mut block.statements) {
                builder.origin = statement.origin;
                match &mut statement.expression {
                    Expression::Scalar(operator @ Operator::Bitcast(_), operands) => {
                        let original = builder.unary(
                            Operator::Convert(builder.names.element_of(operands[0])),
                            atom(operands[0]),
                        );
                        operands[0] = builder.unary(*operator, original);
                        *operator = Operator::Convert(wide(builder.names.element_of(operands[0])));
                        narrow.extend([original, operands[0]].into_iter().filter_map(Atom::name));
                    }
                    Expression::Scalar(Operator::Convert(to), _) => *to = wide(*to),
                    Expression::Constants(values) => {
                        *values = values.iter().copied().map(constant).collect()
                    }
                    _ => {}
                }
                statement
                    .expression
                    .replace_operands(&mut |operand| atom(operand));
                builder.push(statement);
            }
            block.statements = builder.finish();
        });
    }
    for name in (0..program.names.count() as u32)
        .map(Name)
        .filter(|name| narrow.binary_search(name).is_err())
    {
        let types = match program.names.ty_mut(name) {
            Type::Accumulator(accumulator) => &mut accumulator.arrays[..],
            other => std::slice::from_mut(other),
        };
        for ty in types {
            if let Type::Value { element, .. } = ty {
                *element = wide(*element);
            }
        }
    }
}

/// Calls the original, sparing the arguments that it consumes.
fn call(
    builder: &mut Builder,
    original: &Function<L>,
    function: FunctionId,
    arguments: &[Atom],
) -> Vec<Name> {
    let mut known: Substitution = original
        .body
        .parameters
        .iter()
        .copied()
        .zip(arguments.iter().copied())
        .collect();
    let results = known.copy_binders(
        builder.names,
        &original
            .results
            .iter()
            .map(|result| result.name)
            .collect::<Vec<_>>(),
    );
    let spare = |(position, &argument): (usize, &Atom)| {
        if original.consumes.contains(&position) {
            builder.copy(argument)
        } else {
            argument
        }
    };
    let arguments = arguments.iter().enumerate().map(spare).collect();
    builder.bind_to(
        results.clone(),
        Expression::Call {
            function,
            arguments,
        },
    );
    results
}

fn probe(
    names: &mut Names,
    original: &Function<L>,
    id: FunctionId,
    mode: Option<Mode>,
) -> Function<L> {
    let floats = |names: &Names, all: &[Name]| -> Vec<Name> {
        all.iter()
            .copied()
            .filter(|&name| names.ty(name).element().is_float())
            .collect()
    };
    let mut parameters = Substitution::default().copy_binders(names, &original.body.parameters);
    let (arguments, mut builder) = (atoms(&parameters), Builder::new(names, original.origin));
    let results = call(&mut builder, original, id, &arguments);
    let (inputs, outputs) = (
        floats(builder.names, &parameters),
        floats(builder.names, &results),
    );
    let mut given = outputs.clone();
    if let Some(mode) = mode {
        let (seeded, derived) = if mode == Mode::Forward {
            (&inputs, &outputs)
        } else {
            (&outputs, &inputs)
        };
        let seed = |&model: &Name| {
            let ty = builder.names.ty(model).clone();
            let sizes: Vec<Name> = ty
                .shape()
                .iter()
                .map(|_| builder.names.fresh("size", Type::SIZE))
                .collect();
            let seed = builder
                .names
                .fresh("seed", Type::array(ty.element(), atoms(&sizes)));
            parameters.extend(sizes.into_iter().chain([seed]));
            builder.fit(seed.into(), &ty)
        };
        let seeds = seeded.iter().map(seed).collect();
        let varying: Vec<Name> = inputs
            .iter()
            .map(|&input| builder.names.fresh_like(input))
            .collect();
        let replaced: Substitution = inputs
            .iter()
            .copied()
            .zip(varying.iter().copied())
            .collect();
        let function = builder.block(varying, |builder| {
            let results = call(builder, original, id, &replaced.atoms(&arguments));
            let results = floats(builder.names, &results).into_iter().zip(&outputs);
            results
                .map(|(result, &model)| {
                    builder.fit(result.into(), &builder.names.ty(model).clone())
                })
                .collect()
        });
        let types = builder.types_of(&atoms(&[&outputs[..], derived].concat()));
        let derivative = Expression::Derivative {
            gate: Present,
            mode,
            function,
            arguments: atoms(&inputs),
            seeds,
        };
        given = builder
            .bind_all("derivative", types, derivative)
            .split_off(outputs.len());
    }
    let (statements, mut values, mut results) = (builder.finish(), Vec::new(), Vec::new());
    // A tuple of no floats still has a leaf.
    for unit in ValueType::tuple([])
        .leaves()
        .iter()
        .filter(|_| given.is_empty())
    {
        values.push(Scalar::zero(unit.element).into());
        results.push(names.fresh("result", Type::scalar(unit.element)));
    }
    for value in given {
        let ty = names.ty(value).clone();
        let sizes: Vec<Name> = ty
            .shape()
            .iter()
            .map(|_| names.fresh("size", Type::SIZE))
            .collect();
        values.extend(ty.shape().iter().copied().chain([value.into()]));
        results.extend(
            sizes
                .iter()
                .copied()
                .chain([names.fresh("result", Type::array(ty.element(), atoms(&sizes)))]),
        );
    }
    Function {
        name: "probe".into(),
        kind: FunctionKind::Ordinary,
        body: Block {
            parameters,
            statements,
            results: values,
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
        origin: original.origin,
    }
}
