//! The core languages of the arrc compiler (internal).
