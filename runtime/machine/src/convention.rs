//! How an entry point's values become words, and back. It is worked out once from the signature, so that a call
//! which fits allocates nothing.

use crate::control::Fallible;
use crate::heap::Heap;
use crate::routines::result;
use crate::view::{Axis, Value, View};
use arrc_values::{Failure, FailureKind, Leaf, Scalar, ScalarType, Signature, Size};
use std::collections::BTreeMap;

/// One flat leaf of an argument, which the caller keeps.
#[derive(Clone, Copy)]
pub enum Lent<'a> {
    Scalar(Scalar),
    Array(&'a View),
}

impl<'a> From<&'a Value> for Lent<'a> {
    #[inline]
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Scalar(scalar) => Self::Scalar(*scalar),
            Value::Array(view) => Self::Array(view),
        }
    }
}

impl From<Scalar> for Lent<'_> {
    #[inline]
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl From<Lent<'_>> for Value {
    fn from(lent: Lent) -> Self {
        match lent {
            Lent::Scalar(scalar) => Self::Scalar(scalar),
            Lent::Array(view) => Self::Array(view.clone()),
        }
    }
}

pub struct Convention {
    /// The element type and rank of each leaf.
    parameters: Vec<(ScalarType, usize)>,
    results: Vec<(ScalarType, usize)>,
    /// The words that must equal an earlier one, and those that must have a given value.
    repeats: Vec<[usize; 2]>,
    constants: Vec<(usize, u64)>,
}

#[inline]
fn width(rank: usize) -> usize {
    if rank == 0 { 1 } else { 2 + 2 * rank }
}

impl Convention {
    pub fn of(signature: &Signature) -> Self {
        let outline = |leaves: Vec<Leaf>| {
            let leaves = leaves.iter();
            leaves
                .map(|leaf| (leaf.element, leaf.sizes.len()))
                .collect()
        };
        let (mut repeats, mut constants) = (Vec::new(), Vec::new());
        let (mut firsts, mut start) = (BTreeMap::new(), 0);
        for parameter in &signature.parameters {
            let is_size =
                parameter.ty.primitive() == Some((ScalarType::I64, 0)) && parameter.name != "_";
            for leaf in parameter.ty.leaves() {
                let own = is_size.then(|| Size::Named(parameter.name.clone()));
                let rank = leaf.sizes.len();
                for (size, word) in leaf.sizes.into_iter().chain(own).zip(start..) {
                    match size {
                        Size::Any => {}
                        Size::Constant(extent) => constants.push((word, extent)),
                        Size::Named(name) => match *firsts.entry(name).or_insert(word) {
                            first if first == word => {}
                            first => repeats.push([word, first]),
                        },
                    }
                }
                start += width(rank);
            }
        }
        Self {
            parameters: outline(signature.parameter_leaves()),
            results: outline(signature.result.leaves()),
            repeats,
            constants,
        }
    }

    /// Replaces `words` by those that the function takes, and tells whether the row-major arguments fit.
    #[inline]
    pub fn pass(
        &self,
        heap: &mut Heap,
        arguments: &[Lent],
        words: &mut Vec<u64>,
    ) -> Fallible<bool> {
        words.clear();
        for (argument, &wanted) in arguments.iter().zip(&self.parameters) {
            match argument {
                Lent::Scalar(scalar) if (scalar.ty(), 0) == wanted => words.push(scalar.bits()),
                Lent::Array(array)
                    if (array.element, array.axes.len()) == wanted && wanted.1 > 0 =>
                {
                    (array.axes.iter()).for_each(|axis| words.push(axis.extent as u64));
                    words.push(heap.adopt(array.buffer.clone(), array.element)?);
                    words.push(array.offset as u64);
                    for inner in 1..=wanted.1 {
                        let times = |stride: u64, axis: &Axis| {
                            stride.wrapping_mul(axis.extent.max(0) as u64)
                        };
                        words.push(array.axes[inner..].iter().fold(1, times));
                    }
                }
                _ => return Ok(false),
            }
        }
        Ok(arguments.len() == self.parameters.len()
            && (self.repeats.iter()).all(|&[word, first]| words[word] == words[first])
            && (self.constants.iter()).all(|&(word, extent)| words[word] == extent))
    }

    /// Hands the results on one by one.
    ///
    /// # Safety
    /// The words are what the function gave, and their heap still exists.
    #[inline]
    pub unsafe fn receive(&self, mut words: &[u64], mut results: impl FnMut(Value)) {
        for &(element, rank) in &self.results {
            let (own, rest) = words.split_at(width(rank));
            words = rest;
            if rank == 0 {
                results(Value::Scalar(Scalar::from_bits(element, own[0])));
                continue;
            }
            // SAFETY: the caller's promise, and the verifier's that the results fit the signature.
            results(Value::Array(unsafe { result(own, element, rank) }));
        }
    }
}

/// Why arguments do not fit.
#[cold]
pub fn misfit(signature: &Signature, arguments: &[Lent]) -> Failure {
    let describe = |argument: &Lent| match argument {
        Lent::Scalar(scalar) => (scalar.ty(), Vec::new(), Some(scalar.bits() as i64)),
        Lent::Array(array) => {
            let shape = array.axes.iter().map(|axis| axis.extent as usize);
            (array.element, shape.collect(), None)
        }
    };
    let complaint = signature.check_shapes(&arguments.iter().map(describe).collect::<Vec<_>>());
    complaint
        .err()
        .unwrap_or_else(|| Failure::new(FailureKind::Usage, "An array needs a dimension."))
}
