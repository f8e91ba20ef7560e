//! What keeps two maps apart.

use arrc_ir::Name;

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
    /// This statement needs the first, and the second needs it.
    Between(Name),
    /// The first reads `array`, whose `root` a statement consumes before the second ends.
    Consumed {
        array: Name,
        root: Name,
        by: Name,
    },
}
