//! What a `trace` prints.

use crate::array::Array;
use crate::format::show_value;
use crate::signature::ValueType;
use serde::{Deserialize, Serialize};

/// What is known of a trace before it runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Caption {
    pub label: String,
    /// The type in the source. Without it, the flat arrays are printed one after another.
    pub ty: Option<ValueType>,
}

impl Caption {
    pub fn untyped(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            ty: None,
        }
    }

    /// The value as source would have it. With `most_rows`, a longer array has its middle left out.
    pub fn show(&self, leaves: &[Array], most_rows: Option<usize>) -> String {
        if let Some(ty) = &self.ty {
            return show_value(ty, leaves, most_rows);
        }
        let flat = |leaf: &Array| {
            let ty = ValueType::array(leaf.element(), leaf.shape().len());
            show_value(&ty, std::slice::from_ref(leaf), most_rows)
        };
        leaves.iter().map(flat).collect::<Vec<_>>().join(", ")
    }

    pub fn line(&self, leaves: &[Array]) -> String {
        format!("{}: {}", self.label, self.show(leaves, None))
    }
}
