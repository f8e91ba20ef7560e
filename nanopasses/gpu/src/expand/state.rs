//! What a thread remembers of its loops, its arenas and the arrays that it updates, while its code is written.

use super::view::View;
use crate::imperative::{Cell, MemoryId, Value};
use arrc_ir::*;

/// Where a value lives between iterations.
pub enum Carried {
    Scalar(Cell),
    Array(View, Type),
    Swapped(Moving),
    /// An array whose size changes. It is on top of the thread's stack, at this offset.
    Growing(Cell, Type),
}

/// A buffer whose offset changes between iterations.
#[derive(Clone)]
pub struct Moving {
    pub view: View,
    pub offset: Cell,
}

pub struct Arenas {
    pub slices: [Option<Slice>; 2],
    /// How much of each stack is in use.
    pub tops: [Cell; 2],
    /// Whether a slice belongs to a workgroup, which then counts as one thread.
    pub by_workgroups: bool,
}

impl Arenas {
    pub fn in_use(&self) -> bool {
        self.slices.iter().any(Option::is_some)
    }
}

/// This thread's part of an arena.
#[derive(Clone, Copy)]
pub struct Slice {
    pub memory: MemoryId,
    /// Where it starts, and how far apart its elements lie.
    pub base: Value,
    pub stride: Value,
}

/// The arrays behind an accumulator, and how to update them.
pub struct Sink {
    pub rank: usize,
    /// The sizes of the dimensions that an update addresses, as `i64`s.
    pub bounds: Vec<Atom>,
    pub arrays: Vec<View>,
    pub method: Method,
    pub bins: Option<Bins>,
}

pub enum Method {
    /// No other thread writes the same place, or one store writes all of it.
    Overwrite,
    /// One compare-exchange writes all of the place.
    Replace,
    /// Only the first thread to claim a place in these words writes it.
    Claim(View),
    /// No other thread sees the arrays, and the operator is on their elements.
    PrivateElements(Block<Tiled>),
    /// No other thread sees the arrays, and the operator is on values of these types.
    PrivateValues(Monoid<Tiled>, Vec<Type>),
    Primitives(Vec<Operator>),
    Exchange(Block<Tiled>),
    /// The number of the log.
    Log(usize),
}

/// A workgroup's own copy of a sink's arrays.
pub struct Bins {
    pub in_use: Value,
    pub arrays: Vec<View>,
    /// How many elements each has, as a `u32`; none when they are not in use.
    pub count: Value,
}

#[derive(Clone)]
pub struct Log<'a> {
    /// The statement that opened the target.
    pub opener: &'a Statement<Tiled>,
    pub target: &'a Target<Tiled>,
    /// The newest node of each bin, the next node of each node, then the nodes' values for each array.
    pub views: Vec<View>,
}
