//! Reuses device buffers. Commands run in order, so a buffer may be handed out again as soon as the host
//! has recorded its last use.

use crate::device::{Device, Loss};
use crate::support::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

/// Free buffers beyond this many bytes go back to the driver.
const MOST_IDLE_BYTES: u64 = 1 << 30;

#[derive(Default)]
pub struct Pool {
    free: BTreeMap<u64, Vec<wgpu::Buffer>>,
    idle_bytes: u64,
    held_bytes: u64,
    pub peak_bytes: u64,
    /// Whether a buffer has been let go, which a cached bind group would keep alive.
    pub shrunk: bool,
}

impl Pool {
    /// Eight sizes to each doubling waste at most an eighth. Rounding passes none of the device's limits.
    pub fn size_for(bytes: u64, device: &Device) -> u64 {
        let limit = if bytes <= device.largest_binding() {
            device.largest_binding()
        } else {
            device.largest_buffer()
        };
        bytes
            .max(1)
            .next_multiple_of((bytes.next_power_of_two() / 16).max(256))
            .min(limit)
    }

    pub fn reuse(&mut self, size: u64) -> Option<wgpu::Buffer> {
        self.free
            .get_mut(&size)?
            .pop()
            .inspect(|_| self.idle_bytes -= size)
    }

    /// Counts a new buffer.
    pub fn adopt(&mut self, size: u64) {
        self.held_bytes += size;
        self.peak_bytes = self.peak_bytes.max(self.held_bytes);
    }

    pub fn is_hoarding(&self) -> bool {
        self.idle_bytes > MOST_IDLE_BYTES
    }

    /// Frees the idle buffers, whose commands must all have been submitted. In a browser, merely dropping one
    /// would leave it to the garbage collector.
    pub fn shrink(&mut self) {
        std::mem::take(&mut self.free)
            .into_values()
            .flatten()
            .for_each(|buffer| buffer.destroy());
        self.held_bytes -= std::mem::take(&mut self.idle_bytes);
        self.shrunk = true;
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shrink();
    }
}

/// A buffer that returns to its pool when dropped.
pub struct Pooled {
    pub buffer: wgpu::Buffer,
    /// Of the device that has the buffer.
    pub loss: Loss,
    /// There is none if the application has the buffer too.
    pool: Option<Weak<Mutex<Pool>>>,
}

impl Pooled {
    pub fn new(buffer: wgpu::Buffer, pool: &Arc<Mutex<Pool>>, device: &Device) -> Self {
        Self {
            buffer,
            loss: device.loss.clone(),
            pool: Some(Arc::downgrade(pool)),
        }
    }

    /// The application's own buffer, which no pool will reuse.
    pub fn borrowed(buffer: wgpu::Buffer) -> Self {
        Self {
            buffer,
            loss: Loss::default(),
            pool: None,
        }
    }

    /// Takes the buffer out of circulation, for the application to keep.
    pub fn detach(&mut self) -> wgpu::Buffer {
        if let Some(pool) = self.pool.take().and_then(|pool| pool.upgrade()) {
            let mut pool = lock(&pool);
            pool.held_bytes -= self.buffer.size();
            pool.shrunk = true;
        }
        self.buffer.clone()
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        match self.pool.as_ref().map(Weak::upgrade) {
            Some(Some(pool)) => {
                let mut pool = lock(&pool);
                pool.idle_bytes += self.buffer.size();
                pool.free
                    .entry(self.buffer.size())
                    .or_default()
                    .push(self.buffer.clone());
            }
            // Its program has gone. A value outlives every call that it is passed to, so no command waits for it.
            Some(None) => self.buffer.destroy(),
            None => {}
        }
    }
}
