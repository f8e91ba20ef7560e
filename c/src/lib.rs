//! The library behind the C file that `arrc build --target c` writes. It has no compiler.
//!
//! That file holds a plan, and defines each function of Futhark's C API as one call of a function here, with the
//! number of a type or entry point. `runtime-native/src/bindings/c/common.c` declares them for it.
//!
//! # Safety
//! Every function here trusts its caller as Futhark's API does. A pointer is what the manual says that it is, or null
//! where that is checked. Every value is passed by its address: that of a scalar, or of the pointer to a handle.

// This crate is an edge: it has the clock and the log, and C calls it.
#![allow(unsafe_code, clippy::disallowed_methods, clippy::missing_safety_doc)]

mod arrays;
mod call;
mod config;
mod context;
mod handle;
mod log;
mod opaques;
mod scalars;
mod session;

struct Functions(#[allow(dead_code, reason = "only the linker looks")] &'static [*const ()]);

// SAFETY: they are addresses of code, and nothing reads them.
unsafe impl Sync for Functions {}

/// Naming this to the linker takes the whole library, so that it may come before the objects that need it, as it does
/// in `LDFLAGS`.
#[unsafe(no_mangle)]
static ARRC_LIBRARY: Functions = Functions(&[
    arrays::arrc_array_borrow as _,
    arrays::arrc_array_expose as _,
    arrays::arrc_array_new as _,
    arrays::arrc_array_values as _,
    arrays::arrc_index as _,
    arrays::arrc_set as _,
    arrays::arrc_stack as _,
    call::arrc_call as _,
    config::arrc_config_device as _,
    config::arrc_config_free as _,
    config::arrc_config_logging as _,
    config::arrc_config_new as _,
    config::arrc_config_profiling as _,
    config::arrc_config_threads as _,
    config::arrc_config_tune as _,
    context::arrc_context_clear as _,
    context::arrc_context_error as _,
    context::arrc_context_free as _,
    context::arrc_context_log_to as _,
    context::arrc_context_new as _,
    context::arrc_context_pause as _,
    context::arrc_context_report as _,
    handle::arrc_free as _,
    handle::arrc_shape as _,
    opaques::arrc_construct as _,
    opaques::arrc_destruct as _,
    opaques::arrc_project as _,
    opaques::arrc_record as _,
    opaques::arrc_restore as _,
    opaques::arrc_store as _,
    opaques::arrc_variant as _,
]);
