//! Of equal operands of a minimum or a maximum, the first gets the derivative, in both modes and wherever
//! the program runs. A neutral element, or what a bin held before, comes before all the others.
//!
//! Reverse mode looks for that operand. Forward mode carries tangents through the operator itself, which
//! a device applies in any order, and with neutral elements wherever it has room for more. So for it, each
//! operator that chooses between its operands is first rewritten into code that has only one outcome.

use super::context::{Builder, L};
use super::sequential::sequential;
use crate::arrays::{Arrays, combiners, elementwise_operators};
use crate::inline::bind_results;
use arrc_ir::Operator::*;
use arrc_ir::query::Activity;
use arrc_ir::*;

fn monoids(expression: &mut Expression<L>) -> Vec<&mut Monoid<L>> {
    match expression {
        Expression::Map(map) => map
            .outputs
            .iter_mut()
            .filter_map(Output::monoid_mut)
            .collect(),
        Expression::WithAccumulators { targets, .. } => targets
            .iter_mut()
            .filter_map(|target| target.combine.as_mut())
            .collect(),
        _ => Vec::new(),
    }
}

/// Whether an operator may give one of its operands and drop the other.
pub(super) fn selects(monoid: &Monoid<L>) -> bool {
    monoid.operator.any(&mut |statement| {
        matches!(
            statement.expression,
            Expression::Scalar(Min | Max | Select, _)
                | Expression::If { .. }
                | Expression::Call { .. }
        )
    })
}

/// Makes `\a b -> max b a` the same operator as `max`.
pub(super) fn put_left_first(function: &mut Block<L>) {
    function.for_each_statement_mut(&mut |statement| {
        for monoid in monoids(&mut statement.expression) {
            let flipped = combiners(monoid)
                .into_iter()
                .flatten()
                .filter(|combiner| combiner.is_flipped);
            let flipped: Vec<Name> = flipped.map(|combiner| combiner.key).collect();
            monoid.operator.for_each_statement_mut(&mut |inner| {
                if flipped.contains(&inner.key())
                    && let Expression::Scalar(Min | Max, operands) = &mut inner.expression
                {
                    operands.reverse();
                }
            });
        }
    });
}

/// Prepares a function for forward mode.
pub(super) fn fix_order(names: &mut Names, function: &mut Block<L>) -> Result<(), PassError> {
    let mut has_ties = false;
    function.for_each_statement_mut(&mut |statement| {
        has_ties |= monoids(&mut statement.expression)
            .into_iter()
            .any(|monoid| selects(monoid));
    });
    if !has_ties {
        return Ok(());
    }
    let (activity, mut outcome) = (
        Activity::of(names, function, &function.parameters, &function.results),
        Ok(()),
    );
    function.for_each_block_mut(&mut |block| {
        let mut builder = Builder::new(names, Origin::default());
        for statement in std::mem::take(&mut block.statements) {
            builder.origin = statement.origin;
            if let Err(error) = fix_statement(&mut builder, &activity, statement) {
                outcome = Err(error);
            }
        }
        block.statements = builder.finish();
    });
    outcome
}

fn fix_statement(
    builder: &mut Builder,
    activity: &Activity,
    mut statement: Statement<L>,
) -> Result<(), PassError> {
    let has_ties = |monoid: &Monoid<L>| {
        selects(monoid)
            && monoid
                .operator
                .results
                .iter()
                .any(|&result| activity.is_active(result))
    };
    let writes_ties = |target: &Target<L>| target.combine.as_ref().is_some_and(has_ties);
    match &mut statement.expression {
        Expression::WithAccumulators { targets, .. } if targets.iter().any(writes_ties) => {
            return sequential(builder, &statement);
        }
        Expression::Map(map)
            if map
                .outputs
                .iter()
                .any(|output| matches!(output, Output::Write(target) if writes_ties(target))) =>
        {
            let [
                Output::Write(Target {
                    arrays,
                    combine: Some(monoid),
                    ..
                }),
            ] = &map.outputs[..]
            else {
                return sequential(builder, &statement);
            };
            let Some(&[extremum]) = elementwise_operators(monoid).as_deref() else {
                return sequential(builder, &statement);
            };
            let (bins, map) = (arrays[0], map.clone());
            let result = builder.guarded(&statement.guards, |builder| {
                extreme_bins(builder, map, bins, extremum)
            });
            builder.extend(bind_results(builder.names, &statement, &[result.into()]));
            return Ok(());
        }
        Expression::Map(map) => {
            let ends: Vec<(usize, usize)> = map
                .shares()
                .map(|(_, taken, given)| (taken.end, given.end))
                .collect();
            for (output, (taken, given)) in map.outputs.iter_mut().zip(ends).rev() {
                let (is_scan, Some(monoid)) =
                    (matches!(output, Output::Scan(_)), output.monoid_mut())
                else {
                    continue;
                };
                if has_ties(monoid)
                    && combiners(monoid).is_none()
                    && monoid
                        .neutral
                        .iter()
                        .all(|&neutral| builder.names.type_of(neutral).is_scalar())
                {
                    ignore_padding(builder, monoid);
                    map.body.results.insert(taken, true.into());
                    let ty = Type::BOOL.within(if is_scan { &map.space } else { &[] });
                    statement
                        .names
                        .insert(given, builder.names.fresh("any", ty));
                }
            }
        }
        _ => {}
    }
    builder.push(statement);
    Ok(())
}

/// Adds a component that tells an element from the neutral one, which then never wins from the right.
fn ignore_padding(builder: &mut Builder, monoid: &mut Monoid<L>) {
    let (count, [left, right]) = (
        monoid.neutral.len(),
        [(); 2].map(|()| builder.names.fresh("any", Type::BOOL)),
    );
    let old = std::mem::take(&mut monoid.operator);
    let parameters = [
        &old.parameters[..count],
        &[left],
        &old.parameters[count..],
        &[right],
    ]
    .concat();
    monoid.operator = builder.block(parameters, |builder| {
        builder.extend(old.statements);
        let kept =
            |(&result, &before): (&Atom, &Name)| builder.select(right.into(), result, before);
        let mut results: Vec<Atom> = old.results.iter().zip(&old.parameters).map(kept).collect();
        results.push(builder.binary(Or, left, right));
        results
    });
    monoid.neutral.push(false.into());
}

/// A histogram of minima or maxima, as a scatter of the first operand that attains each. Finding those has
/// no derivative, and touches only the bins that the histogram does.
fn extreme_bins(builder: &mut Builder, mut map: Map<L>, bins: Name, extremum: Operator) -> Name {
    let (ty, rank) = (builder.names.ty(bins).clone(), map.body.results.len() - 1);
    map.outputs = vec![Output::Collect; rank + 1];
    let (mut count, types) = (map.width(), builder.map_types(&map));
    let operands = builder.bind_all("operands", types, Expression::Map(map));
    let row = ty.shape()[rank..].to_vec();
    row.iter()
        .for_each(|&size| count = builder.binary(Multiply, count, size));
    // Runs over every element of every operand, with its number, its place among the bins, and its value.
    type Rule<'a> = &'a dyn Fn(&mut Builder, Atom, &[Atom], Atom) -> (Atom, Atom);
    let write = |builder: &mut Builder, array: Name, combine: Option<Monoid<L>>, rule: Rule| {
        let target = Target {
            arrays: vec![array],
            rank: ty.rank(),
            combine,
        };
        builder.map(count, vec![Output::Write(target)], |builder, number, _| {
            let (mut index, mut within) = (number, Vec::new());
            for &size in row.iter().rev() {
                within.insert(0, builder.binary(Remainder, index, size));
                index = builder.binary(Quotient, index, size);
            }
            let mut place: Vec<Atom> = operands[..rank]
                .iter()
                .map(|&indices| builder.at(indices, &[index]))
                .collect();
            place.extend(&within);
            let value = builder.at(operands[rank], &[&[index], &within[..]].concat());
            let (is_written, value) = rule(builder, number, &place, value);
            place[0] = builder.select(is_written, place[0], -1);
            [place, vec![value]].concat()
        })[0]
    };
    let (always, numbers) = (Atom::from(true), Type::array(ScalarType::I64, ty.shape()));
    let [best, first] = [ty.clone(), numbers].map(|ty| builder.bind("bins", ty, Expression::Blank));
    let best = write(builder, best, None, &|builder, _, place, _| {
        (always, builder.at_or_zero(bins.into(), place))
    });
    let extreme = if extremum == Max {
        f64::NEG_INFINITY
    } else {
        f64::INFINITY
    };
    let monoid = builder.monoid(extremum, limit(ty.element(), extreme));
    let best = write(builder, best, Some(monoid), &|_, _, _, value| {
        (always, value)
    });
    let first = write(builder, first, None, &|_, _, _, _| {
        (always, i64::MAX.into())
    });
    let least = builder.monoid(Min, i64::MAX.into());
    let first = write(
        builder,
        first,
        Some(least),
        &|builder, number, place, value| {
            let [best, old] = [best, bins].map(|array| builder.at_or_zero(array.into(), place));
            let (attains, improves) = (
                builder.binary(Equal, value, best),
                builder.binary(NotEqual, old, best),
            );
            (builder.binary(And, attains, improves), number)
        },
    );
    write(builder, bins, None, &|builder, number, place, value| {
        let winner = builder.at_or_zero(first.into(), place);
        (builder.binary(Equal, winner, number), value)
    })
}

/// The greatest or the least value of a type, by the sign of an infinity.
fn limit(ty: ScalarType, infinity: f64) -> Scalar {
    let greatest = u64::MAX >> (64 - ty.bits() + u32::from(ty.is_signed()));
    match infinity > 0.0 {
        _ if ty.is_float() => Scalar::from_f64(ty, infinity),
        true => Scalar::from_bits(ty, greatest),
        false => Scalar::from_bits(ty, if ty.is_signed() { greatest + 1 } else { 0 }),
    }
}
