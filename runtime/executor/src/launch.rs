//! Launches a kernel: compiles it on first use, binds its arrays, and folds its grid.

use crate::batch::{Command, PARAMETER_BYTES};
use crate::copy_kernel::copy_kernel;
use crate::gpu::{Gpu, Loaded};
use crate::pool::Pooled;
use crate::storage::Storage;
use crate::support::{Fallible, lock, malformed};
use arrc_machine::View;
use arrc_plan::{Access, Kernel, Schedule, binding, header};
use arrc_values::{Failure, FailureKind, Scalar};
use std::ops::Range;
use wgpu::{Buffer, BufferBindingType};

const MOST_BIND_GROUPS: usize = 64;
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
            self.kernels.push(Loaded::new(copy_kernel(width, rank, schedule)));
            self.kernels.len() - 1
        })
    }

    pub async fn launch(&mut self, index: usize, groups: i64, scalars: &[Scalar], arrays: &[View]) -> Fallible {
        let kernel = self.kernels.get(index).ok_or_else(|| malformed("a launch names no kernel"))?.kernel.clone();
        if groups <= 0 {
            return Ok(());
        }
        let too_large = |what| Failure::new(FailureKind::Limit, format!("A kernel has too many {what}."));
        let groups = i32::try_from(groups).map_err(|_| too_large("workgroups").at(kernel.location.clone()))? as u32;
        let (pipeline, layout) = self.compile(index).await?;
        let bindings = self.bind(&kernel, arrays).map_err(|failure| failure.at(kernel.location.clone()))?;

        let mut words = vec![0; header::WORDS];
        words[header::WORKGROUPS] = groups;
        for scalar in scalars {
            words.extend(&[scalar.bits() as u32, (scalar.bits() >> 32) as u32][..scalar.ty().bytes().div_ceil(4)]);
        }
        for (array, &offset) in arrays.iter().zip(&bindings.offsets) {
            words.extend([offset as u32].into_iter().chain(array.axes.iter().map(|axis| axis.stride as u32)));
        }
        if 4 * words.len() > PARAMETER_BYTES {
            return Err(too_large("parameters").at(kernel.location.clone()));
        }

        let group = self.bind_group(index, &layout, bindings.slots);
        let rows = groups.div_ceil(self.batch.device.limits.max_compute_workgroups_per_dimension);
        if self.clock.is_some() {
            self.synchronise(None).await?;
        }
        let started = self.clock.map(|now| now());
        let parameters = self.batch.stage(bytemuck::cast_slice(&words));
        self.batch.record(Command::Dispatch { pipeline, group, parameters, grid: [groups.div_ceil(rows), rows] });
        self.batch.may_have_failed |= kernel.can_fail;
        for (from, start, to, range) in bindings.copies_back {
            self.batch.copy(&from, start, &to, range);
        }
        if started.is_some() || self.batch.is_far_ahead() {
            self.synchronise(None).await?;
        }
        let profile = &mut self.kernels[index].profile;
        profile.launches += 1;
        profile.bytes += arrays.iter().map(|array| array.bytes().min(array.span().len()) as u64).sum::<u64>();
        profile.seconds += self.clock.zip(started).map_or(0.0, |(now, started)| now() - started);
        Ok(())
    }

    fn bind(&mut self, kernel: &Kernel, arrays: &[View]) -> Fallible<Bindings> {
        if arrays.len() != kernel.arrays.len() {
            return Err(malformed("a launch has the wrong number of arrays"));
        }
        let mut bindings =
            Bindings { offsets: arrays.iter().map(|array| array.offset).collect(), ..Bindings::default() };
        let buffers = arrays.iter().map(|array| Ok(Storage::of(array).on_device(&mut self.batch)?.buffer.clone()));
        let buffers = buffers.collect::<Fallible<Vec<Buffer>>>()?;
        let written = |position: usize| kernel.arrays[position].access == Access::ReadWrite;
        for (slot, &access) in kernel.slots.iter().enumerate() {
            let members: Vec<usize> = (0..arrays.len()).filter(|&at| kernel.arrays[at].slot as usize == slot).collect();
            // WebGPU refuses a buffer that is bound twice, unless both bindings are read-only.
            let clashes = |own: usize| {
                let mut others = (0..arrays.len()).filter(|&other| other != own && buffers[other] == buffers[own]);
                others.any(|other| {
                    if written(own) {
                        other < own && written(other)
                    } else {
                        access == Access::ReadWrite || written(other)
                    }
                })
            };
            let least = if kernel.vector_slots.contains(&(slot as u32)) { VECTOR_BYTES } else { 0 };
            match members[..] {
                [only] if !clashes(only) && buffers[only].size() >= least => bindings.slots.push(buffers[only].clone()),
                _ => self.pack(&members, arrays, &buffers, &written, &mut bindings)?,
            }
        }
        for &slot in &kernel.vector_slots {
            let buffer = bindings.slots.get(slot as usize).ok_or_else(|| malformed("a kernel names no slot"))?;
            bindings.slots.push(buffer.clone());
        }
        for (_, array) in arrays.iter().enumerate().filter(|&(position, _)| written(position)) {
            Storage::of(array).written_on_device(&array.span());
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
        let words = |member: usize| arrays[member].span().start & !7..arrays[member].span().end.next_multiple_of(4);
        let temporary =
            self.batch.buffer(members.iter().map(|&member| words(member).len().next_multiple_of(8)).sum())?;
        let mut place = 0;
        for &member in members {
            let range = words(member);
            self.batch.copy(&buffers[member], range.start, &temporary.buffer, place..place + range.len());
            bindings.offsets[member] += (place as i64 - range.start as i64) / arrays[member].element.bytes() as i64;
            if written(member) {
                bindings.copies_back.push((temporary.buffer.clone(), place, buffers[member].clone(), range.clone()));
            }
            place += range.len().next_multiple_of(8);
        }
        bindings.slots.push(temporary.buffer.clone());
        bindings.temporaries.push(temporary);
        Ok(())
    }

    fn bind_group(&mut self, index: usize, layout: &wgpu::BindGroupLayout, slots: Vec<Buffer>) -> wgpu::BindGroup {
        if std::mem::take(&mut lock(&self.batch.pool).shrunk) {
            self.kernels.iter_mut().for_each(|loaded| loaded.groups.clear());
        }
        let loaded = &mut self.kernels[index];
        if let Some(group) = loaded.groups.get(&slots) {
            return group.clone();
        }
        let (ring, failure) = (self.batch.ring.clone(), self.batch.failure.clone());
        let entry = |binding, buffer, size: usize| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: 0,
                size: wgpu::BufferSize::new(size as u64),
            }),
        };
        let mut entries = vec![entry(binding::PARAMETERS, &ring, PARAMETER_BYTES)];
        entries.extend(loaded.kernel.can_fail.then(|| entry(binding::FAILURE, &failure, 0)));
        entries.extend(slots.iter().zip(binding::FIRST_SLOT..).map(|(buffer, binding)| entry(binding, buffer, 0)));
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        let group = self.batch.guarded(|device| device.device.create_bind_group(&descriptor));
        if loaded.groups.len() == MOST_BIND_GROUPS {
            loaded.groups.clear();
        }
        loaded.groups.insert(slots, group.clone());
        group
    }

    pub async fn compile(&mut self, index: usize) -> Fallible<(wgpu::ComputePipeline, wgpu::BindGroupLayout)> {
        if let Some(compiled) = &self.kernels[index].compiled {
            return Ok(compiled.clone());
        }
        self.batch.report_device_error().await?;
        let kernel = self.kernels[index].kernel.clone();
        let (module, pipeline, layout) = self.batch.guarded(|device| create_pipeline(device, &kernel));
        if let Some(error) = self.batch.device_error().await {
            let mut message =
                format!("The driver refused the kernel `{}`. Try `--portable` or `--backend cpu`.", kernel.name);
            let details = module.get_compilation_info().await.messages;
            let details = details.iter().filter(|detail| detail.message_type == wgpu::CompilationMessageType::Error);
            let details: Vec<&str> = details.map(|detail| detail.message.as_str()).collect();
            message += &format!("\n{}", if details.is_empty() { error.to_string() } else { details.join("\n") });
            return Err(Failure::new(FailureKind::Device, message).at(kernel.location.clone()));
        }
        Ok(self.kernels[index].compiled.insert((pipeline, layout)).clone())
    }
}

fn create_pipeline(
    device: &crate::device::Device,
    kernel: &Kernel,
) -> (wgpu::ShaderModule, wgpu::ComputePipeline, wgpu::BindGroupLayout) {
    let label = Some(kernel.name.as_str());
    let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset: ty == BufferBindingType::Uniform,
            min_binding_size: None,
        },
        count: None,
    };
    let storage = |access| BufferBindingType::Storage { read_only: access == Access::Read };
    let mut entries = vec![entry(binding::PARAMETERS, BufferBindingType::Uniform)];
    entries.extend(kernel.can_fail.then(|| entry(binding::FAILURE, storage(Access::ReadWrite))));
    let slots = kernel.slots.iter().copied().chain(kernel.vector_slots.iter().map(|_| Access::Read));
    entries.extend(slots.zip(binding::FIRST_SLOT..).map(|(access, at)| entry(at, storage(access))));

    let is_vulkan = device.info().backend == wgpu::Backend::Vulkan;
    let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: !is_vulkan, ..wgpu::ShaderRuntimeChecks::checked() };
    let device = &device.device;
    let source = wgpu::ShaderSource::Wgsl(kernel.source.as_str().into());
    // SAFETY: memory accesses stay checked. Loops go without wgpu's counter only on Vulkan, where robust
    // buffer access confines a kernel to its bindings whatever the driver assumes about a loop.
    #[allow(unsafe_code)]
    let module = unsafe { device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label, source }, checks) };
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let layouts = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&layout)], immediate_size: 0 };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&layouts)),
        module: &module,
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    });
    (module, pipeline, layout)
}
