//! Gathers commands, and submits them together.
//!
//! Kernel parameters and small uploads travel in one ring buffer, written once for each submission. The host
//! learns nothing from the device but in [`Batch::synchronise`], which first makes sure that all commands ran.

use crate::command::{Command, encode};
use crate::device::Device;
use crate::guard::{self, Guard};
use crate::pool::{Pool, Pooled};
use crate::receipts::Receipts;
use crate::support::{Fallible, lock};
use arrc_plan::binding::FAILURE_WORDS;
use arrc_values::Failure;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use wgpu::{Buffer, BufferUsages as Usage};

/// The part of the ring that one launch binds.
pub const PARAMETER_BYTES: usize = 1 << 14;
/// Larger transfers go in pieces, since each needs a second copy in memory that both sides can reach.
pub const PIECE_BYTES: usize = 1 << 24;
const RING_BYTES: usize = 1 << 17;
const SMALL_UPLOAD_BYTES: usize = 1 << 14;
const FAILURE_BYTES: u64 = 4 * FAILURE_WORDS as u64;
/// Few enough that the device starts early, and many enough that a submission costs little.
const MOST_COMMANDS: usize = 128;
/// How far the host may run ahead of the device.
const MOST_SUBMISSIONS: usize = 64;
const MOST_STAGED_BYTES: usize = 2 * PIECE_BYTES;

pub struct Batch {
    pub device: Device,
    pub guard: Guard,
    pub pool: Arc<Mutex<Pool>>,
    pub ring: Buffer,
    pub failure: Buffer,
    /// Whether a kernel that can fail has been launched since the failure record was last read.
    pub may_have_failed: bool,
    pub read_backs: u64,
    pub read_back_bytes: u64,
    ring_contents: Vec<u8>,
    commands: Vec<Command>,
    /// The operations that those commands are thought to take.
    work: f64,
    /// The same for all launches since the host last waited.
    work_ahead: f64,
    /// What has been uploaded since the host last waited.
    staged_bytes: usize,
    receipts: Receipts,
    staging: Option<Buffer>,
    /// Why the driver refused a kernel. No kernel runs after that, until the host has been told.
    refusal: Option<Failure>,
}

/// What the host learns by waiting.
#[derive(Default)]
pub struct Synchronised {
    pub bytes: Vec<u8>,
    /// The failure record, if a kernel has failed.
    pub failure: Option<Vec<u32>>,
}

impl Batch {
    pub fn new(device: Device) -> Fallible<Self> {
        let mut guard = Guard::default();
        let mut create = |size, usage| guard.create_buffer(&device, size, usage | Usage::COPY_SRC);
        Ok(Self {
            ring: create((RING_BYTES + PARAMETER_BYTES) as u64, Usage::UNIFORM)?,
            failure: create(FAILURE_BYTES, Usage::STORAGE)?,
            receipts: Receipts::new(create(Receipts::FIRST_BYTES, Usage::empty())?),
            device,
            guard,
            pool: Arc::default(),
            may_have_failed: false,
            read_backs: 0,
            read_back_bytes: 0,
            ring_contents: Vec::new(),
            commands: Vec::new(),
            work: 0.0,
            work_ahead: 0.0,
            staged_bytes: 0,
            staging: None,
            refusal: None,
        })
    }

    fn is_idle(&self) -> bool {
        self.commands.is_empty() && self.receipts.outstanding == 0
    }

    /// Leaves a lost device for its successor, once no command is left whose fate the host has yet to learn.
    pub fn revive(&mut self) -> Fallible {
        if self.device.loss.has_happened() && self.is_idle() {
            *self = Self::new(self.device.successor()?)?;
        }
        Ok(())
    }

    pub fn guarded<T>(&mut self, action: impl FnOnce(&Device) -> T) -> T {
        self.guard.run(&self.device, action)
    }

    /// After an error, wgpu drops whole submissions, so nothing on the device can be trusted any more.
    pub async fn report_device_error(&mut self) -> Fallible {
        let Some(error) = self.guard.error().await else {
            return Ok(());
        };
        self.device.loss.declare("it refused a command");
        Err(guard::failure(&error))
    }

    /// A buffer for an array that is within the device's limit.
    pub fn buffer(&mut self, bytes: usize) -> Fallible<Pooled> {
        let size = Pool::size_for(bytes as u64, &self.device);
        let reused = lock(&self.pool).reuse(size);
        let buffer = match reused {
            Some(buffer) => buffer,
            None => {
                if lock(&self.pool).is_hoarding() {
                    self.free_idle_buffers();
                }
                let buffer = self.create(size, Usage::STORAGE | Usage::COPY_SRC)?;
                lock(&self.pool).adopt(size);
                buffer
            }
        };
        Ok(Pooled::new(buffer, &self.pool, &self.device))
    }

    /// When memory is short, gives back all that is idle and tries again.
    fn create(&mut self, size: u64, usage: Usage) -> Fallible<Buffer> {
        self.guard
            .create_buffer(&self.device, size, usage)
            .or_else(|_| {
                self.free_idle_buffers();
                self.device.wait();
                self.guard.create_buffer(&self.device, size, usage)
            })
    }

    fn free_idle_buffers(&mut self) {
        // A buffer may be destroyed once its commands are submitted, but not before.
        self.submit();
        lock(&self.pool).shrink();
    }

    pub fn record(&mut self, command: Command) {
        self.commands.push(command);
        if self.commands.len() >= MOST_COMMANDS {
            self.submit();
        }
    }

    /// Makes way for a command of this many operations, so that no submission is long enough for a watchdog.
    pub fn expect_work(&mut self, operations: f64) {
        if self.work + operations > self.device.submission_work() {
            self.submit();
        }
        self.work += operations;
        self.work_ahead += operations;
    }

    /// Copies whole words.
    pub fn copy(&mut self, from: &Buffer, start: usize, to: &Buffer, range: Range<usize>) {
        if !range.is_empty() {
            let range = range.start as u64..range.end as u64;
            self.work += (range.end - range.start) as f64;
            self.record(Command::Copy {
                from: from.clone(),
                start: start as u64,
                to: to.clone(),
                range,
            });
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
            return self.copy(&ring, staged as usize, to, start..start + bytes.len());
        }
        self.submit();
        for (piece, start) in bytes
            .chunks(PIECE_BYTES)
            .zip((start as u64..).step_by(PIECE_BYTES))
        {
            if self.staged_bytes + piece.len() > MOST_STAGED_BYTES {
                self.device.wait();
                self.staged_bytes = 0;
            }
            self.staged_bytes += piece.len();
            self.guarded(|device| device.queue.write_buffer(to, start, piece));
            self.submit_with_receipt(None);
        }
    }

    fn submit(&mut self) {
        if !self.commands.is_empty() {
            self.submit_with_receipt(None);
        }
    }

    /// With a place in a staging buffer, the submission goes on to copy all receipts there.
    fn submit_with_receipt(&mut self, collection: Option<(&Buffer, u64)>) {
        let (mut commands, mut contents) = (
            std::mem::take(&mut self.commands),
            std::mem::take(&mut self.ring_contents),
        );
        commands.retain(|command| {
            let (Command::Dispatch(dispatch) | Command::Timed(dispatch, _)) = command else {
                return true;
            };
            self.refusal = self.refusal.take().or(dispatch.pipeline.outcome().err());
            self.refusal.is_none()
        });
        if let Some(size) = self.receipts.outgrown() {
            match self
                .guard
                .create_buffer(&self.device, size, Usage::COPY_SRC)
            {
                Ok(larger) => commands.push(self.receipts.move_to(larger)),
                Err(_) => return self.device.loss.declare("it ran out of memory"),
            }
        }
        commands.push(self.receipts.issue(&self.ring, &mut contents));
        commands.extend(collection.map(|(staging, place)| self.receipts.collect(staging, place)));
        self.work = 0.0;
        self.guard.run(&self.device, |device| {
            device.queue.write_buffer(&self.ring, 0, &contents);
            device.queue.submit([encode(&device.device, &commands)]);
        });
    }

    pub fn is_far_ahead(&self) -> bool {
        self.receipts.outstanding >= MOST_SUBMISSIONS || self.work_ahead > self.device.lead_work()
    }

    /// Waits for all commands, and reads back whole words of a buffer.
    pub async fn synchronise(
        &mut self,
        wanted: Option<(Buffer, Range<usize>)>,
    ) -> Fallible<Synchronised> {
        if wanted.is_none() && self.is_idle() {
            return Ok(Synchronised::default());
        }
        let length = wanted.as_ref().map_or(0, |(_, range)| range.len());
        let record = if self.may_have_failed {
            FAILURE_BYTES as usize
        } else {
            0
        };
        let mut bytes = self.read_back(wanted, record).await?;
        let words: Vec<u32> = bytes
            .split_off(length)
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_le_bytes)
            .collect();
        let (record, receipts) = words.split_at(words.len().min(record / 4));
        (self.may_have_failed, self.staged_bytes, self.work_ahead) = (false, 0, 0.0);
        if !self.receipts.check(receipts) {
            self.device.loss.declare(
                "it dropped some of its work, as a watchdog does with a kernel that runs too long",
            );
        }
        self.report_device_error().await?;
        self.device.loss.check()?;
        let failure = record
            .first()
            .is_some_and(|&failed| failed != 0)
            .then(|| record.to_vec());
        if failure.is_some() {
            self.record(Command::Clear {
                buffer: self.failure.clone(),
                range: 0..FAILURE_BYTES,
            });
        }
        match self.refusal.take() {
            Some(refusal) => Err(refusal),
            None => Ok(Synchronised { bytes, failure }),
        }
    }

    /// Gives what is wanted, this much of the failure record, and the receipts: all zeros if the device is lost.
    async fn read_back(
        &mut self,
        wanted: Option<(Buffer, Range<usize>)>,
        record: usize,
    ) -> Fallible<Vec<u8>> {
        let length = wanted.as_ref().map_or(0, |(_, range)| range.len()) as u64;
        // Making room may take one more submission, besides the last.
        let room = length + record as u64 + 4 * (self.receipts.outstanding as u64 + 2);
        let staging = match self.staging.take() {
            Some(staging) if staging.size() >= room => staging,
            small => {
                small.inspect(Buffer::destroy);
                self.create((length + (1 << 17)).max(room), Usage::MAP_READ)?
            }
        };
        let copy = |from, start, range: Range<u64>| {
            (!range.is_empty()).then(|| Command::Copy {
                from,
                start,
                to: staging.clone(),
                range,
            })
        };
        if let Some((buffer, range)) = wanted {
            self.commands
                .extend(copy(buffer, range.start as u64, 0..length));
            (self.read_backs, self.read_back_bytes) =
                (self.read_backs + 1, self.read_back_bytes + length);
        }
        let place = length + record as u64;
        self.commands
            .extend(copy(self.failure.clone(), 0, length..place));
        self.submit_with_receipt(Some((&staging, place)));
        let size = place + 4 * self.receipts.outstanding as u64;
        let bytes = self.guarded(|device| device.read(&staging, size)).await;
        self.staging = Some(staging);
        Ok(bytes.unwrap_or_else(|| vec![0; size as usize]))
    }
}

/// In a browser, merely dropping a buffer would leave it to the garbage collector.
impl Drop for Batch {
    fn drop(&mut self) {
        let own = [&self.ring, &self.failure, &self.receipts.buffer];
        own.into_iter()
            .chain(&self.staging)
            .for_each(Buffer::destroy);
    }
}
