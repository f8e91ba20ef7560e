//! The checks that need every type to be known. Each gives back the program that it was given.

mod causality;
mod consumption;
mod literals;
mod matches;
mod recursion;
mod safety;

pub use causality::CheckCausality;
pub use consumption::CheckConsumption;
pub use literals::CheckLiterals;
pub use matches::CheckMatches;
pub use recursion::CheckRecursion;
pub use safety::CheckSafety;
