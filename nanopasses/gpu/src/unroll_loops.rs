//! For software adapters, repeats the body of a short innermost loop, because each iteration costs them
//! about as much as a load does. A GPU's driver decides that for itself.
//!
//! ```text
//! for i from a below b do f(i)    =>    for i from a below m by 4 do f(i); f(i + 1); f(i + 2); f(i + 3)
//!                                       for i from m below b do f(i)
//! ```

use crate::{imperative::*, tuning::Tuning};
use arrc_ir::{Operator, Pass, PassError, ScalarType};

/// The longest body that gets each number of copies.
const COPIES: [(usize, i64); 3] = [(10, 8), (20, 4), (48, 2)];

pub struct UnrollLoops(pub Tuning);

impl Pass for UnrollLoops {
    type From = Imperative;
    type To = Imperative;
    const NAME: &'static str = "unroll-loops";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        for kernel in program.kernels.iter_mut().filter(|_| !self.0.for_gpu()) {
            kernel.unroll(|code, repeated| {
                let known = repeated.end.constant().is_some();
                if let Some(copies) =
                    copies(&code.kernel, repeated.counter, repeated.body).filter(|_| !known)
                {
                    repeated.in_rounds(code, copies, |code, bodies| {
                        bodies
                            .into_iter()
                            .flatten()
                            .for_each(|step| code.push(step))
                    });
                }
            });
        }
        Ok(program)
    }
}

/// How many copies a loop's body gets, if it is short, touches memory, and has nothing slow in it.
fn copies(kernel: &Kernel, counter: Variable, body: &[Step]) -> Option<i64> {
    let (mut length, mut touches, mut slow) =
        (0, false, kernel.type_of(counter.into()).bytes() != 4);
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
                        | ChainMultiply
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

    COPIES
        .into_iter()
        .find(|(longest, _)| touches && !slow && length <= *longest)
        .map(|(_, copies)| copies)
}
