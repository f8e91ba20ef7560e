//! A program as Futhark's C API and server protocol present it. This crate is internal to arrc.
//!
//! Both see named [types](Interface), and hold [objects](Object) that they build and take apart without an entry
//! point. The header's generator, the library that C links and `arrc server` all go through here, so they agree.

mod arrays;
mod blanks;
mod object;
mod report;
mod stored;
mod types;

pub use object::Object;
pub use report::{Recorder, describe_call};
pub use stored::{HEADER_BYTES, MAGIC, announced_size};
pub use types::{Abstraction, Entry, Form, Interface, Port, Type, TypeId};
