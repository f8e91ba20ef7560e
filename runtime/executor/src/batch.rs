//! Gathers commands, and submits them together.
//!
//! Kernel parameters and small uploads travel in one ring buffer, written once for each submission. The
//! host waits only in [`Batch::synchronise`], which is also where errors of the device come to light.

use crate::device::Device;
use crate::pool::{Pool, Pooled};
use crate::support::{Fallible, lock};
use arrc_plan::binding::FAILURE_WORDS;
use arrc_values::{Failure, FailureKind};
use std::future::poll_fn;
use std::ops::Range;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use wgpu::{Buffer, BufferUsages as Usage, ErrorFilter};

/// The part of the ring that one launch binds.
pub const PARAMETER_BYTES: usize = 1 << 14;
const RING_BYTES: usize = 1 << 17;
const SMALL_UPLOAD_BYTES: usize = 1 << 14;
const FAILURE_BYTES: u64 = 4 * FAILURE_WORDS as u64;
/// Few enough that the device starts early, and many enough that a submission costs little.
const MOST_COMMANDS: usize = 128;
/// How far the host may run ahead of the device.
const MOST_SUBMISSIONS: usize = 64;

pub enum Command {
    Dispatch { pipeline: wgpu::ComputePipeline, group: wgpu::BindGroup, parameters: u32, grid: [u32; 2] },
    Copy { from: Buffer, start: u64, to: Buffer, range: Range<u64> },
    Clear { buffer: Buffer, range: Range<u64> },
}

trait Verdict: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend {}
impl<F: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend> Verdict for F {}

pub struct Batch {
    pub device: Device,
    pub pool: Arc<Mutex<Pool>>,
    pub ring: Buffer,
    pub failure: Buffer,
    /// Whether a kernel that can fail has been launched since the failure record was last read.
    pub may_have_failed: bool,
    pub read_backs: u64,
    pub read_back_bytes: u64,
    ring_contents: Vec<u8>,
    commands: Vec<Command>,
    submissions: usize,
    staging: Option<Buffer>,
    verdicts: Vec<Pin<Box<dyn Verdict>>>,
}

/// What the host learns by waiting.
pub struct Synchronised {
    pub bytes: Vec<u8>,
    /// The failure record, if a kernel has failed.
    pub failure: Option<Vec<u32>>,
}

fn create(device: &wgpu::Device, size: u64, usage: Usage) -> Buffer {
    let usage = usage | Usage::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor { label: Some("arrc"), size, usage, mapped_at_creation: false })
}

impl Batch {
    pub fn new(device: Device) -> Self {
        Self {
            ring: create(&device.device, (RING_BYTES + PARAMETER_BYTES) as u64, Usage::UNIFORM | Usage::COPY_SRC),
            failure: create(&device.device, FAILURE_BYTES, Usage::STORAGE | Usage::COPY_SRC),
            device,
            pool: Arc::default(),
            may_have_failed: false,
            read_backs: 0,
            read_back_bytes: 0,
            ring_contents: Vec::new(),
            commands: Vec::new(),
            submissions: 0,
            staging: None,
            verdicts: Vec::new(),
        }
    }

    /// Runs `action`, and keeps any error of wgpu's from the application's handler, which panics by default.
    pub fn guarded<T>(&mut self, action: impl FnOnce(&Device) -> T) -> T {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.device.push_error_scope(filter));
        let result = action(&self.device);
        self.verdicts.extend(scopes.into_iter().rev().map(|scope| Box::pin(scope.pop()) as _));
        result
    }

    /// The first error that a guarded action has met since the last time of asking.
    pub async fn device_error(&mut self) -> Option<wgpu::Error> {
        let mut first = None;
        for verdict in std::mem::take(&mut self.verdicts) {
            first = first.or(verdict.await);
        }
        first
    }

    pub async fn report_device_error(&mut self) -> Fallible {
        self.device_error().await.map_or(Ok(()), |error| Err(device_failure(&error)))
    }

    pub fn admit(&self, bytes: usize) -> Fallible {
        let limit = self.device.largest_array();
        if bytes <= limit {
            return Ok(());
        }
        let message = format!(
            "An array needs {} MiB, and this adapter can bind at most {} MiB. Use smaller arrays, another adapter, \
             or `--backend cpu`.",
            bytes.div_ceil(1 << 20),
            limit >> 20
        );
        Err(Failure::new(FailureKind::Limit, message))
    }

    pub fn buffer(&mut self, bytes: usize) -> Fallible<Pooled> {
        self.admit(bytes)?;
        let (pool, limit) = (self.pool.clone(), self.device.largest_array() as u64);
        Ok(Pooled::take(&pool, bytes as u64, limit, |size| {
            self.guarded(|device| create(&device.device, size, Usage::STORAGE | Usage::COPY_SRC))
        }))
    }

    pub fn record(&mut self, command: Command) {
        self.commands.push(command);
        if self.commands.len() >= MOST_COMMANDS {
            self.submit();
        }
    }

    /// Copies whole words.
    pub fn copy(&mut self, from: &Buffer, start: usize, to: &Buffer, range: Range<usize>) {
        if !range.is_empty() {
            let range = range.start as u64..range.end as u64;
            self.record(Command::Copy { from: from.clone(), start: start as u64, to: to.clone(), range });
        }
    }

    /// Puts bytes in the ring for the next command, and gives their place.
    pub fn stage(&mut self, bytes: &[u8]) -> u32 {
        let alignment = self.device.limits.min_uniform_buffer_offset_alignment as usize;
        if self.ring_contents.len() + alignment + bytes.len() > RING_BYTES {
            self.submit();
        }
        let start = self.ring_contents.len().next_multiple_of(alignment);
        self.ring_contents.resize(start, 0);
        self.ring_contents.extend_from_slice(bytes);
        start as u32
    }

    /// Writes whole words, after every command recorded so far.
    pub fn upload(&mut self, to: &Buffer, start: usize, bytes: &[u8]) {
        if bytes.len() <= SMALL_UPLOAD_BYTES {
            let (staged, ring) = (self.stage(bytes), self.ring.clone());
            self.copy(&ring, staged as usize, to, start..start + bytes.len());
        } else {
            self.submit();
            self.guarded(|device| device.queue.write_buffer(to, start as u64, bytes));
            self.submissions += 1;
        }
    }

    fn submit(&mut self) {
        let (commands, contents) = (std::mem::take(&mut self.commands), std::mem::take(&mut self.ring_contents));
        if commands.is_empty() {
            return;
        }
        let ring = self.ring.clone();
        self.submissions += 1;
        self.guarded(|device| {
            if !contents.is_empty() {
                device.queue.write_buffer(&ring, 0, &contents);
            }
            device.queue.submit([encode(&device.device, &commands)]);
        });
    }

    pub fn is_far_ahead(&self) -> bool {
        self.submissions >= MOST_SUBMISSIONS
    }

    /// Waits for all commands, and reads back whole words of a buffer.
    pub async fn synchronise(&mut self, wanted: Option<(Buffer, Range<usize>)>) -> Fallible<Synchronised> {
        let mut result = Synchronised { bytes: Vec::new(), failure: None };
        if wanted.is_none() && self.commands.is_empty() && self.submissions == 0 {
            return Ok(result);
        }
        let length = wanted.as_ref().map_or(0, |(_, range)| range.len());
        let record = std::mem::take(&mut self.may_have_failed) || length == 0;
        let size = length as u64 + if record { FAILURE_BYTES } else { 0 };
        let staging = self.staging.take().filter(|staging| staging.size() >= size);
        let staging = staging
            .unwrap_or_else(|| self.guarded(|device| create(&device.device, size.max(1 << 17), Usage::MAP_READ)));
        if let Some((buffer, range)) = wanted {
            self.copy(&buffer, range.start, &staging, 0..length);
            self.read_backs += 1;
            self.read_back_bytes += length as u64;
        }
        self.copy(&self.failure.clone(), 0, &staging, length..size as usize);
        self.submit();
        self.submissions = 0;

        let mapped = self.map(&staging, size).await;
        self.report_device_error().await?;
        let view = mapped.and_then(|()| staging.get_mapped_range(..size).map_err(|error| error.to_string()));
        let view = view.map_err(|reason| {
            let advice = "A kernel may have run for too long. Try smaller input, or `--backend cpu`.";
            Failure::new(FailureKind::Device, format!("The device was lost ({reason}). {advice}"))
        })?;
        let words: Vec<u32> = view[length..].as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        result.bytes = view[..length].to_vec();
        drop(view);
        staging.unmap();
        self.staging = (size <= 1 << 24).then_some(staging);
        if words.first().is_some_and(|&failed| failed != 0) {
            self.record(Command::Clear { buffer: self.failure.clone(), range: 0..FAILURE_BYTES });
            result.failure = Some(words);
        }
        Ok(result)
    }

    async fn map(&mut self, staging: &Buffer, size: u64) -> Result<(), String> {
        let state = Arc::new(Mutex::new((None, None::<Waker>)));
        let shared = state.clone();
        self.guarded(|device| {
            staging.map_async(wgpu::MapMode::Read, ..size, move |outcome| {
                let mut state = lock(&shared);
                state.0 = Some(outcome);
                state.1.take().into_iter().for_each(Waker::wake);
            });
            // Natively this blocks until the callback has run. A browser calls it from its event loop.
            let blocks = device.info().backend != wgpu::Backend::BrowserWebGpu;
            let waited = blocks.then(|| device.device.poll(wgpu::PollType::wait_indefinitely()));
            waited.transpose().map_err(|error| error.to_string())
        })?;
        let outcome = poll_fn(|context| {
            let mut state = lock(&state);
            state.1 = Some(context.waker().clone());
            state.0.take().map_or(Poll::Pending, Poll::Ready)
        });
        outcome.await.map_err(|error| error.to_string())
    }
}

fn encode(device: &wgpu::Device, commands: &[Command]) -> wgpu::CommandBuffer {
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

fn device_failure(error: &wgpu::Error) -> Failure {
    let message = match error {
        wgpu::Error::OutOfMemory { .. } => "The device is out of memory. Try smaller input.".to_owned(),
        _ => format!("The device refused a command. Try `--portable` or `--backend cpu`.\n{error}"),
    };
    Failure::new(FailureKind::Device, message)
}
