//! What the worker lends to the module: a clock, and ears for what cannot wait until a call returns.

use std::cell::RefCell;
use wasm_bindgen::prelude::*;

thread_local!(static LISTENER: RefCell<Option<js_sys::Function>> = const { RefCell::new(None) });

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn milliseconds() -> f64;
}

/// The listener gets `"panic"` or `"trace"`, and a text. A panic ends the module.
#[wasm_bindgen]
pub fn listen(listener: js_sys::Function) {
    LISTENER.set(Some(listener));
    std::panic::set_hook(Box::new(|panic| tell("panic", &panic.to_string())));
}

pub fn tell(kind: &str, text: &str) {
    LISTENER.with_borrow(|listener| {
        listener
            .as_ref()
            .map(|own| own.call2(&JsValue::NULL, &kind.into(), &text.into()))
    });
}

/// In seconds.
pub fn now() -> f64 {
    milliseconds() / 1e3
}
