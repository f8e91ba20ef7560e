//! What generated code and the runtime agree on.
//!
//! A function takes a context, some *words* and a *frame*. Arguments and results pass through the words, as they do
//! for a routine. The frame is memory of the function's own, whose first `u32` is 0 at its start.
//!
//! A browser cannot wait for a device, and its stack is short. So a function may *pause*: it notes in its frame where
//! it was, and returns. Called again with that frame, it goes on from there.

use arrc_machine::RoutineCall;
use arrc_plan::loops::Site;
use arrc_values::ScalarType;

/// What a function returns, and the import `serve` too.
pub mod status {
    pub const DONE: i32 = 0;
    /// The context has the failure.
    pub const FAILED: i32 = 1;
    /// The context has a request, or a new frame to run first.
    pub const PAUSED: i32 = 2;
    /// A loop has more to do. Only generated code sees this.
    pub const AGAIN: i32 = 3;
    pub const OUT_OF_BOUNDS: i32 = 4;
    /// From here on, a position among the [checks](super::Tables::checks). The words are its message's integers.
    pub const FIRST_CHECK: i32 = 5;
}

/// The functions that a module imports, in order.
#[derive(Clone, Copy)]
pub enum Import {
    /// Takes the context and a position among the [services](Tables::services).
    Serve,
    /// Takes the context and a slot.
    Release,
    /// Takes an operator's definition, and three words.
    Apply,
}

pub const IMPORTS: [&str; 3] = ["serve", "release", "apply"];
pub const IMPORTED_FROM: &str = "runtime";
pub const MEMORY: &str = "memory";

pub enum Service {
    /// The results go after the arguments. Only where it may pause can it make a request.
    Routine { call: RoutineCall, may_pause: bool },
    Call {
        function: u32,
        results: usize,
        site: Site,
    },
    /// Gives host storage to the slot in the first word.
    Storage,
}

/// What the runtime has to know about a module.
#[derive(Default)]
pub struct Tables {
    pub services: Vec<Service>,
    /// The number of each in the plan, and the types of its message's integers.
    pub checks: Vec<(u32, Vec<ScalarType>)>,
    /// For each function of the plan, which the module exports under its number.
    pub frame_bytes: Vec<u32>,
    pub pauses: Vec<bool>,
    /// The most words that are passed at once.
    pub words: usize,
    /// Whether a buffer gets storage on the host only when it is used there.
    pub defers: bool,
}
