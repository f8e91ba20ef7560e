//! Futhark values, scalar semantics and data formats.

mod location;
mod operator;
mod scalar;

pub use location::Location;
pub use operator::Operator;
pub use scalar::{Scalar, ScalarType};
