//! Finds adapters, and picks the best.

use crate::{Error, Status};
use arrc_runtime::Device;
use wgpu::{Adapter, DeviceType};

/// Every adapter, best first.
pub fn adapters() -> Vec<Adapter> {
    let flags = wgpu::InstanceFlags::empty();
    let descriptor = wgpu::InstanceDescriptor { flags, ..wgpu::InstanceDescriptor::new_without_display_handle() };
    let mut adapters =
        pollster::block_on(wgpu::Instance::new(descriptor.with_env()).enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| {
        let info = adapter.get_info();
        let order = [DeviceType::DiscreteGpu, DeviceType::IntegratedGpu, DeviceType::VirtualGpu, DeviceType::Other];
        let cuts_loops = arrc_runtime::hardware_of(&info, adapter.features(), &adapter.limits()).cuts_loops;
        (order.iter().position(|&kind| kind == info.device_type).unwrap_or(order.len()), cuts_loops)
    });
    adapters
}

/// Opens the best adapter, or the best that has `wanted` in its name or as its number.
pub fn open(wanted: Option<&str>, portable: bool) -> Result<Device, Error> {
    let matches = |(number, adapter): &(usize, Adapter)| {
        wanted.is_none_or(|wanted| match wanted.parse::<usize>() {
            Ok(wanted) if wanted < 10 => wanted == *number,
            _ => adapter.get_info().name.to_lowercase().contains(&wanted.to_lowercase()),
        })
    };
    let Some((_, adapter)) = adapters().into_iter().enumerate().find(matches) else {
        let sentence = match wanted {
            Some(wanted) => format!("No adapter matches `{wanted}`. `arrc devices` lists them."),
            None => {
                "There is no GPU adapter. Install a Vulkan, Metal or DX12 driver, or use `--backend interp`.".into()
            }
        };
        return Err(Error::new(Status::Unsupported, sentence));
    };
    Ok(pollster::block_on(Device::open(&adapter, portable))?)
}
