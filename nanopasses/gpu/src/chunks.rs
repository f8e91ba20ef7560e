//! A long dimension as chunks of one length, of which the last may be cut short.

use crate::{Tuning, rewrite::*};
use arrc_ir::*;

/// How many elements a thread of a GPU should combine before it cooperates with others.
pub const ELEMENTS_PER_THREAD: i64 = 8;
/// The same for a thread that has a chunk of its own.
pub const SHORTEST_CHUNK: i64 = 64;

/// Cuts `width` into about `count` chunks, and gives their number, which is at least 1, and their length.
pub fn cut<L: Language>(builder: &mut Builder<L>, tuning: &Tuning, width: Atom, count: Atom) -> (Atom, Atom) {
    let mut length = pieces(builder, width, count);
    if !tuning.for_gpu() {
        // Threads that run together must not lie a power of two apart, or they share cache sets.
        let (long, staggered) =
            (builder.binary(Operator::LessEqual, 1 << 10, length), builder.binary(Operator::Or, length, 16));
        length = builder.select(long, staggered, length);
    }
    // Rounding the length up can leave the last chunks empty.
    let divisor = builder.binary(Operator::Max, length, 1);
    let needed = pieces(builder, width, divisor);
    let fits = builder.binary(Operator::Less, width, SIZE_LIMIT - (1 << 16));
    let token = builder.check(fits, vec![MessagePart::Text(TOO_WIDE.into()), MessagePart::Value(width)]);
    (builder.guarded(&[token], |builder| builder.binary(Operator::Max, needed, 1)), length)
}

/// Where a chunk starts, as an `i32`, and how many of its elements lie below `width`.
pub fn chunk_at<L: Language>(builder: &mut Builder<L>, chunk: Atom, length: Atom, width: Atom) -> (Atom, Atom) {
    let [chunk, length, width] =
        [chunk, length, width].map(|size| builder.unary(Operator::Convert(ScalarType::I32), size));
    let start = builder.binary(Operator::Multiply, chunk, length);
    let left = builder.binary(Operator::Subtract, width, start);
    let length = builder.binary(Operator::Min, left, length);
    (start, as_size(builder, length))
}

/// The index of the element at `offset` in a chunk. The arithmetic is 32-bit, as the width was checked to be.
pub fn position<L: Language>(builder: &mut Builder<L>, start: Atom, offset: Atom) -> Atom {
    let offset = builder.unary(Operator::Convert(ScalarType::I32), offset);
    let sum = builder.binary(Operator::Add, start, offset);
    as_size(builder, sum)
}

pub fn as_size<L: Language>(builder: &mut Builder<L>, value: Atom) -> Atom {
    let value = builder.binary(Operator::Max, value, Scalar::zero(ScalarType::I32));
    builder.unary(Operator::Convert(ScalarType::I64), value)
}

/// The combination of everything before a chunk, which is the last of `indices`. `carries` has the inclusive
/// prefixes at the ends of the chunks.
pub fn carry_into<L: Language>(
    builder: &mut Builder<L>,
    monoid: &Monoid<L>,
    carries: &[Name],
    indices: &[Atom],
) -> Vec<Atom> {
    let (segment, chunk) = (&indices[..indices.len() - 1], indices[indices.len() - 1]);
    let first = builder.binary(Operator::Equal, chunk, 0);
    atoms(&builder.branch(
        first,
        |_| monoid.neutral.clone(),
        |builder| {
            let previous = builder.binary(Operator::Subtract, chunk, 1);
            index_all(builder, carries, &[segment, &[previous]].concat())
        },
    ))
}
