//! Writes the JavaScript glue for a WebAssembly module: `bindgen MODULE FOLDER`.

#![allow(clippy::disallowed_methods)]

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bindgen MODULE FOLDER".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen
        .input_path(module)
        .out_name("arrc")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false);
    Ok(bindgen.generate(folder)?)
}
