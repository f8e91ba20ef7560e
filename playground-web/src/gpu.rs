//! The host's WebGPU device.

use arrc_runtime::Device;
use arrc_values::Failure;
use wasm_bindgen::prelude::*;

/// An `Error` whose `cause` says whose fault it is.
pub fn thrown(failure: Failure) -> js_sys::Error {
    let error = js_sys::Error::new(&failure.to_string());
    error.set_cause(&format!("{:?}", failure.kind).to_ascii_lowercase().into());
    error
}

/// Holds what `navigator.gpu` was when it was made.
#[wasm_bindgen]
pub struct Adapters(wgpu::Instance);

#[wasm_bindgen]
pub struct Gpu(pub(crate) Device);

#[wasm_bindgen]
impl Adapters {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Adapters {
        Self(wgpu::Instance::new(
            wgpu::InstanceDescriptor::new_without_display_handle(),
        ))
    }

    /// Nothing if there is no adapter. It is an error if there is one, and it does not open.
    pub async fn open(self) -> Result<Option<Gpu>, js_sys::Error> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let Ok(adapter) = self.0.request_adapter(&options).await else {
            return Ok(None);
        };
        let device = Device::open(&adapter, true).await;
        device.map(|device| Some(Gpu(device))).map_err(thrown)
    }
}

#[wasm_bindgen]
impl Gpu {
    #[wasm_bindgen(getter, js_name = isSoftware)]
    pub fn is_software(&self) -> bool {
        self.0.info().device_type == wgpu::DeviceType::Cpu
    }
}
