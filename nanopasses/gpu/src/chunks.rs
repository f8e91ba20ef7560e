//! A long dimension as chunks of one length, of which the last may be cut short.

use crate::{rewrite::*, tuning::Tuning};
use arrc_ir::*;

/// How many elements a thread of a GPU should combine before it cooperates with others.
pub const ELEMENTS_PER_THREAD: i64 = 8;
/// The same for a thread that has a chunk of its own.
pub const SHORTEST_CHUNK: i64 = 64;

/// Cuts `width` into about `count` chunks, and gives their number, which is at least 1, and their length.
pub fn cut<L: Language>(
    builder: &mut Builder<L>,
    tuning: &Tuning,
    width: Atom,
    count: Atom,
) -> (Atom, Atom) {
    let mut length = pieces(builder, width, count);
    if !tuning.for_gpu() {
        // Threads that run together must not lie a power of two apart, or they share cache sets.
        let (long, staggered) = (
            builder.binary(Operator::LessEqual, 1 << 10, length),
            builder.binary(Operator::Or, length, 16),
        );
        length = builder.select(long, staggered, length);
    }
    // Rounding the length up can leave the last chunks empty.
    let divisor = builder.binary(Operator::Max, length, 1);
    let needed = pieces(builder, width, divisor);
    let fits = builder.binary(Operator::Less, width, SIZE_LIMIT - (1 << 16));
    let message = vec![
        MessagePart::Text(TOO_WIDE.into()),
        MessagePart::Value(width),
    ];
    let token = builder.check_of_kind(CheckKind::Limit, fits, message);
    (
        builder.guarded(&[token], |builder| builder.binary(Operator::Max, needed, 1)),
        length,
    )
}

/// The elements that one thread takes. The arithmetic is 32-bit, as the width was checked to be.
#[derive(Clone, Copy)]
pub struct Share {
    start: Atom,
    stride: Atom,
    /// How many there are, as a size.
    pub length: Atom,
}

pub fn narrow<L: Language, const N: usize>(
    builder: &mut Builder<L>,
    sizes: [Atom; N],
) -> [Atom; N] {
    sizes.map(|size| builder.unary(Operator::Convert(ScalarType::I32), size))
}

impl Share {
    /// What lies below `width` of one chunk.
    pub fn chunk<L: Language>(
        builder: &mut Builder<L>,
        chunk: Atom,
        length: Atom,
        width: Atom,
    ) -> Self {
        let [chunk, length, width, stride] = narrow(builder, [chunk, length, width, 1.into()]);
        let start = builder.binary(Operator::Multiply, chunk, length);
        let left = builder.binary(Operator::Subtract, width, start);
        let length = builder.binary(Operator::Min, left, length);
        Self {
            start,
            stride,
            length: as_size(builder, length),
        }
    }

    /// For work that may be done in any order: the threads of a workgroup pool their chunks, and take the
    /// elements in turn, so that neighbouring threads read neighbouring addresses.
    pub fn interleaved<L: Language>(
        builder: &mut Builder<L>,
        tuning: &Tuning,
        chunk: Atom,
        (count, length): (Atom, Atom),
        width: Atom,
    ) -> Self {
        use Operator::*;
        let threads = i64::from(tuning.looping_workgroup).into();
        let [chunk, count, length, width, threads] =
            narrow(builder, [chunk, count, length, width, threads]);
        let lane = builder.binary(Remainder, chunk, threads);
        let first = builder.binary(Subtract, chunk, lane);
        let later = builder.binary(Subtract, count, first);
        let (stride, base) = (
            builder.binary(Min, later, threads),
            builder.binary(Multiply, first, length),
        );
        let start = builder.binary(Add, base, lane);
        let left = builder.binary(Subtract, width, start);
        let turns = pieces(builder, left, stride);
        let length = builder.binary(Min, turns, length);
        Self {
            start,
            stride,
            length: as_size(builder, length),
        }
    }

    /// The index of one of the elements.
    pub fn at<L: Language>(self, builder: &mut Builder<L>, offset: Atom) -> Atom {
        let [offset] = narrow(builder, [offset]);
        let index = along(builder, self.start, offset, self.stride);
        as_size(builder, index)
    }
}

/// An index, or if it is past the end, the last.
pub fn clamped<L: Language>(builder: &mut Builder<L>, index: Atom, width: Atom) -> Atom {
    let [index, width, one] = narrow(builder, [index, width, 1.into()]);
    let last = builder.binary(Operator::Subtract, width, one);
    let index = builder.binary(Operator::Min, index, last);
    as_size(builder, index)
}

fn as_size<L: Language>(builder: &mut Builder<L>, value: Atom) -> Atom {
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
