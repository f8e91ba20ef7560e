//! What a kernel does to each of its memories.

use super::tree::*;
use arrc_plan::Access;

/// What a kernel does to a memory, in increasing order of what that asks of its binding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Read,
    Write,
    Atomic,
}

impl Use {
    pub fn access(self) -> Access {
        if self == Self::Read {
            Access::Read
        } else {
            Access::ReadWrite
        }
    }
}

impl Kernel {
    pub fn uses(&self) -> Vec<Use> {
        let mut uses = vec![Use::Read; self.memories.len()];
        for_each_step(&self.body, &mut |step| {
            let (memory, used) = match step {
                // An element that is narrower than a word shares it with its neighbours.
                Step::Store { memory, .. } => (
                    memory,
                    if self.memory(*memory).element.bytes() < 4 {
                        Use::Atomic
                    } else {
                        Use::Write
                    },
                ),
                Step::Atomic { memory, .. }
                | Step::Exchange { memory, .. }
                | Step::Define(_, Source::Fetch { memory, .. }) => (memory, Use::Atomic),
                _ => return,
            };
            uses[memory.0 as usize] = uses[memory.0 as usize].max(used);
        });
        uses
    }
}
