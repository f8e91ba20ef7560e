//! The questions that passes ask about a program.
//!
//! Each file walks the IR once to extract facts, hands them to a Datalog program in `arrc_analyses`,
//! and wraps the answers. They describe the code as it was when they were asked, so a pass asks once
//! for a function, and then rewrites in a way that does not depend on its own changes.

mod accumulators;
mod activity;
mod aliases;
mod buffers;
mod facts;
mod footprints;
mod last_needs;
mod layouts;
mod liveness;
mod needs;
mod scopes;
pub(crate) mod shapes;
mod tables;
mod variance;

pub use accumulators::Accumulators;
pub use activity::{Activity, Steps};
pub use aliases::Aliases;
pub use arrc_analyses::Point;
pub use buffers::Buffers;
pub use facts::for_each_own_use;
pub(crate) use facts::{fact, for_each_size, variable};
pub use footprints::{Footprints, Motion};
pub use last_needs::LastNeeds;
pub use layouts::{Layouts, Versions};
pub use liveness::Liveness;
pub use needs::Needs;
pub use scopes::Scopes;
pub use shapes::Shapes;
pub use tables::{Table, tables};
pub use variance::Variance;
