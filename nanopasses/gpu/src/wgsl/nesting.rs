//! Keeps a long chain of branches, such as a large `match`, from nesting deeper than WGSL allows.
//!
//! ```text
//! if a { A } else { if b { B } else { C } }    =>    if a { A }  if !a & b { B }  if !a & !b { C }
//! ```
//!
//! Computing a value is harmless even where a branch would have skipped it, so only effects stay guarded.

use crate::imperative::*;
use arrc_ir::Operator;

/// Browsers accept about 60 levels, and a step may be written with a few of its own.
const DEEPEST: usize = 24;

pub fn limit(mut kernel: Kernel) -> Kernel {
    let body = std::mem::take(&mut kernel.body);
    let mut code = Writer::new(kernel);
    write(&mut code, body, true.into(), 0);
    code.finish()
}

/// Writes steps whose effects happen only if `guard` holds.
fn write(code: &mut Writer, steps: Vec<Step>, guard: Value, depth: usize) {
    let fetches = |steps: &[Step]| {
        steps
            .iter()
            .any(|step| matches!(step, Step::Define(_, Source::Fetch { .. })))
    };
    for step in steps {
        match step {
            Step::Define(..) => code.push(step),
            Step::If {
                condition,
                then,
                otherwise,
            } if depth >= DEEPEST && !fetches(&then) && !fetches(&otherwise) => {
                let opposite = code.apply(Operator::Not, &[condition]);
                for (condition, steps) in [(condition, then), (opposite, otherwise)] {
                    let guard = code.binary(Operator::And, guard, condition);
                    write(code, steps, guard, depth);
                }
            }
            mut step => {
                for list in step.lists_mut() {
                    code.enter();
                    write(code, std::mem::take(list), true.into(), depth + 1);
                    *list = code.leave();
                }
                code.branch(guard, vec![step], Vec::new());
            }
        }
    }
}
