//! Futhark's types and modules, and their lowering, for the arrc compiler (internal).
