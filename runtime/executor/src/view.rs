//! An array as the plan sees it: shared storage, an offset, and a size and stride for each dimension.
//!
//! Every view lies within its storage: the ways to make one all check that.

use crate::storage::Storage;
use crate::{Fallible, lock};
use arrc_values::{Array, Failure, FailureKind, ScalarType};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Axis {
    pub extent: i64,
    /// In elements, as the offset is.
    pub stride: i64,
}

#[derive(Clone)]
pub struct View {
    storage: Arc<Mutex<Storage>>,
    pub element: ScalarType,
    pub offset: i64,
    pub axes: Vec<Axis>,
}

/// What a slice takes from one dimension.
pub enum Cut {
    At(i64),
    Range { start: i64, count: i64, step: i64 },
}

/// The number of elements in a shape, if that is below the limit of 2^31. An array with no rows may have a
/// negative row size, as `map tail` gives for a `[0][0]` array, and that counts as 0.
pub fn element_count(shape: &[i64]) -> Fallible<usize> {
    if shape.contains(&0) {
        return Ok(0);
    }
    if shape.iter().any(|&extent| extent < 0) {
        return Err(Failure::new(FailureKind::Program, format!("An array cannot have the shape {shape:?}.")));
    }
    let count = shape.iter().fold(1i64, |count, &extent| count.saturating_mul(extent));
    i32::try_from(count).map(|count| count as usize).map_err(|_| {
        let message = format!("An array of shape {shape:?} is too large: the limit is 2^31 - 1 elements.");
        Failure::new(FailureKind::Limit, message)
    })
}

fn out_of_bounds() -> Failure {
    Failure::new(FailureKind::Program, "An index is out of bounds, in code marked `#[unsafe]`.")
}

impl View {
    /// A row-major array that fills `storage`.
    pub fn new(storage: Storage, element: ScalarType, shape: &[i64]) -> Self {
        Self { storage: Arc::new(Mutex::new(storage)), element, offset: 0, axes: Vec::new() }.with_shape(shape)
    }

    pub fn from_array(array: Array) -> Fallible<Self> {
        let shape: Vec<i64> = array.shape().iter().map(|&extent| extent as i64).collect();
        element_count(&shape)?;
        let element = array.element();
        Ok(Self::new(Storage::from_host(array.into_bytes()), element, &shape))
    }

    /// The same row-major elements in a shape with no more of them.
    pub fn with_shape(mut self, shape: &[i64]) -> Self {
        self.axes = shape.iter().map(|&extent| Axis { extent: extent.max(0), stride: 0 }).collect();
        self.axes.iter_mut().rev().fold(1i64, |stride, axis| {
            axis.stride = stride;
            stride.wrapping_mul(axis.extent)
        });
        self
    }

    pub fn storage(&self) -> MutexGuard<'_, Storage> {
        lock(&self.storage)
    }

    pub fn shares_storage(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
    }

    pub fn shape(&self) -> Vec<i64> {
        self.axes.iter().map(|axis| axis.extent).collect()
    }

    pub fn count(&self) -> usize {
        self.axes.iter().fold(1i64, |count, axis| count.wrapping_mul(axis.extent)) as usize
    }

    pub fn bytes(&self) -> usize {
        self.count().saturating_mul(self.element.bytes())
    }

    pub fn is_row_major(&self) -> bool {
        let step = |stride: i64, axis: &Axis| (axis.extent == 1 || axis.stride == stride).then(|| stride * axis.extent);
        self.count() == 0 || self.axes.iter().rev().try_fold(1, step).is_some()
    }

    /// The bytes from the lowest element to the highest.
    pub fn span(&self) -> Range<usize> {
        if self.count() == 0 {
            return 0..0;
        }
        let reaches = || self.axes.iter().map(|axis| (axis.extent - 1) * axis.stride);
        let low = self.offset + reaches().map(|reach| reach.min(0)).sum::<i64>();
        let high = self.offset + reaches().map(|reach| reach.max(0)).sum::<i64>();
        low as usize * self.element.bytes()..(high + 1) as usize * self.element.bytes()
    }

    /// The bytes of one element.
    pub fn locate(&self, indices: impl ExactSizeIterator<Item = Fallible<i64>>) -> Fallible<Range<usize>> {
        let mut position = Some(self.offset).filter(|_| indices.len() == self.axes.len()).ok_or_else(out_of_bounds)?;
        for (index, axis) in indices.zip(&self.axes) {
            let index = Some(index?).filter(|index| (0..axis.extent).contains(index)).ok_or_else(out_of_bounds)?;
            position = position.wrapping_add(index.wrapping_mul(axis.stride));
        }
        Ok(position as usize * self.element.bytes()..(position as usize + 1) * self.element.bytes())
    }

    pub fn slice(&self, cuts: &[Cut]) -> Fallible<Self> {
        let mut view = Self { storage: self.storage.clone(), axes: Vec::new(), ..*self };
        let mut within = cuts.len() == self.axes.len();
        for (cut, axis) in cuts.iter().zip(&self.axes) {
            let (Cut::At(start) | Cut::Range { start, .. }) = *cut;
            let mut last = start;
            if let Cut::Range { count, step, .. } = *cut {
                last = start.saturating_add(count.saturating_sub(1).saturating_mul(step));
                let stride = if count > 1 { axis.stride.wrapping_mul(step) } else { 0 };
                view.axes.push(Axis { extent: count, stride });
            }
            within &= [start, last].iter().all(|index| (0..axis.extent).contains(index));
            view.offset = view.offset.wrapping_add(start.wrapping_mul(axis.stride));
        }
        match element_count(&view.shape())? {
            0 => Ok(Self { offset: 0, ..view.clone() }.with_shape(&view.shape())),
            _ if within => Ok(view),
            _ => {
                let zero = Self::from_array(Array::from_fn(self.element, Vec::new(), |_| 0))?;
                zero.broadcast_to(&view).ok_or_else(out_of_bounds)
            }
        }
    }

    /// This array repeated over the leading dimensions of `other`, if their trailing dimensions agree.
    pub fn broadcast_to(&self, other: &Self) -> Option<Self> {
        let (leading, trailing) = other.axes.split_at_checked(other.axes.len().checked_sub(self.axes.len())?)?;
        let agree = trailing.iter().zip(&self.axes).all(|(theirs, own)| theirs.extent == own.extent);
        let axes = leading.iter().map(|axis| Axis { stride: 0, ..*axis }).chain(self.axes.iter().copied()).collect();
        (agree && self.element == other.element).then(|| Self { storage: self.storage.clone(), axes, ..*self })
    }
}

/// Rewrites two views of one shape to have as few dimensions as they can, and at least one.
pub fn coalesce(first: &mut View, second: &mut View) {
    let mut merged: Vec<[Axis; 2]> = Vec::new();
    for pair in first.axes.iter().zip(&second.axes).filter(|(axis, _)| axis.extent != 1).map(|(a, b)| [*a, *b]) {
        match merged.last_mut() {
            Some(outer) if (0..2).all(|side| outer[side].stride == pair[side].stride * pair[side].extent) => {
                *outer = pair.map(|axis| Axis { extent: axis.extent * outer[0].extent, ..axis });
            }
            _ => merged.push(pair),
        }
    }
    if merged.is_empty() {
        merged.push([Axis { extent: 1, stride: 1 }; 2]);
    }
    (first.axes, second.axes) = merged.into_iter().map(|[first, second]| (first, second)).unzip();
}
