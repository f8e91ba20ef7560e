//! Restates the scatters and histograms of a launch as accumulators, so that later passes know one way
//! for a thread to update shared memory, and that one can be used inside a thread's loops.
//!
//! ```text
//! launch i < n write ys do         with_accumulators acc = ys do
//!   (key(i), value(i))       =>      launch i < n do accumulate acc[key(i)] value(i)
//! ```

use crate::rewrite::*;
use arrc_ir::*;

pub struct WritesToAccumulators;

impl Pass for WritesToAccumulators {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "writes-to-accumulators";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(
            &mut program,
            &mut |builder, statement| match &statement.expression {
                Expression::Launch(_, Launch { map, .. }) if map.outputs.iter().any(is_write) => {
                    Replaced(restate(builder, map))
                }
                _ => Kept(statement.into()),
            },
        );
        Ok(program)
    }
}

fn is_write(output: &Output<Kernels>) -> bool {
    matches!(output, Output::Write(_))
}

fn restate(builder: &mut Builder<Kernels>, map: &Map<Kernels>) -> Vec<Name> {
    let writes = || {
        map.shares().filter_map(|(output, taken, _)| {
            if let Output::Write(target) = output {
                Some((target, taken))
            } else {
                None
            }
        })
    };
    let others = || map.shares().filter(|(output, ..)| !is_write(output));
    let targets: Vec<Target<Kernels>> = writes().map(|(target, _)| target.clone()).collect();
    let written = targets.iter().map(|target| target.arrays.len()).sum();
    let mut arrays = builder.with_accumulators(targets, |builder, accumulators| {
        let outputs = accumulators
            .iter()
            .copied()
            .map(Output::Accumulator)
            .chain(others().map(|(output, ..)| output.clone()));
        atoms(&launch_over(
            builder,
            &map.space,
            outputs.collect(),
            |builder, indices, lent| {
                let (new, old) = lent.split_at(accumulators.len());
                let values = builder.inline(&map.body, &[indices, &atoms(old)].concat());
                let update = |((target, taken), accumulator): (
                    (&Target<Kernels>, std::ops::Range<usize>),
                    &Name,
                )| {
                    let (place, values) = values[taken].split_at(target.rank);
                    builder
                        .accumulate(
                            *accumulator,
                            place.iter().copied().map(Dimension::At).collect(),
                            values.to_vec(),
                        )
                        .into()
                };
                writes()
                    .zip(new)
                    .map(update)
                    .chain(others().flat_map(|(_, taken, _)| values[taken].to_vec()))
                    .collect()
            },
        ))
    });
    let mut rest = arrays.split_off(written);
    map.outputs
        .iter()
        .flat_map(|output| {
            if is_write(output) {
                &mut arrays
            } else {
                &mut rest
            }
            .drain(..output.gives())
            .collect::<Vec<_>>()
        })
        .collect()
}
