//! Large data files are mapped into memory. The system then reads only what is used, and can drop it again.

use arrc_values::{Mapped, Mapping};
use std::fs::File;
use std::ops::Range;
use std::path::Path;

/// A shorter file is read, so that rewriting it does not disturb a run.
const FEWEST_BYTES: u64 = 1 << 26;

struct MappedFile(memmap2::Mmap);

/// The file in memory, if it is large and its file system can map it.
pub fn mapped(path: &Path) -> Option<Mapped> {
    path.metadata()
        .ok()
        .filter(|metadata| metadata.len() >= FEWEST_BYTES)?;
    let file = File::open(path).ok()?;
    // SAFETY: arrc replaces files by renaming, which leaves a mapping as it is. The manual tells users not to
    // rewrite such a file while a command reads it.
    #[allow(unsafe_code)]
    let map = unsafe { memmap2::Mmap::map(&file) };
    map.ok().map(|map| Mapped::new(MappedFile(map)))
}

impl Mapping for MappedFile {
    fn bytes(&self) -> &[u8] {
        &self.0
    }

    #[cfg(unix)]
    fn release(&self, range: Range<usize>) {
        let end = range.end.min(self.0.len());
        let start = range.start.min(end);
        // SAFETY: the mapping is shared and read-only, so a page that is dropped comes back as it was. If the advice
        // is refused, nothing is lost.
        #[allow(unsafe_code)]
        let _ = unsafe {
            self.0
                .unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, end - start)
        };
    }

    #[cfg(not(unix))]
    fn release(&self, _: Range<usize>) {}
}
