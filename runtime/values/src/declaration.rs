//! How the source declares an entry point, beyond its types. No call depends on any of it: it is for the
//! interfaces that name things as the source does.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Declaration {
    /// The annotation of each parameter that has one as a whole. The list may stop short.
    pub parameters: Vec<Option<Annotation>>,
    pub result: Option<Annotation>,
    /// Whether the result is marked `*`, as a whole or in every part that has arrays.
    pub unique: bool,
    /// The positions of the components that are marked `*`, if the result is a tuple.
    pub unique_components: Vec<usize>,
    /// Without their brackets.
    pub attributes: Vec<String>,
    /// The name of each `#[param(NAME)]` that it can reach.
    pub tuning: Vec<String>,
    /// The comment over it.
    pub comment: String,
}

/// A type as it was written, with its abbreviations.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Annotation {
    /// Spelled as Futhark's manifests do: without sizes and asterisks, as in `[]point` or `(i32, pair f32)`.
    pub name: String,
    /// An array's row, a record's fields, or the payloads of all a sum's constructors, in the order of the
    /// [`ValueType`](crate::ValueType). There are none where Futhark does not look behind the name.
    pub parts: Vec<Annotation>,
}

impl Declaration {
    /// The setting that leaves each `#[param(NAME)]` open until a plan is loaded.
    pub const OPEN_TUNING: &str = "arrc.open_tuning";

    /// The name of the constant that stands for an open parameter in a plan. A negative value means that it is
    /// not set.
    pub fn tuning_constant(name: &str) -> String {
        let digits: String = name.bytes().map(|byte| format!("{byte:02x}")).collect();
        format!("arrc_tuning_{digits}")
    }
}
