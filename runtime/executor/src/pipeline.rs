//! Lays out a kernel's bindings, and binds buffers to it.

use crate::batch::{Batch, PARAMETER_BYTES};
use crate::compilation::Compilation;
use crate::device::Device;
use crate::parts::in_parts;
use crate::support::{Fallible, malformed};
use arrc_plan::{Access, Kernel, binding};
use std::sync::Arc;
use wgpu::{Buffer, BufferBindingType};

/// For each slot, how many bindings its buffer takes.
pub type Parts = Vec<u32>;

#[derive(Clone)]
pub struct Pipeline(pub Arc<Compilation>);

/// The slot and the part of each storage binding from [`binding::FIRST_SLOT`] on: the slots, the vectors, and
/// then the later parts. A kernel asks how many vectors it has, so those can stop with the first part.
pub fn storage_bindings(kernel: &Kernel, parts: &Parts) -> Vec<(usize, u32)> {
    let firsts =
        (0..kernel.slots.len()).chain(kernel.vector_slots.iter().map(|&slot| slot as usize));
    let later = parts
        .iter()
        .enumerate()
        .flat_map(|(slot, &count)| (1..count).map(move |part| (slot, part)));
    firsts.map(|slot| (slot, 0)).chain(later).collect()
}

fn source(device: &Device, kernel: &Kernel, parts: &Parts) -> Option<String> {
    let mut next = binding::FIRST_SLOT + (kernel.slots.len() + kernel.vector_slots.len()) as u32;
    let mut divided = parts.iter().enumerate().filter(|&(_, &count)| count > 1);
    divided.try_fold(kernel.source.clone(), |source, (slot, count)| {
        let first = next;
        next += count - 1;
        in_parts(&source, slot, device.part_bytes(), first..next)
    })
}

impl Pipeline {
    pub async fn new(batch: &mut Batch, kernel: &Arc<Kernel>, parts: &Parts) -> Fallible<Self> {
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
        let storage = |access| BufferBindingType::Storage {
            read_only: access == Access::Read,
        };
        let mut entries = vec![entry(binding::PARAMETERS, BufferBindingType::Uniform)];
        entries.extend(
            kernel
                .can_fail
                .then(|| entry(binding::FAILURE, storage(Access::ReadWrite))),
        );
        for ((slot, _), at) in storage_bindings(kernel, parts)
            .into_iter()
            .zip(binding::FIRST_SLOT..)
        {
            entries.push(entry(
                at,
                storage(
                    *kernel
                        .slots
                        .get(slot)
                        .ok_or_else(|| malformed("a kernel names no slot"))?,
                ),
            ));
        }

        let source = source(&batch.device, kernel, parts)
            .ok_or_else(|| malformed("a kernel does not declare its slots"))?;
        let descriptor = wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &entries,
        };
        let layout = batch.guarded(|device| device.device.create_bind_group_layout(&descriptor));
        Ok(Self(
            Compilation::start(&batch.device, kernel.clone(), source, layout).await,
        ))
    }

    /// `own` are the ring and the failure record.
    pub fn bind(
        &self,
        device: &Device,
        kernel: &Kernel,
        own: [&Buffer; 2],
        slots: &[Buffer],
    ) -> wgpu::BindGroup {
        let entry = |binding, buffer, offset, size| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset,
                size: wgpu::BufferSize::new(size),
            }),
        };
        let mut entries = vec![entry(
            binding::PARAMETERS,
            own[0],
            0,
            PARAMETER_BYTES as u64,
        )];
        entries.extend(
            kernel
                .can_fail
                .then(|| entry(binding::FAILURE, own[1], 0, 0)),
        );
        let parts: Parts = slots.iter().map(|buffer| device.parts_of(buffer)).collect();
        for ((slot, part), at) in storage_bindings(kernel, &parts)
            .into_iter()
            .zip(binding::FIRST_SLOT..)
        {
            let offset = u64::from(part) * device.part_bytes();
            let size = if parts[slot] > 1 {
                device.part_bytes().min(slots[slot].size() - offset)
            } else {
                0
            };
            entries.push(entry(at, &slots[slot], offset, size));
        }
        device.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.0.layout,
            entries: &entries,
        })
    }
}
