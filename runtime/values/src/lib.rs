//! Futhark values, scalar semantics and data formats.
//!
//! The compiler, the interpreter and the executor all meet here. [`Operator::resolve`] is the one
//! definition of scalar arithmetic. A [`Signature`] describes an entry point as its source does, and
//! maps it to the flat [`Array`]s that cross into a running program. [`mod@format`] reads and writes those.

mod apply;
mod array;
mod bytes;
mod declaration;
mod failure;
pub mod format;
mod identities;
mod literal;
mod location;
mod maths;
mod operator;
mod scalar;
mod signature;
mod testing;
mod trace;
mod tree;

pub use apply::ScalarFunction;
pub use array::Array;
pub use bytes::{Mapped, Mapping};
pub use declaration::{Annotation, Declaration};
pub use failure::{Failure, FailureKind};
pub use half::f16;
#[doc(hidden)]
pub use identities::{Slopes, identity};
pub use literal::LiteralError;
pub use location::Location;
pub use operator::Operator;
pub use scalar::{Scalar, ScalarType};
pub use signature::{Leaf, Parameter, Signature, Size, ValueType};
pub use testing::first_difference;
pub use trace::Caption;
#[doc(hidden)]
pub use tree::Tree;
