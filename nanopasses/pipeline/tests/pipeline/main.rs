#![allow(clippy::disallowed_methods)]

mod roll_back;
mod snapshots;
