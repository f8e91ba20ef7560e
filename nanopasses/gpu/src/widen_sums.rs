//! Adds up `f16` values in `f32`. An `f16` total stops growing after some two thousand equal terms,
//! which is too few for adding in blocks to help.
//!
//! ```text
//! map i < n reduce (+) do        let wide = map i < n reduce (+) do to_f32(xs[i])
//!   xs[i]                  =>    to_f16(wide)
//! ```

use crate::{operators::primitives, rewrite::*};
use arrc_ir::{ScalarType::*, *};

pub struct WidenSums;

impl Pass for WidenSums {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "widen-sums";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_everywhere(
            &mut program,
            &mut |builder, statement| match &statement.expression {
                Expression::Map(map)
                    if map
                        .outputs
                        .iter()
                        .any(|output| sums_halves(builder.names, output)) =>
                {
                    Replaced(widen(builder, map))
                }
                _ => Kept(statement.into()),
            },
        );
        Ok(program)
    }
}

/// Whether a reduction or a scan only adds, and has an `f16` among its values.
fn sums_halves(names: &Names, output: &Output<Core>) -> bool {
    let (Output::Reduce(monoid) | Output::Scan(monoid)) = output else {
        return false;
    };
    monoid
        .neutral
        .iter()
        .any(|neutral| names.element_of(*neutral) == F16)
        && primitives(&monoid.operator)
            .is_some_and(|all| all.iter().all(|each| *each == Operator::Add))
}

fn widened(builder: &mut Builder<Core>, value: Atom) -> Atom {
    if builder.names.element_of(value) == F16 {
        builder.unary(Operator::Convert(F32), value)
    } else {
        value
    }
}

fn widen(builder: &mut Builder<Core>, map: &Map<Core>) -> Vec<Name> {
    let (mut outputs, mut terms) = (map.outputs.clone(), Vec::new());
    for ((old, taken, _), output) in map.shares().zip(&mut outputs) {
        let Some(monoid) = output
            .monoid_mut()
            .filter(|_| sums_halves(builder.names, old))
        else {
            continue;
        };
        monoid.neutral = monoid
            .neutral
            .iter()
            .map(|neutral| widened(builder, *neutral))
            .collect();
        let types = builder.types_of(&monoid.neutral);
        let operands: Vec<Name> = types
            .iter()
            .chain(&types)
            .map(|ty| builder.names.fresh("x", ty.clone()))
            .collect();
        let (left, right) = operands.split_at(types.len());
        monoid.operator = builder.block(operands.clone(), |builder| {
            left.iter()
                .zip(right)
                .map(|(left, right)| builder.binary(Operator::Add, *left, *right))
                .collect()
        });
        terms.extend(taken);
    }
    let wide = builder.map(map.width(), outputs, |builder, index, lent| {
        let mut values = builder.inline(&map.body, &[&[index], &atoms(lent)[..]].concat());
        terms
            .iter()
            .for_each(|&term| values[term] = widened(builder, values[term]));
        values
    });
    let types = builder.map_types(map);
    let narrowed =
        |(result, ty): (Name, Type)| match builder.names.ty(result).element() == ty.element() {
            true => result,
            false if ty.is_array() => builder.tabulate(map.width(), |builder, index| {
                let prefix = builder.index(result, &[index]);
                vec![builder.unary(Operator::Convert(F16), prefix)]
            })[0],
            false => builder.bind(
                "sum",
                ty,
                Expression::Scalar(Operator::Convert(F16), vec![result.into()]),
            ),
        };
    wide.into_iter().zip(types).map(narrowed).collect()
}
