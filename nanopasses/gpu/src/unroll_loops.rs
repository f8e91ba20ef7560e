//! For software adapters, repeats the body of a short innermost loop, because each iteration costs them
//! about as much as a load does. A GPU's driver decides that for itself.
//!
//! ```text
//! for i from a below b do f(i)    =>    for i from a below m by 4 do f(i); f(i + 1); f(i + 2); f(i + 3)
//!                                       for i from m below b do f(i)
//! ```

use crate::{Tuning, imperative::*};
use arrc_ir::{Operator, Pass, PassError, Scalar, ScalarType};
use rustc_hash::FxHashMap;

/// The longest body that gets each number of copies.
const COPIES: [(usize, i64); 3] = [(10, 8), (20, 4), (48, 2)];

pub struct UnrollLoops(pub Tuning);

impl Pass for UnrollLoops {
    type From = Imperative;
    type To = Imperative;
    const NAME: &'static str = "unroll-loops";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        for kernel in program.kernels.iter_mut().filter(|_| !self.0.for_gpu()) {
            let body = std::mem::take(&mut kernel.body);
            let mut code = Writer::new(std::mem::take(kernel));
            unroll(&mut code, body);
            *kernel = code.finish();
        }
        Ok(program)
    }
}

fn unroll(code: &mut Writer, steps: Vec<Step>) {
    for mut step in steps {
        if let Step::For { counter, start, end, stride, body } = &mut step
            && let (None, Some(distance)) = (end.constant(), stride.integer())
            && let Some(copies) = copies(&code.kernel, *counter, body)
        {
            let ty = code.kernel.type_of(*end);
            let constant = |value: i64| Value::from(Scalar::from_i64(ty, value * distance as i64));
            // Whole rounds end at `middle`.
            let last = code.binary(Operator::Max, *start, *end);
            let span = code.binary(Operator::Subtract, last, *start);
            let spare = code.binary(Operator::Remainder, span, constant(copies));
            let middle = code.binary(Operator::Subtract, last, spare);
            let round = code.variable(ty);
            code.enter();
            for copy in 0..copies {
                let index = code.binary(Operator::Add, round, constant(copy));
                let mut body = body.clone();
                rename(code, &mut body, &mut FxHashMap::from_iter([((*counter).into(), index)]));
                body.into_iter().for_each(|step| code.push(step));
            }
            let body = code.leave();
            code.push(Step::For { counter: round, start: *start, end: middle, stride: constant(copies), body });
            *start = middle;
        } else {
            for list in step.lists_mut() {
                code.enter();
                unroll(code, std::mem::take(list));
                *list = code.leave();
            }
        }
        code.push(step);
    }
}

/// How many copies a loop's body gets, if it is short, touches memory, and has nothing slow in it.
fn copies(kernel: &Kernel, counter: Variable, body: &[Step]) -> Option<i64> {
    let (mut length, mut touches, mut slow) = (0, false, kernel.type_of(counter.into()).bytes() != 4);
    for_each_step(body, &mut |step| {
        length += 1;
        touches |= matches!(step, Step::Define(_, Source::Load(..)) | Step::Store { .. });
        slow |= match step {
            Step::Define(_, Source::Apply(operator, operands)) => {
                use Operator::*;
                let ty = kernel.type_of(operands[0]);
                let plain = matches!(
                    operator,
                    Add | Subtract
                        | Multiply
                        | Divide
                        | Min
                        | Max
                        | Less
                        | LessEqual
                        | Equal
                        | Select
                        | Convert(_)
                        | Sqrt
                        | Abs
                        | Negate
                );
                ty == ScalarType::F16 || ty.is_float() && !plain
            }
            Step::Store { memory, .. } => kernel.memory(*memory).element.bytes() < 4,
            Step::Define(..) | Step::Set(..) | Step::If { .. } | Step::Fail { .. } => false,
            _ => true,
        };
    });

    COPIES.into_iter().find(|(longest, _)| touches && !slow && length <= *longest).map(|(_, copies)| copies)
}

fn rename(code: &mut Writer, steps: &mut [Step], renamed: &mut FxHashMap<Value, Value>) {
    for step in steps {
        step.operands_mut()
            .into_iter()
            .for_each(|operand| *operand = renamed.get(operand).copied().unwrap_or(*operand));
        step.lists_mut().into_iter().for_each(|list| rename(code, list, renamed));
        if let Step::Define(variable, _) = step {
            let fresh = code.variable(code.kernel.type_of((*variable).into()));
            renamed.insert(std::mem::replace(variable, fresh).into(), fresh.into());
        }
    }
}
