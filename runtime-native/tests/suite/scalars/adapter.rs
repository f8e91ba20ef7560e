//! The operators in WGSL.

use super::cases::*;
use crate::DEVICE;
use arrc::values::{Array, ScalarType, ScalarType::*};
use arrc_gpu::wgsl::scalars::{Library, Operand};
use arrc_plan::loops::{Argument, Routine};
use arrc_plan::{Access, ArrayArgument, Hardware, Kernel, Plan};

fn kernel(hardware: &Hardware, ty: ScalarType, cases: &[Case]) -> String {
    let (mut library, mut body) = (Library::new(hardware), String::new());
    for (row, (operator, sources)) in cases.iter().enumerate() {
        body += "  {\n";
        for (position, source) in sources.iter().enumerate().take(operator.arity()) {
            let (ty, Ok(array)) = (operator.operand_type(ty, position), source) else {
                continue;
            };
            let mask = if ty == Bool {
                1
            } else {
                u32::MAX >> 32u32.saturating_sub(ty.bits())
            };
            let words = [
                &*format!("(in{array}[at].x & {mask}u)"),
                &format!("in{array}[at].y"),
            ];
            if !sources[..position].contains(source) {
                body += &format!(
                    "    let x{array} = {};\n",
                    library.decode(ty, &words[..ty.bytes().div_ceil(4)])
                );
            }
        }
        let operands = sources.map(|source| {
            source.map_or_else(Operand::Constant, |array| {
                Operand::Name(["x0", "x1", "x2"][array])
            })
        });
        let value = library.apply(*operator, ty, &operands[..operator.arity()]);
        let mut words = library.encode(operator.result_type(ty), "value");
        words.resize(2, "0u".into());
        body += &format!(
            "    let value = {value};\n    out[{}u + at] = vec2({});\n  }}\n",
            row * COUNT,
            words.join(", ")
        );
    }
    let input = |array| {
        format!(
            "@group(0) @binding({}) var<storage> in{array}: array<vec2<u32>>;\n",
            array + 2
        )
    };
    format!(
        "{}struct Parameters {{ groups: u32, zero: u32 }}\n@group(0) @binding(0) var<uniform> parameters: Parameters;\n{}\
         @group(0) @binding(5) var<storage, read_write> out: array<vec2<u32>>;\n{}\n@compute @workgroup_size(64)\n\
         fn main(@builtin(global_invocation_id) id: vec3<u32>) {{\n  let at = id.x;\n{body}}}\n",
        library.directives(),
        [0, 1, 2].map(input).concat(),
        library.source()
    )
}

fn run(hardware: Hardware, source: String, ty: ScalarType, rows: usize) -> Array {
    let slots = vec![Access::Read, Access::Read, Access::Read, Access::ReadWrite];
    let arrays = slots
        .iter()
        .zip(0..)
        .map(|(&access, slot)| ArrayArgument {
            element: U64,
            slot,
            access,
        })
        .collect();
    let mut plan = with_entry(Plan::new(Some(hardware)), rows, |code, arrays| {
        let workgroups = Argument::Scalar((COUNT as i64 / 64).into());
        code.routine(
            Routine::Launch(0),
            [workgroups]
                .into_iter()
                .chain(arrays.map(Argument::Array))
                .collect(),
            &[],
        );
    });
    let (name, summary, vector_slots) = ("scalars".into(), String::new(), Vec::new());
    plan.kernels.push(Kernel {
        name,
        location: None,
        summary,
        can_fail: false,
        is_divisible: false,
        slots,
        vector_slots,
        arrays,
        source,
    });
    let mut program = arrc::runtime::Program::new(&DEVICE, plan).unwrap();
    pollster::block_on(program.run("main", inputs(ty).into()))
        .unwrap_or_else(|failure| panic!("{failure}"))
        .remove(0)
}

fn check(types: &[ScalarType], native: bool) {
    let own = DEVICE.hardware();
    let hardware = if native {
        own
    } else {
        Hardware {
            native_i64: false,
            native_f64: false,
            ..own
        }
    };
    let mut found = Vec::new();
    for &ty in types {
        let is_software = ty == F64 && !hardware.native_f64;
        let (label, denormals) = if is_software {
            ("-software", Denormals::KeptInDoubles)
        } else {
            ("", Denormals::Flushed)
        };
        // A driver's compile time grows faster than the kernel.
        let is_large = |case: &Case| ty.is_float() && bound(case.0, F64) > 0.0;
        let (large, small): (Vec<Case>, Vec<Case>) = cases(ty).into_iter().partition(is_large);
        for cases in large
            .chunks(if is_software { 1 } else { 8 })
            .chain(small.chunks(40))
        {
            let results = run(hardware, kernel(&hardware, ty, cases), ty, cases.len());
            found.extend(faults(label, ty, cases, &results, denormals));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn narrow_and_word_integers() {
    check(&[Bool, I8, I16, I32, U8, U16, U32], false);
}

#[test]
fn wide_integers_as_pairs() {
    check(&[I64, U64], false);
}

#[test]
fn integers_with_the_devices_own_types() {
    check(&[I8, I32, U32, I64, U64], true);
}

#[test]
fn halves() {
    check(&[F16], false);
}

#[test]
fn singles() {
    check(&[F32], true);
}

#[test]
fn the_devices_own_doubles() {
    check(&[F64], true);
}

#[test]
fn software_doubles() {
    check(&[F64], false);
}
