//! Futhark's packages: the manifest `futhark.pkg`, the choice of versions, and the folder `lib`. This crate is internal.
//!
//! A package is a git repository, and a release is a tag such as `v1.2.0`. No code of a package is ever run.
//! Every error is a sentence for the user.

// This crate is an edge, where files and processes belong.
#![allow(clippy::disallowed_methods)]

mod install;
mod manifest;
mod path;
mod project;
mod repository;
mod selection;

pub use path::PackagePath;
pub use project::Project;
pub use semver::Version;
