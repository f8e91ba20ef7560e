//! Proof that submissions ran. A driver may drop work and report it as done, as Metal's does when its watchdog
//! ends a command buffer. So the last command of each submission writes that submission's serial number to a
//! place of its own, and the host reads those back with every result.

use crate::command::Command;
use wgpu::Buffer;

pub struct Receipts {
    pub buffer: Buffer,
    /// The serial number of the last submission that was checked.
    checked: u32,
    /// How many submissions have followed that one.
    pub outstanding: usize,
}

impl Receipts {
    pub const FIRST_BYTES: u64 = 1 << 9;

    pub fn new(buffer: Buffer) -> Self {
        Self {
            buffer,
            checked: 0,
            outstanding: 0,
        }
    }

    /// The size of the buffer that the next receipt needs, if this one is full.
    pub fn outgrown(&self) -> Option<u64> {
        (4 * self.outstanding as u64 == self.buffer.size()).then(|| 2 * self.buffer.size())
    }

    pub fn move_to(&mut self, larger: Buffer) -> Command {
        let from = std::mem::replace(&mut self.buffer, larger);
        Command::Copy {
            range: 0..from.size(),
            from,
            start: 0,
            to: self.buffer.clone(),
        }
    }

    /// The command that ends a submission. Its serial number joins the `contents` that are bound for the `ring`.
    pub fn issue(&mut self, ring: &Buffer, contents: &mut Vec<u8>) -> Command {
        let (start, place) = (contents.len() as u64, 4 * self.outstanding as u64);
        self.outstanding += 1;
        contents.extend(
            self.checked
                .wrapping_add(self.outstanding as u32)
                .to_le_bytes(),
        );
        Command::Copy {
            from: ring.clone(),
            start,
            to: self.buffer.clone(),
            range: place..place + 4,
        }
    }

    /// Copies the outstanding receipts to where the host can read them.
    pub fn collect(&self, staging: &Buffer, place: u64) -> Command {
        let range = place..place + 4 * self.outstanding as u64;
        Command::Copy {
            from: self.buffer.clone(),
            start: 0,
            to: staging.clone(),
            range,
        }
    }

    /// Whether what was collected shows that every outstanding submission ran to its end.
    pub fn check(&mut self, collected: &[u32]) -> bool {
        let (before, count) = (self.checked, std::mem::take(&mut self.outstanding) as u32);
        self.checked = before.wrapping_add(count);
        collected
            .iter()
            .copied()
            .eq((1..=count).map(|number| before.wrapping_add(number)))
    }
}
