//! Lets a kernel use a buffer that is larger than the largest binding, which on many adapters is 128 MiB.
//!
//! The buffer is bound in parts, and the kernel is compiled again with a function for each kind of access.
//! Which buffers are so large is known only at the launch, so this works on the kernel's text, in which a slot
//! appears only as [`binding::FIRST_SLOT`](arrc_plan::binding::FIRST_SLOT) says.
//!
//! ```text
//! let x = slot0[i];    =>    let x = load_slot0(i);
//!                            fn load_slot0(at: u32) -> u32 {
//!                              let place = at & 33554431u;
//!                              switch at >> 25u { case 1u { return slot0_1[place]; } default { ... } }
//!                            }
//! ```

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

/// How a kernel touches an element of a slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access<'a> {
    Load,
    Store,
    /// By this built-in function.
    Atomic(&'a str),
}

/// The kernel with `slot` in parts of `part_bytes`, a power of two. The first part has the slot's own binding,
/// and the others have `bindings`. Gives nothing if the kernel does not declare the slot.
pub fn in_parts(
    source: &str,
    slot: usize,
    part_bytes: u64,
    bindings: Range<u32>,
) -> Option<String> {
    let name = format!("slot{slot}");
    let (before, after) = source.split_once(&format!(" {name}: array<"))?;
    let (space, element) = (
        &before[before.rfind("var<")?..],
        &after[..after.find(">;")?],
    );
    let (mut text, accesses) = with_calls(source, &name)?;
    let parts = bindings.len() + 1;
    for (part, binding) in (1..).zip(bindings) {
        writeln!(
            text,
            "@group(0) @binding({binding}) {space} {name}_{part}: array<{element}>;"
        )
        .ok()?;
    }
    let (value, element_bytes) = if element == "vec2<u32>" {
        (element, 8)
    } else {
        ("u32", 4)
    };
    let length = part_bytes / element_bytes;
    for access in accesses {
        let (head, action) = definition(access, &name, value);
        writeln!(
            text,
            "{head} {{\n  let place = at & {}u;\n  switch at >> {}u {{",
            length - 1,
            length.ilog2()
        )
        .ok()?;
        for part in 1..parts {
            writeln!(
                text,
                "    case {part}u {{ {} }}",
                action.replace('#', &format!("{name}_{part}[place]"))
            )
            .ok()?;
        }
        writeln!(
            text,
            "    default {{ {} }}\n  }}\n}}",
            action.replace('#', &format!("{name}[place]"))
        )
        .ok()?;
        if access == Access::Atomic("atomicCompareExchangeWeak") {
            writeln!(
                text,
                "struct Exchange_{name} {{ old_value: u32, exchanged: bool }}"
            )
            .ok()?;
        }
    }
    Some(text)
}

/// The head of an access's function, and what it does with the element, for which `#` stands.
fn definition(access: Access, name: &str, value: &str) -> (String, String) {
    let (verb, parameters, result, action) = match access {
        Access::Load => (
            "load",
            String::new(),
            format!(" -> {value}"),
            "return #;".into(),
        ),
        Access::Store => (
            "store",
            format!(", value: {value}"),
            String::new(),
            "# = value;".into(),
        ),
        Access::Atomic(verb @ "atomicLoad") => (
            verb,
            String::new(),
            " -> u32".into(),
            format!("return {verb}(&#);"),
        ),
        Access::Atomic(verb @ "atomicStore") => (
            verb,
            ", value: u32".into(),
            String::new(),
            format!("{verb}(&#, value);"),
        ),
        Access::Atomic(verb @ "atomicCompareExchangeWeak") => (
            verb,
            ", old: u32, value: u32".into(),
            format!(" -> Exchange_{name}"),
            format!(
                "let got = {verb}(&#, old, value); return Exchange_{name}(got.old_value, got.exchanged);"
            ),
        ),
        Access::Atomic(verb) => (
            verb,
            ", value: u32".into(),
            " -> u32".into(),
            format!("return {verb}(&#, value);"),
        ),
    };
    (
        format!("fn {verb}_{name}(at: u32{parameters}){result}"),
        action,
    )
}

/// The text with a call for each access to a slot, and the kinds of access that there were.
fn with_calls<'a>(mut rest: &'a str, name: &str) -> Option<(String, BTreeSet<Access<'a>>)> {
    let (mut text, mut accesses, opening) = (String::new(), BTreeSet::new(), format!("{name}["));
    while let Some((before, after)) = rest.split_once(&opening) {
        let (index, after) = after.split_once(']')?;
        if let Some(call) = before.strip_suffix("(&") {
            write!(text, "{call}_{name}({index}").ok()?;
            accesses.insert(Access::Atomic(&call[call.rfind("atomic")?..]));
            rest = after;
        } else if let Some(assigned) = after.strip_prefix(" = ") {
            let end = assigned.find(';')?;
            write!(text, "{before}store_{name}({index}, {})", &assigned[..end]).ok()?;
            accesses.insert(Access::Store);
            rest = &assigned[end..];
        } else {
            write!(text, "{before}load_{name}({index})").ok()?;
            accesses.insert(Access::Load);
            rest = after;
        }
    }
    Some((text + rest, accesses))
}
