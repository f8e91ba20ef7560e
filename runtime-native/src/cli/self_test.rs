//! `arrc devices --check`: holds each adapter to the interpreter, and measures what placement needs to know of it.

use super::terminal::{Outcome, emit};
use crate::{Backend, Error, Options, Program, Source, Status, adapter, cache};
use arrc_runtime::{Device, Value};
use arrc_values::{Array, Scalar, ScalarType, first_difference};
use std::time::Instant;

/// Each entry point of the program, with its argument.
const CHECKS: [(&str, i64); 9] = [
    ("narrow_integers", 1000),
    ("wide_integers", 1000),
    ("floats", 1000),
    ("nan_and_infinity", 0),
    ("atomics", 20_000),
    ("reductions", 20_000),
    ("long_loop", 20_000),
    ("prefix_sums", 20_000),
    ("tiled_product", 20_000),
];
const TOLERANCE: f64 = 1e-5;
const LAUNCHES: i64 = 1000;
const TRANSFER_BYTES: usize = 1 << 25;
/// A turn of the product's inner loop is two reads, a multiplication and an addition.
const OPERATIONS_PER_TERM: f64 = 4.0;

/// Parameters of placement, without their `arrc.`.
type Costs = Vec<(&'static str, f64)>;

pub fn check() -> Outcome {
    let source = Source::from_text("self_test.fut", include_str!("self_test.fut"));
    let compile = |backend: &Backend| Program::compile(&source, backend, &Options::default());
    let (mut reference, mut is_sound) = (compile(&Backend::Interpreter)?, true);
    for (number, adapter) in adapter::adapters().iter().enumerate() {
        let (name, version) = (adapter.get_info().name, env!("CARGO_PKG_VERSION"));
        emit(format!(
            "\nChecking {number}: {name}, with arrc {version} on {}\n",
            std::env::consts::OS
        ))?;
        let opened = pollster::block_on(Device::open(adapter, false)).map_err(Error::from);
        let mut program = opened.and_then(|device| compile(&device.into()));
        let mut report = |name: &str, outcome: Result<String, Error>| {
            is_sound &= outcome.is_ok();
            let text = outcome.unwrap_or_else(|error| format!("FAILED: {error}"));
            emit(format!("   {:17} {text}\n", name.replace('_', " ")))
        };
        let Ok(program) = &mut program else {
            report("opening", program.map(|_| String::new()))?;
            continue;
        };
        for (entry, size) in CHECKS {
            let expected = reference.run(entry, vec![integer(size).into()])?;
            let judge = |actual: Vec<Array>| match first_difference(&actual, &expected, TOLERANCE) {
                Some(difference) => Err(Error::rendered(Status::Invalid, &difference.to_string())),
                None => Ok("ok".to_owned()),
            };
            report(
                entry,
                program
                    .run(entry, vec![integer(size).into()])
                    .and_then(judge),
            )?;
        }
        let mut costs = Costs::new();
        report("launch", launch(program, &mut costs))?;
        report("transfer", transfer(program, &mut costs))?;
        report("arithmetic", arithmetic(program, &mut costs))?;
        let lines: String = costs
            .iter()
            .map(|(name, value)| format!("arrc.{name}={value:.0}\n"))
            .collect();
        lines
            .lines()
            .try_for_each(|line| emit(format!("   {line}\n")))?;
        if number == 0 && is_sound && adapter.get_info().device_type != wgpu::DeviceType::Cpu {
            keep(&lines)?;
        }
    }
    if is_sound {
        Ok(())
    } else {
        Err(Error::new(
            Status::Invalid,
            "An adapter failed a check. Please report it.",
        ))
    }
}

/// Saves the costs of the adapter that `auto` uses.
fn keep(costs: &str) -> Outcome {
    let Some((folder, file)) = cache::folder().zip(cache::costs_file()) else {
        return Ok(());
    };
    std::fs::create_dir_all(&folder).map_err(|reason| Error::file("create", &folder, reason))?;
    crate::files::write_whole(&file, costs)?;
    emit(format!(
        "   Placement now takes these from {}\n",
        file.display()
    ))
}

fn integer(value: i64) -> Scalar {
    Scalar::from_i64(ScalarType::I64, value)
}

/// The least time of a few runs, of which the first may compile kernels.
fn microseconds(mut work: impl FnMut() -> Result<(), Error>) -> Result<f64, Error> {
    (0..3).try_fold(f64::INFINITY, |least, _| {
        let start = Instant::now();
        work().map(|()| least.min(start.elapsed().as_secs_f64() * 1e6))
    })
}

fn time_call(program: &mut Program, entry: &str, size: i64) -> Result<f64, Error> {
    microseconds(|| program.call(entry, &[Value::from(integer(size))]).map(drop))
}

fn launch(program: &mut Program, costs: &mut Costs) -> Result<String, Error> {
    let (each, round_trip) = (
        time_call(program, "launches", LAUNCHES)? / LAUNCHES as f64,
        time_call(program, "launches", 1)?,
    );
    costs.extend([
        ("launch_microseconds", each),
        ("read_back_microseconds", round_trip),
    ]);
    Ok(format!("{each:.1} µs, or {round_trip:.0} µs with a wait"))
}

fn transfer(program: &mut Program, costs: &mut Costs) -> Result<String, Error> {
    let mut arrays = vec![Array::from_fn(ScalarType::U64, vec![TRANSFER_BYTES / 8], |_| 1); 3];
    let time = microseconds(|| {
        arrays
            .pop()
            .into_iter()
            .try_for_each(|array| program.upload(array).map(drop))
    })?;
    let rate = TRANSFER_BYTES as f64 / time;
    costs.push(("transfer_rate", rate));
    Ok(format!("{:.1} GB/s to the device", rate / 1e3))
}

/// The product grows until it takes long enough to hide the launch.
fn arithmetic(program: &mut Program, costs: &mut Costs) -> Result<String, Error> {
    let mut side = 256;
    loop {
        let time = time_call(program, "arithmetic", side)?;
        if time > 20_000.0 || side == 4096 {
            let terms = (side as f64).powi(3) / time;
            costs.push(("device_rate", OPERATIONS_PER_TERM * terms));
            return Ok(format!(
                "{:.1} GFLOP/s in a product of side {side}",
                2.0 * terms / 1e3
            ));
        }
        side *= 2;
    }
}
