//! Fetches and copies elements that a device may have, on whichever side they already are.

use crate::batch::PIECE_BYTES;
use crate::command::Command;
use crate::copy_kernel::elements_per_group;
use crate::gpu::Gpu;
use crate::storage::Storage;
use crate::support::Fallible;
use arrc_machine::{Axis, State, View};
use arrc_values::{Scalar, ScalarType};
use std::ops::Range;

/// Up to this size, a new array is filled on the host, since a dispatch costs more than an upload.
const SMALL_BYTES: usize = 1 << 14;
/// So is this much of a larger one.
const FEW_BYTES: usize = 64;

/// Overwrites `to` with `from`. The host has both.
pub fn copy_on_host(to: &View, from: &View) -> Fallible {
    Storage::of(to).used_on_host(&to.span(), true);
    // SAFETY: a call's requests are served while it waits, and it alone writes to its buffers.
    #[allow(unsafe_code)]
    unsafe {
        arrc_machine::transfer(to, from)
    }
}

/// A row-major copy on the host, which has the elements.
pub fn packed(view: &View) -> Fallible<View> {
    let copy = View::allocate(view.element, &view.shape(), State::Host)?;
    copy_on_host(&copy, view).map(|()| copy)
}

/// The bytes of an array's first element. The host has them.
fn first_element(view: &View) -> Fallible<Vec<u8>> {
    let element = View::allocate(view.element, &[], State::Host)?;
    copy_on_host(
        &element,
        &View {
            axes: Vec::new(),
            ..view.clone()
        },
    )?;
    Ok(std::sync::Arc::into_inner(element.buffer)
        .map_or_else(Vec::new, |buffer| buffer.into_bytes(view.element.bytes())))
}

impl Gpu {
    /// Sees that the host has these bytes of an array's buffer.
    pub async fn fetch(&mut self, view: &View, bytes: &Range<usize>) -> Fallible {
        let wanted = Storage::of(view).plan_fetch(bytes);
        let Some((buffer, range)) = wanted else {
            return Ok(());
        };
        Storage::of(view).leave_lost_device()?;
        self.revive()?;
        for start in range.clone().step_by(PIECE_BYTES) {
            let piece = start..range.end.min(start + PIECE_BYTES);
            let fetched = self.synchronise(Some((buffer.clone(), piece))).await?;
            Storage::of(view).fetched(start, &fetched)?;
        }
        Ok(())
    }

    /// Overwrites `to` with `from`, which has its shape. Where either side could, `prefers_host` decides.
    pub async fn copy(&mut self, to: &View, from: &View, prefers_host: bool) -> Fallible {
        let (span, source_is_here) = (to.span(), Storage::of(from).is_on_host(&from.span()));
        if source_is_here && to.axes.is_empty() {
            return self.write_element(to, from).await;
        }
        let most = self
            .window_bytes
            .unwrap_or(self.batch.device.largest_array());
        if [to, from]
            .iter()
            .any(|own| own.buffer.size() > most && own.buffer.state() != State::Device)
        {
            self.fetch(from, &from.span()).await?;
            self.fetch(to, &span).await?;
            return copy_on_host(to, from).map(|()| from.buffer.release(from.span()));
        }
        let is_small = to.buffer.size() <= SMALL_BYTES || to.bytes() <= FEW_BYTES;
        let suits_host = prefers_host || is_small || to.buffer.state() <= State::Mirrored;
        if source_is_here && suits_host && Storage::of(to).is_on_host(&span) {
            return copy_on_host(to, from);
        }
        let (to, from) = coalesce(to, from);
        if !self.copy_by_command(&to, &from)? {
            let schedule = self.batch.device.hardware().schedule;
            let kernel = self.copy_kernel(to.element.bytes(), to.axes.len(), schedule);
            let sizes = [to.count() as i64].into_iter().chain(to.shape());
            let sizes: Vec<Scalar> = sizes
                .map(|size| Scalar::from_i64(ScalarType::U32, size))
                .collect();
            let groups = to.count().div_ceil(elements_per_group(schedule));
            self.launch(kernel, groups as i64, &sizes, &[to, from], None)
                .await?;
        }
        Ok(())
    }

    async fn write_element(&mut self, to: &View, from: &View) -> Fallible {
        let span = to.span();
        let direct = {
            let mut storage = Storage::of(to);
            (span.len() >= 4 && !storage.is_on_host(&span))
                .then(|| storage.for_direct_write())
                .flatten()
        };
        if let Some(buffer) = direct {
            self.batch
                .upload(&buffer, span.start, &first_element(from)?);
            return Ok(());
        }
        self.fetch(to, &span).await?;
        copy_on_host(to, from)
    }

    /// Uses the queue's own copy or clear, which need no kernel but only handle runs of whole words.
    fn copy_by_command(&mut self, to: &View, from: &View) -> Fallible<bool> {
        let (span, source) = (to.span(), from.span());
        let whole_words = span.start % 4 == 0 && span.end % 4 == 0;
        if !to.is_row_major() || !whole_words || to.shares_buffer(from) {
            return Ok(false);
        }
        let is_one_here =
            source.len() == from.element.bytes() && Storage::of(from).is_on_host(&source);
        let is_zero = is_one_here && first_element(from)?.iter().all(|&byte| byte == 0);
        if !(is_zero || from.is_row_major() && source.start % 4 == 0) {
            return Ok(false);
        }
        let buffer = Storage::of(to).on_device(&mut self.batch)?.buffer.clone();
        if is_zero {
            self.batch.record(Command::Clear {
                buffer,
                range: span.start as u64..span.end as u64,
            });
        } else {
            let from = Storage::of(from).on_device(&mut self.batch)?.buffer.clone();
            self.batch.copy(&from, source.start, &buffer, span.clone());
        }
        Storage::of(to).written_on_device(&span);
        Ok(true)
    }
}

/// Two views of one shape, with as few dimensions as they can have, and at least one.
fn coalesce(first: &View, second: &View) -> (View, View) {
    let mut merged: Vec<[Axis; 2]> = Vec::new();
    for pair in first
        .axes
        .iter()
        .zip(&second.axes)
        .filter(|(axis, _)| axis.extent != 1)
        .map(|(a, b)| [*a, *b])
    {
        match merged.last_mut() {
            Some(outer)
                if (0..2)
                    .all(|side| outer[side].stride == pair[side].stride * pair[side].extent) =>
            {
                *outer = pair.map(|axis| Axis {
                    extent: axis.extent * outer[0].extent,
                    ..axis
                });
            }
            _ => merged.push(pair),
        }
    }
    if merged.is_empty() {
        merged.push(
            [Axis {
                extent: 1,
                stride: 1,
            }; 2],
        );
    }
    let (one, other) = merged
        .into_iter()
        .map(|[first, second]| (first, second))
        .unzip();
    (
        View {
            axes: one,
            ..first.clone()
        },
        View {
            axes: other,
            ..second.clone()
        },
    )
}
