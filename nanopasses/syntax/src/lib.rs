//! Futhark source text to syntax trees, with spans, diagnostics and the formatter (internal to arrc).

mod comments;
mod diagnostic;
mod format;
mod lexer;
pub mod lossless;
mod parser;
mod print;
mod render;
mod source;
pub mod token;
pub mod tree;

pub use diagnostic::{Class, Diagnostic, Label, Severity, closest};
pub use format::format;
pub use lexer::tokens;
pub use parser::{MAX_NESTING, Parse, parse, parse_expression, parse_module_type};
pub use print::{hanging, indented};
pub use source::{FileId, Loader, MAX_SOURCE_BYTES, SourceFile, SourceMap, Span};
