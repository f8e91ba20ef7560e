//! An array's bytes: its own, or part of a file that the system has mapped into memory.

use serde::{Deserialize, Serialize};
use std::ops::{Deref, Range};
use std::panic::RefUnwindSafe;
use std::sync::Arc;

/// A file in memory. Its bytes neither move nor change.
pub trait Mapping: Send + Sync + RefUnwindSafe {
    fn bytes(&self) -> &[u8];

    /// Lets the system take back the memory of these bytes. It reads them again if they are wanted.
    fn release(&self, range: Range<usize>);
}

/// A mapping, from some byte to its end.
#[derive(Clone)]
pub struct Mapped {
    mapping: Arc<dyn Mapping>,
    start: usize,
}

impl Mapped {
    pub fn new(mapping: impl Mapping + 'static) -> Self {
        Self {
            mapping: Arc::new(mapping),
            start: 0,
        }
    }

    /// What follows this many bytes.
    #[must_use]
    pub fn after(&self, count: usize) -> Self {
        Self {
            start: self.start + count.min(self.as_ref().len()),
            ..self.clone()
        }
    }

    /// As [`Mapping::release`].
    pub fn release(&self, range: Range<usize>) {
        self.mapping
            .release(self.start + range.start..self.start + range.end);
    }
}

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        &self.mapping.bytes()[self.start..]
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<u8>", into = "Vec<u8>")]
pub enum Bytes {
    Own(Vec<u8>),
    Mapped(Mapped),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Own(bytes) => bytes,
            Self::Mapped(mapped) => mapped.as_ref(),
        }
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Own(bytes)
    }
}

impl From<Bytes> for Vec<u8> {
    fn from(bytes: Bytes) -> Self {
        match bytes {
            Bytes::Own(bytes) => bytes,
            Bytes::Mapped(mapped) => mapped.as_ref().to_vec(),
        }
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Bytes {}

impl std::hash::Hash for Bytes {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl std::fmt::Debug for Bytes {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        (**self).fmt(formatter)
    }
}
