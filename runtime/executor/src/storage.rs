//! One allocation, with a copy on the host, on the device, or both.
//!
//! Each side is made only when first needed. Coherence is by page, so a host loop over an array costs a
//! few transfers rather than one for each element, and one element of a large array costs one page.

use crate::Fallible;
use crate::batch::Batch;
use crate::pool::Pooled;
use std::ops::Range;

const PAGE: usize = 1 << 14;
/// This many writes after a kernel go straight to the device, before it seems worth fetching pages.
const MOST_DIRECT_WRITES: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Page {
    /// Only the device has it.
    Device,
    Both,
    /// Only the host has it.
    Host,
}

pub struct Storage {
    /// A whole number of words.
    size: usize,
    /// Empty until the host has touched the storage, as `pages` is.
    host: Vec<u8>,
    pages: Vec<Page>,
    device: Option<Pooled>,
    /// Whether any page is only on the host.
    dirty: bool,
    /// How often the host has had to fetch, and has written directly, since a kernel last wrote.
    fetches: u32,
    direct_writes: u32,
}

fn pages(bytes: &Range<usize>) -> Range<usize> {
    bytes.start / PAGE..bytes.end.div_ceil(PAGE)
}

impl Storage {
    /// With unspecified contents.
    pub fn new(bytes: usize) -> Self {
        let size = bytes.next_multiple_of(4);
        Self { size, host: Vec::new(), pages: Vec::new(), device: None, dirty: false, fetches: 0, direct_writes: 0 }
    }

    pub fn from_host(mut host: Vec<u8>) -> Self {
        let blank = Self::new(host.len());
        host.resize(blank.size, 0);
        Self { pages: vec![Page::Host; host.len().div_ceil(PAGE)], host, dirty: true, ..blank }
    }

    pub fn from_device(buffer: Pooled, bytes: usize) -> Self {
        Self { device: Some(buffer), ..Self::new(bytes) }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn has_host_copy(&self) -> bool {
        !self.host.is_empty()
    }

    /// Whether the host can use these bytes without waiting.
    pub fn is_on_host(&self, bytes: &Range<usize>) -> bool {
        self.device.is_none() || self.pages.get(pages(bytes)).is_some_and(|pages| !pages.contains(&Page::Device))
    }

    /// The host's copy, of which only the parts that are [on the host](Self::is_on_host) mean anything.
    pub fn host(&mut self) -> &[u8] {
        if self.host.is_empty() {
            self.host = vec![0; self.size];
            self.pages = vec![if self.device.is_some() { Page::Device } else { Page::Both }; self.size.div_ceil(PAGE)];
        }
        &self.host
    }

    /// The host's copy, for writing within `bytes`, which are on the host.
    pub fn host_mut(&mut self, bytes: &Range<usize>) -> &mut [u8] {
        self.host();
        self.pages[pages(bytes)].fill(Page::Host);
        self.dirty = true;
        &mut self.host
    }

    /// What to read back so that `bytes` are on the host. Each miss widens the next fetch.
    pub fn plan_fetch(&mut self, bytes: &Range<usize>) -> Option<(wgpu::Buffer, Range<usize>)> {
        let buffer = self.device.as_ref().filter(|_| !self.is_on_host(bytes))?.buffer.clone();
        let window = PAGE << (2 * self.fetches).min(16);
        self.fetches += 1;
        Some((buffer, bytes.start / window * window..bytes.end.next_multiple_of(window).min(self.size)))
    }

    /// Takes in the bytes that [`Self::plan_fetch`] asked for.
    pub fn fetched(&mut self, start: usize, bytes: Vec<u8>) {
        if self.host.is_empty() && bytes.len() == self.size {
            (self.host, self.pages) = (bytes, vec![Page::Both; self.size.div_ceil(PAGE)]);
            return;
        }
        self.host();
        let own = self.host[start..].chunks_mut(PAGE).zip(&mut self.pages[start / PAGE..]);
        for ((own, page), fetched) in own.zip(bytes.chunks(PAGE)).filter(|((_, page), _)| **page == Page::Device) {
            own.copy_from_slice(fetched);
            *page = Page::Both;
        }
    }

    /// The device's buffer, if a write of whole words that are not on the host should go straight there.
    pub fn for_direct_write(&mut self) -> Option<wgpu::Buffer> {
        self.direct_writes = self.direct_writes.saturating_add(1);
        self.device.as_ref().filter(|_| self.direct_writes <= MOST_DIRECT_WRITES).map(|pooled| pooled.buffer.clone())
    }

    /// The device's buffer, brought up to date.
    pub fn on_device(&mut self, batch: &mut Batch) -> Fallible<&mut Pooled> {
        let pooled = match self.device.take() {
            Some(pooled) => self.device.insert(pooled),
            None => self.device.insert(batch.buffer(self.size)?),
        };
        if std::mem::take(&mut self.dirty) {
            let mut start = 0;
            for run in self.pages.chunk_by_mut(|first, second| first == second) {
                let end = (start + run.len() * PAGE).min(self.size);
                if run[0] == Page::Host {
                    batch.upload(&pooled.buffer, start, &self.host[start..end]);
                    run.fill(Page::Both);
                }
                start = end;
            }
        }
        Ok(pooled)
    }

    /// Notes that a command will write within `bytes` of the device's buffer, which is up to date.
    pub fn written_on_device(&mut self, bytes: &Range<usize>) {
        self.pages.get_mut(pages(bytes)).unwrap_or_default().fill(Page::Device);
        (self.fetches, self.direct_writes) = (0, 0);
    }
}
