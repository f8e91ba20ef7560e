//! One allocation. Its storage on the host is here; a device keeps its own account of it, as a [`Residency`].

use crate::control::{Fallible, lock};
use crate::memory::Block;
use arrc_values::{Array, Mapped};
use std::any::Any;
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};

/// What a device knows of a buffer. The machine only keeps it.
#[cfg(not(target_family = "wasm"))]
pub type Residency = Box<dyn Any + Send>;
#[cfg(target_family = "wasm")]
pub type Residency = Box<dyn Any>;

/// What the host may do without asking the device. Generated code compares these as numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum State {
    /// Read and write: no device has any of it.
    Host,
    /// Read: a device has it too.
    Mirrored,
    /// Nothing has been written on either side.
    Undecided,
    /// Some of it is only on a device.
    Device,
}

impl State {
    /// The last state in which the host may do this unasked.
    pub fn last_for(writing: bool) -> Self {
        if writing { Self::Host } else { Self::Mirrored }
    }
}

/// The storage of a few numbers, which takes no allocation of its own.
#[derive(Default)]
struct Few(UnsafeCell<[u64; 8]>);

// SAFETY: it only hands its pointer out, as a block does.
unsafe impl Sync for Few {}

enum Host {
    Few(Few),
    Ready(Block),
    /// Made when the host first wants it.
    Later(OnceLock<Block>),
}

pub struct Buffer {
    /// In bytes, and a whole number of 32-bit words unless it is borrowed.
    size: usize,
    host: Host,
    state: AtomicU8,
    residency: Mutex<Option<Residency>>,
    /// The file that it borrows from, if any.
    mapped: Option<Box<Mapped>>,
}

impl From<Array> for Buffer {
    fn from(array: Array) -> Self {
        let Some(mapped) = array.mapped() else {
            return Self::from_bytes(array.into_bytes());
        };
        Self {
            mapped: Some(mapped.clone().into()),
            // SAFETY: an array in a file is aligned, and its mapping, which this keeps, neither moves nor changes.
            ..unsafe { Self::borrowed(array.bytes().as_ptr(), array.bytes().len()) }
        }
    }
}

impl Buffer {
    /// With unspecified contents.
    #[inline]
    pub fn new(bytes: usize, state: State) -> Self {
        let size = bytes.checked_next_multiple_of(4).unwrap_or(usize::MAX & !3);
        Self {
            size,
            host: Host::Later(OnceLock::new()),
            state: AtomicU8::new(state as u8),
            residency: Mutex::new(None),
            mapped: None,
        }
    }

    /// As [`Self::new`], with its storage on the host made at once, which is quicker.
    #[inline]
    pub fn on_host(bytes: usize) -> Fallible<Self> {
        let blank = Self::new(bytes, State::Host);
        let host = match blank.size <= size_of::<Few>() {
            true => Host::Few(Few::default()),
            false => Host::Ready(Block::new(blank.size)?),
        };
        Ok(Self { host, ..blank })
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        let blank = Self::new(bytes.len(), State::Host);
        Self {
            host: Host::Ready(Block::adopt(bytes, blank.size)),
            ..blank
        }
    }

    /// The application's own bytes. Whoever holds it sees that no program writes to it. Very few bytes are copied.
    ///
    /// # Safety
    /// They are aligned for the elements that are read from them, and stay valid and unchanged while this lives.
    pub unsafe fn borrowed(start: *const u8, size: usize) -> Self {
        match Block::borrowed(start, size) {
            Some(block) => Self {
                size,
                host: Host::Ready(block),
                ..Self::new(0, State::Host)
            },
            // SAFETY: the caller's promise.
            None => Self::from_bytes(unsafe { std::slice::from_raw_parts(start, size) }.to_vec()),
        }
    }

    #[inline]
    pub fn is_borrowed(&self) -> bool {
        matches!(&self.host, Host::Ready(block) if block.is_borrowed())
    }

    /// Says that the host is done with these bytes for now. Those of a file then take no memory.
    pub fn release(&self, bytes: std::ops::Range<usize>) {
        self.mapped
            .iter()
            .for_each(|mapped| mapped.release(bytes.clone()));
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The start of the host's storage, which moves only if the buffer does, has [`Self::size`] bytes and at least 8, and is
    /// aligned for its elements. Only what the [`State`] allows means anything.
    #[inline]
    pub fn host(&self) -> Fallible<*mut u8> {
        match &self.host {
            Host::Few(few) => Ok(few.0.get().cast()),
            Host::Ready(block) => Ok(block.start()),
            Host::Later(cell) => match cell.get() {
                Some(block) => Ok(block.start()),
                None => Block::new(self.size).map(|block| cell.get_or_init(|| block).start()),
            },
        }
    }

    /// The first `length` bytes of the host's storage, which is not borrowed.
    pub fn into_bytes(self, length: usize) -> Vec<u8> {
        let block = match self.host {
            Host::Few(few) => return bytemuck::bytes_of(&few.0.into_inner())[..length].to_vec(),
            Host::Ready(block) => Some(block),
            Host::Later(cell) => cell.into_inner(),
        };
        block.map_or_else(|| vec![0; length], |block| block.into_bytes(length))
    }

    #[inline]
    pub fn state(&self) -> State {
        [
            State::Host,
            State::Mirrored,
            State::Undecided,
            State::Device,
        ][usize::from(self.state.load(Ordering::Acquire) & 3)]
    }

    pub fn set_state(&self, state: State) {
        self.state.store(state as u8, Ordering::Release);
    }

    pub(crate) fn state_address(&self) -> *const u8 {
        self.state.as_ptr()
    }

    pub fn residency(&self) -> MutexGuard<'_, Option<Residency>> {
        lock(&self.residency)
    }
}
