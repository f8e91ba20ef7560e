//! What the tests share.

use arrc_ir::*;
use arrc_values::{Array, FailureKind};

pub fn vector(values: &[f64]) -> Array {
    Array::from_fn(ScalarType::F64, vec![values.len()], |position| {
        values[position].to_bits()
    })
}

pub fn size(value: i64) -> Array {
    Array::from_fn(ScalarType::I64, Vec::new(), |_| value as u64)
}

/// A program whose entry point is its function `f`.
pub fn program<L: Language>(text: &str) -> Program<L> {
    let program = parse(&format!("entry main = f\n\n{text}")).unwrap();
    verify(&program).unwrap();
    program
}

/// All the numbers that a program gives, or none if it fails.
pub fn run<L: Language>(program: &Program<L>, arguments: &[Array]) -> Option<Vec<f64>> {
    let results = program.call("main", arguments);
    let results = results
        .inspect_err(|failure| assert_eq!(failure.kind, FailureKind::Program, "{failure:?}"))
        .ok()?;
    Some(
        results
            .iter()
            .flat_map(Array::scalars)
            .map(|value| value.float().unwrap())
            .collect(),
    )
}

/// Runs a pass, and checks that its output verifies and does as its input on each list of arguments.
pub fn check<P: Pass<From = Program<Core>, To = Program<Core>>>(
    pass: P,
    text: &str,
    cases: &[&[Array]],
) -> Program<Core> {
    let before = program(text);
    let after = pass.run(before.clone()).unwrap();
    verify(&after).unwrap();
    for arguments in cases {
        assert_eq!(run(&after, arguments), run(&before, arguments), "{after}");
    }
    after
}

/// How often some text stands in a program's listing.
pub fn count<L: Language>(program: &Program<L>, text: &str) -> usize {
    program.to_string().matches(text).count()
}
