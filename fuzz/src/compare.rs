//! Runs a generated program in several ways, and shrinks it if they disagree.
//!
//! The reference is the interpreter with no optional pass.

use crate::generate::{self, Generated, Tree};
use arrc::runtime::Schedule;
use arrc::values::{Array, format::read_arguments};
use arrc::{Backend, Error, Options, Program, Source, Status};

/// The sizes `n` and `m` of each data set: empty, single, and odd.
const SHAPES: [(usize, usize); 5] = [(5, 3), (0, 2), (3, 0), (1, 1), (19, 4)];

/// One way to run programs.
pub struct Way {
    pub name: &'static str,
    pub backend: Backend,
    pub schedule: Option<Schedule>,
}

pub struct Fault {
    /// What went wrong and where, without the details. Shrinking keeps this the same.
    kind: (&'static str, Option<Status>),
    pub details: String,
}

impl Fault {
    pub fn is_refusal(&self) -> bool {
        self.kind.1 == Some(Status::Unsupported)
    }
}

/// Settings under which small arrays reach the kernels of large ones: with many rows, and with few.
const SETTINGS: [&[(&str, i64)]; 4] = [
    &[],
    &[("arrc.eager", 1), ("arrc.sequential_width", 0), ("arrc.saturating_threads", 2)],
    &[("arrc.eager", 1), ("arrc.sequential_width", 0)],
    &[("arrc.eager", 1), ("arrc.sequential_width", 3), ("arrc.saturating_threads", 12)],
];

fn compile(source: &Source, way: &Way, seed: u64, unoptimised: bool) -> Result<Program, Error> {
    let mut options = Options::default();
    (options.strict, options.verify_each, options.unoptimised, options.schedule) =
        (true, true, unoptimised, way.schedule);
    options
        .parameters
        .extend(SETTINGS[seed as usize % SETTINGS.len()].iter().map(|&(name, value)| (name.into(), value)));
    Program::compile(source, &way.backend, &options)
}

pub fn compare(generated: &Generated, seed: u64, ways: &[Way]) -> Result<(), Fault> {
    let source = Source::from_text("generated.fut", generated.to_string());
    let inputs = SHAPES.map(|(n, m)| generate::arguments(seed, n, m, generated));
    let results = |way: &Way, unoptimised| {
        let fault = |error: Error, input: &str| Fault {
            kind: (way.name, Some(error.status())),
            details: format!("{}: {input}\n{error}", way.name),
        };
        let mut program = compile(&source, way, seed, unoptimised).map_err(|error| fault(error, "while compiling"))?;
        let mut run = |input: &String| -> Result<Vec<Array>, Error> {
            let arguments = read_arguments(program.signature("main")?, input.as_bytes())?;
            program.run("main", arguments)
        };
        inputs.iter().map(|input| run(input).map_err(|error| fault(error, input))).collect::<Result<Vec<_>, Fault>>()
    };
    let expected = results(&Way { name: "unoptimised", backend: Backend::Interpreter, schedule: None }, true)?;
    for way in ways {
        for ((input, expected), actual) in inputs.iter().zip(&expected).zip(results(way, false)?) {
            if *expected != actual {
                let details =
                    format!("{}: input {{ {input} }}\nexpected {}\nbut got  {}", way.name, expected[0], actual[0]);
                return Err(Fault { kind: (way.name, None), details });
            }
        }
    }
    Ok(())
}

/// The parts of a tree that have the type `ty`, outermost first.
fn parts_of_type<'a>(tree: &'a Tree, ty: &str, found: &mut Vec<&'a Tree>) {
    let Tree::Node(_, parts) = tree else { return };
    found.extend(parts.iter().filter(|part| matches!(part, Tree::Node(own, _) if own == ty)));
    parts.iter().for_each(|part| parts_of_type(part, ty, found));
}

/// Each tree in which one node is replaced by something shorter of its type. Some will not be valid.
fn reductions(tree: &Tree) -> Vec<Tree> {
    let Tree::Node(ty, parts) = tree else { return vec![] };
    let mut inner = vec![];
    parts_of_type(tree, ty, &mut inner);
    let mut all: Vec<Tree> = Tree::simplest(ty).into_iter().chain(inner.into_iter().cloned()).collect();
    all.retain(|other| other.to_string().len() < tree.to_string().len());
    all.dedup();
    for (position, part) in parts.iter().enumerate() {
        all.extend(
            reductions(part)
                .into_iter()
                .map(|part| Tree::Node(ty.clone(), [&parts[..position], &[part], &parts[position + 1..]].concat())),
        );
    }
    all
}

/// A smaller program with the same kind of fault, found within a number of `attempts`.
pub fn shrink(
    mut generated: Generated,
    mut fault: Fault,
    mut attempts: usize,
    test: impl Fn(&Generated) -> Result<(), Fault>,
) -> (Generated, Fault) {
    let before = generated.to_string();
    for body in (0..generated.bodies.len()).rev() {
        // Reductions that failed before a success will most likely fail after it, so they wait for the next round.
        let mut next = 0;
        while let Some(reduced) = reductions(&generated.bodies[body]).into_iter().nth(next).filter(|_| attempts > 0) {
            let mut smaller = generated.clone();
            smaller.bodies[body] = reduced;
            if smaller.to_string() == generated.to_string() {
                break;
            }
            attempts -= 1;
            match test(&smaller) {
                Err(again) if again.kind == fault.kind => (generated, fault) = (smaller, again),
                _ => next += 1,
            }
        }
    }
    if generated.to_string() == before { (generated, fault) } else { shrink(generated, fault, attempts, test) }
}

#[test]
fn a_fault_shrinks_to_the_form_that_causes_it() {
    let test = |generated: &Generated| match generated.bodies[2].to_string().contains("scatter") {
        true => Err(Fault { kind: ("made up", None), details: String::new() }),
        false => Ok(()),
    };
    let large = (0..)
        .map(generate::program)
        .find(|generated| generated.bodies[2].to_string().len() > 600 && test(generated).is_err())
        .unwrap();
    let (fault, length) = (test(&large).unwrap_err(), large.bodies[2].to_string().len());
    let small = &shrink(large, fault, 10_000, test).0.bodies[2];
    let text = small.to_string();
    assert!(text.matches("scatter").count() == 1 && text.len() < length, "{text}");
    let mut smaller = reductions(small).into_iter().map(|reduced| reduced.to_string());
    assert_eq!(smaller.find(|other| other.contains("scatter") && *other != text), None);
}
