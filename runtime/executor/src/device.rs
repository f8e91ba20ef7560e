//! Opens a device, describes it to the compiler, and replaces it when it is lost.

use crate::support::{Fallible, lock, ready};
use arrc_plan::{Hardware, Schedule};
use arrc_values::{Failure, FailureKind};
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Poll, Waker};
use wgpu::{AdapterInfo, DeviceType, Features, Limits};

/// A wgpu device, with what a plan may assume of it.
#[derive(Clone, Debug)]
pub struct Device {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) limits: Limits,
    info: AdapterInfo,
    hardware: Hardware,
    pub(crate) loss: Loss,
    /// The adapter, and whether it was opened as portable. An application's own device has none.
    origin: Option<(wgpu::Adapter, bool)>,
    successor: Arc<OnceLock<Device>>,
}

/// Why a device was lost, if it was. Nothing that only that device had can be trusted.
#[derive(Clone, Debug, Default)]
pub struct Loss(Arc<OnceLock<String>>);

impl Loss {
    pub fn declare(&self, reason: &str) {
        self.0
            .get_or_init(|| reason.trim_end_matches('.').to_owned());
    }

    pub fn has_happened(&self) -> bool {
        self.0.get().is_some()
    }

    pub fn check(&self) -> Fallible {
        let Some(reason) = self.0.get() else {
            return Ok(());
        };
        let message =
            format!("The device was lost: {reason}. Try smaller input, or `--backend cpu`.");
        Err(Failure::new(FailureKind::Device, message))
    }
}

impl Device {
    /// Opens the adapter with the largest buffers that it offers. A `portable` device has only what every
    /// WebGPU device has otherwise.
    pub async fn open(adapter: &wgpu::Adapter, portable: bool) -> Result<Self, Failure> {
        let offered = adapter.limits();
        let (required_features, required_limits) = if portable {
            let (max_storage_buffer_binding_size, max_buffer_size) = (
                offered.max_storage_buffer_binding_size,
                offered.max_buffer_size,
            );
            let limits = Limits {
                max_storage_buffer_binding_size,
                max_buffer_size,
                ..Limits::default()
            };
            (Features::empty(), limits.or_worse_values_from(&offered))
        } else {
            let useful = Features::SHADER_INT64
                | Features::SHADER_F64
                | Features::SUBGROUP
                | Features::TIMESTAMP_QUERY;
            (adapter.features() & useful, offered)
        };
        // The pool reuses buffers, so large blocks beneath it would only hold memory that it means to give back.
        let memory_hints = wgpu::MemoryHints::MemoryUsage;
        let descriptor = wgpu::DeviceDescriptor {
            required_features,
            required_limits,
            memory_hints,
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(|error| {
            let name = adapter.get_info().name;
            Failure::new(
                FailureKind::Device,
                format!("Cannot open the adapter {name}: {error}"),
            )
        })?;
        let mut opened = Self::described(device, queue, adapter.get_info());
        let loss = opened.loss.clone();
        opened.device.set_device_lost_callback(move |_, reason| {
            loss.declare(&format!("the driver says \"{reason}\""))
        });
        opened.origin = Some((adapter.clone(), portable));
        if portable {
            opened.hardware = Hardware {
                cuts_loops: opened.hardware.cuts_loops,
                ..Hardware::PORTABLE
            };
        }
        Ok(opened)
    }

    /// Shares a device that the application already has.
    pub fn adopt(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let info = device.adapter_info();
        Self::described(device, queue, info)
    }

    fn described(device: wgpu::Device, queue: wgpu::Queue, info: AdapterInfo) -> Self {
        let limits = device.limits();
        let hardware = hardware_of(&info, device.features(), &limits);
        Self {
            hardware,
            limits,
            info,
            device,
            queue,
            loss: Loss::default(),
            origin: None,
            successor: Arc::default(),
        }
    }

    /// The device that takes over from a lost one, in all its programs. Only its owner can open an application's
    /// device again, and a browser's adapter opens only once, so those are given another try as they are.
    pub(crate) fn successor(&self) -> Fallible<Self> {
        let mut device = self;
        while device.loss.has_happened() {
            device = match device.successor.get() {
                Some(successor) => successor,
                None => {
                    let natively = device.origin.as_ref().filter(|_| !device.is_in_browser());
                    let opened = natively.and_then(|(adapter, portable)| {
                        ready(std::pin::pin!(Self::open(adapter, *portable)))
                    });
                    let same = || Self {
                        loss: Loss::default(),
                        successor: Arc::default(),
                        ..device.clone()
                    };
                    let successor = opened.transpose()?.unwrap_or_else(same);
                    device.successor.get_or_init(|| successor)
                }
            };
        }
        Ok(device.clone())
    }

    fn is_in_browser(&self) -> bool {
        self.info.backend == wgpu::Backend::BrowserWebGpu
    }

    /// Waits for all that was submitted, except in a browser, which cannot.
    pub(crate) fn wait(&self) {
        // wgpu has no other way to wait, and panics in this one if the device is lost meanwhile.
        let wait = AssertUnwindSafe(|| self.device.poll(wgpu::PollType::wait_indefinitely()));
        if !self.is_in_browser() && !matches!(catch_unwind(wait), Ok(Ok(_))) {
            self.loss
                .declare("the driver reset it, as it does when a kernel runs too long");
        }
    }

    /// The start of a staging buffer, once all that was submitted has run. Gives nothing if the device is lost.
    pub(crate) fn read(
        &self,
        staging: &wgpu::Buffer,
        size: u64,
    ) -> impl Future<Output = Option<Vec<u8>>> + use<> {
        let state = Arc::new(Mutex::new((None, None::<Waker>)));
        let (shared, staging, loss) = (state.clone(), staging.clone(), self.loss.clone());
        staging.map_async(wgpu::MapMode::Read, ..size, move |outcome| {
            let mut state = lock(&shared);
            state.0 = Some(outcome.is_ok());
            state.1.take().into_iter().for_each(Waker::wake);
        });
        // Natively this runs the callback. A browser calls it from its event loop.
        self.wait();
        async move {
            let is_mapped = poll_fn(|context| {
                let mut state = lock(&state);
                state.1 = Some(context.waker().clone());
                state
                    .0
                    .or(loss.has_happened().then_some(false))
                    .map_or(Poll::Pending, Poll::Ready)
            });
            let bytes = is_mapped
                .await
                .then(|| Some(staging.get_mapped_range(..size).ok()?.to_vec()))
                .flatten();
            match bytes {
                Some(_) => staging.unmap(),
                None => loss.declare("its results cannot be read"),
            }
            bytes
        }
    }

    /// The most operations in one submission. Windows ends one after 2 s, and a slow GPU of the same kind
    /// does this many in under 1 s.
    pub(crate) fn submission_work(&self) -> f64 {
        let exponent = match self.info.device_type {
            // Nothing watches a software adapter, but a cancellation waits for it, and so does a browser's drawing.
            DeviceType::Cpu if self.is_in_browser() => 29,
            DeviceType::Cpu => 32,
            DeviceType::DiscreteGpu => 35,
            _ => 33,
        };
        (1u64 << exponent) as f64
    }

    /// The most operations by which the host runs ahead. What it has submitted goes on after a call is cancelled, or
    /// a page is closed.
    pub(crate) fn lead_work(&self) -> f64 {
        let is_brief = self.is_in_browser() || self.info.device_type == DeviceType::Cpu;
        self.submission_work() * if is_brief { 1.0 } else { 2.0 }
    }

    /// What to compile for.
    pub fn hardware(&self) -> Hardware {
        self.hardware
    }

    pub fn info(&self) -> &AdapterInfo {
        &self.info
    }

    /// Whether wgpu should bound each loop by a counter of its own. That doubles FXC's time. DXC needs it: without,
    /// it turns a sum of indices into arithmetic on 33 bits, which it then refuses. Only DXC offers `i64`.
    pub(crate) fn wants_loop_counters(&self) -> bool {
        let offered = self.origin.as_ref().map(|(adapter, _)| adapter.features());
        match self.info.backend {
            wgpu::Backend::Vulkan => false,
            wgpu::Backend::Dx12 => {
                offered.is_none_or(|all| all.contains(wgpu::Features::SHADER_INT64))
            }
            _ => true,
        }
    }

    pub fn wgpu(&self) -> (&wgpu::Device, &wgpu::Queue) {
        (&self.device, &self.queue)
    }

    /// The size of the largest array, in bytes.
    pub fn largest_array(&self) -> usize {
        self.largest_buffer().min(isize::MAX as u64) as usize & !7
    }

    /// A kernel counts words in 32 bits.
    pub(crate) fn largest_buffer(&self) -> u64 {
        self.limits.max_buffer_size.min(1 << 34) & !7
    }

    pub(crate) fn largest_binding(&self) -> u64 {
        self.limits
            .max_storage_buffer_binding_size
            .min(self.largest_buffer())
            & !7
    }

    pub(crate) fn storage_bindings(&self) -> usize {
        storage_bindings(&self.limits) as usize
    }

    /// A buffer that is too large for one binding is bound in parts of this size.
    pub(crate) fn part_bytes(&self) -> u64 {
        1 << self.largest_binding().max(8).ilog2()
    }

    pub(crate) fn parts_of(&self, buffer: &wgpu::Buffer) -> u32 {
        if buffer.size() <= self.largest_binding() {
            1
        } else {
            buffer.size().div_ceil(self.part_bytes()) as u32
        }
    }

    /// Refuses a plan that was compiled for more than this device has.
    pub(crate) fn admit(&self, wanted: &Hardware) -> Result<(), Failure> {
        let own = &self.hardware;
        let needs = [
            (wanted.native_i64 && !own.native_i64, "64-bit integers"),
            (wanted.native_f64 && !own.native_f64, "64-bit floats"),
            (wanted.subgroups && !own.subgroups, "subgroup operations"),
            (
                wanted.storage_buffers > own.storage_buffers,
                "more storage buffers",
            ),
            (
                wanted.workgroup_bytes > own.workgroup_bytes,
                "more workgroup memory",
            ),
            (
                own.cuts_loops && !wanted.cuts_loops,
                "a driver that does not cut loops short, such as lavapipe 26",
            ),
        ];
        needs
            .into_iter()
            .find(|(lacking, _)| *lacking)
            .map_or(Ok(()), |(_, need)| {
                let message = format!(
                    "The program was built for a device with {need}. Build it again for {}.",
                    self.info.name
                );
                Err(Failure::new(FailureKind::Device, message))
            })
    }
}

/// Metal has one table for all buffers, in which the parameters take a place too.
fn storage_bindings(limits: &Limits) -> u32 {
    let of_any_kind = limits.max_buffers_and_acceleration_structures_per_shader_stage;
    limits.max_storage_buffers_per_shader_stage.min(
        of_any_kind
            .saturating_sub(1)
            .max(Hardware::PORTABLE.storage_buffers),
    )
}

/// What the compiler may assume of a device with these features and limits.
pub fn hardware_of(info: &AdapterInfo, features: Features, limits: &Limits) -> Hardware {
    let mesa = info
        .driver_info
        .strip_prefix("Mesa ")
        .and_then(|version| version.split('.').next()?.parse().ok());
    let native_i64 = features.contains(Features::SHADER_INT64);
    Hardware {
        native_i64,
        // An f64 reaches its bits through a u64.
        native_f64: native_i64 && features.contains(Features::SHADER_F64),
        // A browser wants a directive for them, which naga refuses.
        subgroups: features.contains(Features::SUBGROUP)
            && info.backend != wgpu::Backend::BrowserWebGpu,
        storage_buffers: storage_bindings(limits).min(64),
        workgroup_bytes: limits.max_compute_workgroup_storage_size,
        schedule: if info.device_type == DeviceType::Cpu {
            Schedule::Cpu
        } else {
            Schedule::Gpu
        },
        // Version 22 is known to, and 26 known not to.
        cuts_loops: info.name.contains("llvmpipe") && mesa.is_some_and(|major: u32| major < 26),
    }
}
