//! `arrc gradcheck`.
//!
//! For a direction `v` among the arguments and weights `w` on the results, three numbers must agree:
//! `<v, Jᵀw>` from reverse mode, `<Jv, w>` from forward mode, and the central difference of `<f, w>` along
//! `v`. Where they do not, halving the support of `v` finds one element that is to blame.

use super::data;
use super::flags::Flags;
use super::terminal::{Outcome, emit, tell};
use crate::{Backend, Error, Options, Program, Source, Status};
use arrc_values::{Array, ScalarType};
use std::cell::RefCell;
use std::ops::Range;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Gradcheck {
    file: PathBuf,
    /// Values or data files [default: standard input]
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,
    /// The entry point
    #[arg(short, long, default_value = "main")]
    entry: String,
    /// How many random directions to try for each argument
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=1000))]
    directions: u32,
    /// The relative error that passes
    #[arg(long, default_value_t = 1e-5, value_parser = positive)]
    tolerance: f64,
    /// The step of the differences, relative to an element's magnitude where that is over 1
    #[arg(long, default_value_t = 1e-6, value_parser = positive)]
    step: f64,
    /// Chooses the directions
    #[arg(long, default_value_t = 0)]
    seed: u32,
    #[command(flatten)]
    flags: Flags,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
        .ok_or("expected a positive number")
}

fn floats(array: &Array) -> Vec<f64> {
    array
        .scalars()
        .filter_map(|element| element.float())
        .collect()
}

fn shaped_as(model: &Array, mut element: impl FnMut(usize) -> f64) -> Array {
    Array::from_fn(ScalarType::F64, model.shape().to_vec(), |position| {
        element(position).to_bits()
    })
}

/// Elements of either sign, with magnitudes from a half to one so that none hides a fault.
fn random_like(model: &Array, seed: u64) -> Array {
    let uniform = floats(&Array::random(
        ScalarType::F64,
        model.shape().to_vec(),
        seed,
    ));
    shaped_as(model, |position| {
        if uniform[position] < 0.5 {
            uniform[position] - 1.0
        } else {
            uniform[position]
        }
    })
}

/// The inner product, and the sum of its terms' magnitudes.
fn dot(left: &[Array], right: &[Array]) -> (f64, f64) {
    let terms = left
        .iter()
        .flat_map(floats)
        .zip(right.iter().flat_map(floats))
        .map(|(a, b)| a * b);
    terms.fold((0.0, 0.0), |(sum, size), term| {
        (sum + term, size + term.abs())
    })
}

/// One directional derivative, three ways.
#[derive(Clone, Copy, Default)]
struct Comparison {
    reverse: f64,
    forward: f64,
    differences: f64,
    /// The greatest disagreement that rounding does not explain; infinite if one is not a number.
    gap: f64,
    /// The gap, relative to the derivative.
    error: f64,
}

struct Probes<'a> {
    program: RefCell<Program>,
    arguments: &'a [Array],
    step: f64,
    weights: Vec<Array>,
    /// One for each float argument.
    gradients: Vec<Array>,
}

impl Probes<'_> {
    fn call(&self, probe: &str, arguments: Vec<Array>) -> Result<Vec<Array>, Error> {
        self.program.borrow_mut().run(probe, arguments)
    }

    /// Along a direction in the argument at `leaf`.
    fn compare(&self, leaf: usize, direction: &Array) -> Result<Comparison, Error> {
        let is_float = |&other: &usize| self.arguments[other].element().is_float();
        let tangent = |other: usize| {
            if other == leaf {
                direction.clone()
            } else {
                shaped_as(&self.arguments[other], |_| 0.0)
            }
        };
        let tangents: Vec<Array> = (0..self.arguments.len())
            .filter(is_float)
            .map(tangent)
            .collect();
        let (reverse, reverse_size) = dot(&tangents, &self.gradients);
        let (forward, forward_size) = dot(
            &self.call("forward", [self.arguments, &tangents].concat())?,
            &self.weights,
        );
        let (point, along) = (floats(&self.arguments[leaf]), floats(direction));
        let moved = |step: f64| {
            let mut arguments = self.arguments.to_vec();
            arguments[leaf] = shaped_as(direction, |position| {
                point[position] + step * along[position]
            });
            self.call("value", arguments)
                .map(|results| dot(&results, &self.weights))
        };
        let ((above, size), (below, _)) = (moved(self.step)?, moved(-self.step)?);
        let differences = (above - below) / (2.0 * self.step);
        let noise = 64.0 * f64::EPSILON * size / self.step + self.step * self.step;
        let gaps = [
            (reverse - forward).abs(),
            (reverse - differences).abs() - noise,
            (forward - differences).abs() - noise,
        ];
        let gap = gaps.into_iter().fold(0.0, |worst, gap| {
            if gap.is_nan() {
                f64::INFINITY
            } else {
                gap.max(worst)
            }
        });
        let scale = reverse_size.max(forward_size).max(differences.abs());
        let error = if gap == 0.0 || gap.is_infinite() {
            gap
        } else {
            gap / scale
        };
        Ok(Comparison {
            reverse,
            forward,
            differences,
            gap,
            error,
        })
    }

    /// The element of an argument that does most to a disagreement along a direction.
    fn blame(&self, leaf: usize, direction: &Array) -> Result<usize, Error> {
        let along = floats(direction);
        let gap = |part: Range<usize>| {
            self.compare(
                leaf,
                &shaped_as(
                    direction,
                    |at| if part.contains(&at) { along[at] } else { 0.0 },
                ),
            )
            .map(|found| found.gap)
        };
        let mut part = 0..along.len();
        while part.len() > 1 {
            let middle = part.start.midpoint(part.end);
            part = if gap(part.start..middle)? >= gap(middle..part.end)? {
                part.start..middle
            } else {
                middle..part.end
            };
        }
        Ok(part.start)
    }

    /// Names that element, and says what the three ways give for it alone.
    fn diagnose(
        &self,
        name: &str,
        leaf: usize,
        direction: &Array,
        tolerance: f64,
    ) -> Result<String, Error> {
        let position = self.blame(leaf, direction)?;
        let Comparison {
            reverse,
            forward,
            differences,
            ..
        } = self.compare(leaf, &shaped_as(direction, |at| (at == position).into()))?;
        let (mut rest, mut index) = (position, Vec::new());
        for extent in direction.shape().iter().rev() {
            index.insert(0, (rest % extent).to_string());
            rest /= extent;
        }
        let index = if index.is_empty() {
            String::new()
        } else {
            format!(" at index [{}]", index.join(", "))
        };
        let agree = |a: f64, b: f64| (a - b).abs() <= tolerance * a.abs().max(b.abs());
        let hint = match () {
            () if !(reverse + forward + differences).is_finite() => {
                "The function or its derivative is not finite at this point."
            }
            () if agree(reverse, forward) => {
                "Both modes agree, so the function may have a kink, a jump or a conversion to an integer here."
            }
            () if agree(forward, differences) => {
                "Only reverse mode differs, and only it uses the rules given to `with_vjp`."
            }
            () => "No two agree. Try another --step, or another point.",
        };
        Ok(format!(
            "The derivatives disagree, most for {name}{index}:\n  reverse mode {reverse:.9e}\n  forward mode {forward:.9e}\n  differences  {differences:.9e}\n{hint}"
        ))
    }
}

impl Gradcheck {
    pub fn run(self) -> Outcome {
        let options = Options {
            entry: Some(self.entry.clone()),
            ..self.flags.options()
        };
        let source = Source::read(&self.file)?;
        let original = Program::compile(&source, &Backend::Interpreter, &options)?;
        tell(original.warnings());
        let signature = original.signature(&self.entry)?;
        let options = Options {
            probes: true,
            ..options
        };
        let mut program = Program::observed(
            &source,
            &Backend::Interpreter,
            &options,
            &mut self.flags.timings(),
        )?;
        program.on_trace(|_, _| ());
        let mut names = Vec::new();
        for (position, parameter) in signature.parameters.iter().enumerate() {
            let (name, parts) = (
                signature.describe_parameter(position),
                parameter.ty.leaves().len(),
            );
            names.extend((1..=parts).map(|part| {
                if parts == 1 {
                    name.clone()
                } else {
                    format!("part {part} of {name}")
                }
            }));
        }
        let has_floats =
            |leaves: Vec<arrc_values::Leaf>| leaves.iter().any(|leaf| leaf.element.is_float());
        if !has_floats(signature.parameter_leaves()) || !has_floats(signature.result.leaves()) {
            return Err(Error::usage(format!(
                "`{}` needs a float argument and a float result, and has type {signature}.",
                self.entry
            )));
        }
        let mut arguments = data::read_arguments(signature, &self.arguments, false)?;
        signature.check_arguments(&arguments)?;
        for argument in arguments
            .iter_mut()
            .filter(|argument| argument.element().is_float())
        {
            let values = floats(argument);
            *argument = shaped_as(argument, |position| values[position]);
        }

        let leaves: Vec<usize> = (0..arguments.len())
            .filter(|&leaf| arguments[leaf].element().is_float())
            .collect();
        let mut probes = Probes {
            program: program.into(),
            arguments: &arguments,
            step: self.step,
            weights: Vec::new(),
            gradients: Vec::new(),
        };
        let results = probes.call("value", arguments.clone())?;
        let mut seed = u64::from(self.seed) << 32;
        let mut random = |model: &Array| {
            seed += 1;
            random_like(model, seed)
        };
        let mut worst: Vec<Option<Comparison>> = vec![None; arguments.len()];
        let mut culprit: Option<(f64, String)> = None;
        for _ in 0..self.directions {
            probes.weights = results.iter().map(&mut random).collect();
            probes.gradients =
                probes.call("reverse", [&arguments[..], &probes.weights].concat())?;
            for &leaf in &leaves {
                let (point, unit) = (floats(&arguments[leaf]), floats(&random(&arguments[leaf])));
                let direction = shaped_as(&arguments[leaf], |position| {
                    unit[position] * point[position].abs().max(1.0)
                });
                let found = probes.compare(leaf, &direction)?;
                if worst[leaf].is_none_or(|before| found.error > before.error) {
                    worst[leaf] = Some(found);
                }
                if !point.is_empty()
                    && found.error > culprit.as_ref().map_or(self.tolerance, |(error, _)| *error)
                {
                    culprit = Some((
                        found.error,
                        probes.diagnose(&names[leaf], leaf, &direction, self.tolerance)?,
                    ));
                }
            }
        }
        let width = names
            .iter()
            .map(|name| name.chars().count())
            .max()
            .unwrap_or(0);
        let mut table = format!(
            "{:width$} {:>16} {:>16} {:>16} {:>9}\n",
            "", "reverse", "forward", "differences", "error"
        );
        for (
            name,
            Comparison {
                reverse,
                forward,
                differences,
                error,
                ..
            },
        ) in names
            .iter()
            .zip(worst)
            .filter_map(|(name, found)| Some((name, found?)))
        {
            table += &format!(
                "{name:width$} {reverse:16.8e} {forward:16.8e} {differences:16.8e} {error:9.1e}\n"
            );
        }
        emit(table)?;
        match culprit {
            Some((_, diagnosis)) => Err(Error::new(Status::Invalid, diagnosis)),
            None => emit(format!(
                "The derivatives agree within {:e}.\n",
                self.tolerance
            )),
        }
    }
}
