//! The compiler and the runtime as WebAssembly: for the playground's workers, or else for the npm package.

#![cfg(target_arch = "wasm32")]

#[cfg(not(feature = "compiler"))]
mod built;
mod gpu;
#[cfg(feature = "compiler")]
mod page;
