//! Finds the machine's adapters, and picks the best. This crate is internal to arrc.

// It looks at the environment and at device files.
#![allow(clippy::disallowed_methods)]

use arrc_runtime::Device;
use arrc_runtime::values::Failure;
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

/// The best adapter, or the best that has `wanted` in its name or as its number.
pub fn find(wanted: Option<&str>) -> Option<Adapter> {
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
    Some(adapters().into_iter().enumerate().find(matches)?.1)
}

pub fn open(adapter: &Adapter, portable: bool) -> Result<Device, Failure> {
    pollster::block_on(Device::open(adapter, portable))
}

/// The best hardware, or if it `takes_software`, the best of any kind.
pub fn open_best(takes_software: bool, portable: bool) -> Option<Device> {
    let suits =
        |adapter: &Adapter| takes_software || adapter.get_info().device_type != DeviceType::Cpu;
    open(&adapters().into_iter().find(suits)?, portable).ok()
}

/// On Linux a GPU's driver needs a device file. Asking Vulkan instead would load every driver that is
/// installed, which for a software one costs a tenth of a second and some 60 MB.
pub fn may_have_hardware() -> bool {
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
