//! Tests of the middle end, on textual IR, with the reference evaluator as their oracle.

mod check;
mod derivatives;
mod fusion;
mod simplifiers;
