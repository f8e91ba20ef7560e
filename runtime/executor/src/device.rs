//! Opens a device, and describes it to the compiler.

use arrc_plan::{Hardware, Schedule};
use arrc_values::{Failure, FailureKind};
use wgpu::{AdapterInfo, DeviceType, Features, Limits};

/// A wgpu device, with what a plan may assume of it.
#[derive(Clone, Debug)]
pub struct Device {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) limits: Limits,
    info: AdapterInfo,
    hardware: Hardware,
}

impl Device {
    /// Opens the adapter with the largest buffers that it offers. A `portable` device has only what every
    /// WebGPU device has otherwise.
    pub async fn open(adapter: &wgpu::Adapter, portable: bool) -> Result<Self, Failure> {
        let offered = adapter.limits();
        let (required_features, required_limits) = if portable {
            let (max_storage_buffer_binding_size, max_buffer_size) =
                (offered.max_storage_buffer_binding_size, offered.max_buffer_size);
            let limits = Limits { max_storage_buffer_binding_size, max_buffer_size, ..Limits::default() };
            (Features::empty(), limits.or_worse_values_from(&offered))
        } else {
            (adapter.features() & (Features::SHADER_INT64 | Features::SHADER_F64 | Features::SUBGROUP), offered)
        };
        let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(|error| {
            let name = adapter.get_info().name;
            Failure::new(FailureKind::Device, format!("Cannot open the adapter {name}: {error}"))
        })?;
        let mut opened = Self::described(device, queue, adapter.get_info());
        if portable {
            opened.hardware = Hardware { cuts_loops: opened.hardware.cuts_loops, ..Hardware::PORTABLE };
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
        Self { hardware: hardware_of(&info, device.features(), &limits), limits, info, device, queue }
    }

    /// What to compile for.
    pub fn hardware(&self) -> Hardware {
        self.hardware
    }

    pub fn info(&self) -> &AdapterInfo {
        &self.info
    }

    pub fn wgpu(&self) -> (&wgpu::Device, &wgpu::Queue) {
        (&self.device, &self.queue)
    }

    /// The size of the largest array, in bytes.
    pub fn largest_array(&self) -> usize {
        let limit = self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size);
        limit.min(isize::MAX as u64) as usize & !7
    }

    /// Refuses a plan that was compiled for more than this device has.
    pub(crate) fn admit(&self, wanted: &Hardware) -> Result<(), Failure> {
        let own = &self.hardware;
        let needs = [
            (wanted.native_i64 && !own.native_i64, "64-bit integers"),
            (wanted.native_f64 && !own.native_f64, "64-bit floats"),
            (wanted.subgroups && !own.subgroups, "subgroup operations"),
            (wanted.storage_buffers > own.storage_buffers, "more storage buffers"),
            (wanted.workgroup_bytes > own.workgroup_bytes, "more workgroup memory"),
            (own.cuts_loops && !wanted.cuts_loops, "a driver that does not cut loops short, such as lavapipe 26"),
        ];
        needs.into_iter().find(|(lacking, _)| *lacking).map_or(Ok(()), |(_, need)| {
            let message =
                format!("The program was built for a device with {need}. Build it again for {}.", self.info.name);
            Err(Failure::new(FailureKind::Device, message))
        })
    }
}

/// What the compiler may assume of a device with these features and limits.
pub fn hardware_of(info: &AdapterInfo, features: Features, limits: &Limits) -> Hardware {
    let mesa = info.driver_info.strip_prefix("Mesa ").and_then(|version| version.split('.').next()?.parse().ok());
    let native_i64 = features.contains(Features::SHADER_INT64);
    Hardware {
        native_i64,
        // An f64 reaches its bits through a u64.
        native_f64: native_i64 && features.contains(Features::SHADER_F64),
        // A browser wants a directive for them, which naga refuses.
        subgroups: features.contains(Features::SUBGROUP) && info.backend != wgpu::Backend::BrowserWebGpu,
        storage_buffers: limits.max_storage_buffers_per_shader_stage.min(64),
        workgroup_bytes: limits.max_compute_workgroup_storage_size,
        schedule: if info.device_type == DeviceType::Cpu { Schedule::Cpu } else { Schedule::Gpu },
        // Version 22 is known to, and 26 known not to.
        cuts_loops: info.name.contains("llvmpipe") && mesa.is_some_and(|major: u32| major < 26),
    }
}
