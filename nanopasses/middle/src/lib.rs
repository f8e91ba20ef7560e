//! Simplification, differentiation and fusion for the arrc compiler (internal).
