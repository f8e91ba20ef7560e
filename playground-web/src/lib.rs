//! The compiler and the executor as WebAssembly. The page's workers call this; `page/protocol.ts` gives the
//! types of the JSON that it returns.

#![cfg(target_arch = "wasm32")]

#[cfg(not(feature = "compiler"))]
mod built;
mod gpu;
#[cfg(feature = "compiler")]
mod inspect;
#[cfg(feature = "compiler")]
mod run;

use wasm_bindgen::prelude::*;

/// A panic ends the module, so its message has to get out first.
#[wasm_bindgen(js_name = onPanic)]
pub fn on_panic(listener: js_sys::Function) {
    thread_local!(static LISTENER: std::cell::OnceCell<js_sys::Function> = const { std::cell::OnceCell::new() });
    LISTENER.with(|cell| drop(cell.set(listener)));
    std::panic::set_hook(Box::new(|panic| {
        LISTENER.with(|cell| {
            cell.get()
                .map(|listener| listener.call1(&JsValue::NULL, &panic.to_string().into()))
        });
    }));
}

/// Seconds, by the worker's clock.
#[cfg(feature = "compiler")]
fn now() -> f64 {
    let performance = js_sys::global()
        .unchecked_into::<web_sys::WorkerGlobalScope>()
        .performance();
    performance.map_or(0.0, |performance| performance.now() / 1e3)
}
