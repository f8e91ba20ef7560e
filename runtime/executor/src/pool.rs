//! Reuses device buffers. Commands run in order, so a buffer may be handed out again as soon as the host
//! has recorded its last use.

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

/// A buffer that returns to its pool when dropped.
pub struct Pooled {
    pub buffer: wgpu::Buffer,
    pool: Weak<Mutex<Pool>>,
}

impl Pooled {
    /// A buffer of at least `bytes`, and at most `limit`.
    pub fn take(pool: &Arc<Mutex<Pool>>, bytes: u64, limit: u64, create: impl FnOnce(u64) -> wgpu::Buffer) -> Self {
        // Eight sizes to each doubling waste at most an eighth.
        let size = bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).max(256)).min(limit);
        let mut inner = lock(pool);
        let buffer = match inner.free.get_mut(&size).and_then(Vec::pop) {
            Some(buffer) => {
                inner.idle_bytes -= size;
                buffer
            }
            None => {
                if inner.idle_bytes > MOST_IDLE_BYTES {
                    inner.shrink();
                }
                inner.held_bytes += size;
                inner.peak_bytes = inner.peak_bytes.max(inner.held_bytes);
                create(size)
            }
        };
        Self { buffer, pool: Arc::downgrade(pool) }
    }

    /// The application's own buffer, which no pool will reuse.
    pub fn borrowed(buffer: wgpu::Buffer) -> Self {
        Self { buffer, pool: Weak::new() }
    }

    /// Takes the buffer out of circulation, for the application to keep.
    pub fn detach(&mut self) -> wgpu::Buffer {
        if let Some(pool) = std::mem::take(&mut self.pool).upgrade() {
            let mut pool = lock(&pool);
            pool.held_bytes -= self.buffer.size();
            pool.shrunk = true;
        }
        self.buffer.clone()
    }
}

impl Pool {
    pub fn shrink(&mut self) {
        self.free.clear();
        self.held_bytes -= std::mem::take(&mut self.idle_bytes);
        self.shrunk = true;
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade() {
            let mut pool = lock(&pool);
            pool.idle_bytes += self.buffer.size();
            pool.free.entry(self.buffer.size()).or_default().push(self.buffer.clone());
        }
    }
}
