//! From array programs to WGSL kernels and a host plan. This crate is internal to the arrc compiler: its
//! interface may change in any release.

mod choose_layouts;
mod distribute;
mod drop_dead_steps;
mod expand_slice_updates;
mod hoist_constants;
mod imperative;
mod interchange_operators;
mod keep_on_device;
mod launch_array_operations;
mod lower;
mod narrow_indices;
mod operators;
mod privatise_histograms;
mod rewrite;
mod sequentialise_recursion;
mod share_rows;
mod split_segments;
mod spread_counters;
mod strip_irregular_maps;
mod tile;
mod tuning;
mod variance;
pub mod wgsl;
mod writes_to_accumulators;

pub use choose_layouts::ChooseLayouts;
pub use distribute::Distribute;
pub use drop_dead_steps::DropDeadSteps;
pub use expand_slice_updates::ExpandSliceUpdates;
pub use hoist_constants::HoistConstants;
pub use imperative::Imperative;
pub use interchange_operators::InterchangeOperators;
pub use keep_on_device::KeepOnDevice;
pub use launch_array_operations::LaunchArrayOperations;
pub use lower::ExpandKernels;
pub use narrow_indices::NarrowIndices;
pub use privatise_histograms::PrivatiseHistograms;
pub use sequentialise_recursion::SequentialiseRecursion;
pub use share_rows::ShareRows;
pub use split_segments::SplitSegments;
pub use spread_counters::SpreadCounters;
pub use strip_irregular_maps::StripIrregularMaps;
pub use tile::{AdmitTiles, Tile};
pub use tuning::Tuning;
pub use wgsl::EmitWgsl;
pub use writes_to_accumulators::WritesToAccumulators;
