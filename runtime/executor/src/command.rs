//! What a device can be told to do.

use crate::compilation::Compilation;
use std::ops::Range;
use std::sync::Arc;
use wgpu::Buffer;

pub struct Dispatch {
    pub pipeline: Arc<Compilation>,
    pub group: wgpu::BindGroup,
    /// Where its parameters are in the ring.
    pub parameters: u32,
    pub grid: [u32; 2],
}

#[derive(Clone)]
pub struct Timer {
    pub queries: wgpu::QuerySet,
    /// Gets the two times, as `u64`s.
    pub ticks: Buffer,
}

pub enum Command {
    Dispatch(Dispatch),
    /// A dispatch in a pass of its own, whose start and end the device notes.
    Timed(Dispatch, Timer),
    Copy {
        from: Buffer,
        start: u64,
        to: Buffer,
        range: Range<u64>,
    },
    Clear {
        buffer: Buffer,
        range: Range<u64>,
    },
}

pub fn encode(device: &wgpu::Device, commands: &[Command]) -> wgpu::CommandBuffer {
    let mut encoder = device.create_command_encoder(&Default::default());
    let is_dispatch = |command: &Command| matches!(command, Command::Dispatch(_));
    for run in commands.chunk_by(|first, second| is_dispatch(first) && is_dispatch(second)) {
        match &run[0] {
            Command::Copy {
                from,
                start,
                to,
                range,
            } => {
                encoder.copy_buffer_to_buffer(
                    from,
                    *start,
                    to,
                    range.start,
                    range.end - range.start,
                );
            }
            Command::Clear { buffer, range } => {
                encoder.clear_buffer(buffer, range.start, Some(range.end - range.start))
            }
            Command::Timed(dispatch, Timer { queries, ticks }) => {
                let (beginning_of_pass_write_index, end_of_pass_write_index) = (Some(0), Some(1));
                let writes = wgpu::ComputePassTimestampWrites {
                    query_set: queries,
                    beginning_of_pass_write_index,
                    end_of_pass_write_index,
                };
                let descriptor = wgpu::ComputePassDescriptor {
                    label: None,
                    timestamp_writes: Some(writes),
                };
                dispatch.encode(&mut encoder.begin_compute_pass(&descriptor));
                encoder.resolve_query_set(queries, 0..2, ticks, 0);
            }
            Command::Dispatch(_) => {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                for command in run {
                    if let Command::Dispatch(dispatch) = command {
                        dispatch.encode(&mut pass);
                    }
                }
            }
        }
    }
    encoder.finish()
}

impl Dispatch {
    fn encode(&self, pass: &mut wgpu::ComputePass) {
        let Ok(pipeline) = self.pipeline.outcome() else {
            return;
        };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.group, &[self.parameters]);
        pass.dispatch_workgroups(self.grid[0], self.grid[1], 1);
    }
}
