//! Finds adapters, and picks the best.

use crate::error::{Error, Status};
use crate::stack::with_deep_stack;
use arrc_runtime::Device;
use std::sync::OnceLock;
use wgpu::{Adapter, DeviceType};

/// Every adapter, best first.
pub fn adapters() -> Vec<Adapter> {
    let flags = wgpu::InstanceFlags::empty();
    let descriptor = wgpu::InstanceDescriptor {
        flags,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let mut adapters = pollster::block_on(
        wgpu::Instance::new(descriptor.with_env()).enumerate_adapters(wgpu::Backends::all()),
    );
    adapters.sort_by_key(|adapter| {
        let info = adapter.get_info();
        let order = [
            DeviceType::DiscreteGpu,
            DeviceType::IntegratedGpu,
            DeviceType::VirtualGpu,
            DeviceType::Other,
        ];
        let cuts_loops =
            arrc_runtime::hardware_of(&info, adapter.features(), &adapter.limits()).cuts_loops;
        (
            order
                .iter()
                .position(|&kind| kind == info.device_type)
                .unwrap_or(order.len()),
            cuts_loops,
        )
    });
    adapters
}

/// Opens the best adapter, or the best that has `wanted` in its name or as its number.
pub fn open(wanted: Option<&str>, portable: bool) -> Result<Device, Error> {
    let matches = |(number, adapter): &(usize, Adapter)| {
        wanted.is_none_or(|wanted| match wanted.parse::<usize>() {
            Ok(wanted) if wanted < 10 => wanted == *number,
            _ => adapter
                .get_info()
                .name
                .to_lowercase()
                .contains(&wanted.to_lowercase()),
        })
    };
    let Some((_, adapter)) = adapters().into_iter().enumerate().find(matches) else {
        let sentence = match wanted {
            Some(wanted) => format!("No adapter matches `{wanted}`. `arrc devices` lists them."),
            None => {
                "There is no GPU adapter. Install a Vulkan, Metal or DX12 driver, or use `--backend cpu`.".into()
            }
        };
        return Err(Error::new(Status::Unsupported, sentence));
    };
    Ok(pollster::block_on(Device::open(&adapter, portable))?)
}

/// The search for an adapter to share a program with. It happens once, when one is first wanted.
#[derive(Debug, Default)]
pub struct Search {
    pub(crate) portable: bool,
    /// Whether a software adapter may stand in for hardware.
    pub(crate) takes_software: bool,
    pub(crate) found: OnceLock<Option<Device>>,
}

impl Search {
    pub(crate) fn finding(device: Device) -> Self {
        Self {
            found: Some(device).into(),
            ..Self::default()
        }
    }

    /// Whether it may find something, as far as can be told without loading any driver.
    pub(crate) fn has_hope(&self) -> bool {
        self.found.get().map_or_else(
            || self.takes_software || may_have_hardware(),
            Option::is_some,
        )
    }
}

impl arrc_api::Adapters for Search {
    fn open(&self) -> Option<Device> {
        let best = || {
            adapters().into_iter().find(|adapter| {
                self.takes_software || adapter.get_info().device_type != DeviceType::Cpu
            })
        };
        self.found
            .get_or_init(|| pollster::block_on(Device::open(&best()?, self.portable)).ok())
            .clone()
    }

    fn with_deep_stack(&self, work: &mut (dyn FnMut() + Send)) {
        // If this fails there is no plan for the device, and the processor does the work.
        with_deep_stack(work).ok();
    }
}

/// On Linux a GPU's driver needs a device file. Asking Vulkan instead would load every driver that is
/// installed, which for a software one costs a tenth of a second and some 60 MB.
fn may_have_hardware() -> bool {
    const DEVICE_FILES: [&str; 8] = [
        "dri", "nvidia", "nvhost", "nvgpu", "dxg", "mali", "kgsl", "galcore",
    ];
    let is_gpu = |entry: std::fs::DirEntry| {
        DEVICE_FILES
            .iter()
            .any(|name| entry.file_name().to_string_lossy().starts_with(name))
    };
    !cfg!(target_os = "linux")
        || std::fs::read_dir("/dev").map_or(true, |entries| entries.flatten().any(is_gpu))
}
