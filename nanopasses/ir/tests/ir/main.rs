//! Tests of the core languages, on textual IR.

mod queries;
mod text;
mod verifier;
