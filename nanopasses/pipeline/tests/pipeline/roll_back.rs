//! An optional pass that goes wrong costs speed, never the build.

use arrc_ir::{Core, Pass, PassError, Program};
use arrc_pipeline::{Compilation, Context, Driver, Options, Refusal, Stage};
use arrc_values::{Array, Scalar};
use std::collections::BTreeMap;

const PROGRAM: &str = "entry main = main

fn main() -> (result: i64) {
  let six: i64 = multiply(2, 3)
  let seven: i64 = add(six, 1)
  yield seven
}
";

enum Broken {
    DropsAStatement,
    Panics,
    Grows,
}

impl Pass for Broken {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "broken";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        if let Self::Grows = self {
            let mut builder = arrc_ir::Builder::new(&mut program.names, Default::default());
            (0..5000).for_each(|number| _ = builder.binary(arrc_ir::Operator::Add, number, 1));
            program.functions[0]
                .body
                .statements
                .extend(builder.finish());
            return Ok(program);
        }
        program.functions[0]
            .body
            .statements
            .remove(if matches!(self, Self::Panics) { 9 } else { 0 });
        Ok(program)
    }
}

fn compile(pass: Broken, strict: bool) -> (Result<Program<Core>, Refusal>, String) {
    let (options, loader, mut observer) = (
        Options {
            strict,
            ..Options::default()
        },
        BTreeMap::new(),
        (),
    );
    let context = Context::new(&options, &loader);
    context.sources.borrow_mut().add("ir", PROGRAM);
    let output = Driver::new(&context, &mut observer)
        .start(arrc_ir::parse(PROGRAM).ok())
        .optional(pass)
        .finish();
    let Compilation {
        output,
        diagnostics,
        sources,
    } = context.into_compilation(output);
    (
        output,
        diagnostics
            .iter()
            .map(|diagnostic| diagnostic.render(&sources))
            .collect(),
    )
}

#[test]
fn a_broken_pass_is_rolled_back_with_a_warning() {
    for (pass, place) in [(Broken::DropsAStatement, "--> ir:5"), (Broken::Panics, "")] {
        let (program, said) = compile(pass, false);
        let results = program.unwrap().evaluable().unwrap().call("main", &[]);
        assert_eq!(results.unwrap(), [Array::from(Scalar::from(7))]);
        assert!(
            said.starts_with("warning[internal]: The pass `broken`") && said.contains(place),
            "{said}"
        );
    }
}

#[test]
fn under_strict_it_is_an_internal_error() {
    let (program, said) = compile(Broken::DropsAStatement, true);
    assert_eq!(program.err(), Some(Refusal::Internal));
    assert!(
        said.starts_with("error[internal]: The pass `broken`"),
        "{said}"
    );
}

#[test]
fn a_pass_that_outgrows_its_budget_is_rolled_back_even_under_strict() {
    let (program, said) = compile(Broken::Grows, true);
    assert_eq!(program.unwrap().statements(), Some(2));
    assert!(
        said.starts_with("warning") && said.contains("5002 statements of 2"),
        "{said}"
    );
}
