//! Wraps an entry point in the three functions that `arrc gradcheck` compares, all in `f64`.
//!
//! | Entry point | Takes, after the original's arguments | Gives |
//! | --- | --- | --- |
//! | `value` | nothing | the float results |
//! | `forward` | a tangent for each float argument | their tangents |
//! | `reverse` | an adjoint for each float result | the float arguments' adjoints |

use super::context::{Builder, L};
use super::entry::{Derivation, Part, Seeds, derive};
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
        let Some(mut entry) = std::mem::take(&mut program.entries).into_iter().next() else {
            return Ok(program);
        };
        entry.signature = flat_and_wide(&entry.signature);
        let floats = |leaves: Vec<Leaf>| -> Vec<usize> {
            (0..leaves.len())
                .filter(|&position| leaves[position].element.is_float())
                .collect()
        };
        let arguments = floats(entry.signature.parameter_leaves());
        let results = floats(entry.signature.result.leaves());
        let probe = |seeds, part: fn(usize) -> Part, leaves: &[usize]| Derivation {
            seeds,
            results: leaves.iter().copied().map(part).collect(),
        };
        let value = probe(Seeds::Tangents(Vec::new()), Part::Result, &results);
        let forward = probe(
            Seeds::Tangents(arguments.clone()),
            Part::Derivative,
            &results,
        );
        let reverse = probe(Seeds::Adjoints(results), Part::Derivative, &arguments);
        for (name, derivation) in [("value", value), ("forward", forward), ("reverse", reverse)] {
            let derived = derive(&mut program, &entry, &derivation)?;
            program.entries.push(Entry {
                name: name.to_owned(),
                ..derived
            });
        }
        Ok(program)
    }
}

/// A probe takes and gives flat leaves.
fn flat_and_wide(original: &Signature) -> Signature {
    let wide = |leaf: Leaf| match leaf.element.is_float() {
        true => ValueType::array(ScalarType::F64, leaf.sizes.len()),
        false => ValueType::array(leaf.element, leaf.sizes.len()),
    };
    let parameter = |leaf| Parameter {
        name: "_".into(),
        ty: wide(leaf),
        consumed: false,
    };
    let parameters = original.parameter_leaves().into_iter().map(parameter);
    let result = ValueType::tuple(original.result.leaves().into_iter().map(wide));
    Signature::new(parameters.collect(), result)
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
