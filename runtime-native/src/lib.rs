//! A compiler for the Futhark array language that runs on any GPU.
