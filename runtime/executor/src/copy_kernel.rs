//! The one kernel that is not in the plan: a copy between two strided views of the same shape.

use arrc_plan::{Access, ArrayArgument, Kernel, Schedule, binding, header};
use arrc_values::ScalarType;

const THREADS: usize = 64;

/// How many elements one workgroup copies.
pub fn elements_per_group(schedule: Schedule) -> usize {
    THREADS * if schedule == Schedule::Cpu { 64 } else { 4 }
}

/// Its scalars are the number of elements and then the extents, as `u32`s. Its arrays are the destination
/// and then the source.
pub fn copy_kernel(width: usize, rank: usize, schedule: Schedule) -> Kernel {
    let word = |position: usize| {
        format!(
            "parameters[{}].{}",
            position / 4,
            ["x", "y", "z", "w"][position % 4]
        )
    };
    let (count, extents) = (header::WORDS, header::WORDS + 1);
    let (to, from) = (extents + rank, extents + 2 * rank + 1);
    let mut locate = String::new();
    for dimension in (0..rank).rev() {
        let extent = word(extents + dimension);
        locate += &match dimension {
            0 => "    index = rest;\n".to_owned(),
            _ => format!("    index = rest; rest /= {extent}; index -= rest * {extent};\n"),
        };
        locate += &format!(
            "    there += index * {}; here += index * {};\n",
            word(to + 1 + dimension),
            word(from + 1 + dimension)
        );
    }
    let (element, target_type, source_type) = match width {
        8 => (ScalarType::U64, "vec2<u32>", "vec2<u32>"),
        4 => (ScalarType::U32, "u32", "u32"),
        2 => (ScalarType::U16, "atomic<u32>", "u32"),
        _ => (ScalarType::U8, "atomic<u32>", "u32"),
    };
    let (bits, lanes) = (8 * width, 4 / width.min(4));
    // A narrow element shares its word with neighbours that other threads write, so flip only its own bits.
    let transfer = match lanes {
        1 => "let value = slot1[here];\n    slot0[there] = value;".to_owned(),
        _ => format!(
            "let shift = there % {lanes}u * {bits}u;
    let value = (slot1[here / {lanes}u] >> (here % {lanes}u * {bits}u)) << shift;
    let change = atomicLoad(&slot0[there / {lanes}u]) ^ value;
    atomicXor(&slot0[there / {lanes}u], change & ({}u << shift));",
            (1 << bits) - 1
        ),
    };
    let source = format!(
        "@group(0) @binding({}) var<uniform> parameters: array<vec4<u32>, {}>;
@group(0) @binding({}) var<storage, read_write> slot0: array<{target_type}>;
@group(0) @binding({}) var<storage, read> slot1: array<{source_type}>;

@compute @workgroup_size({THREADS})
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>,
        @builtin(local_invocation_index) thread: u32) {{
  let start = (group.y * grid.x + group.x) * {share}u;
  let end = min(start + {share}u, {});
  for (var position = start + thread; position < end; position += {THREADS}u) {{
    var rest = position; var index = 0u; var there = {}; var here = {};
{locate}    {transfer}
  }}
}}
",
        binding::PARAMETERS,
        (from + rank + 1).div_ceil(4),
        binding::FIRST_SLOT,
        binding::FIRST_SLOT + 1,
        word(count),
        word(to),
        word(from),
        share = elements_per_group(schedule),
    );
    let slots = vec![Access::ReadWrite, Access::Read];
    Kernel {
        name: format!("copy_{rank}d_{bits}"),
        location: None,
        summary: "strided copy".into(),
        can_fail: false,
        is_divisible: false,
        arrays: slots
            .iter()
            .zip(0..)
            .map(|(&access, slot)| ArrayArgument {
                element,
                slot,
                access,
            })
            .collect(),
        slots,
        vector_slots: Vec::new(),
        source,
    }
}
