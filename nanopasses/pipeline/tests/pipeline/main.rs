#![allow(clippy::disallowed_methods)]

mod explain;
mod roll_back;
mod snapshots;
