//! A plan that is ready to run, and how values cross into it and back.

use crate::buffer::Buffer;
use crate::control::{Fallible, lock};
use crate::convention::{Convention, Lent, misfit};
use crate::counting::count_references;
use crate::heap::{Heap, Slot};
use crate::view::Value;
use arrc_plan::loops::Function;
use arrc_plan::{Entry, Plan, verify};
use arrc_values::{Failure, FailureKind};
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
    /// One for each entry point.
    conventions: Vec<Convention>,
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
        let entries = plan.entries.iter();
        Ok(Self {
            conventions: entries
                .map(|entry| Convention::of(&entry.signature))
                .collect(),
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
        let (mut words, lent) = (Vec::new(), values.iter().map(Lent::from));
        self.pass(
            heap,
            self.position(entry),
            &lent.collect::<Vec<_>>(),
            &mut words,
        )?;
        Ok(words)
    }

    /// # Safety
    /// The words are what the entry point's function gave, and their heap still exists.
    pub unsafe fn results(&self, entry: &Entry, words: &[u64]) -> Vec<Value> {
        let mut results = Vec::new();
        // SAFETY: the caller's promise.
        unsafe { self.receive(self.position(entry), words, |leaf| results.push(leaf)) };
        results
    }

    fn position(&self, entry: &Entry) -> usize {
        let position = self.plan.entries.element_offset(entry);
        position.expect("the entry point is one of this plan's")
    }

    /// As [`Self::arguments`], for the entry point at this position, into words that the caller reuses.
    #[inline]
    pub fn pass(
        &self,
        heap: &mut Heap,
        entry: usize,
        arguments: &[Lent],
        words: &mut Vec<u64>,
    ) -> Fallible {
        // With the verifier, this is what makes the words those that the function takes.
        match self.conventions[entry].pass(heap, arguments, words)? {
            true => Ok(()),
            false => Err(misfit(&self.plan.entries[entry].signature, arguments)),
        }
    }

    /// As [`Self::results`], for the entry point at this position.
    ///
    /// # Safety
    /// As for [`Self::results`].
    #[inline]
    pub unsafe fn receive(&self, entry: usize, words: &[u64], results: impl FnMut(Value)) {
        // SAFETY: the caller's promise.
        unsafe { self.conventions[entry].receive(words, results) }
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
