//! What keeps two maps apart.

use crate::merging::Barrier;

/// Why a map does not merge with a later one that uses its results.
#[derive(Clone, Copy)]
pub(crate) enum Obstacle {
    Widths,
    Outputs,
    Advice,
    /// What is used is reduced, scanned or written, and so is not ready until the end.
    Unfinished,
    /// The array is used other than by reading its elements.
    Whole,
    OtherIndices,
    /// A matrix product can be tiled only as long as the maps around it do nothing but collect.
    Product,
    Order(Barrier),
}
