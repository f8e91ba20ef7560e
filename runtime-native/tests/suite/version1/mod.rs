//! Plans of format 1, which every release must run. The plan and the modules in this folder were built by
//! commit f0e4b3a from `everything.fut`. Never rebuild them.

use crate::DEVICE;
use arrc::runtime::{Plan, Processor, Program, typed::Tensor};
use arrc::values::format::read_arguments;
use arrc::values::{Array, FailureKind};
use arrc::{Backend, Options, Source};
use pollster::block_on;
use std::sync::mpsc::channel;

mod everything {
    include!("everything.rs");
}

const PLAN: &str = include_str!("everything.plan.json");

const CALLS: [(&str, &str); 10] = [
    ("integers", "-77 5"),
    ("integers", "96 -7"),
    ("floats", "0.3 2.5"),
    ("widths", "100.75"),
    ("views", "[[1, 2, 3], [4, 5, 6]] 1"),
    ("kernels", "[[1, 2, 3], [4, 5, 6]] 3"),
    ("kernels", "[[8], [16]] 0"),
    ("updates", "[0, 0, 0, 9] 100"),
    ("updates", "[0, 0, 0, 9] 200"),
    ("recursion", "[3, 1, 4, 1, 5, 9, 2]"),
];

fn call(
    program: &mut Program,
    entry: &str,
    input: &str,
) -> Result<Vec<Array>, arrc::values::Failure> {
    let arguments = read_arguments(program.signature(entry).unwrap(), input.as_bytes()).unwrap();
    block_on(program.run(entry, arguments))
}

#[test]
fn the_fixture_has_every_instruction_and_operator() {
    let frozen = include_str!("../../../../runtime/plan/src/version1/format.rs");
    let between = |start: &str, end: &str| {
        frozen
            .split_once(start)
            .unwrap()
            .1
            .split_once(end)
            .unwrap()
            .0
    };
    let variants = between("pub enum Instruction {", "\n}")
        .lines()
        .filter_map(|line| line.strip_prefix("    "));
    let instructions: Vec<&str> = variants
        .filter_map(|line| line.split([' ', '(']).next())
        .collect();
    let instructions: Vec<&str> = instructions
        .into_iter()
        .filter(|word| word.starts_with(char::is_uppercase))
        .collect();
    let operators: Vec<&str> = between("$then! {", "}")
        .split_whitespace()
        .chain(["Convert", "Bitcast"])
        .collect();
    assert_eq!((instructions.len(), operators.len()), (19, 71));
    let code = serde_json::from_str::<serde_json::Value>(PLAN).unwrap()["functions"].to_string();
    let plain = code.replace(['_', '{'], "");
    let lacks = |name: &&str| !code.contains(&format!("{{\"{name}\":"));
    let lacks_operator =
        |name: &&str| !plain.contains(&format!("\"operator\":\"{}\"", name.to_lowercase()));
    let missing: Vec<&str> = instructions
        .into_iter()
        .filter(lacks)
        .chain(operators.into_iter().filter(lacks_operator))
        .collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn it_gives_what_its_source_does() {
    let source = Source::from_text("everything.fut", include_str!("everything.fut"));
    let mut today =
        arrc::Program::compile(&source, &Backend::Interpreter, &Options::default()).unwrap();
    today.on_trace(|_, _| ());
    for interprets in [true, false] {
        let mut processor = Processor::default();
        processor.interprets = interprets;
        let mut stored =
            Program::with_device(&DEVICE, Plan::from_json(PLAN).unwrap(), processor).unwrap();
        for (entry, input) in CALLS {
            let arguments =
                read_arguments(today.signature(entry).unwrap(), input.as_bytes()).unwrap();
            assert_eq!(
                call(&mut stored, entry, input).unwrap(),
                today.run(entry, arguments).unwrap(),
                "{entry} {input}"
            );
        }
    }
}

#[test]
fn its_failures_and_traces_are_kept() {
    let (mut program, (sender, traces)) = (Program::from_json(&DEVICE, PLAN).unwrap(), channel());
    let failure = call(&mut program, "views", "[[1, 2, 3], [4, 5, 6]] 2").unwrap_err();
    assert_eq!(
        (failure.kind, failure.location().unwrap().line),
        (FailureKind::Program, 21)
    );
    assert!(failure.message.contains("[2]"), "{}", failure.message);
    program.on_trace(move |_, values| sender.send(values[0].to_string()).unwrap());
    call(&mut program, "updates", "[0, 0, 0] 5").unwrap();
    assert_eq!(traces.try_iter().collect::<Vec<_>>(), ["5i64"]);
}

#[test]
fn its_generated_module_still_compiles_and_runs() {
    let mut program = everything::Program::new(&DEVICE).unwrap();
    let matrix = Tensor {
        shape: [2, 1],
        data: vec![8.0, 16.0],
    };
    assert_eq!(
        block_on(program.kernels(&matrix, 1)).unwrap(),
        (vec![5.0, 9.0], vec![5.0, 14.0])
    );
    assert_eq!(block_on(program.recursion(&[3, 1])).unwrap(), 1);
}
