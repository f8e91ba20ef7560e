//! What the passes note for an editor as they go. It is kept by place in the source, so it does not depend on how
//! far any pass got, and the copies that parametric modules make fall together.

use arrc_syntax::Span;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub struct Index {
    /// From each use of a name to the name that binds it, and from an import to the start of its file.
    pub references: BTreeMap<Span, Span>,
    /// Each name in a module type, with the name that it is matched with in a module.
    pub matches: BTreeSet<(Span, Span)>,
    /// The type of each variable where it is bound, without sizes. It is there even if its definition has an error.
    pub skeletons: BTreeMap<Span, String>,
    /// The types of binders, uses, fields and literals, in the definitions without errors.
    pub types: BTreeMap<Span, String>,
    /// For each name or field that is unknown, all that would have been known there.
    pub candidates: BTreeMap<Span, Vec<Candidate>>,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub name: String,
    pub kind: CandidateKind,
}

#[derive(Clone, Debug)]
pub enum CandidateKind {
    /// With the name that binds it.
    Value(Span),
    Module,
    Type,
    ModuleType,
    /// With its type.
    Field(String),
}
