//! The browser's WebGPU device.

use arrc_runtime::Device;
use arrc_values::{Failure, FailureKind};
use wasm_bindgen::prelude::*;

/// An `Error` whose `cause` says whose fault it is.
pub fn thrown(failure: Failure) -> js_sys::Error {
    let error = js_sys::Error::new(&failure.to_string());
    error.set_cause(&format!("{:?}", failure.kind).to_lowercase().into());
    error
}

#[wasm_bindgen]
pub struct Gpu(pub(crate) Device);

#[wasm_bindgen]
impl Gpu {
    pub async fn open() -> Result<Gpu, js_sys::Error> {
        let missing = || {
            thrown(Failure::new(
                FailureKind::Device,
                "This browser offers no WebGPU adapter.",
            ))
        };
        if !wgpu::util::is_browser_webgpu_supported().await {
            return Err(missing());
        }
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions {
            power_preference,
            ..Default::default()
        };
        let adapter = instance
            .request_adapter(&options)
            .await
            .map_err(|_| missing())?;
        Device::open(&adapter, true).await.map(Self).map_err(thrown)
    }
}
