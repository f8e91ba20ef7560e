//! Futhark source text to syntax trees, for the arrc compiler (internal).
