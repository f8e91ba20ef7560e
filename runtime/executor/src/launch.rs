//! Launches a kernel: compiles it on first use, binds its arrays, and folds its grid.

use crate::batch::PARAMETER_BYTES;
use crate::command::Dispatch;
use crate::copy_kernel::copy_kernel;
use crate::gpu::{Gpu, Loaded};
use crate::pipeline::{Parts, Pipeline, storage_bindings};
use crate::pool::Pooled;
use crate::storage::{Storage, too_large_for};
use crate::support::{Fallible, lock, malformed};
use arrc_machine::{Cancellation, View};
use arrc_plan::{Access, Kernel, Schedule, header};
use arrc_values::{Failure, FailureKind, Scalar};
use std::ops::Range;
use wgpu::Buffer;

const MOST_BIND_GROUPS: usize = 64;
/// How many kernels are compiled side by side, when all are wanted.
const MOST_AT_ONCE: usize = 16;
/// A launch is not cut into slices of fewer workgroups than this, which would leave most of any GPU idle.
const THINNEST_SLICE: u32 = 32;
/// A buffer that is bound as vectors must hold one. Only an application's own can be smaller.
const VECTOR_BYTES: u64 = 16;

/// Where a launch's arrays are.
#[derive(Default)]
struct Bindings {
    slots: Vec<Buffer>,
    offsets: Vec<i64>,
    temporaries: Vec<Pooled>,
    /// Written arrays that are in a temporary buffer: that buffer, the place in it, and where they belong.
    copies_back: Vec<(Buffer, usize, Buffer, Range<usize>)>,
}

impl Gpu {
    /// The number of the built-in copy kernel for this kind of array.
    pub fn copy_kernel(&mut self, width: usize, rank: usize, schedule: Schedule) -> usize {
        *self.copy_kernels.entry((width, rank)).or_insert_with(|| {
            self.kernels
                .push(Loaded::new(copy_kernel(width, rank, schedule)));
            self.kernels.len() - 1
        })
    }

    /// A long launch goes in slices, and a cancellation ends it between two of them.
    pub async fn launch(
        &mut self,
        index: usize,
        groups: i64,
        scalars: &[Scalar],
        arrays: &[View],
        cancellation: Option<&Cancellation>,
    ) -> Fallible {
        let kernel = self
            .kernels
            .get(index)
            .ok_or_else(|| malformed("a launch names no kernel"))?
            .kernel
            .clone();
        if groups <= 0 {
            return Ok(());
        }
        let too_large =
            |what| Failure::new(FailureKind::Limit, format!("A kernel has too many {what}."));
        let groups = i32::try_from(groups)
            .map_err(|_| too_large("workgroups").at(kernel.location.clone()))?
            as u32;
        self.revive()?;
        let bindings = self
            .bind(&kernel, arrays)
            .map_err(|failure| failure.at(kernel.location.clone()))?;
        let parts = self
            .parts(&kernel, arrays, &bindings.slots)
            .map_err(|failure| failure.at(kernel.location.clone()))?;
        let pipeline = self.pipeline(index, parts).await?;

        let mut words = vec![0; header::WORDS];
        for scalar in scalars {
            words.extend(
                &[scalar.bits() as u32, (scalar.bits() >> 32) as u32]
                    [..scalar.ty().bytes().div_ceil(4)],
            );
        }
        for (array, &offset) in arrays.iter().zip(&bindings.offsets) {
            words.extend(
                [offset as u32]
                    .into_iter()
                    .chain(array.axes.iter().map(|axis| axis.stride as u32)),
            );
        }
        if 4 * words.len() >= PARAMETER_BYTES {
            return Err(too_large("parameters").at(kernel.location.clone()));
        }

        let group = self.bind_group(index, &pipeline, bindings.slots);
        let bytes = arrays
            .iter()
            .map(|array| array.bytes().min(array.span().len()) as u64)
            .sum::<u64>();
        let work = scalars
            .first()
            .and_then(|work| work.float())
            .filter(|_| kernel.is_divisible);
        let slices = work.map_or(1.0, |work| {
            (work / self.batch.device.submission_work()).ceil().max(1.0)
        });
        let slice = groups.div_ceil(slices as u32).max(THINNEST_SLICE);
        for first in (0..groups).step_by(slice as usize) {
            if first > 0 && self.batch.is_far_ahead() {
                self.synchronise(None).await?;
                cancellation.map_or(Ok(()), Cancellation::poll)?;
            }
            let count = slice.min(groups - first);
            self.batch
                .expect_work(work.unwrap_or(bytes as f64) * f64::from(count) / f64::from(groups));
            words[header::WORKGROUPS] = first + count;
            let words = [&words[..], &[first]].concat();
            let rows = count.div_ceil(
                self.batch
                    .device
                    .limits
                    .max_compute_workgroups_per_dimension,
            );
            let (pipeline, group, grid) = (
                pipeline.0.clone(),
                group.clone(),
                [count.div_ceil(rows), rows],
            );
            self.kernels[index].profile.seconds += self
                .dispatch(&words, kernel.can_fail, |parameters| Dispatch {
                    pipeline,
                    group,
                    parameters,
                    grid,
                })
                .await?;
        }
        for (array, _) in arrays
            .iter()
            .zip(&kernel.arrays)
            .filter(|(_, own)| own.access == Access::ReadWrite)
        {
            Storage::of(array).written_on_device(&array.span());
        }
        for (from, start, to, range) in bindings.copies_back {
            self.batch.copy(&from, start, &to, range);
        }
        if self.batch.is_far_ahead() {
            self.synchronise(None).await?;
        }
        let profile = &mut self.kernels[index].profile;
        profile.launches += 1;
        profile.bytes += bytes;
        Ok(())
    }

    fn bind(&mut self, kernel: &Kernel, arrays: &[View]) -> Fallible<Bindings> {
        if arrays.len() != kernel.arrays.len() {
            return Err(malformed("a launch has the wrong number of arrays"));
        }
        let mut bindings = Bindings {
            offsets: arrays.iter().map(|array| array.offset).collect(),
            ..Bindings::default()
        };
        let buffers = arrays.iter().map(|array| {
            Ok(Storage::of(array)
                .on_device(&mut self.batch)?
                .buffer
                .clone())
        });
        let buffers = buffers.collect::<Fallible<Vec<Buffer>>>()?;
        let written = |position: usize| kernel.arrays[position].access == Access::ReadWrite;
        for (slot, &access) in kernel.slots.iter().enumerate() {
            let members: Vec<usize> = (0..arrays.len())
                .filter(|&at| kernel.arrays[at].slot as usize == slot)
                .collect();
            // WebGPU refuses a buffer that is bound twice, unless both bindings are read-only.
            let clashes = |own: usize| {
                let mut others = (0..arrays.len())
                    .filter(|&other| other != own && buffers[other] == buffers[own]);
                others.any(|other| {
                    if written(own) {
                        other < own && written(other)
                    } else {
                        access == Access::ReadWrite || written(other)
                    }
                })
            };
            let least = if kernel.vector_slots.contains(&(slot as u32)) {
                VECTOR_BYTES
            } else {
                0
            };
            match members[..] {
                [only] if !clashes(only) && buffers[only].size() >= least => {
                    bindings.slots.push(buffers[only].clone())
                }
                _ => self.pack(&members, arrays, &buffers, &written, &mut bindings)?,
            }
        }
        Ok(bindings)
    }

    /// Copies what some arrays span into one temporary buffer, which takes the next slot.
    fn pack(
        &mut self,
        members: &[usize],
        arrays: &[View],
        buffers: &[Buffer],
        written: &dyn Fn(usize) -> bool,
        bindings: &mut Bindings,
    ) -> Fallible {
        let words = |member: usize| {
            arrays[member].span().start & !7..arrays[member].span().end.next_multiple_of(4)
        };
        let bytes: usize = members
            .iter()
            .map(|&member| words(member).len().next_multiple_of(8))
            .sum();
        if bytes > self.batch.device.largest_array() {
            return Err(self.too_many_bindings(arrays));
        }
        let temporary = self.batch.buffer(bytes)?;
        let mut place = 0;
        for &member in members {
            let range = words(member);
            self.batch.copy(
                &buffers[member],
                range.start,
                &temporary.buffer,
                place..place + range.len(),
            );
            bindings.offsets[member] +=
                (place as i64 - range.start as i64) / arrays[member].element.bytes() as i64;
            if written(member) {
                bindings.copies_back.push((
                    temporary.buffer.clone(),
                    place,
                    buffers[member].clone(),
                    range.clone(),
                ));
            }
            place += range.len().next_multiple_of(8);
        }
        bindings.slots.push(temporary.buffer.clone());
        bindings.temporaries.push(temporary);
        Ok(())
    }

    fn parts(&self, kernel: &Kernel, arrays: &[View], slots: &[Buffer]) -> Fallible<Parts> {
        let device = &self.batch.device;
        let parts: Parts = slots.iter().map(|buffer| device.parts_of(buffer)).collect();
        let bindings = storage_bindings(kernel, &parts).len() + usize::from(kernel.can_fail);
        if bindings > device.storage_bindings() {
            Err(self.too_many_bindings(arrays))
        } else {
            Ok(parts)
        }
    }

    fn too_many_bindings(&self, arrays: &[View]) -> Failure {
        let device = &self.batch.device;
        let limit = format!(
            "{} bindings of {} MiB for all of a kernel's arrays",
            device.storage_bindings(),
            device.part_bytes() >> 20
        );
        let largest = arrays.iter().max_by_key(|array| array.buffer.size());
        largest.map_or_else(
            || malformed("a kernel has too many slots"),
            |array| too_large_for(array, &limit),
        )
    }

    fn bind_group(
        &mut self,
        index: usize,
        pipeline: &Pipeline,
        slots: Vec<Buffer>,
    ) -> wgpu::BindGroup {
        if std::mem::take(&mut lock(&self.batch.pool).shrunk) {
            self.kernels
                .iter_mut()
                .for_each(|loaded| loaded.groups.clear());
        }
        let (loaded, batch) = (&mut self.kernels[index], &mut self.batch);
        if let Some(group) = loaded.groups.get(&slots) {
            return group.clone();
        }
        let own = [&batch.ring, &batch.failure];
        let group = batch.guard.run(&batch.device, |device| {
            pipeline.bind(device, &loaded.kernel, own, &slots)
        });
        if loaded.groups.len() == MOST_BIND_GROUPS {
            loaded.groups.clear();
        }
        loaded.groups.insert(slots, group.clone());
        group
    }

    /// Compiles every kernel, for arrays that each fit one binding.
    pub async fn compile_all(&mut self) -> Fallible {
        self.revive()?;
        let all: Vec<usize> = (0..self.kernels.len()).collect();
        for some in all.chunks(MOST_AT_ONCE) {
            let mut started = Vec::new();
            for &index in some {
                started.push(
                    self.pipeline(index, vec![1; self.kernels[index].kernel.slots.len()])
                        .await?,
                );
            }
            started
                .iter()
                .try_for_each(|pipeline| pipeline.0.outcome().map(drop))?;
        }
        Ok(())
    }

    async fn pipeline(&mut self, index: usize, parts: Parts) -> Fallible<Pipeline> {
        let loaded = &mut self.kernels[index];
        if let Some(compiled) = loaded.compiled.get(&parts) {
            return Ok(compiled.clone());
        }
        let pipeline = Pipeline::new(&mut self.batch, &loaded.kernel, &parts).await?;
        loaded.compiled.insert(parts, pipeline.clone());
        Ok(pipeline)
    }
}
