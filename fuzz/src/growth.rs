//! Runs a generated program at two sizes, and holds its time and memory to one law: they grow no faster than the
//! reference evaluator's count of operations, taken before any optional pass. A gradient grows as its function does.

use crate::backends::Way;
use crate::compare::Fault;
use crate::generate;
use crate::program::{Generated, Spelling};
use arrc::values::{Array, format::read_arguments};
use arrc_pipeline::{Compiler, Evaluate, Observer, Options, Route, Source, Stage, Step};
use peak_alloc::PeakAlloc;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::Instant;

#[global_allocator]
static MEMORY: PeakAlloc = PeakAlloc;

/// The sizes `n` and `m` of the two runs. Each seed grows one of them.
const SHAPES: [[(usize, usize); 2]; 2] = [[(1000, 3), (10_000, 3)], [(3, 1000), (3, 10_000)]];
/// A program that takes more is quadratic by its own design, and is not judged.
const MOST_OPERATIONS: u64 = 1_500_000;
/// By how much a cost may outgrow the operations. Quadratic work outgrows them by 10.
const MARGIN: f64 = 4.0;
/// Less time and memory than this is noise.
const LEAST: [f64; 2] = [0.02, 16e6];

/// Keeps the first form of the program that the evaluator can run.
struct First(Option<Box<dyn Evaluate>>);

impl Observer for First {
    fn after(&mut self, _: &Step, program: &dyn Stage) -> ControlFlow<()> {
        self.0 = program.evaluable();
        match self.0 {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    }
}

/// Whether the program could be judged.
pub fn judge(generated: &Generated, seed: u64, way: &Way) -> Result<bool, Fault> {
    let text = generated.text(Spelling::Plain { poison: 0 });
    let Ok(mut compiled) = way.compile(text.clone(), 0) else {
        return Ok(false);
    };
    let shapes = SHAPES[seed as usize % SHAPES.len()];
    let read = |(n, m)| {
        read_arguments(
            &compiled.signature,
            generate::arguments(seed, n, m, generated).as_bytes(),
        )
        .ok()
    };
    let ([Some(small), Some(large)], Some(reference)) = (shapes.map(read), reference(text)) else {
        return Ok(false);
    };
    let [Ok(few), Ok(many)] =
        [&small, &large].map(|arguments| reference.count("main", arguments, MOST_OPERATIONS))
    else {
        return Ok(false);
    };
    // A gradient has as many elements as the input, however little the function reads.
    let allowed = MARGIN * (many as f64 / few.max(1) as f64).max(10.0);
    for entry in generated
        .entries()
        .iter()
        .filter(|entry| **entry != "forward_mode")
    {
        let [before, after] = [&small, &large].map(|arguments| {
            costs(
                &mut |arguments| drop((compiled.run)(entry, arguments)),
                arguments,
            )
        });
        for (position, what) in ["seconds", "bytes"].into_iter().enumerate() {
            let (before, after) = (before[position], after[position]);
            if after > LEAST[position] && after > allowed * before {
                return Err(Fault {
                    kind: format!("{entry} {what}"),
                    details: format!(
                        "From {:?} to {:?}, `{entry}` goes from {before:.5} to {after:.5} {what}, and `main` from {few} to {many} operations.",
                        shapes[0], shapes[1]
                    ),
                });
            }
        }
    }
    Ok(true)
}

fn reference(text: String) -> Option<Box<dyn Evaluate>> {
    let options = Options {
        optimise: false,
        entry: Some("main".into()),
        ..Options::default()
    };
    let mut first = First(None);
    let compiler = Compiler {
        options: &options,
        loader: &BTreeMap::new(),
        observer: &mut first,
    };
    compiler.compile(
        &Source {
            name: "generated.fut".into(),
            text,
        },
        Route::Interpreter,
    );
    first.0
}

/// The least seconds of a few runs, and the most bytes.
fn costs(run: &mut dyn FnMut(Vec<Array>), arguments: &[Array]) -> [f64; 2] {
    let (resting, mut seconds) = (MEMORY.current_usage(), f64::INFINITY);
    MEMORY.reset_peak_usage();
    for _ in 0..3 {
        let (arguments, start) = (arguments.to_vec(), Instant::now());
        run(arguments);
        seconds = seconds.min(start.elapsed().as_secs_f64());
    }
    [seconds, MEMORY.peak_usage().saturating_sub(resting) as f64]
}
