//! Turns each `match` into tests and branches.
//!
//! ```text
//! match s                          let a = equal tag(s) 1
//! case #some 0 -> x         =>     let b = equal s.some.0 0
//! case _ -> y                      if (and a b) then x else y
//! ```
//!
//! A sum holds its absent payloads too, so a test reads all that it needs with no branch of its own.

use crate::first_order::*;
use arrc_ir::{Operator, Pass, PassError};

pub struct CompileMatches;

impl Pass for CompileMatches {
    type From = Program<Specialised>;
    type To = Program<Branching>;
    const NAME: &'static str = "compile-matches";

    fn run(&self, program: Self::From) -> Result<Self::To, PassError> {
        Ok(Self::program(program))
    }
}

impl Translate<Specialised, Branching> for CompileMatches {
    fn operation(
        writer: &mut Writer<Branching>,
        operation: Operation<Specialised>,
        _: &mut Vec<Variable>,
    ) -> Operation<Branching> {
        match operation {
            Operation::Simple(simple) => simple.into(),
            Operation::Nested(nested) => Self::nested(writer, *nested),
            Operation::Fallible(gate, safety, fallible) => {
                Operation::Fallible(gate, safety, fallible)
            }
            Operation::Match {
                subject, cases, ty, ..
            } => {
                // The last case needs no test.
                let tests: Vec<Operand> = cases[..cases.len() - 1]
                    .iter()
                    .map(|case| test(writer, &case.0, &subject))
                    .collect();
                let bodies = cases
                    .into_iter()
                    .map(|case| Self::block(writer, case.1))
                    .collect();
                first_case(writer, &tests, bodies, &ty).into()
            }
        }
    }
}

fn test(writer: &mut Writer<Branching>, pattern: &Pattern, subject: &Operand) -> Operand {
    let mut wanted = vec![];
    constants(pattern, subject, &mut wanted);
    let equal: Vec<Operand> = wanted
        .into_iter()
        .map(|pair| writer.scalar(Operator::Equal, pair))
        .collect();
    writer.all(equal)
}

/// Pairs each part of a value that a pattern fixes with the constant that it must be.
fn constants(pattern: &Pattern, value: &Operand, wanted: &mut Vec<[Operand; 2]>) {
    match pattern {
        Pattern::Any => {}
        Pattern::Constant(constant) => wanted.push([value.clone(), (*constant).into()]),
        Pattern::Record(fields) => fields
            .iter()
            .for_each(|(name, part)| constants(part, &value.field(name), wanted)),
        Pattern::Constructor(name, tag, payload) => {
            wanted.push([Operand::Tag(value.clone().into()), (*tag).into()]);
            constants(payload, &value.field(name), wanted);
        }
    }
}

/// The first of two or more bodies whose test holds, or else the last. Halving keeps the nesting logarithmic.
fn first_case(
    writer: &mut Writer<Branching>,
    tests: &[Operand],
    mut bodies: Vec<Block<Branching>>,
    ty: &Type,
) -> Nested<Block<Branching>> {
    let half = bodies.len() / 2;
    let condition = tests[1..half].iter().fold(tests[0].clone(), |any, test| {
        writer.binary(Operator::Or, any, test)
    });
    let later = bodies.split_off(half);
    let arms = [(&tests[..half], bodies), (&tests[half..], later)].map(|(tests, bodies)| {
        match <[_; 1]>::try_from(bodies) {
            Ok([only]) => only,
            Err(bodies) => {
                let start = writer.start();
                let branch = first_case(writer, tests, bodies, ty);
                let result = writer.bind(branch);
                writer.finish(start, vec![], result)
            }
        }
    });
    Nested::If {
        condition,
        arms,
        ty: Some(ty.clone()),
    }
}
