//! Writes the JavaScript glue for a WebAssembly module, and makes the module compress well: `bindgen MODULE FOLDER`.

#![allow(clippy::disallowed_methods)]

mod order;
mod rewrite;

use std::fs;
use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bindgen MODULE FOLDER".into());
    };
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(module)
        .out_name("arrc")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .generate(folder)?;
    let [module, glue] = ["arrc_bg.wasm", "arrc.js"].map(|name| Path::new(folder).join(name));
    let (bytes, text) = rewrite::rewrite(&fs::read(&module)?, fs::read_to_string(&glue)?)?;
    fs::write(module, bytes)?;
    Ok(fs::write(glue, text)?)
}
