//! arrc as WebAssembly. The features choose the module: the playground's compiler, its data files, or with neither the
//! runtime of the npm package.

#![cfg(target_arch = "wasm32")]

#[cfg(not(any(feature = "compiler", feature = "files")))]
mod built;
#[cfg(feature = "files")]
mod files;
#[cfg(any(feature = "compiler", not(feature = "files")))]
mod gpu;
#[cfg(any(feature = "compiler", feature = "files"))]
mod leaf;
#[cfg(feature = "compiler")]
mod page;
