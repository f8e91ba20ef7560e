//! A buffer's residency on a device, and which side has the truth about each page of it.
//!
//! Coherence is by page, so a host loop over an array costs a few transfers rather than one for each
//! element, and one element of a large array costs one page.

use crate::batch::{Batch, PIECE_BYTES};
use crate::pool::Pooled;
use crate::support::Fallible;
use arrc_machine::{Buffer, State, View};
use arrc_values::{Failure, FailureKind};
use std::ops::Range;
use std::sync::MutexGuard;

const PAGE: usize = 1 << 14;
/// This many writes after a kernel go straight to the device, before it seems worth fetching pages.
const MOST_DIRECT_WRITES: u32 = 16;
/// After this many more, the host takes the whole buffer if it has it, and so stops asking.
const MOST_SHARED_WRITES: u32 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Page {
    /// Only the device has it.
    Device,
    Both,
    /// Only the host has it.
    Host,
}

struct Residency {
    device: Pooled,
    pages: Vec<Page>,
    /// Whether any page is only on the host.
    dirty: bool,
    /// How often the host has had to fetch, and has written, since a kernel last wrote.
    fetches: u32,
    writes: u32,
}

/// A buffer, locked.
pub struct Storage<'a> {
    view: &'a View,
    buffer: &'a Buffer,
    kept: MutexGuard<'a, Option<arrc_machine::Residency>>,
}

fn pages(bytes: &Range<usize>) -> Range<usize> {
    bytes.start / PAGE..bytes.end.div_ceil(PAGE)
}

/// The refusal of an array that is past what "this adapter has".
pub fn too_large_for(array: &View, limit: &str) -> Failure {
    let shape: String = array
        .shape()
        .iter()
        .map(|extent| format!("[{extent}]"))
        .collect();
    let (element, size) = (array.element, array.buffer.size().div_ceil(1 << 20));
    let message = format!(
        "An array of type {shape}{element} needs {size} MiB, and this adapter has {limit}. With `--backend auto` or \
         `cpu`, the only limit is memory."
    );
    Failure::new(FailureKind::Limit, message)
}

impl<'a> Storage<'a> {
    pub fn of(view: &'a View) -> Self {
        Self {
            buffer: &view.buffer,
            view,
            kept: view.buffer.residency(),
        }
    }

    fn residency(&mut self) -> Option<&mut Residency> {
        self.kept.as_mut()?.downcast_mut()
    }

    /// Gives it a buffer on the device, which is as yet ahead of the host only if nothing was written there.
    pub fn attach(&mut self, device: Pooled) {
        let (page, state) = if self.buffer.state() == State::Host {
            (Page::Host, State::Mirrored)
        } else {
            (Page::Device, State::Device)
        };
        let pages = vec![page; self.buffer.size().div_ceil(PAGE)];
        *self.kept = Some(Box::new(Residency {
            device,
            pages,
            dirty: page == Page::Host,
            fetches: 0,
            writes: 0,
        }));
        self.buffer.set_state(state);
    }

    /// Whether the host can use these bytes without waiting.
    pub fn is_on_host(&mut self, bytes: &Range<usize>) -> bool {
        self.residency()
            .is_none_or(|own| !own.pages[pages(bytes)].contains(&Page::Device))
    }

    /// Notes that the host will read, or write, within `bytes`, which are on the host.
    pub fn used_on_host(&mut self, bytes: &Range<usize>, writing: bool) {
        let (is_whole, is_mirrored) = (
            bytes.len() == self.buffer.size(),
            self.buffer.state() == State::Mirrored,
        );
        match self.residency() {
            Some(_) if !writing => {}
            Some(own) if !(is_whole || is_mirrored && own.writes > MOST_SHARED_WRITES) => {
                own.pages[pages(bytes)].fill(Page::Host);
                (own.dirty, own.writes) = (true, own.writes.saturating_add(1));
            }
            _ => {
                *self.kept = None;
                self.buffer.set_state(State::Host);
            }
        }
    }

    /// Forgets a device that is lost, and fails if that alone had any of the buffer.
    pub fn leave_lost_device(&mut self) -> Fallible {
        let Some(own) = self
            .residency()
            .filter(|own| own.device.loss.has_happened())
        else {
            return Ok(());
        };
        if own.pages.contains(&Page::Device) {
            return own.device.loss.check();
        }
        *self.kept = None;
        self.buffer.set_state(State::Host);
        Ok(())
    }

    /// What to read back so that `bytes` are on the host. Each miss widens the next fetch.
    pub fn plan_fetch(&mut self, bytes: &Range<usize>) -> Option<(wgpu::Buffer, Range<usize>)> {
        let (size, is_missing) = (self.buffer.size(), !self.is_on_host(bytes));
        let own = self.residency().filter(|_| is_missing)?;
        let window = PAGE << (2 * own.fetches).min(16);
        own.fetches += 1;
        Some((
            own.device.buffer.clone(),
            bytes.start / window * window..bytes.end.next_multiple_of(window).min(size),
        ))
    }

    /// Takes in the bytes that [`Self::plan_fetch`] asked for.
    pub fn fetched(&mut self, start: usize, bytes: &[u8]) -> Fallible {
        let (buffer, host) = (self.buffer, self.buffer.host()?);
        let Some(own) = self.residency() else {
            return Ok(());
        };
        for ((page, fetched), start) in own.pages[start / PAGE..]
            .iter_mut()
            .zip(bytes.chunks(PAGE))
            .zip((start..).step_by(PAGE))
        {
            if *page == Page::Device && start + fetched.len() <= buffer.size() {
                // SAFETY: the range is within the host's storage. Nobody reads a page that only the device
                // has without first taking the lock that this holds.
                #[allow(unsafe_code)]
                unsafe {
                    host.add(start)
                        .copy_from_nonoverlapping(fetched.as_ptr(), fetched.len());
                }
                *page = Page::Both;
            }
        }
        if !own.pages.contains(&Page::Device) {
            buffer.set_state(State::Mirrored);
        }
        Ok(())
    }

    /// The device's buffer, if a write of whole words that are not on the host should go straight there.
    pub fn for_direct_write(&mut self) -> Option<wgpu::Buffer> {
        let own = self
            .residency()
            .filter(|own| own.writes < MOST_DIRECT_WRITES && !own.device.loss.has_happened())?;
        own.writes += 1;
        Some(own.device.buffer.clone())
    }

    /// The device's buffer, brought up to date.
    pub fn on_device(&mut self, batch: &mut Batch) -> Fallible<&mut Pooled> {
        let (buffer, size) = (self.buffer, self.buffer.size());
        batch.revive()?;
        self.leave_lost_device()?;
        if self.residency().is_none() {
            let largest = batch.device.largest_array();
            if size > largest {
                return Err(too_large_for(
                    self.view,
                    &format!("buffers of at most {} MiB", largest >> 20),
                ));
            }
            if i32::try_from(size / self.view.element.bytes()).is_err() {
                return Err(too_large_for(
                    self.view,
                    "arrays of fewer than 2^31 elements",
                ));
            }
            self.attach(batch.buffer(size)?);
        }
        let foreign = || Failure::new(FailureKind::Usage, "A value belongs to another runtime.");
        let own = self.residency().ok_or_else(foreign)?;
        if own.dirty {
            let (host, mut start) = (buffer.host()?, 0);
            for run in own.pages.chunk_by_mut(|first, second| first == second) {
                let end = (start + run.len() * PAGE).min(size);
                if run[0] == Page::Host {
                    // SAFETY: the range is within the host's storage. Only the call that owns a buffer writes
                    // to it, and that call is here.
                    #[allow(unsafe_code)]
                    let bytes = unsafe { std::slice::from_raw_parts(host.add(start), end - start) };
                    // Only a borrowed buffer can end within a word.
                    let (words, rest) = bytes.split_at(bytes.len() & !3);
                    for (piece, start) in words
                        .chunks(PIECE_BYTES)
                        .zip((start..).step_by(PIECE_BYTES))
                    {
                        batch.upload(&own.device.buffer, start, piece);
                        buffer.release(start..start + piece.len());
                    }
                    if !rest.is_empty() {
                        let mut last = [0; 4];
                        last[..rest.len()].copy_from_slice(rest);
                        batch.upload(&own.device.buffer, start + words.len(), &last);
                    }
                    run.fill(Page::Both);
                }
                start = end;
            }
            own.dirty = false;
        }
        Ok(&mut own.device)
    }

    /// Notes that a command will write within `bytes` of the device's buffer, which is up to date.
    pub fn written_on_device(&mut self, bytes: &Range<usize>) {
        let buffer = self.buffer;
        if let Some(own) = self.residency().filter(|_| !bytes.is_empty()) {
            own.pages[pages(bytes)].fill(Page::Device);
            (own.fetches, own.writes) = (0, 0);
            buffer.set_state(State::Device);
        }
    }
}
