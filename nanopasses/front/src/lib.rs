//! The front end of arrc: from Futhark source to the first core language. This crate is internal.

mod check;
mod hover;
mod infer;
mod legacy;
mod lower;
mod modules;
mod parse;
mod print;
mod session;
pub mod typed;
pub mod types;

pub use check::{CheckCausality, CheckConsumption, CheckLiterals, CheckMatches, CheckRecursion};
pub use infer::InferTypes;
pub use legacy::UpgradeLegacy;
pub use lower::Lower;
pub use parse::{Parse, Parsed, Source};
pub use session::Session;

/// "1 argument", "2 arguments".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
