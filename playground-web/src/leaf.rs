//! How arrays cross between a worker and its modules.

use arrc_values::{Array, ScalarType};
use wasm_bindgen::prelude::*;

/// One flat array, as little-endian bytes.
#[wasm_bindgen]
pub struct Leaf(pub(crate) Array);

#[wasm_bindgen]
impl Leaf {
    #[wasm_bindgen(constructor)]
    pub fn new(element: &str, shape: Vec<usize>, bytes: Vec<u8>) -> Result<Leaf, String> {
        let array =
            ScalarType::from_name(element).and_then(|element| Array::new(element, shape, bytes));
        array
            .map(Self)
            .ok_or_else(|| "The bytes do not fill the shape.".into())
    }

    #[wasm_bindgen(getter)]
    pub fn element(&self) -> String {
        self.0.element().to_string()
    }

    #[wasm_bindgen(getter)]
    pub fn shape(&self) -> Vec<usize> {
        self.0.shape().to_vec()
    }

    #[wasm_bindgen(getter)]
    pub fn bytes(&self) -> js_sys::Uint8Array {
        self.0.bytes().into()
    }
}
