//! Futhark source text to syntax trees, with spans and diagnostics (internal to arrc).

mod diagnostic;
mod lexer;
mod parser;
mod print;
mod render;
mod source;
mod token;
pub mod tree;

pub use diagnostic::{Class, Diagnostic, Label, Severity, closest};
pub use parser::{MAX_NESTING, parse, parse_module_type};
pub use print::{hanging, indented};
pub use source::{FileId, Loader, MAX_SOURCE_BYTES, SourceFile, SourceMap, Span};
