//! Has the host compile a module, and puts its functions in the running module's table, where Rust can call them.
//! That table must be able to grow, which the linker's `--growable-table` allows.

use crate::context;
use crate::protocol::{IMPORTED_FROM, IMPORTS, MEMORY};
use js_sys::WebAssembly::{Instance, Module, Table};
use js_sys::{Function, Object, Reflect, Uint8Array};
use std::cell::RefCell;
use wasm_bindgen::{JsCast, JsValue};

thread_local!(static FREE_POSITIONS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) });

/// Keeps a module's functions in the table.
pub struct Linked(Vec<u32>);

fn table() -> Table {
    wasm_bindgen::function_table().unchecked_into()
}

fn instantiate(bytes: &[u8]) -> Result<Object, JsValue> {
    let (imports, own, table) = (Object::new(), Object::new(), table());
    let functions: [*const (); IMPORTS.len()] = [
        context::serve as _,
        context::release as _,
        context::apply as _,
    ];
    for (name, function) in IMPORTS.into_iter().zip(functions) {
        Reflect::set(
            &own,
            &name.into(),
            &table.get(function.addr() as u32)?.into(),
        )?;
    }
    Reflect::set(&own, &MEMORY.into(), &wasm_bindgen::memory())?;
    Reflect::set(&imports, &IMPORTED_FROM.into(), &own)?;
    Ok(Instance::new(&Module::new(&Uint8Array::from(bytes))?, &imports)?.exports())
}

fn export(exports: &Object, number: usize) -> Option<Function> {
    Reflect::get_u32(exports, number as u32)
        .ok()
        .map(JsCast::unchecked_into)
}

/// The module exports this many functions, each under its number.
pub fn link(bytes: &[u8], functions: usize) -> Option<Linked> {
    let (exports, table, mut linked) = (instantiate(bytes).ok()?, table(), Linked(Vec::new()));
    for number in 0..functions {
        let position = FREE_POSITIONS
            .with_borrow_mut(Vec::pop)
            .or_else(|| table.grow(1).ok())?;
        linked.0.push(position);
        table.set(position, &export(&exports, number)?).ok()?;
    }
    Some(linked)
}

/// Whether a module's one function gives other than 0, unless the host refuses the module.
pub fn evaluate(bytes: &[u8]) -> Option<bool> {
    let function = export(&instantiate(bytes).ok()?, 0)?;
    function
        .call0(&JsValue::NULL)
        .ok()
        .map(|result| result.is_truthy())
}

impl Linked {
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|position| *position as usize)
    }
}

impl Drop for Linked {
    fn drop(&mut self) {
        for position in &self.0 {
            // A position that cannot be cleared only keeps its module alive until it is used again.
            table().set(*position, JsValue::NULL.unchecked_ref()).ok();
        }
        FREE_POSITIONS.with_borrow_mut(|free| free.append(&mut self.0));
    }
}
