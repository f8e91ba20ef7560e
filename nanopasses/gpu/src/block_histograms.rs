//! Adds a very long histogram of floats a block of updates at a time, so that a bin that gets most of them does
//! not grow so large that it loses them.
//!
//! ```text
//! map i < n write bins (+) do         loop bins for each block of n do
//!   (key(i), value(i))           =>     let part = map i in block write zeros (+) do (key(i), value(i))
//!                                       map b < k do bins[b] + part[b]
//! ```
//!
//! A histogram within one block keeps its own version, with no zeros and no second map.

use crate::operators::{elementwise, primitives};
use crate::{rewrite::*, tuning::Tuning};
use arrc_ir::*;

/// A block is as long as the bins are many, which pays for adding them, but within these bounds.
const SHORTEST_BLOCK: i64 = 1 << 22;
const LONGEST_BLOCK: i64 = 1 << 24;

pub struct BlockHistograms(pub Tuning);

impl Pass for BlockHistograms {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "block-histograms";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        let shortest = self.0.threshold(SHORTEST_BLOCK);
        rewrite_program(&mut program, &mut |builder, statement| {
            let Expression::Map(map) = &statement.expression else {
                return Kept(statement.into());
            };
            let is_short = map
                .width()
                .integer()
                .is_some_and(|width| width <= shortest.into());
            let Some(targets) = sums(builder.names, map).filter(|_| !is_short) else {
                return Kept(statement.into());
            };
            let bins = builder.names.shape(targets[0].arrays[0])[..targets[0].rank].to_vec();
            let bins = product(builder, &bins);
            let length = builder.binary(Operator::Max, bins, shortest);
            let length = builder.binary(Operator::Min, length, LONGEST_BLOCK);
            let is_long = builder.binary(Operator::Less, length, map.width());
            let whole = |builder: &mut Builder<Core>| {
                atoms(&builder.bind_all(
                    "bins",
                    builder.map_types(map),
                    statement.expression.clone(),
                ))
            };
            Replaced(builder.branch(
                is_long,
                |builder| atoms(&in_blocks(builder, map, &targets, length)),
                whole,
            ))
        });
        Ok(program)
    }
}

/// The targets of a map that does nothing but add to histograms, of which one has `f32`s. An `f64` has digits to
/// spare for as many terms as a launch may have.
fn sums<'a>(names: &Names, map: &'a Map<Core>) -> Option<Vec<&'a Target<Core>>> {
    let sum = |output: &'a Output<Core>| {
        let Output::Write(target) = output else {
            return None;
        };
        let operators = primitives(&elementwise(names, &target.combine.as_ref()?.operator)?)?;
        operators
            .iter()
            .all(|operator| *operator == Operator::Add)
            .then_some(target)
    };
    let targets: Vec<_> = map.outputs.iter().map(sum).collect::<Option<_>>()?;
    let mut arrays = targets.iter().flat_map(|target| &target.arrays);
    arrays
        .any(|array| names.ty(*array).element() == ScalarType::F32)
        .then_some(targets)
}

fn in_blocks(
    builder: &mut Builder<Core>,
    map: &Map<Core>,
    targets: &[&Target<Core>],
    length: Atom,
) -> Vec<Name> {
    let (blocks, before) = (
        pieces(builder, map.width(), length),
        targets.iter().flat_map(|target| atoms(&target.arrays)),
    );
    let totals = builder.repeat(blocks, before.collect(), |builder, block, totals| {
        let start = builder.binary(Operator::Multiply, block, length);
        let left = builder.binary(Operator::Subtract, map.width(), start);
        let width = builder.binary(Operator::Min, left, length);
        let mut outputs = outputs_with(builder.names, map, &[]);
        for array in outputs.iter_mut().flat_map(written_arrays) {
            let ty = builder.names.ty(*array).clone();
            *array = builder.replicate(ty.shape(), Scalar::zero(ty.element()).into());
        }
        let parts = builder.map(width, outputs, |builder, offset, _| {
            let index = builder.binary(Operator::Add, start, offset);
            builder.inline(&map.body, &[index])
        });
        totals
            .iter()
            .zip(parts)
            .map(|(total, part)| add(builder, [*total, part], &[]))
            .collect()
    });
    // A histogram's result is fresh, where a loop's may be its initial value.
    totals
        .into_iter()
        .filter_map(|total| builder.copy(total.into()).name())
        .collect()
}

fn written_arrays(output: &mut Output<Core>) -> &mut [Name] {
    if let Output::Write(target) = output {
        &mut target.arrays
    } else {
        &mut []
    }
}

/// The sum of two arrays' parts at these leading indices.
fn add(builder: &mut Builder<Core>, arrays: [Name; 2], indices: &[Atom]) -> Atom {
    let Some(&size) = builder.names.shape(arrays[0]).get(indices.len()) else {
        let terms = index_all(builder, &arrays, indices);
        return builder.scalar(Operator::Add, &terms);
    };
    builder.tabulate(size, |builder, index| {
        vec![add(builder, arrays, &[indices, &[index]].concat())]
    })[0]
        .into()
}
