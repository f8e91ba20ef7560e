//! Futhark's text and binary data formats.
//!
//! Reading is directed by the type wanted: numbers need no suffix, records and sums are written as in
//! source, and an error can say what was expected. Text and binary values may alternate in one stream.

mod binary;
mod encoding;
mod flatten;
mod parse;
mod read;
mod window;
mod write;

pub use binary::write_binary;
pub use encoding::{decode_text, decoded};
pub use read::{ReadError, Reader, flatten_arguments, read_arguments, read_results};
pub use write::{Style, show_value, write_results};
