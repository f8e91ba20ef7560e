//! The host's memory. Large blocks are kept for reuse, because the first touch of a page costs several
//! times as much as a pass over it.

use crate::control::{Fallible, lock};
use arrc_values::{Failure, FailureKind};
use std::sync::Mutex;

/// The allocator is quick enough for blocks below this size.
const LARGE: usize = 1 << 16;
/// A block has at least this many bytes, so that an empty array has an element to load.
const LEAST: usize = 8;
/// Blocks in use and idle ones together take at most this much more than those in use ever have.
const SLACK: usize = 1 << 24;

struct Pool {
    /// The oldest first.
    idle: Vec<Vec<u8>>,
    idle_bytes: usize,
    live_bytes: usize,
    peak_bytes: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    idle: Vec::new(),
    idle_bytes: 0,
    live_bytes: 0,
    peak_bytes: 0,
});

/// Gives the blocks that no array is using back to the system.
pub fn release_idle_memory() {
    let mut pool = lock(&POOL);
    (pool.idle, pool.idle_bytes, pool.peak_bytes) = (Vec::new(), 0, pool.live_bytes);
}

/// Initialised bytes that never move. Unless they are borrowed, they are aligned for any element.
pub struct Block {
    /// Owns the bytes, which are reached only through `start`. It is empty if they are borrowed.
    bytes: Vec<u8>,
    start: *mut u8,
    pooled: bool,
}

// SAFETY: a block only hands its pointer out.
unsafe impl Send for Block {}
// SAFETY: as for `Send`.
unsafe impl Sync for Block {}

fn zeroed(size: usize) -> Fallible<Vec<u8>> {
    let mut bytes = bytemuck::allocation::try_zeroed_vec::<u8>(size).map_err(|()| {
        let message = format!(
            "There is not enough memory for an array of {} MiB.",
            size.div_ceil(1 << 20)
        );
        Failure::new(FailureKind::Limit, message)
    })?;
    prefer_huge_pages(&mut bytes);
    Ok(bytes)
}

#[cfg(target_os = "linux")]
fn prefer_huge_pages(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 1 << 21;
    let skipped = bytes.as_ptr().align_offset(HUGE_PAGE);
    if let Some(aligned) = bytes
        .get_mut(skipped..)
        .filter(|aligned| aligned.len() >= HUGE_PAGE)
    {
        // SAFETY: the range is ours, and the advice changes no contents. If it is refused, nothing is lost.
        unsafe {
            libc::madvise(
                aligned.as_mut_ptr().cast(),
                aligned.len() / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u8]) {}

impl Block {
    /// At least `size` bytes, which hold zeros or what an earlier array left.
    pub fn new(size: usize) -> Fallible<Self> {
        if size < LARGE {
            return Ok(Self::owning(zeroed(size.max(LEAST) + LEAST)?, false));
        }
        let size = size.saturating_add(LEAST);
        let mut pool = lock(&POOL);
        let fitting = pool
            .idle
            .iter()
            .enumerate()
            .filter(|(_, idle)| (size..=size.saturating_add(size / 4)).contains(&idle.len()));
        // Among equals the latest is the likeliest to be in a cache.
        let bytes = match fitting.rev().min_by_key(|(_, idle)| idle.len()) {
            Some((position, _)) => pool.take(position),
            None => {
                let wanted = pool.live_bytes.saturating_add(size);
                while wanted.saturating_add(pool.idle_bytes)
                    > pool.peak_bytes.max(wanted).saturating_add(SLACK)
                {
                    pool.take(0);
                }
                zeroed(size)?
            }
        };
        pool.live_bytes += bytes.len();
        pool.peak_bytes = pool.peak_bytes.max(pool.live_bytes);
        Ok(Self::owning(bytes, true))
    }

    /// The bytes, extended with zeros to `size`. They are copied only if they are not aligned.
    pub fn adopt(mut bytes: Vec<u8>, size: usize) -> Self {
        let (length, size) = (bytes.len(), size.max(LEAST));
        bytes.reserve_exact(size - length);
        bytes.resize(size, 0);
        if bytes.as_ptr().align_offset(LEAST) != 0 {
            bytes.reserve_exact(LEAST);
            bytes.resize(size + LEAST, 0);
            let skipped = bytes.as_ptr().align_offset(LEAST);
            bytes.copy_within(..size, skipped);
        }
        Self::owning(bytes, false)
    }

    /// Bytes that belong to someone else, if there are enough of them for a block.
    pub fn borrowed(start: *const u8, size: usize) -> Option<Self> {
        (size >= LEAST).then(|| Self {
            bytes: Vec::new(),
            start: start.cast_mut(),
            pooled: false,
        })
    }

    pub fn is_borrowed(&self) -> bool {
        self.bytes.is_empty()
    }

    fn owning(mut bytes: Vec<u8>, pooled: bool) -> Self {
        let start = bytes
            .as_mut_ptr()
            .wrapping_add(bytes.as_ptr().align_offset(LEAST));
        Self {
            bytes,
            start,
            pooled,
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    /// The first `length` bytes.
    pub fn into_bytes(mut self, length: usize) -> Vec<u8> {
        let mut bytes = std::mem::take(&mut self.bytes);
        if std::mem::take(&mut self.pooled) {
            lock(&POOL).live_bytes -= bytes.len();
        }
        bytes.drain(..self.start.addr() - bytes.as_ptr().addr());
        bytes.truncate(length);
        bytes
    }
}

impl Pool {
    fn take(&mut self, position: usize) -> Vec<u8> {
        let bytes = self.idle.remove(position);
        self.idle_bytes -= bytes.len();
        bytes
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.pooled {
            let mut pool = lock(&POOL);
            pool.live_bytes -= self.bytes.len();
            pool.idle_bytes += self.bytes.len();
            pool.idle.push(std::mem::take(&mut self.bytes));
        }
    }
}
