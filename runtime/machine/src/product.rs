//! Matrix products of floats, in any layout. How one is split among threads does not change its sums.

use crate::control::{Cancellation, Fallible, Threads};
use crate::view::Axis;
use std::ops::{Add, Mul};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// A product with fewer multiplications than this is over before a second thread has started.
const WORTH_A_THREAD: i64 = 1 << 20;
/// A piece has about this many at most, so that a cancellation is noticed soon.
const LARGEST_PIECE: i64 = 1 << 31;
/// Pieces are cut at multiples of this many rows or columns.
const GRAIN: i64 = 16;
/// Sums go by blocks of this many terms, which keeps long ones accurate.
const BLOCK: i64 = 256;

#[derive(Clone, Copy)]
pub struct Matrix<T> {
    pub start: *mut T,
    pub axes: [Axis; 2],
}

// SAFETY: threads share the factors, which they only read, and write to separate parts of the result.
unsafe impl<T> Sync for Matrix<T> {}

impl<T> Matrix<T> {
    fn at(&self, row: i64, column: i64) -> *mut T {
        self.start
            .wrapping_offset((row * self.axes[0].stride + column * self.axes[1].stride) as isize)
    }

    /// At most `count` rows or columns, from `first` on.
    fn part(&self, side: usize, first: i64, count: i64) -> Self {
        let mut axes = self.axes;
        axes[side].extent = count.min(axes[side].extent - first);
        Self {
            start: self
                .start
                .wrapping_offset((first * axes[side].stride) as isize),
            axes,
        }
    }
}

pub trait Float: Copy + Default + PartialEq + Add<Output = Self> + Mul<Output = Self> {
    fn is_nan(self) -> bool;

    /// # Safety
    /// As for [`multiply`].
    unsafe fn tuned([to, left, right]: [Matrix<Self>; 3]) {
        // SAFETY: the caller's promises.
        unsafe { recompute([to, left, right], |_| true, |a, b| a * b) }
    }
}

macro_rules! floats {
    ($($ty:ty: $gemm:ident),*) => {$(
        impl Float for $ty {
            fn is_nan(self) -> bool {
                self.is_nan()
            }

            #[cfg(feature = "tuned-products")]
            unsafe fn tuned([to, left, right]: [Matrix<Self>; 3]) {
                let [m, k, n] = [to.axes[0], left.axes[1], to.axes[1]].map(|axis| axis.extent as usize);
                let [c, a, b] = [to, left, right].map(|matrix| matrix.axes.map(|axis| axis.stride as isize));
                // SAFETY: the caller's promises are those that this asks for.
                unsafe {
                    matrixmultiply::$gemm(m, k, n, 1.0, left.start, a[0], a[1], right.start, b[0], b[1], 0.0, to.start, c[0], c[1])
                }
            }
        }
    )*};
}
floats!(f32: sgemm, f64: dgemm);

/// Computes, by the definition, each element of the result that is `wanted`.
///
/// # Safety
/// As for [`multiply`].
unsafe fn recompute<T: Float>(
    [to, left, right]: [Matrix<T>; 3],
    wanted: impl Fn(T) -> bool,
    times: impl Fn(T, T) -> T,
) {
    let depth = left.axes[1].extent;
    for row in 0..to.axes[0].extent {
        for column in 0..to.axes[1].extent {
            // SAFETY: all indices are within their matrices.
            unsafe {
                if wanted(*to.at(row, column)) {
                    let term = |sum, k| sum + times(*left.at(row, k), *right.at(k, column));
                    let block = |sum, first: i64| {
                        sum + (first..depth.min(first + BLOCK)).fold(T::default(), term)
                    };
                    *to.at(row, column) =
                        (0..depth).step_by(BLOCK as usize).fold(T::default(), block);
                }
            }
        }
    }
}

/// Overwrites the first matrix with the product of the other two.
///
/// # Safety
/// The shapes agree, no extent is negative, and every element is valid. The result is not empty, its
/// elements are distinct from each other and from the factors', and no other thread uses them.
pub unsafe fn multiply<T: Float>(
    [to, left, right]: [Matrix<T>; 3],
    absorbs: bool,
    threads: &dyn Threads,
    cancellation: &Cancellation,
) -> Fallible {
    let work = to.axes[0]
        .extent
        .saturating_mul(to.axes[1].extent)
        .saturating_mul(left.axes[1].extent);
    let pieces = (work / WORTH_A_THREAD)
        .clamp(1, threads.count() as i64)
        .max(work / LARGEST_PIECE);
    // Each piece packs the whole of one factor, so that should be the smaller.
    let side = usize::from(to.axes[1].extent > to.axes[0].extent);
    let size = (to.axes[side].extent / pieces + GRAIN) / GRAIN * GRAIN;
    let (next, matrices) = (AtomicI64::new(0), &[to, left, right]);
    threads.share(pieces as usize - 1, &|| {
        loop {
            let (first, mut piece) = (next.fetch_add(size, Relaxed), *matrices);
            if first >= piece[0].axes[side].extent || cancellation.poll().is_err() {
                return;
            }
            [0, 1 + side]
                .into_iter()
                .for_each(|cut| piece[cut] = piece[cut].part(side, first, size));
            let zero = T::default();
            // SAFETY: the caller's promises, and each piece has its own part of the result.
            unsafe {
                T::tuned(piece);
                // A sum in which 0 met an infinity or a NaN is NaN, and any other is right as it is.
                if absorbs {
                    recompute(piece, T::is_nan, |a, b| {
                        if a == zero || b == zero { zero } else { a * b }
                    });
                }
            }
        }
    });
    cancellation.poll()
}
