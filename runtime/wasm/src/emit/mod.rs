//! Writes a plan's functions as one WebAssembly module.
//!
//! | File | Writes |
//! | --- | --- |
//! | `unit` | one function of the module: its locals, labels and bytes |
//! | `state` | what all the others share: variables, words and services |
//! | `pauses` | nothing: it finds where a function may pause, and what must outlast that |
//! | `control` | statements, branches and loops |
//! | `memory` | loads, stores and routines |
//! | `instructions` | the operators that are one instruction |
//! | `scalars` | the other operators, on scalars |
//! | `registers`, `vectors` | operators on one 128-bit register, and vectors as rows of those |

mod control;
mod instructions;
mod memory;
mod pauses;
mod registers;
mod scalars;
mod state;
mod unit;
mod vectors;

use crate::protocol::{IMPORTED_FROM, IMPORTS, MEMORY, Tables};
use arrc_machine::Module;
use pauses::Pauses;
use state::Emitter;
use unit::{Body, Unit};
use wasm_encoder::ValType::{I32, I64};
use wasm_encoder::{
    BranchHints, CodeSection, EntityType, ExportKind, ExportSection, FunctionSection,
    ImportSection, MemoryType, TypeSection,
};

pub use state::Features;

/// The module, and what the runtime needs to run it.
pub fn emit(module: &Module, features: Features) -> (Vec<u8>, Tables) {
    let pauses = Pauses::of(module);
    let mut tables = Tables {
        defers: module.plan().hardware.is_some(),
        ..Tables::default()
    };
    let (mut bodies, mut loops) = (Vec::new(), Vec::new());
    for function in module.functions() {
        bodies.push(Emitter::new(function, &pauses, features, &mut tables, &mut loops).function());
    }
    let exported = bodies.len();
    bodies.append(&mut loops);
    tables.pauses = pauses.functions;
    (assemble(bodies, exported, false), tables)
}

/// A module whose function tells whether a relaxed multiply-add rounds only once, which on one host is always so
/// or never. A host with no relaxed instructions refuses it.
pub fn fusing_probe() -> Vec<u8> {
    // The square of 1 + ε has a last term, ε², that rounding loses.
    let (mut unit, epsilon) = (Unit::default(), f32::EPSILON);
    for operand in [1.0 + epsilon, 1.0 + epsilon, -1.0 - 2.0 * epsilon] {
        unit.code().f32_const(operand.into()).f32x4_splat();
    }
    unit.code().f32x4_relaxed_madd().v128_any_true();
    assemble(vec![unit.finish()], 1, true)
}

/// The first bodies are exported. A probe's take no arguments.
fn assemble(bodies: Vec<Body>, exported: usize, is_probe: bool) -> Vec<u8> {
    // The imports' types come first, in their order.
    let (mut types, mut imports) = (TypeSection::new(), ImportSection::new());
    types.ty().function([I32, I32], [I32]);
    types.ty().function([I32, I32], [I32]);
    types.ty().function([I32, I64, I64, I64], [I64]);
    types.ty().function(
        if is_probe { &[] } else { &unit::PARAMETERS[..] }
            .iter()
            .copied(),
        [I32],
    );
    for (name, ty) in IMPORTS.into_iter().zip(0..) {
        imports.import(IMPORTED_FROM, name, EntityType::Function(ty));
    }
    let memory = MemoryType {
        minimum: 0,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    imports.import(IMPORTED_FROM, MEMORY, memory);

    let (mut functions, mut exports) = (FunctionSection::new(), ExportSection::new());
    let (mut hints, mut code) = (BranchHints::new(), CodeSection::new());
    for (number, body) in bodies.into_iter().enumerate() {
        let index = (IMPORTS.len() + number) as u32;
        functions.function(IMPORTS.len() as u32);
        if number < exported {
            exports.export(&number.to_string(), ExportKind::Func, index);
        }
        hints.function_hints(index, body.hints);
        code.function(&body.function);
    }
    let mut module = wasm_encoder::Module::new();
    module
        .section(&types)
        .section(&imports)
        .section(&functions)
        .section(&exports);
    module.section(&hints).section(&code);
    module.finish()
}
