//! Gives each position that a scatter writes one writer, the last, so that a derivative belongs to its value.
//!
//! ```text
//! map i < n { yield is[i], vs[i] } write(xs)
//!   =>   let last = map i < n { yield is[i], i } write(blank) combine max
//!        map i < n { yield select(is[i], -1, last[is[i]] == i), vs[i] } write(xs)
//! ```
//!
//! A device may store any of the writes to one position, and another when a return sweep runs the scatter again.

use super::context::{Builder, L};
use crate::arrays::Arrays;
use arrc_ir::Operator::*;
use arrc_ir::query::Activity;
use arrc_ir::*;

fn is_scatter(output: &Output<L>) -> bool {
    matches!(output, Output::Write(Target { combine: None, .. }))
}

pub(super) fn elect_writers(names: &mut Names, function: &mut Block<L>) {
    if !function.any(&mut |statement| {
        statement
            .expression
            .as_map()
            .is_some_and(|map| map.outputs.iter().any(is_scatter))
    }) {
        return;
    }
    let activity = Activity::of(names, function, &function.parameters, &function.results);
    function.for_each_block_mut(&mut |block| {
        for mut statement in std::mem::take(&mut block.statements) {
            let mut builder = Builder::new(names, statement.origin);
            if let Expression::Map(map) = &mut statement.expression {
                let shares: Vec<_> = map
                    .shares()
                    .map(|(_, taken, given)| (taken, given))
                    .enumerate()
                    .collect();
                for (position, (taken, given)) in shares.into_iter().rev() {
                    let is_active = statement.names[given.clone()]
                        .iter()
                        .any(|&name| activity.is_active(name));
                    let Output::Write(target @ Target { combine: None, .. }) =
                        map.outputs[position].clone()
                    else {
                        continue;
                    };
                    if is_active {
                        let collected = |&value: &Atom| {
                            builder
                                .names
                                .fresh("operands", builder.names.type_of(value).within(&map.space))
                        };
                        let operands: Vec<Name> =
                            map.body.results[taken].iter().map(collected).collect();
                        map.outputs
                            .splice(position..=position, vec![Output::Collect; operands.len()]);
                        let results = statement
                            .names
                            .splice(given, operands.iter().copied())
                            .collect();
                        builder.guarded(&statement.guards, |builder| {
                            scatter_once(builder, map.width(), target, &operands, results)
                        });
                    }
                }
            }
            block.statements.push(statement);
            block.statements.extend(builder.finish());
        }
    });
}

/// The writers are numbered in 32 bits, which every device combines natively. Only written positions are touched.
fn scatter_once(
    builder: &mut Builder,
    width: Atom,
    target: Target<L>,
    operands: &[Name],
    results: Vec<Name>,
) {
    let (rank, zero) = (target.rank, Scalar::zero(ScalarType::U32));
    let at = |builder: &mut Builder, arrays: &[Name], index| -> Vec<Atom> {
        arrays
            .iter()
            .map(|&array| builder.at(array, &[index]))
            .collect()
    };
    let number = |builder: &mut Builder, index| builder.unary(Convert(ScalarType::U32), index);
    let write = |array, combine| {
        vec![Output::Write(Target {
            arrays: vec![array],
            rank,
            combine,
        })]
    };
    let fits = builder.binary(LessEqual, width, 1 << 32);
    let message =
        MessagePart::Text("A scatter that is differentiated can have at most 2^32 writes.".into());
    let token = builder.check_of_kind(CheckKind::Limit, fits, vec![message]);
    let ty = Type::array(
        ScalarType::U32,
        &builder.names.shape(target.arrays[0])[..rank],
    );
    let (last, latest) = (
        builder.bind("writer", ty, Expression::Blank),
        builder.monoid(Max, zero),
    );
    let last = builder.map(width, write(last, None), |builder, index, _| {
        [at(builder, &operands[..rank], index), vec![zero.into()]].concat()
    })[0];
    let last = builder.guarded(&[token], |builder| {
        builder.map(width, write(last, Some(latest)), |builder, index, _| {
            [
                at(builder, &operands[..rank], index),
                vec![number(builder, index)],
            ]
            .concat()
        })[0]
    });
    let written = builder.map(width, vec![Output::Write(target)], |builder, index, _| {
        let mut given = at(builder, operands, index);
        let (writer, own) = (
            builder.at_or_zero(last.into(), &given[..rank]),
            number(builder, index),
        );
        let is_last = builder.binary(Equal, writer, own);
        given[0] = builder.select(is_last, given[0], -1);
        given
    });
    results
        .into_iter()
        .zip(written)
        .for_each(|(name, array)| builder.bind_to(vec![name], Expression::Atom(array.into())));
}
