//! Places in source files, as run-time errors name them.

use serde::{Deserialize, Serialize};
use std::{fmt, sync::Arc};

/// A stretch of a source file. Lines and columns count from 1, in characters; the end is exclusive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

impl Location {
    /// Whether this is in the prelude, whose files are named `prelude:NAME`.
    pub fn in_prelude(&self) -> bool {
        self.file.starts_with("prelude:")
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
