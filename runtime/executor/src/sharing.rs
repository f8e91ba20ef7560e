//! Arrays that cross between a program and its application's memory without being copied.

use crate::access::packed;
use crate::services::Services;
use crate::storage::Storage;
use crate::support::Fallible;
use arrc_machine::{Axis, Buffer, State, View};
use arrc_values::{Array, Failure, FailureKind, ScalarType};
use std::sync::Arc;

/// An array in the application's memory.
#[derive(Clone, Copy, Debug)]
pub struct Foreign<'a> {
    /// The element whose indices are all 0.
    pub start: *const u8,
    pub element: ScalarType,
    pub shape: &'a [usize],
    /// In bytes. They may be zero or negative.
    pub strides: &'a [isize],
}

/// A row-major array on the host that no program or value can reach, so the application may read and write it.
pub struct Exclusive {
    start: *mut u8,
    view: View,
}

// SAFETY: `start` points into the view's buffer, which is `Send` and `Sync` wherever there are threads.
#[allow(unsafe_code)]
#[cfg(not(target_family = "wasm"))]
unsafe impl Send for Exclusive {}
// SAFETY: as for `Send`. The pointer is only handed out.
#[allow(unsafe_code)]
#[cfg(not(target_family = "wasm"))]
unsafe impl Sync for Exclusive {}

impl Exclusive {
    /// The first element. It is aligned, and stays where it is while this lives.
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn bytes(&self) -> usize {
        self.view.bytes()
    }

    pub fn shape(&self) -> Vec<usize> {
        let axes = self.view.axes.iter();
        axes.map(|axis| axis.extent.max(0) as usize).collect()
    }
}

/// A row-major view of the array, which is a copy only if the array is not row-major.
///
/// # Safety
/// As for [`Value::borrowed`](crate::Value::borrowed).
#[allow(unsafe_code)]
pub unsafe fn borrow(array: Foreign) -> Fallible<View> {
    let Foreign {
        start,
        element,
        shape,
        strides,
    } = array;
    let width = element.bytes() as isize;
    let extents: Vec<i64> = shape.iter().map(|&extent| extent as i64).collect();
    if shape.contains(&0) {
        return View::allocate(element, &extents, State::Host);
    }
    let moves = || shape.iter().zip(strides).filter(|(extent, _)| **extent > 1);
    let is_aligned = start.addr().is_multiple_of(element.bytes())
        && moves().all(|(_, stride)| stride % width == 0);
    if shape.is_empty() || shape.len() != strides.len() || !is_aligned {
        let message = "An array needs a dimension, a stride for each, and aligned elements.";
        return Err(Failure::new(FailureKind::Usage, message));
    }
    let reaches = || moves().map(|(&extent, &stride)| (extent as isize - 1) * stride);
    let low: isize = reaches().filter(|reach| *reach < 0).sum();
    let size = (reaches().map(isize::abs).sum::<isize>() + width) as usize;
    let axis = |(&extent, &stride): (&i64, &isize)| Axis {
        extent,
        stride: (stride / width) as i64,
    };
    let view = View {
        // SAFETY: the caller promises these bytes, which run from the lowest element to the highest.
        buffer: Arc::new(unsafe { Buffer::borrowed(start.offset(low), size) }),
        element,
        offset: (-low / width) as i64,
        axes: extents.iter().zip(strides).map(axis).collect(),
    };
    let view = match view.is_row_major() {
        true => view,
        false => packed(&view)?,
    };
    if element == ScalarType::Bool {
        // SAFETY: a row-major view that was made above starts its buffer.
        let bytes = unsafe { std::slice::from_raw_parts(view.buffer.host()?, view.bytes()) };
        if bytes.iter().fold(0, |all, byte| all | byte) > 1
            && let Some(truths) = Array::new(element, shape.to_vec(), bytes.to_vec())
        {
            return Ok(truths.into());
        }
    }
    Ok(view)
}

/// The same elements, in memory that is not the application's.
pub fn owned(view: View) -> Fallible<View> {
    match view.buffer.is_borrowed() {
        true => packed(&view),
        false => Ok(view),
    }
}

impl Services {
    /// The elements are not copied if they are most of a buffer that nothing else has.
    pub async fn surrender(&mut self, view: View) -> Fallible<Exclusive> {
        let view = self.unshared(view, |_| true).await?;
        // A device's copy would only take up room.
        Storage::of(&view).used_on_host(&(0..view.buffer.size()), true);
        let start = view.buffer.host()?.wrapping_add(view.span().start);
        Ok(Exclusive { start, view })
    }
}
