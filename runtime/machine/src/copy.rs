//! Copies between strided arrays on the host.

use crate::control::{Fallible, Threads, out_of_bounds};
use crate::view::{Axis, View};
use arrc_values::{Failure, FailureKind};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// A copy that reads down columns goes by squares of this side, which stay in the cache.
const TILE: i64 = 32;
/// A thread copies about this much at a time.
const PIECE_BYTES: i64 = 1 << 18;

/// Overwrites `to` with `from`, repeated over the leading dimensions that it lacks, in the host's storage.
///
/// # Safety
/// No other thread is writing to either's elements, or reading those of `to`.
pub unsafe fn transfer(to: &View, from: &View) -> Fallible {
    if to.count() == 0 {
        return Ok(());
    }
    fit(&to.axes, &from.axes)?;
    to.reach()
        .and(from.reach())
        .filter(|_| to.element.bytes() == from.element.bytes())
        .ok_or_else(out_of_bounds)?;
    let width = to.element.bytes();
    let start = |view: &View| {
        view.buffer
            .host()
            .map(|host| host.wrapping_add(view.offset as usize * width))
    };
    // SAFETY: both lie within their buffers and fit each other, as was just checked.
    unsafe { copy(width, start(to)?, &to.axes, start(from)?, &from.axes) };
    Ok(())
}

/// Checks that the source has the destination's trailing dimensions.
#[inline]
pub fn fit(to: &[Axis], from: &[Axis]) -> Fallible {
    let agree = to
        .iter()
        .rev()
        .zip(from.iter().rev())
        .all(|(to, from)| to.extent == from.extent);
    match agree && from.len() <= to.len() {
        true => Ok(()),
        false => Err(Failure::new(
            FailureKind::Program,
            "An array does not fit the slice that it is written to.",
        )),
    }
}

/// # Safety
/// The arrays [`fit`], are not empty, and start at aligned elements of this width. All their elements are
/// valid, and no other thread is writing to them or reading the destination's.
#[inline]
unsafe fn copy(width: usize, to: *mut u8, to_axes: &[Axis], from: *const u8, from_axes: &[Axis]) {
    // SAFETY: the caller's promises.
    unsafe {
        match width {
            1 => copy_as::<u8>(to, to_axes, from, from_axes),
            2 => copy_as::<u16>(to.cast(), to_axes, from.cast(), from_axes),
            4 => copy_as::<u32>(to.cast(), to_axes, from.cast(), from_axes),
            _ => copy_as::<u64>(to.cast(), to_axes, from.cast(), from_axes),
        }
    }
}

/// As [`copy`], with the rows of a large array shared among threads.
///
/// # Safety
/// As for [`copy`].
#[inline]
pub unsafe fn copy_on_threads(
    width: usize,
    to: (*mut u8, &[Axis]),
    from: (*const u8, &[Axis]),
    threads: &dyn Threads,
) {
    let ((to, to_axes), (from, from_axes)) = (to, from);
    let pieces = to_axes.iter().fold(width as i64, |bytes, axis| {
        bytes.saturating_mul(axis.extent)
    }) / PIECE_BYTES;
    if pieces < 4 || threads.count() == 1 {
        // SAFETY: the caller's promises.
        return unsafe { copy(width, to, to_axes, from, from_axes) };
    }
    let (rows, next) = (to_axes[0].extent, AtomicI64::new(0));
    let (each, addresses) = (
        (rows / pieces).max(1),
        [to.expose_provenance(), from.expose_provenance()],
    );
    threads.share(pieces as usize, &|| {
        for first in std::iter::repeat_with(|| next.fetch_add(each, Relaxed))
            .take_while(|first| *first < rows)
        {
            let [(to, to_axes), (from, from_axes)] =
                [(addresses[0], to_axes), (addresses[1], from_axes)].map(|(address, axes)| {
                    let (mut axes, start) = (
                        axes.to_vec(),
                        std::ptr::with_exposed_provenance_mut::<u8>(address),
                    );
                    let Some(outer) = (axes.len() == to_axes.len()).then(|| &mut axes[0]) else {
                        return (start, axes);
                    };
                    outer.extent = each.min(rows - first);
                    (
                        start.wrapping_offset((first * outer.stride) as isize * width as isize),
                        axes,
                    )
                });
            // SAFETY: the caller's promises, and no other thread has these rows.
            unsafe { copy(width, to, &to_axes, from, &from_axes) };
        }
    });
}

/// The number of elements, if they are row-major without gaps.
fn run_length(axes: &[Axis]) -> Option<usize> {
    let step = |count: i64, axis: &Axis| {
        (axis.stride == count || axis.extent == 1).then(|| count * axis.extent)
    };
    axes.iter()
        .rev()
        .try_fold(1, step)
        .map(|count| count as usize)
}

/// # Safety
/// As for [`copy`].
unsafe fn copy_as<T: Copy>(to: *mut T, to_axes: &[Axis], from: *const T, from_axes: &[Axis]) {
    // SAFETY: every offset is that of an element of its array.
    unsafe {
        match (
            run_length(to_axes),
            run_length(from_axes),
            to_axes,
            from_axes,
        ) {
            (Some(count), Some(1), ..) => {
                let value = *from;
                std::slice::from_raw_parts_mut(to, count).fill(value);
            }
            (Some(count), Some(same), ..) if count == same => std::ptr::copy(from, to, count),
            (.., [axis], [] | [_]) => {
                let step = from_axes.first().map_or(0, |axis| axis.stride);
                (0..axis.extent).for_each(|at| {
                    *to.offset((at * axis.stride) as isize) = *from.offset((at * step) as isize)
                });
            }
            (.., [rows, columns], [from_rows, from_columns])
                if columns.stride != 1 || from_columns.stride != 1 =>
            {
                let tiles = |extent: i64| {
                    (0..extent)
                        .step_by(TILE as usize)
                        .map(move |first| first..extent.min(first + TILE))
                };
                for (down, across) in tiles(rows.extent).flat_map(|down| {
                    tiles(columns.extent).map(move |across| (down.clone(), across))
                }) {
                    for row in down {
                        let (to, from) = (
                            to.offset((row * rows.stride) as isize),
                            from.offset((row * from_rows.stride) as isize),
                        );
                        for column in across.clone() {
                            *to.offset((column * columns.stride) as isize) =
                                *from.offset((column * from_columns.stride) as isize);
                        }
                    }
                }
            }
            (.., [outer, to_inner @ ..], _) => {
                let repeats = from_axes.len() < to_axes.len();
                let (step, from_inner) = if repeats {
                    (0, from_axes)
                } else {
                    (from_axes[0].stride, &from_axes[1..])
                };
                for at in 0..outer.extent {
                    copy_as(
                        to.offset((at * outer.stride) as isize),
                        to_inner,
                        from.offset((at * step) as isize),
                        from_inner,
                    );
                }
            }
            (.., [], _) => *to = *from,
        }
    }
}
