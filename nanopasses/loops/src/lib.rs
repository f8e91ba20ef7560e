//! From the core to Loops, and the passes over Loops. This crate is internal to the arrc compiler: its
//! interface may change in any release.

mod block_columns;
mod drop_dead_statements;
pub mod explain;
mod forward_stores;
mod inline_maths;
mod lower;
mod multiply_plainly;
pub mod operators;
mod place;
mod products;
mod rewrite;
mod separate_products;
mod uncarry_invariants;
mod unflatten_sums;
mod unroll_short_loops;
mod vectorise;

pub use block_columns::BlockColumns;
pub use drop_dead_statements::DropDeadStatements;
pub use forward_stores::ForwardStores;
pub use inline_maths::InlineMaths;
pub use lower::{Launcher, LowerToLoops, Lowering, Value, lower_with_launches};
pub use multiply_plainly::MultiplyPlainly;
pub use place::{Place, Placed};
pub use separate_products::SeparateProducts;
pub use uncarry_invariants::UncarryInvariants;
pub use unflatten_sums::UnflattenSums;
pub use unroll_short_loops::UnrollShortLoops;
pub use vectorise::Vectorise;
