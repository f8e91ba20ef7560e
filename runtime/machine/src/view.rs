//! An array outside the machine: a shared buffer, an offset, and an extent and stride for each dimension.

use crate::buffer::{Buffer, State};
use crate::control::Fallible;
use arrc_values::{Array, Failure, FailureKind, Scalar, ScalarType};
use std::ops::Range;
use std::sync::Arc;

/// Counts elements, as an offset does. A negative extent counts as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Axis {
    pub extent: i64,
    pub stride: i64,
}

// SAFETY: two `i64`s, with no padding.
unsafe impl bytemuck::Zeroable for Axis {}
// SAFETY: as for `Zeroable`.
unsafe impl bytemuck::Pod for Axis {}

/// It lies within its buffer: whatever makes one sees to that, and whatever touches memory checks.
#[derive(Clone)]
pub struct View {
    pub buffer: Arc<Buffer>,
    pub element: ScalarType,
    pub offset: i64,
    pub axes: Vec<Axis>,
}

/// One flat leaf of an argument or a result.
#[derive(Clone)]
pub enum Value {
    Scalar(Scalar),
    Array(View),
}

/// The number of elements in a shape. An array with no rows may have a negative row size, as `map tail`
/// gives for a `[0][0]` array, and that counts as 0.
#[inline]
pub fn element_count(shape: &[i64], element: ScalarType) -> Fallible<usize> {
    if shape.contains(&0) {
        return Ok(0);
    }
    let count = shape.iter().try_fold(1usize, |count, &extent| {
        count.checked_mul(usize::try_from(extent).ok()?)
    });
    count
        .filter(|count| *count <= isize::MAX as usize / element.bytes())
        .ok_or_else(|| impossible(shape))
}

#[cold]
fn impossible(shape: &[i64]) -> Failure {
    match shape.iter().any(|&extent| extent < 0) {
        true => Failure::new(
            FailureKind::Program,
            format!("An array cannot have the shape {shape:?}."),
        ),
        false => Failure::new(
            FailureKind::Limit,
            format!("An array of shape {shape:?} is too large for memory."),
        ),
    }
}

/// The elements from the lowest to the highest, if they lie within a buffer of this length.
#[inline]
pub fn reach(offset: i64, axes: &[Axis], length: usize) -> Option<Range<usize>> {
    if axes.iter().any(|axis| axis.extent <= 0) {
        return Some(0..0);
    }
    let (mut low, mut high) = (offset, offset);
    for axis in axes {
        let distance = (axis.extent - 1).checked_mul(axis.stride)?;
        (low, high) = (
            low.checked_add(distance.min(0))?,
            high.checked_add(distance.max(0))?,
        );
    }
    let (low, high) = (usize::try_from(low).ok()?, usize::try_from(high).ok()?);
    (high < length).then_some(low..high + 1)
}

impl View {
    /// A new row-major array with unspecified contents.
    pub fn allocate(element: ScalarType, shape: &[i64], state: State) -> Fallible<Self> {
        Ok(Self::row_major(
            Buffer::new(element_count(shape, element)? * element.bytes(), state),
            element,
            shape,
        ))
    }

    /// The row-major array at the start of a buffer.
    #[inline]
    pub fn row_major(buffer: Buffer, element: ScalarType, shape: &[i64]) -> Self {
        Self {
            buffer: Arc::new(buffer),
            element,
            offset: 0,
            axes: Vec::new(),
        }
        .with_shape(shape)
    }

    /// The same row-major elements in a shape with no more of them.
    #[must_use]
    #[inline]
    pub fn with_shape(mut self, shape: &[i64]) -> Self {
        self.axes = shape
            .iter()
            .map(|&extent| Axis {
                extent: extent.max(0),
                stride: 0,
            })
            .collect();
        self.axes.iter_mut().rev().fold(1i64, |stride, axis| {
            axis.stride = stride;
            stride.wrapping_mul(axis.extent)
        });
        self
    }

    pub fn shares_buffer(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer)
    }

    pub fn shape(&self) -> Vec<i64> {
        self.axes.iter().map(|axis| axis.extent).collect()
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.axes.iter().fold(1usize, |count, axis| {
            count.saturating_mul(axis.extent.max(0) as usize)
        })
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.count().saturating_mul(self.element.bytes())
    }

    #[inline]
    pub fn is_row_major(&self) -> bool {
        let step = |stride: i64, axis: &Axis| {
            (axis.extent == 1 || axis.stride == stride).then(|| stride * axis.extent)
        };
        self.count() == 0 || self.axes.iter().rev().try_fold(1, step).is_some()
    }

    pub(crate) fn reach(&self) -> Option<Range<usize>> {
        reach(
            self.offset,
            &self.axes,
            self.buffer.size() / self.element.bytes(),
        )
    }

    /// The bytes from the lowest element to the highest.
    pub fn span(&self) -> Range<usize> {
        self.reach().map_or(0..0, |reach| {
            reach.start * self.element.bytes()..reach.end * self.element.bytes()
        })
    }

    /// This array repeated over the leading dimensions of `other`, if their trailing dimensions agree.
    pub fn broadcast_to(&self, other: &Self) -> Option<Self> {
        let (leading, trailing) = other
            .axes
            .split_at_checked(other.axes.len().checked_sub(self.axes.len())?)?;
        let agree = trailing
            .iter()
            .zip(&self.axes)
            .all(|(theirs, own)| theirs.extent == own.extent);
        let axes = leading
            .iter()
            .map(|axis| Axis { stride: 0, ..*axis })
            .chain(self.axes.iter().copied())
            .collect();
        (agree && self.element == other.element).then(|| Self {
            buffer: self.buffer.clone(),
            axes,
            ..*self
        })
    }
}

impl From<Array> for View {
    fn from(array: Array) -> Self {
        let (element, shape) = (
            array.element(),
            array
                .shape()
                .iter()
                .map(|&extent| extent as i64)
                .collect::<Vec<_>>(),
        );
        Self::row_major(array.into(), element, &shape)
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        array
            .as_scalar()
            .map_or_else(|| Self::Array(array.into()), Self::Scalar)
    }
}

impl Value {
    /// A scalar becomes an array of rank 0.
    pub fn into_view(self) -> View {
        match self {
            Self::Array(view) => view,
            Self::Scalar(value) => Array::from(value).into(),
        }
    }

    pub fn array(&self) -> Option<&View> {
        if let Self::Array(view) = self {
            Some(view)
        } else {
            None
        }
    }
}
