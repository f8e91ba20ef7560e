//! How a kernel's traces reach the host: through two arrays of `u32`s, which start as zeros.
//!
//! The first has the counts [`REACHED`] and [`TAKEN`]. The second has [`WORDS`] words for records, one after another.
//! A record is the number of its trace, from 1; the point that reached it; and for each leaf, its extents and then its
//! elements' bits, with the low word first.

use arrc_values::{Array, Caption, Scalar, ScalarType};
use std::collections::BinaryHeap;

/// How often a trace has been reached.
pub const REACHED: usize = 0;
/// How many words threads have asked for.
pub const TAKEN: usize = 1;
pub const WORDS: u32 = 1 << 18;
/// No more of one launch's traces are printed.
pub const MOST_LINES: usize = 1000;

/// A kernel's trace, with the element type and rank of each leaf.
pub type Trace = (Caption, Vec<(ScalarType, usize)>);

pub fn words_for(element: ScalarType) -> usize {
    element.bytes().div_ceil(4)
}

/// The first records that are whole, in the order of their points.
pub fn read<'a>(traces: &'a [Trace], mut words: &[u32]) -> Vec<(&'a Caption, Vec<Array>)> {
    let record = || {
        let head = words.split_off(..2)?;
        let (caption, leaves) = traces.get((head[0] as usize).checked_sub(1)?)?;
        let leaves = leaves.iter().map(|&own| leaf(own, &mut words));
        Some((head[1], (caption, leaves.collect::<Option<_>>()?)))
    };
    let records: Vec<_> = std::iter::from_fn(record).collect();
    let order: BinaryHeap<_> = records.iter().map(|record| record.0).zip(0..).collect();
    let first = order.into_sorted_vec().into_iter().take(MOST_LINES);
    first
        .map(|(_, position): (_, usize)| records[position].1.clone())
        .collect()
}

fn leaf((element, rank): (ScalarType, usize), words: &mut &[u32]) -> Option<Array> {
    let extents = words.split_off(..rank)?.iter();
    let shape: Vec<usize> = extents.map(|&extent| extent as usize).collect();
    let (width, each) = (element.bytes(), words_for(element));
    let count = Array::size_in_bytes(element, &shape)? / width;
    let bytes = |own: &[u32]| {
        let bits = (own.iter().rev()).fold(0, |bits, &word| bits << 32 | u64::from(word));
        let bits = Scalar::from_bits(element, bits).bits();
        bits.to_le_bytes().into_iter().take(width)
    };
    let elements = words.split_off(..count.checked_mul(each)?)?.chunks(each);
    Array::new(element, shape, elements.flat_map(bytes).collect())
}
