//! The pass list and driver of the arrc compiler (internal).
