//! Hunts for faults: `cargo xtask fuzz --help`.

#![allow(clippy::disallowed_methods)]

mod compare;
mod damage;
mod generate;
mod random;

use arrc::runtime::Schedule;
use arrc::{Backend, Options, Program, Source};
use clap::Parser;
use compare::Way;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Hunt {
    /// Compare generated programs, optimised and not, on the interpreter
    Interp,
    /// Compare generated programs on the interpreter and on the best adapter, under both schedules
    Gpu,
    /// Compile damaged copies of the test programs
    Source,
    /// Read damaged values, as text and in binary
    Values,
}

/// Hunts for faults with generated programs and damaged input. Each fault is printed with its seed.
#[derive(Parser)]
#[command(bin_name = "cargo xtask fuzz")]
struct Arguments {
    #[arg(value_enum, default_value = "interp")]
    hunt: Hunt,
    /// The first seed [default: from the clock]
    #[arg(long)]
    seed: Option<u64>,
    /// How many seeds to try
    #[arg(long, default_value_t = 2000)]
    count: u64,
    /// How many smaller programs to try for each fault
    #[arg(long, default_value_t = 300)]
    shrink: usize,
    /// The programs that `source` damages
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests"))]
    programs: PathBuf,
}

#[derive(Debug, Default, PartialEq)]
struct Tally {
    passed: u64,
    /// Damaged input that was refused properly, or valid programs that arrc says it cannot compile.
    refused: u64,
    faults: u64,
}

fn programs(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let expand = |path: PathBuf| {
        if path.extension().is_some_and(|extension| extension == "fut") { vec![path] } else { programs(&path) }
    };
    paths.into_iter().flat_map(expand).collect()
}

fn ways(hunt: Hunt) -> Result<Vec<Way>, arrc::Error> {
    let mut ways = vec![Way { name: "optimised", backend: Backend::Interpreter, schedule: None }];
    if hunt == Hunt::Gpu {
        let backend = Backend::gpu()?;
        let schedules = [("tuned for a GPU", Schedule::Gpu), ("tuned for a CPU", Schedule::Cpu)];
        ways.extend(schedules.map(|(name, schedule)| Way { name, backend: backend.clone(), schedule: Some(schedule) }));
    }
    Ok(ways)
}

/// Whether the seed's input was accepted, or else a report of the fault.
fn attempt(arguments: &Arguments, ways: &[Way], paths: &[PathBuf], seed: u64) -> Result<bool, String> {
    let generated = generate::program(seed);
    match arguments.hunt {
        Hunt::Interp | Hunt::Gpu => {
            let test = |generated: &_| compare::compare(generated, seed, ways);
            let Err(fault) = test(&generated) else { return Ok(true) };
            if fault.is_refusal() {
                println!("-- seed {seed} is refused: {}", fault.details.lines().take(2).collect::<Vec<_>>().join(" "));
                return Ok(false);
            }
            let (smallest, fault) = compare::shrink(generated, fault, arguments.shrink, test);
            Err(format!("{smallest}\n{}", fault.details))
        }
        Hunt::Source => {
            let path = random::Random(seed).pick(paths).ok_or("there are no programs to damage")?;
            damage::source(&Source::read(path).map_err(|error| error.to_string())?, &path.to_string_lossy(), !seed)
        }
        Hunt::Values => {
            let mut options = Options::default();
            options.unoptimised = true;
            let program = Program::compile(
                &Source::from_text("generated.fut", generated.to_string()),
                &Backend::Interpreter,
                &options,
            );
            let signature =
                program.and_then(|program| program.signature("main").cloned()).map_err(|error| error.to_string())?;
            Ok(damage::values(&signature, &generate::arguments(seed, seed as usize % 3, 2, &generated), seed)? > 0)
        }
    }
}

fn hunt(arguments: &Arguments, first: u64) -> Result<Tally, arrc::Error> {
    let (ways, paths, mut tally) = (ways(arguments.hunt)?, programs(&arguments.programs), Tally::default());
    for seed in first..first.saturating_add(arguments.count) {
        match attempt(arguments, &ways, &paths, seed) {
            Ok(true) => tally.passed += 1,
            Ok(false) => tally.refused += 1,
            Err(report) => {
                tally.faults += 1;
                println!("-- seed {seed} finds a fault:\n{report}\n");
            }
        }
    }
    Ok(tally)
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let first =
        arguments.seed.unwrap_or_else(|| std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64));
    eprintln!("Trying {} seeds from {first}.", arguments.count);
    match hunt(&arguments, first) {
        Ok(Tally { passed, refused, faults }) => {
            eprintln!("{passed} passed, {refused} were refused, and {faults} found a fault.");
            ExitCode::from(u8::from(faults > 0))
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(error.status() as u8)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn short(name: &str, count: &str) -> Tally {
        hunt(&Arguments::parse_from(["fuzz", name, "--count", count]), 0).unwrap()
    }

    #[test]
    fn optimising_keeps_results() {
        assert_eq!(short("interp", "60"), Tally { passed: 60, ..Tally::default() });
    }

    #[test]
    fn the_adapter_agrees_with_the_interpreter() {
        assert_eq!(short("gpu", "10"), Tally { passed: 10, ..Tally::default() });
    }

    #[test]
    fn damaged_source_is_survived() {
        let Tally { passed, refused, faults } = short("source", "150");
        assert!(faults == 0 && passed > 0 && refused > 0);
    }

    #[test]
    fn damaged_values_are_survived() {
        assert_eq!(short("values", "10").faults, 0);
    }
}
