//! Runs a generated program in several ways, and holds the outcomes to four laws.
//!
//! 1. Where the interpreter with no optional pass gives a value, it is that of the program's plain spelling.
//! 2. Every other way gives that value too.
//! 3. Where it fails, another way fails too, unless nothing depends on what failed. The plain spelling tells,
//!    since it has `poison` there. If the value of `main` depends on a failure, its gradients fail too.
//! 4. The two modes give the same gradient, unless there is a custom rule.
//!
//! Integers must agree exactly. Floats may differ by rounding, and nothing is asked of a result that
//! changes much between `f32` and `f64`, nor of a derivative that is not finite.

use crate::backends::{Way, reference};
use crate::forms::definitions;
use crate::generate;
use crate::program::{Generated, Spelling};
use arrc::values::{Array, Scalar, ScalarType, format::read_arguments};
use arrc::{Error, Status};
use std::cell::OnceCell;

/// The sizes `n` and `m` of each data set: empty, single, and odd.
const SHAPES: [(usize, usize); 6] = [(5, 3), (0, 2), (3, 0), (1, 1), (2, 2), (19, 4)];

#[derive(Clone, Debug)]
pub struct Fault {
    /// What went wrong and where, without the details. Shrinking keeps this the same.
    pub kind: String,
    pub details: String,
}

/// The result of each entry point on each data set, or how it failed.
type Outcomes = Vec<Result<Array, Error>>;

struct Trial<'a> {
    generated: &'a Generated,
    seed: u64,
    /// Each entry point with each data set's sizes.
    cases: Vec<(&'static str, (usize, usize))>,
    /// Of the plain spelling with another poison, and at the other width of float. Few trials need these.
    other_poison: OnceCell<Outcomes>,
    other_width: OnceCell<Outcomes>,
}

pub fn compare(generated: &Generated, seed: u64, ways: &[Way]) -> Result<(), Fault> {
    let cases = generated
        .entries()
        .iter()
        .flat_map(|&entry| SHAPES.map(|sizes| (entry, sizes)))
        .collect();
    let trial = Trial {
        generated,
        seed,
        cases,
        other_poison: OnceCell::new(),
        other_width: OnceCell::new(),
    };
    let (reference, spelling) = (reference(), Spelling::Plain { poison: 37 });
    let tested = trial.run(generated, Spelling::Tested, &reference)?;
    let is_plain = generated.text(spelling) == generated.text(Spelling::Tested);
    let plain = if is_plain {
        tested.clone()
    } else {
        trial.run(generated, spelling, &reference)?
    };
    if let Some((case, Err(error))) = plain
        .iter()
        .enumerate()
        .find(|(_, outcome)| outcome.is_err())
    {
        return Err(trial.fault(case, "the plain spelling", "fails", error));
    }
    let plain: Vec<Array> = plain.into_iter().flatten().collect();
    trial.judge(&reference, &tested, &tested, &plain)?;
    trial.judge_modes(&tested, &plain)?;
    ways.iter().try_for_each(|way| {
        trial.judge(
            way,
            &trial.run(generated, Spelling::Tested, way)?,
            &tested,
            &plain,
        )
    })
}

impl Trial<'_> {
    fn input(&self, case: usize, generated: &Generated) -> String {
        let (n, m) = self.cases[case].1;
        generate::arguments(self.seed, n, m, generated)
    }

    fn run(&self, generated: &Generated, spelling: Spelling, way: &Way) -> Result<Outcomes, Fault> {
        let mut program = way
            .compile(generated.text(spelling), self.seed)
            .map_err(|error| {
                let what = if spelling == Spelling::Tested {
                    way.name
                } else {
                    "the plain spelling"
                };
                // The class of the error is part of the kind, since a shrunk program may well lack a variable.
                let class: String = error
                    .to_string()
                    .chars()
                    .take_while(|&letter| letter != ':')
                    .collect();
                Fault {
                    kind: format!("{what} {class}"),
                    details: format!("{what} does not compile:\n{error}"),
                }
            })?;
        let mut run = |case: usize| {
            let arguments =
                read_arguments(&program.signature, self.input(case, generated).as_bytes())?;
            Ok((program.run)(self.cases[case].0, arguments)?.remove(0))
        };
        Ok((0..self.cases.len()).map(&mut run).collect())
    }

    fn fault(&self, case: usize, who: &str, does: &str, details: impl std::fmt::Display) -> Fault {
        let kind = format!("{who} {does} in {}", self.cases[case].0);
        Fault {
            details: format!(
                "{kind}, on input {{ {} }}:\n{details}",
                self.input(case, self.generated)
            ),
            kind,
        }
    }

    /// A result of the plain spelling of some variation of the program, all of which are kept in `known`.
    fn plainly<'k>(
        &self,
        known: &'k OnceCell<Outcomes>,
        generated: &Generated,
        poison: u8,
        case: usize,
    ) -> Option<&'k Array> {
        let run = || {
            self.run(generated, Spelling::Plain { poison }, &reference())
                .into_iter()
                .flatten()
                .collect()
        };
        known.get_or_init(run).get(case)?.as_ref().ok()
    }

    /// Whether a case, or the value of `main` on its data set, depends on something that fails.
    fn must_fail(&self, case: usize, plain: &[Array]) -> bool {
        [case, case % SHAPES.len()].into_iter().any(|case| {
            let other = self.plainly(&self.other_poison, self.generated, 2, case);
            other.is_some_and(|other| !is_close(other, &plain[case], 0.0, false))
        })
    }

    fn judge(
        &self,
        way: &Way,
        outcomes: &Outcomes,
        reference: &Outcomes,
        plain: &[Array],
    ) -> Result<(), Fault> {
        for (case, outcome) in outcomes.iter().enumerate() {
            let may_fail = reference[case].is_err() || reference[case % SHAPES.len()].is_err();
            match (outcome, &reference[case]) {
                (Err(error), _) if error.status() != Status::Failed => {
                    return Err(self.fault(
                        case,
                        way.name,
                        &format!("gives up ({:?})", error.status()),
                        error,
                    ));
                }
                (Err(error), Ok(_)) => return Err(self.fault(case, way.name, "fails", error)),
                (Err(_), Err(_)) => {}
                (Ok(value), _) if may_fail && self.must_fail(case, plain) => {
                    return Err(self.fault(
                        case,
                        way.name,
                        "misses a failure",
                        format!("it gives {value}"),
                    ));
                }
                (Ok(value), _) => self.agree(case, way.name, value, &plain[case], plain)?,
            }
        }
        Ok(())
    }

    fn judge_modes(&self, outcomes: &Outcomes, plain: &[Array]) -> Result<(), Fault> {
        let text = self.generated.to_string();
        if !self.generated.is_differentiated
            || definitions().any(|(name, rule)| rule.contains("with_vjp") && text.contains(name))
        {
            return Ok(());
        }
        for reverse in SHAPES.len()..2 * SHAPES.len() {
            let forward = reverse + SHAPES.len();
            if let (Ok(one), Ok(other)) = (&outcomes[reverse], &outcomes[forward])
                && one.scalars().all(is_finite)
                && self.agree(forward, "", one, other, plain).is_err()
            {
                self.agree(reverse, "the other mode", other, one, plain)?;
            }
        }
        Ok(())
    }

    fn agree(
        &self,
        case: usize,
        who: &str,
        actual: &Array,
        expected: &Array,
        plain: &[Array],
    ) -> Result<(), Fault> {
        let text = self.generated.bodies[2].to_string();
        let is_derivative = case >= SHAPES.len() || text.contains("jvp") || text.contains("vjp");
        let (tolerance, other, steadiness) = match actual.element() {
            ScalarType::F32 => (2e-3, "f64", 1e-5),
            _ => (1e-7, "f32", 1e-3),
        };
        let is_steady = || {
            let other = self.plainly(
                &self.other_width,
                &Generated {
                    element: other,
                    ..self.generated.clone()
                },
                37,
                case,
            );
            other.is_some_and(|other| is_close(other, &plain[case], steadiness, false))
        };
        if is_close(actual, expected, tolerance, is_derivative)
            || actual.element().is_float() && !is_steady()
        {
            return Ok(());
        }
        Err(self.fault(
            case,
            who,
            "gives another value",
            format!("expected {expected}\nbut got  {actual}"),
        ))
    }
}

fn is_finite(value: Scalar) -> bool {
    value.float().is_none_or(f64::is_finite)
}

/// Floats may differ by the `tolerance`, as a part of 1 or of the largest that is expected.
fn is_close(actual: &Array, expected: &Array, tolerance: f64, only_where_finite: bool) -> bool {
    let finite = expected
        .scalars()
        .filter_map(Scalar::float)
        .filter(|value| value.is_finite());
    let allowed = tolerance * finite.map(f64::abs).fold(1.0, f64::max);
    let is_close = |(actual, expected): (Scalar, Scalar)| match (actual.float(), expected.float()) {
        (Some(actual), Some(expected)) if expected.is_finite() => {
            (actual - expected).abs() <= allowed
        }
        (Some(actual), Some(expected)) => {
            only_where_finite || actual == expected || actual.is_nan() && expected.is_nan()
        }
        _ => actual == expected,
    };
    actual.shape() == expected.shape() && actual.scalars().zip(expected.scalars()).all(is_close)
}
