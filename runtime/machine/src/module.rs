//! A plan that is ready to run, and how values cross into it and back.

use crate::buffer::Buffer;
use crate::control::{Fallible, lock};
use crate::counting::count_references;
use crate::heap::{Heap, Slot};
use crate::routines::view;
use crate::view::Value;
use arrc_plan::loops::Function;
use arrc_plan::{Entry, Plan, verify};
use arrc_values::{Failure, FailureKind, Scalar};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

/// One result of a constant.
enum Kept {
    Bits(u64),
    Buffer(Arc<Buffer>, arrc_values::ScalarType),
}

pub struct Module {
    plan: Arc<Plan>,
    functions: Vec<Function>,
    constants: Mutex<FxHashMap<u32, Vec<Kept>>>,
}

impl Module {
    pub fn new(plan: Arc<Plan>) -> Fallible<Self> {
        verify(&plan).map_err(|fault| {
            Failure::new(
                FailureKind::Internal,
                format!("The plan is damaged: {fault}."),
            )
        })?;
        let functions = plan
            .functions
            .iter()
            .cloned()
            .map(count_references)
            .collect();
        Ok(Self {
            plan,
            functions,
            constants: Mutex::default(),
        })
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    /// The plan's functions, verified, and with their references counted.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The words that an entry point's function takes. The arrays are row-major.
    pub fn arguments(
        &self,
        heap: &mut Heap,
        entry: &Entry,
        values: &[Value],
    ) -> Fallible<Vec<u64>> {
        let (mut words, mut leaves) = (Vec::new(), Vec::new());
        for value in values {
            match value {
                Value::Scalar(scalar) => {
                    words.push(scalar.bits());
                    leaves.push((scalar.ty(), Vec::new(), Some(scalar.bits() as i64)));
                }
                Value::Array(array) if !array.axes.is_empty() => {
                    words.extend(array.axes.iter().map(|axis| axis.extent as u64));
                    words.extend([
                        heap.adopt(array.buffer.clone(), array.element)?,
                        array.offset as u64,
                    ]);
                    words.extend(
                        array
                            .clone()
                            .with_shape(&array.shape())
                            .axes
                            .iter()
                            .map(|axis| axis.stride as u64),
                    );
                    leaves.push((
                        array.element,
                        array.axes.iter().map(|axis| axis.extent as usize).collect(),
                        None,
                    ));
                }
                Value::Array(_) => {
                    return Err(Failure::new(
                        FailureKind::Usage,
                        "An array needs a dimension.",
                    ));
                }
            }
        }
        // With the verifier, this is what makes the words those that the function takes.
        entry.signature.check_shapes(&leaves)?;
        Ok(words)
    }

    /// # Safety
    /// The words are what the entry point's function gave, and their heap still exists.
    pub unsafe fn results(&self, entry: &Entry, mut words: &[u64]) -> Vec<Value> {
        let value = |leaf: arrc_values::Leaf| {
            let rank = leaf.sizes.len();
            let (own, rest) = words.split_at(if rank == 0 { 1 } else { 2 + 2 * rank });
            words = rest;
            if rank == 0 {
                return Value::Scalar(Scalar::from_bits(leaf.element, own[0]));
            }
            let axes = (0..rank).flat_map(|dimension| [own[dimension], own[rank + 2 + dimension]]);
            let array: Vec<u64> = own[rank..rank + 2].iter().copied().chain(axes).collect();
            // SAFETY: the caller's promise, and the verifier's that the results fit the signature.
            Value::Array(unsafe { view(&array, leaf.element, rank) })
        };
        entry
            .signature
            .result
            .leaves()
            .into_iter()
            .map(value)
            .collect()
    }

    /// Fills in the results of a constant, if it has run.
    pub fn recall(&self, heap: &mut Heap, function: u32, results: &mut [u64]) -> Fallible<bool> {
        let constants = lock(&self.constants);
        let Some(kept) = constants.get(&function) else {
            return Ok(false);
        };
        for (result, kept) in results.iter_mut().zip(kept) {
            *result = match kept {
                Kept::Bits(bits) => *bits,
                Kept::Buffer(buffer, element) => heap.adopt(buffer.clone(), *element)?,
            };
        }
        Ok(true)
    }

    /// # Safety
    /// The words are what the function gave, and their heap still exists.
    pub unsafe fn remember(&self, function: u32, results: &[u64]) {
        let Function { types, body, .. } = &self.functions[function as usize];
        let kept = body
            .results
            .iter()
            .zip(results)
            .map(|(result, &word)| match result.ty(types) {
                // SAFETY: the caller's promise.
                ty if ty.is_buffer() => {
                    Kept::Buffer(unsafe { Slot::at(word) }.buffer().clone(), ty.element())
                }
                _ => Kept::Bits(word),
            });
        lock(&self.constants).insert(function, kept.collect());
    }

    /// After a device has failed, what the constants hold cannot be trusted.
    pub fn forget_constants(&self) {
        lock(&self.constants).clear();
    }
}
