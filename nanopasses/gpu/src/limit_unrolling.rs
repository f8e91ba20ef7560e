//! Hides the bound of a loop that would be huge if it were unrolled. Some drivers unroll every loop whose bound
//! they know, whatever the cost: FXC can take over a minute on a few nested ones.
//!
//! ```text
//! for i from 0 below 16 do              for i from 0 below 16 + zero do
//!   for j from 0 below 72 do ...   =>     for j from 0 below 72 do ...
//! ```

use crate::imperative::*;
use arrc_ir::{Operator, Pass, PassError, ScalarType};

/// The most steps that a loop may become.
const BUDGET: i128 = 1 << 9;

pub struct LimitUnrolling;

impl Pass for LimitUnrolling {
    type From = Imperative;
    type To = Imperative;
    const NAME: &'static str = "limit-unrolling";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        for kernel in &mut program.kernels {
            let body = std::mem::take(&mut kernel.body);
            let mut code = Writer::new(std::mem::take(kernel));
            limit(&mut code, body);
            *kernel = code.finish();
        }
        Ok(program)
    }
}

/// Writes the steps, and gives how many a driver can make of them.
fn limit(code: &mut Writer, steps: Vec<Step>) -> i128 {
    let mut total = 0;
    for mut step in steps {
        let mut size = 1;
        for list in step.lists_mut() {
            code.enter();
            size += limit(code, std::mem::take(list));
            *list = code.leave();
        }
        if let Step::For {
            start, end, stride, ..
        } = &mut step
            && let [Some(first), Some(last), Some(stride @ 1..)] =
                [*start, *end, *stride].map(Value::integer)
        {
            let turns = ((last - first + stride - 1) / stride).max(1);
            if turns == 1 || turns * size <= BUDGET {
                size *= turns;
            } else {
                let zero = code.define(ScalarType::U32, Source::Zero);
                let zero = code.convert(code.kernel.type_of(*end), zero);
                *end = code.binary(Operator::Add, *end, zero);
            }
        }
        total += size;
        code.push(step);
    }
    total
}
