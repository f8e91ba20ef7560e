//! A plan that is ready to call.

#[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
mod direct;
#[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
mod elements;

use crate::code::{Code, Processor};
use crate::device::Device;
use crate::gpu::Gpu;
use crate::placer::{Finder, Placer, Placing};
use crate::profile::{NestProfile, Profile};
use crate::services::Services;
use crate::sharing::Exclusive;
use crate::storage::Storage;
use crate::support::{Fallible, lock};
use crate::value::Value;
use crate::windows::{Windower, Windows};
use arrc_machine::{self as machine, Cancellation};
use arrc_plan::Plan;
use arrc_values::{Array, Caption, Failure, FailureKind, Signature};
use std::sync::Arc;

/// A program that is ready to call. Each kernel is compiled when it is first launched.
pub struct Program {
    code: Arc<Code>,
    services: Services,
    placer: Option<Placer>,
    windows: Option<Windows>,
    cancellation: Cancellation,
    setback: Option<Failure>,
    /// What [`Self::call_lending`] reuses.
    #[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
    reused: (arrc_cranelift::Workspace, Vec<Value>),
}

impl Program {
    /// Fails if the plan was built for features that the device lacks.
    pub fn new(device: &Device, plan: impl Into<Arc<Plan>>) -> Result<Self, Failure> {
        Self::with_device(device, plan, Processor::default())
    }

    /// As [`Self::new`]. A plan that has a choice of sides leaves a software adapter alone, unless the
    /// alternative is the interpreter.
    pub fn with_device(
        device: &Device,
        plan: impl Into<Arc<Plan>>,
        processor: Processor,
    ) -> Result<Self, Failure> {
        let plan = plan.into();
        let mut program = Self::load(plan.clone(), processor, None)?;
        let is_slower =
            device.info().device_type == wgpu::DeviceType::Cpu && program.code.threads().is_some();
        match (
            &mut program.placer,
            plan.placement
                .as_ref()
                .and_then(|placement| placement.device.clone()),
        ) {
            (Some(placer), Some(nests)) if !is_slower => {
                placer.attach(device, nests.into(), &mut program.services)?
            }
            _ => program.services.gpu = Some(Gpu::new(device, plan)?),
        }
        Ok(program)
    }

    /// Loads a plan with no device. `finder` may open one later, if the plan has nests that want it.
    pub fn on_processor(
        plan: impl Into<Arc<Plan>>,
        processor: Processor,
        finder: Option<Finder>,
    ) -> Result<Self, Failure> {
        let plan = plan.into();
        if plan.hardware.is_some() {
            return Err(Failure::new(
                FailureKind::Usage,
                "The program was built for a device, and has none.",
            ));
        }
        Self::load(plan, processor, finder)
    }

    fn load(plan: Arc<Plan>, processor: Processor, finder: Option<Finder>) -> Fallible<Self> {
        let code = Code::new(plan.clone(), processor)?;
        let placer = plan
            .placement
            .as_ref()
            .map(|placement| Placer::new(placement, &code, processor, finder));
        Ok(Self::running(code.into(), placer))
    }

    fn running(code: Arc<Code>, placer: Option<Placer>) -> Self {
        let services = Services {
            gpu: None,
            prefers_host: code.module.plan().hardware.is_none(),
            tracer: Box::new(|_, _| ()),
            traces: [0; 2],
            stopwatch: Default::default(),
            cancellation: Cancellation::default(),
        };
        Self {
            code,
            cancellation: services.cancellation.clone(),
            services,
            placer,
            windows: None,
            setback: None,
            #[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
            reused: Default::default(),
        }
    }

    /// Has a call that proves too large for the device run again, in the version that `windower` then compiles.
    pub fn fall_back_on_windows(&mut self, windower: Windower, processor: Processor) {
        self.windows = Some(Windows::new(windower, processor));
    }

    /// Says that the plan's own maps run in windows of this size.
    pub fn set_window_bytes(&mut self, bytes: usize) {
        self.services
            .gpu
            .iter_mut()
            .for_each(|gpu| gpu.window_bytes = Some(bytes));
    }

    /// A program with the same code and constants, which another thread can call at the same time. There is none of
    /// one that may use a device.
    pub fn twin(&self) -> Option<Self> {
        (self.placer.is_none() && self.services.gpu.is_none())
            .then(|| Self::running(self.code.clone(), None))
    }

    fn plan(&self) -> &Arc<Plan> {
        self.code.module.plan()
    }

    /// Sets what receives the label and flat arrays of each `trace`.
    pub fn on_trace(&mut self, mut tracer: impl FnMut(&str, &[Array]) + Send + 'static) {
        self.on_captioned_trace(move |caption, leaves| tracer(&caption.label, leaves));
    }

    /// As [`Self::on_trace`], with what it takes to [show](Caption::line) records and sums.
    pub fn on_captioned_trace(&mut self, tracer: impl FnMut(&Caption, &[Array]) + Send + 'static) {
        self.services.tracer = Box::new(tracer);
    }

    /// What stops a call of this program from another thread. The program can be called again afterwards.
    pub fn cancellation(&self) -> Cancellation {
        self.cancellation.clone()
    }

    /// Has this switch stop the calls from now on.
    pub fn set_cancellation(&mut self, cancellation: Cancellation) {
        self.services.cancellation = cancellation.clone();
        self.cancellation = cancellation;
    }

    /// Why the device failed, if the processor has had to finish a call for it since this was last asked.
    pub fn take_setback(&mut self) -> Option<Failure> {
        self.setback.take()
    }

    /// How many threads its code on the host has, or `None` if that is interpreted.
    pub fn threads(&self) -> Option<usize> {
        self.code.threads()
    }

    /// Times each kernel and marked stretch with a clock that counts seconds. The host then waits for every launch.
    pub fn time_kernels(&mut self, clock: Option<fn() -> f64>) {
        self.services.stopwatch.clock = clock;
        self.services
            .gpu
            .iter_mut()
            .for_each(|gpu| gpu.clock = clock);
        self.placer
            .iter_mut()
            .for_each(|placer| placer.clock = clock);
    }

    /// The costs since this was last called.
    pub fn take_profile(&mut self) -> Profile {
        let nests = self
            .placer
            .iter_mut()
            .flat_map(|placer| &mut placer.profile)
            .filter(|nest| nest.on_device + nest.on_processor > 0);
        let nests = nests
            .map(|nest| {
                std::mem::replace(
                    nest,
                    NestProfile {
                        on_device: 0,
                        on_processor: 0,
                        ..nest.clone()
                    },
                )
            })
            .collect();
        let mut profile = Profile {
            nests,
            ..self
                .services
                .gpu
                .as_mut()
                .map(Gpu::take_profile)
                .unwrap_or_default()
        };
        (self.services.stopwatch).report(self.code.module.plan(), &mut profile);
        profile
    }

    /// Compiles every kernel now, so that no call has to.
    pub async fn compile_kernels(&mut self) -> Result<(), Failure> {
        match &mut self.services.gpu {
            Some(gpu) => gpu.compile_all().await,
            None => Ok(()),
        }
    }

    fn entry(&self, name: &str) -> Fallible<usize> {
        let missing = || {
            Failure::new(
                FailureKind::Usage,
                format!("There is no entry point `{name}`."),
            )
        };
        self.plan()
            .entries
            .iter()
            .position(|entry| entry.name == name)
            .ok_or_else(missing)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Signature)> {
        self.plan()
            .entries
            .iter()
            .map(|entry| (entry.name.as_str(), &entry.signature))
    }

    pub fn signature(&self, entry: &str) -> Result<&Signature, Failure> {
        self.entry(entry)
            .map(|entry| &self.plan().entries[entry].signature)
    }

    /// Puts an array where the program's parallel operations run: on the device, if they all run there.
    pub async fn upload(&mut self, array: Array) -> Result<Value, Failure> {
        let value = Value::from(array);
        if let Some(view) = value.0.array().filter(|_| self.plan().hardware.is_some()) {
            let gpu = self.services.gpu()?;
            let takes_windows =
                self.windows.is_some() && view.buffer.size() > gpu.batch.device.largest_array();
            if !takes_windows && gpu.window_bytes.is_none() {
                Storage::of(view).on_device(&mut gpu.batch)?;
                self.services.synchronise().await?;
            }
        }
        Ok(value)
    }

    pub async fn download(&mut self, value: &Value) -> Result<Array, Failure> {
        self.services.export(value.0.clone()).await
    }

    /// Hands an array's memory over to the application. It is copied only if it is not row-major, or something else
    /// shares it.
    pub async fn surrender(&mut self, value: Value) -> Result<Exclusive, Failure> {
        self.services.surrender(value.0.into_view()).await
    }

    /// A buffer that starts with the value's elements, row-major and packed. If the value is laid out like
    /// that already, this is its own buffer, and the application must not write to it while the value lives.
    pub async fn buffer(&mut self, value: &Value) -> Result<wgpu::Buffer, Failure> {
        let mut view = value.0.clone().into_view();
        if view.offset != 0 || !view.is_row_major() {
            view = self.services.duplicate(&view).await?;
        }
        let buffer = Storage::of(&view)
            .on_device(&mut self.services.gpu()?.batch)?
            .detach();
        self.services.synchronise().await?;
        Ok(buffer)
    }

    /// Calls an entry point on the flat leaves of its arguments, and waits until the device has finished.
    /// After a failure, the program and the arguments can be used again.
    pub async fn call(&mut self, entry: &str, arguments: &[Value]) -> Result<Vec<Value>, Failure> {
        let results = self
            .invoke(
                self.entry(entry)?,
                arguments.iter().map(|value| value.0.clone()).collect(),
            )
            .await?;
        Ok(results.into_iter().map(Value).collect())
    }

    /// As [`Self::call`], from the host and back to it.
    pub async fn run(&mut self, entry: &str, arguments: Vec<Array>) -> Result<Vec<Array>, Failure> {
        let mut results = Vec::new();
        for result in self
            .invoke(
                self.entry(entry)?,
                arguments.into_iter().map(Into::into).collect(),
            )
            .await?
        {
            results.push(self.services.export(result).await?);
        }
        Ok(results)
    }

    async fn invoke(
        &mut self,
        entry: usize,
        arguments: Vec<machine::Value>,
    ) -> Fallible<Vec<machine::Value>> {
        if let Some((windows, gpu)) = self.windows.as_mut().zip(self.services.gpu.as_mut()) {
            windows.stand_down(&mut self.code, gpu);
        }
        let spare = (self.may_offload(entry) || self.windows.is_some()).then(|| arguments.clone());
        self.services.traces = [0; 2];
        let outcome = self.attempt(entry, arguments, false).await;
        self.recover(entry, || spare.unwrap_or_default(), outcome)
            .await
    }

    /// Whether the call may have to start again, so that its arguments must stay whole.
    fn may_offload(&self, entry: usize) -> bool {
        let function = self.plan().entries[entry].function;
        self.placer
            .as_ref()
            .is_some_and(|placer| placer.may_offload(function))
    }

    /// What a device that was chosen turns out not to manage, the processor does over again. A program that has only
    /// the device tries again in windows.
    async fn recover(
        &mut self,
        entry: usize,
        arguments: impl FnOnce() -> Vec<machine::Value>,
        outcome: Fallible<Vec<machine::Value>>,
    ) -> Fallible<Vec<machine::Value>> {
        let has_offloaded = self
            .placer
            .as_ref()
            .is_some_and(|placer| placer.has_offloaded);
        match outcome {
            Err(failure)
                if has_offloaded
                    && matches!(failure.kind, FailureKind::Limit | FailureKind::Device) =>
            {
                self.services.traces = [0, self.services.traces[0]];
                self.setback = Some(failure).filter(|failure| failure.kind == FailureKind::Device);
                self.attempt(entry, arguments(), true).await
            }
            Err(failure)
                if (self.windows.as_mut().zip(self.services.gpu.as_mut())).is_some_and(
                    |(windows, gpu)| windows.take_over(&failure, &mut self.code, gpu),
                ) =>
            {
                self.services.traces = [0, self.services.traces[0]];
                self.attempt(entry, arguments(), false).await
            }
            outcome => outcome,
        }
    }

    async fn attempt(
        &mut self,
        entry: usize,
        arguments: Vec<machine::Value>,
        bars_device: bool,
    ) -> Fallible<Vec<machine::Value>> {
        self.placer
            .iter_mut()
            .for_each(|placer| (placer.has_offloaded, placer.is_barred) = (false, bars_device));
        let outcome = self.enter(entry, arguments).await;
        self.settle(outcome).await
    }

    /// Waits for the device, and clears up after a failure.
    async fn settle<T>(&mut self, outcome: Fallible<T>) -> Fallible<T> {
        self.services.stopwatch.leave_all();
        // A kernel's failure comes first: whatever went wrong on the host may follow from it.
        self.services
            .synchronise()
            .await
            .and(outcome)
            .inspect_err(|failure| {
                let nests = self
                    .placer
                    .iter()
                    .filter_map(|placer| placer.nests.as_ref());
                nests
                    .chain([&*self.code])
                    .for_each(|code| code.module.forget_constants());
                match (failure.kind, &self.services.gpu) {
                    (FailureKind::Device, Some(gpu)) => lock(&gpu.batch.pool).shrink(),
                    (FailureKind::Cancelled, _) => self.cancellation.reset(),
                    _ => {}
                }
            })
    }

    async fn enter(
        &mut self,
        entry: usize,
        arguments: Vec<machine::Value>,
    ) -> Fallible<Vec<machine::Value>> {
        let Self {
            code,
            services,
            placer,
            cancellation,
            ..
        } = self;
        let plan = code.module.plan();
        let arguments = services.prepare(&plan.entries[entry], arguments).await?;
        if let Some(placer) = placer {
            return code
                .run(
                    entry,
                    &arguments,
                    cancellation,
                    &mut Placing {
                        placer,
                        services,
                        cancellation,
                    },
                )
                .await;
        }
        // Code for the processor alone fetches nothing itself.
        for (argument, number) in arguments
            .iter()
            .zip(0..)
            .filter(|_| plan.hardware.is_none())
        {
            if let Some(array) = argument
                .array()
                .filter(|array| array.buffer.state() != machine::State::Host)
            {
                services
                    .fetch(array, plan.entries[entry].consumes.contains(&number))
                    .await?;
            }
        }
        code.run(entry, &arguments, cancellation, services).await
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        machine::release_idle_memory();
    }
}
