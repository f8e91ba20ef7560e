//! The Datalog analyses of the arrc compiler (internal).
