//! Writes out the checks that the language demands, and makes each operation wait for the tokens of its own.
//!
//! ```text
//!                            let inside = and (less_equal 0 i) (less i size(xs, 0))
//! let x = xs[i]       =>     let ok = check inside "Index [{}] out of bounds ..."
//!                            let x after ok = xs[i]
//! ```
//!
//! It comes before flattening, so that an array of records is checked once, and not once for each field.

mod checker;
mod ranges;
mod shapes;
mod subscripts;

use crate::first_order::*;
use arrc_ir::{Operator, Pass, PassError, Scalar};
use checker::Checker;

pub struct AddChecks;

impl Pass for AddChecks {
    type From = Program<Branching>;
    type To = Program<Guarded>;
    const NAME: &'static str = "add-checks";

    fn run(&self, program: Self::From) -> Result<Self::To, PassError> {
        Ok(Self::program(program))
    }
}

impl Translate<Branching, Guarded> for AddChecks {
    fn operation(
        writer: &mut Writer<Guarded>,
        operation: Operation<Branching>,
        guards: &mut Vec<Variable>,
    ) -> Operation<Guarded> {
        match operation {
            Operation::Simple(simple) => simple.into(),
            Operation::Nested(nested) => Self::nested(writer, *nested),
            Operation::Match { gate, .. } => match gate {},
            Operation::Fallible(_, safety, fallible) => checked(
                &mut Checker {
                    writer,
                    safety,
                    guards,
                },
                *fallible,
            )
            .into(),
        }
    }
}

fn checked(checker: &mut Checker, fallible: Fallible) -> Simple {
    match fallible {
        Fallible::Assert(condition, text) => {
            checker.require(format!("Assertion is false: {text}"), vec![], |_| condition)
        }
        Fallible::Count(count) => checker.count(&count),
        Fallible::Fit {
            value,
            ty,
            complaint,
        } => checker.fit(&value, &ty, &complaint),
        Fallible::Strides {
            array,
            offset,
            dimensions,
        } => checker.strides(&array, &offset, &dimensions),
        Fallible::Arithmetic(operator, ty, [left, right]) => {
            let zero = Scalar::zero(ty);
            if operator == Operator::Power {
                let text = "An integer cannot be raised to the negative exponent {}.";
                checker.require(text, vec![right.clone()], |writer| {
                    writer.binary(Operator::LessEqual, zero, &right)
                });
            } else {
                checker.require("Integer division by zero.", vec![], |writer| {
                    writer.binary(Operator::NotEqual, &right, zero)
                });
            }
            return Simple::Scalar(operator, vec![left, right]);
        }
        Fallible::Range(ty, range) => return checker.range(ty, &range),
        Fallible::Index(array, subscripts) => return checker.index(array, &subscripts),
        Fallible::Update {
            array,
            steps,
            value,
        } => return checker.update(array, &steps, value),
        Fallible::Unflatten { array, shape } => return checker.unflatten(array, shape),
    }
    Simple::Token
}
