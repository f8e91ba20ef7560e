#![allow(clippy::disallowed_methods)]

mod explain;
mod growth;
mod roll_back;
mod snapshots;
