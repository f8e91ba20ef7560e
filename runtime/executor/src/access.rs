//! Reads, writes and copies elements, on whichever side they already are.

use crate::batch::Command;
use crate::copy_kernel::elements_per_group;
use crate::storage::Storage;
use crate::view::{Axis, View, coalesce, element_count};
use crate::{Fallible, Program, malformed};
use arrc_values::{Array, Failure, FailureKind, Scalar, ScalarType};
use std::ops::Range;

/// Up to this size, a new array is filled on the host, since a dispatch costs more than an upload.
const SMALL_BYTES: usize = 1 << 14;

impl Program {
    pub(crate) fn allocate(&self, element: ScalarType, shape: &[i64]) -> Fallible<View> {
        let bytes = element_count(shape)?.saturating_mul(element.bytes());
        self.batch.admit(bytes)?;
        Ok(View::new(Storage::new(bytes), element, shape))
    }

    /// Waits for the device, reads back `wanted`, and reports any kernel that has failed.
    pub(crate) async fn synchronise(&mut self, wanted: Option<(wgpu::Buffer, Range<usize>)>) -> Fallible<Vec<u8>> {
        let synchronised = self.batch.synchronise(wanted).await?;
        let Some(record) = synchronised.failure else { return Ok(synchronised.bytes) };
        let integers = record[2..].chunks(2).map(|words| (i64::from(words[1]) << 32 | i64::from(words[0])).into());
        Err(self.failed_check(record[1], integers))
    }

    async fn bring_to_host(&mut self, view: &View, bytes: &Range<usize>) -> Fallible {
        let wanted = view.storage().plan_fetch(bytes);
        if let Some((buffer, range)) = wanted {
            // Boxed, so that the common case of an element on the host has a small future to set up.
            let fetched = Box::pin(self.synchronise(Some((buffer, range.clone())))).await?;
            view.storage().fetched(range.start, fetched);
        }
        Ok(())
    }

    pub(crate) async fn read(&mut self, view: &View, bytes: Range<usize>) -> Fallible<Scalar> {
        self.bring_to_host(view, &bytes).await?;
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(&view.storage().host()[bytes]);
        Ok(Scalar::from_bits(view.element, u64::from_le_bytes(word)))
    }

    pub(crate) async fn write(&mut self, view: &View, bytes: Range<usize>, value: Scalar) -> Fallible {
        let value = &value.bits().to_le_bytes()[..bytes.len()];
        let direct = {
            let mut storage = view.storage();
            (value.len() >= 4 && !storage.is_on_host(&bytes)).then(|| storage.for_direct_write()).flatten()
        };
        if let Some(buffer) = direct {
            self.batch.upload(&buffer, bytes.start, value);
        } else {
            self.bring_to_host(view, &bytes).await?;
            view.storage().host_mut(&bytes)[bytes].copy_from_slice(value);
        }
        Ok(())
    }

    pub(crate) async fn export(&mut self, view: &View) -> Fallible<Array> {
        let (mut bytes, span) = (Vec::new(), view.span());
        if view.count() > 0 {
            self.bring_to_host(view, &span).await?;
            bytes.resize(view.bytes(), 0);
            let (mut packed, mut view) = (View::new(Storage::new(0), view.element, &view.shape()), view.clone());
            coalesce(&mut packed, &mut view);
            let width = view.element.bytes();
            transfer(width, (&mut bytes, 0, &packed.axes), (view.storage().host(), view.offset, &view.axes));
        }
        let shape = view.axes.iter().map(|axis| axis.extent as usize).collect();
        Array::new(view.element, shape, bytes).ok_or_else(|| malformed("an array does not fill its shape"))
    }

    /// A row-major copy.
    pub(crate) async fn duplicate(&mut self, view: &View) -> Fallible<View> {
        let copy = self.allocate(view.element, &view.shape())?;
        self.copy(&copy, view).await?;
        Ok(copy)
    }

    /// The array itself if it is row-major, and otherwise a copy that is.
    pub(crate) async fn row_major(&mut self, view: &View) -> Fallible<View> {
        if view.is_row_major() { Ok(view.clone()) } else { self.duplicate(view).await }
    }

    /// Overwrites `to` with `from`, repeated over the leading dimensions that it lacks.
    pub(crate) async fn copy(&mut self, to: &View, from: &View) -> Fallible {
        if to.count() == 0 {
            return Ok(());
        }
        let misfit = || Failure::new(FailureKind::Program, "An array does not fit the slice that it is written to.");
        let (mut to, mut from) = (to.clone(), from.broadcast_to(to).ok_or_else(misfit)?);
        coalesce(&mut to, &mut from);
        if !self.copy_on_host(&to, &from) && !self.copy_by_command(&to, &from)? {
            let schedule = self.batch.device.hardware().schedule;
            let kernel = self.copy_kernel(to.element.bytes(), to.axes.len(), schedule);
            let sizes = [to.count() as i64].into_iter().chain(to.shape());
            let sizes: Vec<Scalar> = sizes.map(|size| Scalar::from_i64(ScalarType::U32, size)).collect();
            let groups = to.count().div_ceil(elements_per_group(schedule));
            self.launch(kernel, groups as i64, &sizes, &[to, from]).await?;
        }
        Ok(())
    }

    fn copy_on_host(&self, to: &View, from: &View) -> bool {
        let (to_span, from_span, width) = (to.span(), from.span(), to.element.bytes());
        let source_is_here = from.storage().is_on_host(&from_span);
        let mut destination = to.storage();
        let worthwhile = destination.size() <= SMALL_BYTES || destination.has_host_copy() || to.bytes() <= 64;
        if !(source_is_here && worthwhile && destination.is_on_host(&to_span)) {
            return false;
        }
        let destination = (destination.host_mut(&to_span), to.offset, &to.axes[..]);
        if to.shares_storage(from) {
            let apart = destination.0[from_span.clone()].to_vec();
            transfer(width, destination, (&apart, from.offset - (from_span.start / width) as i64, &from.axes));
        } else {
            transfer(width, destination, (from.storage().host(), from.offset, &from.axes));
        }
        true
    }

    /// Uses the queue's own copy or clear, which need no kernel but only handle runs of whole words.
    fn copy_by_command(&mut self, to: &View, from: &View) -> Fallible<bool> {
        let (span, source) = (to.span(), from.span());
        let whole_words = span.start % 4 == 0 && span.end % 4 == 0;
        if !to.is_row_major() || !whole_words || to.shares_storage(from) {
            return Ok(false);
        }
        let is_zero = source.len() <= 8 && {
            let mut storage = from.storage();
            storage.is_on_host(&source) && storage.host()[source.clone()].iter().all(|&byte| byte == 0)
        };
        if !(is_zero || from.is_row_major() && source.start % 4 == 0) {
            return Ok(false);
        }
        let buffer = to.storage().on_device(&mut self.batch)?.buffer.clone();
        if is_zero {
            self.batch.record(Command::Clear { buffer, range: span.start as u64..span.end as u64 });
        } else {
            let from = from.storage().on_device(&mut self.batch)?.buffer.clone();
            self.batch.copy(&from, source.start, &buffer, span.clone());
        }
        to.storage().written_on_device(&span);
        Ok(true)
    }
}

/// Copies between two views of one shape, each given as its bytes, its offset and its axes.
fn transfer(width: usize, to: (&mut [u8], i64, &[Axis]), from: (&[u8], i64, &[Axis])) {
    let ((target, to, to_axes), (source, from, from_axes)) = (to, from);
    let mut run = |count: usize| {
        target[to as usize * width..][..count * width]
            .copy_from_slice(&source[from as usize * width..][..count * width]);
    };
    match (to_axes, from_axes) {
        ([Axis { extent, stride: 1 }], [Axis { stride: 1, .. }]) => run(*extent as usize),
        ([to_axis, to_axes @ ..], [from_axis, from_axes @ ..]) => {
            for index in 0..to_axis.extent {
                let (to, from) = (to + index * to_axis.stride, from + index * from_axis.stride);
                transfer(width, (target, to, to_axes), (source, from, from_axes));
            }
        }
        _ => run(1),
    }
}
