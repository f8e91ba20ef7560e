//! What a device can be told to do.

use std::ops::Range;
use wgpu::Buffer;

pub enum Command {
    Dispatch { pipeline: wgpu::ComputePipeline, group: wgpu::BindGroup, parameters: u32, grid: [u32; 2] },
    Copy { from: Buffer, start: u64, to: Buffer, range: Range<u64> },
    Clear { buffer: Buffer, range: Range<u64> },
}

pub fn encode(device: &wgpu::Device, commands: &[Command]) -> wgpu::CommandBuffer {
    let mut encoder = device.create_command_encoder(&Default::default());
    let is_dispatch = |command: &Command| matches!(command, Command::Dispatch { .. });
    for run in commands.chunk_by(|first, second| is_dispatch(first) && is_dispatch(second)) {
        match &run[0] {
            Command::Copy { from, start, to, range } => {
                encoder.copy_buffer_to_buffer(from, *start, to, range.start, range.end - range.start);
            }
            Command::Clear { buffer, range } => {
                encoder.clear_buffer(buffer, range.start, Some(range.end - range.start))
            }
            Command::Dispatch { .. } => {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                for command in run {
                    if let Command::Dispatch { pipeline, group, parameters, grid: [x, y] } = command {
                        pass.set_pipeline(pipeline);
                        pass.set_bind_group(0, group, &[*parameters]);
                        pass.dispatch_workgroups(*x, *y, 1);
                    }
                }
            }
        }
    }
    encoder.finish()
}
