//! The buffers of one call, on one thread.
//!
//! Running code refers to a buffer by the address of a [`Slot`], and counts its references there. The heap
//! owns every slot, so a call that fails leaks nothing, however its counts stand.

use crate::buffer::{Buffer, State};
use crate::control::Fallible;
use crate::view::element_count;
use arrc_values::ScalarType;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A released buffer of up to `1 << SMALL` bytes stays in its slot, for the next of its size.
const SMALL: u32 = 15;
/// A heap with more slots than this is not worth going through after each call.
const MOST_KEPT_SLOTS: usize = 16;

/// Generated code reads the public fields.
#[repr(C)]
pub struct Slot {
    /// Null until the host needs it, in a heap that [defers](Heap::deferring) that.
    pub data: *mut u8,
    /// In elements.
    pub length: u64,
    /// The buffer's [`State`].
    pub state: *const u8,
    /// Tasks count references to what they borrow, but never release the last. A spare slot has none.
    pub count: AtomicUsize,
    buffer: Option<Arc<Buffer>>,
    /// The list of spare slots that it returns to. List 0 holds those with no buffer.
    class: u32,
}

impl Slot {
    /// # Safety
    /// The word came from a heap that still exists, and its slot has a reference.
    #[inline]
    pub unsafe fn at<'a>(word: u64) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { &*address(word) }
    }

    #[inline]
    pub fn buffer(&self) -> &Arc<Buffer> {
        self.buffer
            .as_ref()
            .expect("a slot with a reference has a buffer")
    }

    #[inline]
    pub fn retain(&self) {
        self.count.fetch_add(1, Relaxed);
    }
}

#[inline]
fn address(word: u64) -> *mut Slot {
    std::ptr::with_exposed_provenance_mut(word as usize)
}

#[derive(Default)]
pub struct Heap {
    slots: Vec<NonNull<Slot>>,
    spare: [Vec<NonNull<Slot>>; SMALL as usize + 1],
    defers: bool,
    /// How many slots are not spare.
    in_use: usize,
}

// SAFETY: a heap owns its slots, and what they hold is `Send` wherever there are threads.
unsafe impl Send for Heap {}

impl Heap {
    /// A heap that gives a buffer no storage on the host until [`Self::data`] asks for it.
    pub fn deferring() -> Self {
        let mut heap = Self::default();
        heap.defers = true;
        heap
    }

    /// A buffer with unspecified contents, and one reference.
    #[inline]
    pub fn allocate(&mut self, element: ScalarType, shape: &[i64], state: State) -> Fallible<u64> {
        let length = element_count(shape, element)?;
        let class = (length * element.bytes())
            .max(16)
            .next_power_of_two()
            .trailing_zeros();
        if class > SMALL || state != State::Host {
            return self.hold(
                Arc::new(Buffer::new(length * element.bytes(), state)),
                length,
                0,
            );
        }
        let Some(mut slot) = self.spare[class as usize].pop() else {
            return self.hold(Arc::new(Buffer::on_host(1 << class)?), length, class);
        };
        self.in_use += 1;
        // SAFETY: nothing else refers to a spare slot.
        let spare = unsafe { slot.as_mut() };
        (spare.length, spare.count) = (length as u64, AtomicUsize::new(1));
        Ok(slot.as_ptr().expose_provenance() as u64)
    }

    /// A slot for a buffer from outside, with one reference.
    #[inline]
    pub fn adopt(&mut self, buffer: Arc<Buffer>, element: ScalarType) -> Fallible<u64> {
        let length = buffer.size() >> element.bytes().trailing_zeros();
        self.hold(buffer, length, 0)
    }

    #[inline]
    fn hold(&mut self, buffer: Arc<Buffer>, length: usize, class: u32) -> Fallible<u64> {
        let data = if self.defers {
            std::ptr::null_mut()
        } else {
            buffer.host()?
        };
        let (length, state, count) = (length as u64, buffer.state_address(), AtomicUsize::new(1));
        let contents = Slot {
            data,
            length,
            state,
            count,
            buffer: Some(buffer),
            class,
        };
        self.in_use += 1;
        let slot = match self.spare[0].pop() {
            Some(mut slot) => {
                // SAFETY: nothing else refers to a spare slot.
                *unsafe { slot.as_mut() } = contents;
                slot
            }
            None => *self
                .slots
                .push_mut(NonNull::from(Box::leak(Box::new(contents)))),
        };
        Ok(slot.as_ptr().expose_provenance() as u64)
    }

    /// The start of a slot's elements.
    ///
    /// # Safety
    /// As for [`Slot::at`], and if the heap defers, no other thread has the word.
    #[inline]
    pub unsafe fn data(word: u64) -> Fallible<*mut u8> {
        let slot = address(word);
        // SAFETY: the caller's promises.
        unsafe {
            if (*slot).data.is_null() {
                (*slot).data = (*slot).buffer().host()?;
            }
            Ok((*slot).data)
        }
    }

    /// Gives up every reference, so that another call can use the heap. A few small buffers stay for it.
    ///
    /// # Safety
    /// No word of this heap is used again.
    #[inline]
    pub unsafe fn clear(&mut self) {
        if self.in_use > 0 || self.slots.len() > MOST_KEPT_SLOTS {
            // SAFETY: the caller's promise.
            unsafe { self.release_all() }
        }
    }

    /// # Safety
    /// As for [`Self::clear`].
    unsafe fn release_all(&mut self) {
        if self.slots.len() > MOST_KEPT_SLOTS {
            let defers = self.defers;
            *self = Self::default();
            self.defers = defers;
        }
        for position in 0..self.slots.len() {
            let slot = self.slots[position].as_ptr();
            // SAFETY: the caller's promise, and a slot that is not spare has a count.
            unsafe {
                if *(*slot).count.get_mut() > 0 {
                    *(*slot).count.get_mut() = 1;
                    self.release(slot.expose_provenance() as u64);
                }
            }
        }
    }

    /// Gives up a reference.
    ///
    /// # Safety
    /// As for [`Slot::at`], and if this is the last reference, the word came from this heap.
    #[inline]
    pub unsafe fn release(&mut self, word: u64) {
        // SAFETY: the caller's promise.
        let count = unsafe { &Slot::at(word).count };
        if count.load(Relaxed) > 1 {
            count.fetch_sub(1, Relaxed);
            return;
        }
        // SAFETY: that was the only reference.
        let slot = unsafe { &mut *address(word) };
        if slot.class == 0
            || slot.buffer().state() != State::Host
            || Arc::strong_count(slot.buffer()) > 1
        {
            (slot.buffer, slot.class) = (None, 0);
        }
        (self.in_use, slot.count) = (self.in_use - 1, AtomicUsize::new(0));
        self.spare[slot.class as usize].push(NonNull::from(slot));
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: each came from a box, once, and no word outlives its heap.
        self.slots
            .iter()
            .for_each(|slot| drop(unsafe { Box::from_raw(slot.as_ptr()) }));
    }
}
