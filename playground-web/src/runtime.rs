//! The runtime alone: a device, and a built plan that is called on flat arrays.

use arrc_runtime::{Device, Plan, Program};
use arrc_values::{Array, Failure, FailureKind, ScalarType};
use wasm_bindgen::prelude::*;

/// An `Error` whose `cause` says whose fault it is.
fn thrown(failure: Failure) -> js_sys::Error {
    let error = js_sys::Error::new(&failure.to_string());
    error.set_cause(&format!("{:?}", failure.kind).to_lowercase().into());
    error
}

fn misuse(message: impl ToString) -> js_sys::Error {
    thrown(Failure::new(FailureKind::Usage, message.to_string()))
}

#[wasm_bindgen]
pub struct Gpu(pub(crate) Device);

#[wasm_bindgen]
impl Gpu {
    pub async fn open() -> Result<Gpu, js_sys::Error> {
        let missing = || thrown(Failure::new(FailureKind::Device, "This browser offers no WebGPU adapter."));
        if !wgpu::util::is_browser_webgpu_supported().await {
            return Err(missing());
        }
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = instance.request_adapter(&options).await.map_err(|_| missing())?;
        Device::open(&adapter, true).await.map(Self).map_err(thrown)
    }

    pub fn destroy(&self) {
        self.0.wgpu().0.destroy();
    }
}

/// One flat array, as little-endian bytes.
#[wasm_bindgen(getter_with_clone)]
pub struct Leaf {
    pub element: String,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

#[wasm_bindgen]
impl Leaf {
    #[wasm_bindgen(constructor)]
    pub fn new(element: String, shape: Vec<usize>, bytes: Vec<u8>) -> Self {
        Self { element, shape, bytes }
    }
}

impl From<Array> for Leaf {
    fn from(array: Array) -> Self {
        Self::new(array.element().to_string(), array.shape().to_vec(), array.into_bytes())
    }
}

#[wasm_bindgen]
pub struct Built(Program);

#[wasm_bindgen]
impl Built {
    #[wasm_bindgen(constructor)]
    pub fn new(gpu: &Gpu, plan: &str) -> Result<Built, js_sys::Error> {
        Program::new(&gpu.0, Plan::from_json(plan).map_err(misuse)?).map(Self).map_err(thrown)
    }

    pub async fn run(&mut self, entry: &str, leaves: Vec<Leaf>) -> Result<Vec<Leaf>, js_sys::Error> {
        let array = |leaf: Leaf| Array::new(ScalarType::from_name(&leaf.element)?, leaf.shape, leaf.bytes);
        let arrays = leaves.into_iter().map(array).collect::<Option<_>>();
        let arrays = arrays.ok_or_else(|| misuse("An array's data does not fill its shape."))?;
        Ok(self.0.run(entry, arrays).await.map_err(thrown)?.into_iter().map(Leaf::from).collect())
    }
}
