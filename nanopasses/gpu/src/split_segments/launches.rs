//! The launches that run a reduction or a scan by segments, or by chunks of them.

use crate::{chunks::*, rewrite::*, tuning::Tuning};
use arrc_ir::*;

/// A launch's last dimension as `count` chunks of `length`, of which the last may be cut short.
#[derive(Clone, Copy)]
pub struct Chunks {
    pub count: Atom,
    pub length: Atom,
    /// Whether a chunk belongs to a workgroup, not to a thread.
    pub cooperative: bool,
    /// Whether threads may trade elements with their neighbours. A scan's totals must be those of its own chunks.
    pub interleaved: bool,
}

pub fn makes_rows(map: &Map<Kernels>) -> bool {
    map.outputs
        .iter()
        .any(|output| matches!(output, Output::Collect | Output::Scan(_)))
}

pub fn segments(map: &Map<Kernels>) -> &[Atom] {
    &map.space[..map.space.len() - 1]
}

/// The outputs of a launch whose threads each run a map with the outputs of `map`.
fn around(map: &Map<Kernels>) -> Vec<Output<Kernels>> {
    let outputs = |output: &Output<Kernels>| match output {
        Output::Accumulator(_) => vec![output.clone()],
        _ => vec![Output::Collect; output.gives()],
    };
    map.outputs.iter().flat_map(outputs).collect()
}

pub fn thread_for_each_segment(builder: &mut Builder<Kernels>, map: &Map<Kernels>) -> Vec<Name> {
    launch_over(
        builder,
        segments(map),
        around(map),
        |builder, segment, lent| {
            let outputs = outputs_with(builder.names, map, lent);
            atoms(&builder.map(map.width(), outputs, |builder, index, lent| {
                builder.inline(&map.body, &[segment, &[index], &atoms(lent)].concat())
            }))
        },
    )
}

/// Runs the launch on each chunk. Arrays come back with a dimension for the chunks, the last one padded.
pub fn each_chunk(
    builder: &mut Builder<Kernels>,
    tuning: &Tuning,
    map: &Map<Kernels>,
    chunks: Chunks,
    carries: &[Name],
) -> Vec<Name> {
    let depth = segments(map).len();
    let space = [segments(map), &[chunks.count]].concat();
    if chunks.cooperative {
        let outputs = map
            .outputs
            .iter()
            .map(|output| renamed_output(builder.names, output))
            .collect();
        return launch_over(
            builder,
            &[&space[..], &[chunks.length]].concat(),
            outputs,
            |builder, indices, lent| {
                let index = Share::chunk(builder, indices[depth], chunks.length, map.width())
                    .at(builder, indices[depth + 1]);
                let mut values = padded(builder, map, &indices[..depth], index, lent);
                let opens = builder.binary(Operator::Equal, indices[depth + 1], 0);
                let mut carries = carries.iter().copied();
                for (output, taken, _) in map.shares() {
                    let Output::Scan(monoid) = output else {
                        continue;
                    };
                    let (own, carries): (_, Vec<Name>) = (
                        values[taken.clone()].to_vec(),
                        carries.by_ref().take(taken.len()).collect(),
                    );
                    let seed = |builder: &mut Builder<Kernels>| {
                        let before = carry_into(builder, monoid, &carries, &indices[..=depth]);
                        builder.inline(&monoid.operator, &[before, own.clone()].concat())
                    };
                    values.splice(taken, atoms(&builder.branch(opens, seed, |_| own.clone())));
                }
                values
            },
        );
    }
    launch_over(builder, &space, around(map), |builder, indices, lent| {
        let share = match chunks.interleaved {
            true => Share::interleaved(
                builder,
                tuning,
                indices[depth],
                (chunks.count, chunks.length),
                map.width(),
            ),
            false => Share::chunk(builder, indices[depth], chunks.length, map.width()),
        };
        let mut outputs = outputs_with(builder.names, map, lent);
        let mut carries = carries.iter().copied();
        for output in &mut outputs {
            // A thread scans from left to right, so it can begin with the carry in place of the neutral element.
            let Output::Scan(monoid) = output else {
                continue;
            };
            let carries: Vec<Name> = carries.by_ref().take(monoid.neutral.len()).collect();
            monoid.neutral = carry_into(builder, monoid, &carries, indices);
        }

        atoms(&builder.map(
            if makes_rows(map) {
                chunks.length
            } else {
                share.length
            },
            outputs,
            |builder, offset, lent| {
                let index = share.at(builder, offset);
                match makes_rows(map) {
                    true => padded(builder, map, &indices[..depth], index, lent),
                    false => builder.inline(
                        &map.body,
                        &[&indices[..depth], &[index], &atoms(lent)].concat(),
                    ),
                }
            },
        ))
    })
}

/// The body's results at an index that may lie past the end, where they must have no effect.
fn padded(
    builder: &mut Builder<Kernels>,
    map: &Map<Kernels>,
    segment: &[Atom],
    index: Atom,
    lent: &[Name],
) -> Vec<Atom> {
    let evaluate = |builder: &mut Builder<Kernels>, index| {
        builder.inline(&map.body, &[segment, &[index], &atoms(lent)].concat())
    };
    if map
        .outputs
        .iter()
        .all(|output| matches!(output, Output::Collect | Output::Scan(_)))
    {
        let index = clamped(builder, index, map.width());
        return evaluate(builder, index);
    }
    let nothing = |builder: &mut Builder<Kernels>| {
        let mut lent = lent.iter().copied().map(Atom::Name);
        let values =
            |(output, taken, _): (&Output<Kernels>, std::ops::Range<usize>, _)| match output
                .monoid()
            {
                Some(monoid) => monoid.neutral.clone(),
                None if *output == Output::Collect => {
                    vec![blank(
                        builder,
                        builder.names.type_of(map.body.results[taken.start]),
                    )]
                }
                None => lent.next().into_iter().collect(),
            };
        map.shares().flat_map(values).collect()
    };
    let [position, width] = narrow(builder, [index, map.width()]);
    let inside = builder.binary(Operator::Less, position, width);
    atoms(&builder.branch(inside, |builder| evaluate(builder, index), nothing))
}

/// Views an array of chunks as the unbroken array, without the padding.
pub fn join(builder: &mut Builder<Kernels>, map: &Map<Kernels>, chunked: Name) -> Name {
    let depth = segments(map).len();
    let mut shape = builder.names.shape(chunked).to_vec();
    let padded = product(builder, &shape[depth..depth + 2]);
    shape.splice(depth..depth + 2, [padded]);
    let joined = builder.reshape(chunked, &shape);
    shape[depth] = map.width();
    builder.slice(joined, Dimension::prefix(&[], &shape))
}
