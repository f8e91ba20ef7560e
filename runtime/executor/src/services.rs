//! What running code asks of the world: copies and fetches, launches, and traces.

use crate::access::{copy_on_host, packed};
use crate::code::Serve;
use crate::gpu::Gpu;
use crate::profile::Subject;
use crate::stopwatch::Stopwatch;
use crate::storage::Storage;
use crate::support::{Fallible, malformed};
use arrc_machine::{Cancellation, Reply, Request, State, Value, View};
use arrc_plan::{Entry, journal};
use arrc_values::{Array, Caption, Failure, FailureKind, Scalar, ScalarType};
use std::sync::Arc;

pub type Tracer = Box<dyn FnMut(&Caption, &[Array]) + Send>;

pub struct Services {
    pub gpu: Option<Gpu>,
    /// Whether the host makes the copies that either side could.
    pub prefers_host: bool,
    pub tracer: Tracer,
    /// How many traces this call has reached, and how many an earlier attempt at it has printed.
    pub traces: [u64; 2],
    pub stopwatch: Stopwatch,
    /// The program's own switch.
    pub cancellation: Cancellation,
}

/// Whether nothing else can reach the view's memory.
#[inline]
pub fn is_alone(view: &View) -> bool {
    Arc::strong_count(&view.buffer) == 1 && !view.buffer.is_borrowed()
}

impl Services {
    pub fn gpu(&mut self) -> Fallible<&mut Gpu> {
        self.gpu.as_mut().ok_or_else(|| {
            Failure::new(
                FailureKind::Usage,
                "This needs a device, and the program has none.",
            )
        })
    }

    /// Waits for the device, if there is one, and reports any kernel that has failed.
    pub async fn synchronise(&mut self) -> Fallible {
        match &mut self.gpu {
            Some(gpu) => gpu.synchronise(None).await.map(drop),
            None => Ok(()),
        }
    }

    /// One element comes with its page. More come with their whole buffer, so that loops need not ask again.
    pub async fn fetch(&mut self, array: &View, to_write: bool) -> Fallible {
        let bytes = if array.axes.is_empty() {
            array.span()
        } else {
            0..array.buffer.size()
        };
        if array.buffer.state() == State::Device {
            self.gpu()?.fetch(array, &bytes).await?;
        }
        Storage::of(array).used_on_host(&bytes, to_write);
        Ok(())
    }

    async fn copy(&mut self, to: &View, from: &View) -> Fallible {
        let (prefers_host, is_away) = (
            self.prefers_host,
            [to, from]
                .iter()
                .any(|own| own.buffer.state() == State::Device),
        );
        match self.gpu.is_some() || is_away {
            _ if to.count() == 0 => Ok(()),
            true => self.gpu()?.copy(to, from, prefers_host).await,
            false => copy_on_host(to, from),
        }
    }

    /// A row-major copy.
    pub async fn duplicate(&mut self, view: &View) -> Fallible<View> {
        let copy = View::allocate(view.element, &view.shape(), State::Undecided)?;
        self.copy(&copy, view).await?;
        Ok(copy)
    }

    /// Arguments as an entry point takes them: row-major, and its own where it consumes them.
    pub async fn prepare(
        &mut self,
        entry: &Entry,
        mut arguments: Vec<Value>,
    ) -> Fallible<Vec<Value>> {
        for (argument, number) in arguments.iter_mut().zip(0..) {
            let Value::Array(view) = argument else {
                continue;
            };
            let is_own = is_alone(view) && view.buffer.state() == State::Host;
            if !view.is_row_major() || entry.consumes.contains(&number) && !is_own {
                *view = self.duplicate(view).await?;
            }
        }
        Ok(arguments)
    }

    /// The elements on the host, row-major, in a buffer that nothing else has. A view that is so already is kept if
    /// it `suits`.
    pub async fn unshared(&mut self, view: View, suits: fn(&View) -> bool) -> Fallible<View> {
        if view.buffer.state() == State::Device {
            self.gpu()?.fetch(&view, &view.span()).await?;
        }
        let fills = view.is_row_major() && view.bytes() >= view.buffer.size() / 2;
        match is_alone(&view) && fills && suits(&view) {
            true => Ok(view),
            false => packed(&view),
        }
    }

    /// The elements on the host. They are not copied if they are all of a buffer that nothing else has.
    pub async fn export(&mut self, value: Value) -> Fallible<Array> {
        let view = match value {
            Value::Scalar(scalar) => return Ok(scalar.into()),
            Value::Array(view) => self.unshared(view, |view| view.offset == 0).await?,
        };
        // An array with no elements may have any sizes, and WebAssembly's have 32 bits.
        let too_large = |_| Failure::new(FailureKind::Limit, "A result's shape is too large.");
        let shape = view
            .axes
            .iter()
            .map(|axis| usize::try_from(axis.extent as u64));
        let (shape, length) = (
            shape.collect::<Result<_, _>>().map_err(too_large)?,
            view.bytes(),
        );
        let bytes = Arc::into_inner(view.buffer).map(|buffer| buffer.into_bytes(length));
        bytes
            .and_then(|bytes| Array::new(view.element, shape, bytes))
            .ok_or_else(|| malformed("an array does not fill its shape"))
    }

    fn print(&mut self, caption: &Caption, leaves: &[Array]) {
        self.traces[0] += 1;
        if self.traces[0] > self.traces[1] {
            (self.tracer)(caption, leaves);
        }
    }

    async fn trace(&mut self, caption: &Caption, values: Vec<Value>) -> Fallible {
        // Nothing is traced after a failure.
        self.synchronise().await?;
        let mut arrays = Vec::new();
        for value in values {
            arrays.push(self.export(value).await?);
        }
        self.print(caption, &arrays);
        Ok(())
    }

    /// What a kernel traced before it failed is printed too.
    async fn journal(
        &mut self,
        traces: &[journal::Trace],
        counts: Value,
        words: Value,
    ) -> Fallible {
        let outcome = match self.synchronise().await {
            Err(failure) if failure.kind != FailureKind::Program => return Err(failure),
            outcome => outcome,
        };
        let counts = self.export(counts).await?;
        let count = |position| counts.get(position).map_or(0, Scalar::bits);
        let (reached, mut used) = (count(journal::REACHED), words.into_view());
        (used.axes.iter_mut())
            .for_each(|axis| axis.extent = axis.extent.min(count(journal::TAKEN) as i64));
        let words = self.export(Value::Array(used)).await?;
        let words: Vec<u32> = (words.bytes().as_chunks().0.iter())
            .map(|word| u32::from_le_bytes(*word))
            .collect();
        let records = journal::read(traces, &words);
        (records.iter()).for_each(|(caption, leaves)| self.print(caption, leaves));
        if let left @ 1.. = reached.saturating_sub(records.len() as u64) {
            let caption = Caption::untyped("warning: lines that a kernel's traces had no room for");
            self.print(&caption, &[Scalar::from_bits(ScalarType::I64, left).into()]);
        }
        outcome
    }
}

impl Serve for Services {
    async fn serve(&mut self, request: Request) -> Fallible<Reply> {
        let may_launch = matches!(request, Request::Launch { .. } | Request::Copy { .. });
        let Some(now) = self.stopwatch.clock.filter(|_| may_launch) else {
            return self.answer(request).await;
        };
        let kernels = self.gpu.iter().flat_map(|gpu| &gpu.kernels);
        let before: Vec<f64> = kernels.map(|own| own.profile.seconds).collect();
        let (reply, mut end) = (self.answer(request).await, now());
        for (position, own) in self.gpu.iter().flat_map(|gpu| &gpu.kernels).enumerate() {
            let seconds = own.profile.seconds - before.get(position).unwrap_or(&0.0);
            if seconds > 0.0 {
                end -= seconds;
                self.stopwatch
                    .note(Subject::Kernel(own.profile.name.clone()), end, seconds);
            }
        }
        reply
    }
}

impl Services {
    async fn answer(&mut self, request: Request) -> Fallible<Reply> {
        match request {
            Request::Enter(site, activity) => self.stopwatch.enter(site, activity),
            Request::Leave => self.stopwatch.leave(),
            Request::Copy { to, from } => self.copy(&to, &from).await?,
            Request::Fetch { array, to_write } => self.fetch(&array, to_write).await?,
            Request::Trace { caption, values } => self.trace(&caption, values).await?,
            Request::Journal {
                traces,
                counts,
                words,
            } => self.journal(&traces, counts, words).await?,
            Request::Launch {
                kernel,
                workgroups,
                arguments,
            } => {
                let (mut scalars, mut arrays) = (Vec::new(), Vec::new());
                for argument in arguments {
                    match argument {
                        Value::Scalar(scalar) => scalars.push(scalar),
                        Value::Array(array) => arrays.push(array),
                    }
                }
                let (kernel, switch) = (kernel as usize, self.cancellation.clone());
                self.gpu()?
                    .launch(kernel, workgroups, &scalars, &arrays, Some(&switch))
                    .await?;
            }
            Request::Offload { .. } => {}
        }
        Ok(None)
    }
}
