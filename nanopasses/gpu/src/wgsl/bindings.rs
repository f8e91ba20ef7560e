//! Assigns a kernel's arrays to storage bindings, of which a device may have as few as eight.

use crate::imperative::*;
use arrc_plan::{ArrayArgument, header};

pub struct Bindings {
    uses: Vec<Use>,
    pub slots: Vec<Use>,
    /// The slots that are bound again as vectors, as far as there are bindings to spare.
    pub vector_slots: Vec<u32>,
    pub arguments: Vec<ArrayArgument>,
    /// For each device memory its slot, and the word of the parameters that holds its offset.
    pub memories: Vec<Option<(usize, usize)>>,
    /// The first word of each scalar.
    pub scalars: Vec<usize>,
    pub words: usize,
}

impl Bindings {
    pub fn is_atomic_in_workgroup(&self, kernel: &Kernel, memory: usize) -> bool {
        let Memory { element, space } = kernel.memories[memory];
        matches!(space, Space::Workgroup { .. })
            && element.bytes() == 4
            && self.uses[memory] == Use::Atomic
    }

    pub fn assign(kernel: &Kernel, available: usize) -> Self {
        let uses = kernel.uses();
        let device = || {
            kernel
                .memories
                .iter()
                .zip(&uses)
                .filter(|(memory, _)| matches!(memory.space, Space::Device { .. }))
        };
        let read = device().filter(|(_, used)| **used == Use::Read).count();
        // Sharing a slot costs a copy in, and for a written array also a copy out, so those get their own first.
        let for_writing = (device().count() - read).min(available - read.min(1));
        let for_reading = read.min(available - for_writing);
        let mut bindings = Self {
            uses: uses.clone(),
            slots: vec![Use::Read; for_writing + for_reading],
            vector_slots: Vec::new(),
            arguments: Vec::new(),
            memories: Vec::new(),
            scalars: Vec::new(),
            words: header::WORDS,
        };
        for ty in &kernel.scalars {
            bindings.scalars.push(bindings.words);
            bindings.words += ty.bytes().div_ceil(4);
        }
        let (mut reading, mut writing) = (0, 0);
        for (memory, used) in kernel.memories.iter().zip(uses.iter().copied()) {
            let Space::Device { rank } = memory.space else {
                bindings.memories.push(None);
                continue;
            };
            let (first, count, taken) = if used == Use::Read {
                (0, for_reading, &mut reading)
            } else {
                (for_reading, for_writing, &mut writing)
            };
            let slot = first + *taken % count;
            *taken += 1;
            bindings.slots[slot] = bindings.slots[slot].max(used);
            bindings.arguments.push(ArrayArgument {
                element: memory.element,
                slot: slot as u32,
                access: used.access(),
            });
            bindings.memories.push(Some((slot, bindings.words)));
            bindings.words += 1 + rank;
        }
        for_each_step(&kernel.body, &mut |step| {
            if let Step::LoadFour { memory, .. } = step
                && let Some((slot, _)) = bindings.memories[memory.0 as usize]
                && !bindings.vector_slots.contains(&(slot as u32))
            {
                bindings.vector_slots.push(slot as u32);
            }
        });
        bindings
            .vector_slots
            .truncate(available - bindings.slots.len());
        bindings
    }
}
