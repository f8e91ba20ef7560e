//! Hunts for faults: `cargo xtask fuzz --help`.

#![allow(clippy::disallowed_methods)]

mod backends;
mod compare;
mod damage;
mod forms;
mod generate;
mod growth;
mod program;
mod random;
mod shrink;
mod supervise;

use backends::Way;
use clap::{Parser, ValueEnum};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;
use supervise::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Hunt {
    /// Compare generated programs, optimised and not, interpreted and as machine code
    Host,
    /// Compare generated programs on the interpreter and on the best adapter, which seeds use in one way each
    Gpu,
    /// Run generated programs at two sizes, and look for time or memory that grows faster than their work
    Growth,
    /// Compile damaged copies of the test programs
    Source,
    /// Read damaged values, as text and in binary
    Values,
}

/// Hunts for faults with generated programs and damaged input. Each fault is printed with its seed.
#[derive(Parser)]
#[command(bin_name = "cargo xtask fuzz")]
struct Arguments {
    #[arg(value_enum, default_value = "host")]
    hunt: Hunt,
    /// The first seed [default: from the clock]
    #[arg(long)]
    seed: Option<u64>,
    /// How many seeds to try
    #[arg(long, default_value_t = 2000)]
    count: u64,
    /// Run programs only in this way: interp or cpu; or tuned-for-cpu, tuned-for-gpu, portable or auto
    #[arg(long)]
    way: Option<String>,
    /// How many smaller programs to try for each fault
    #[arg(long, default_value_t = 300)]
    shrink: usize,
    /// How many seconds one program may take
    #[arg(long, default_value_t = 120)]
    patience: u64,
    /// How many seeds to try at once
    #[arg(short, long, default_value = "1")]
    jobs: std::num::NonZeroU64,
    /// Print the seeds' programs, and try none
    #[arg(long)]
    show: bool,
    /// Try the seeds in this process, and tell a supervisor of each
    #[arg(long, hide = true)]
    worker: bool,
    /// The programs that `source` damages
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests"))]
    programs: PathBuf,
}

fn programs(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    let expand = |path: PathBuf| {
        if path.extension().is_some_and(|extension| extension == "fut") {
            vec![path]
        } else {
            programs(&path)
        }
    };
    paths.into_iter().flat_map(expand).collect()
}

fn ways(arguments: &Arguments) -> Result<Vec<Way>, Box<dyn std::error::Error>> {
    let mut ways = if arguments.hunt == Hunt::Gpu {
        backends::on_the_adapter()?
    } else {
        backends::on_the_host()
    };
    ways.retain(|way| arguments.way.as_ref().is_none_or(|name| name == way.name));
    if ways.is_empty() {
        Err("this hunt has no way of that name".into())
    } else {
        Ok(ways)
    }
}

/// Whether the seed's input was accepted, or else a report of the fault.
fn attempt(
    arguments: &Arguments,
    ways: &[Way],
    paths: &[PathBuf],
    seed: u64,
) -> Result<bool, String> {
    let generated = generate::program(seed);
    match arguments.hunt {
        Hunt::Host | Hunt::Gpu => {
            // A driver takes so long over each kernel that more programs find more than more ways do. A seed's
            // last two bits choose its settings.
            let ways = if arguments.hunt == Hunt::Gpu {
                &ways[(seed >> 2) as usize % ways.len()..][..1]
            } else {
                ways
            };
            let test = |generated: &_| {
                if arguments.worker {
                    supervise::tell_progress();
                }
                compare::compare(generated, seed, ways)
            };
            let Err(fault) = test(&generated) else {
                return Ok(true);
            };
            let (smallest, fault) = shrink::shrink(generated, fault, arguments.shrink, test);
            Err(format!("{smallest}\n{}", fault.details))
        }
        Hunt::Growth => {
            let test = |generated: &_| {
                if arguments.worker {
                    supervise::tell_progress();
                }
                growth::judge(generated, seed, &ways[ways.len() - 1])
            };
            test(&generated).map_err(|fault| {
                let (smallest, fault) =
                    shrink::shrink(generated.clone(), fault, arguments.shrink, |smaller| {
                        test(smaller).map(drop)
                    });
                format!(
                    "{}\n{}",
                    smallest.text(program::Spelling::Plain { poison: 0 }),
                    fault.details
                )
            })
        }
        Hunt::Source => {
            let path = random::Random(seed)
                .pick(paths)
                .ok_or("there are no programs to damage")?;
            damage::source(
                &arrc::Source::read(path).map_err(|error| error.to_string())?,
                &path.to_string_lossy(),
                !seed,
            )
        }
        Hunt::Values => {
            let text = generated.text(program::Spelling::Plain { poison: 0 });
            let signature = backends::reference()
                .compile(text, seed)
                .map_err(|error| error.to_string())?
                .signature;
            Ok(damage::values(
                &signature,
                &generate::arguments(seed, seed as usize % 3, 2, &generated),
                seed,
            )? > 0)
        }
    }
}

/// Tries the seeds in this process.
fn hunt(
    arguments: &Arguments,
    first: u64,
    mut tell: impl FnMut(Verdict),
) -> Result<(), Box<dyn std::error::Error>> {
    let (ways, paths) = (ways(arguments)?, programs(&arguments.programs));
    for seed in first..first.saturating_add(arguments.count) {
        tell(match attempt(arguments, &ways, &paths, seed) {
            Ok(true) => Verdict::Passed,
            Ok(false) => Verdict::Refused,
            Err(report) => {
                println!("-- seed {seed} finds a fault:\n{report}\n");
                Verdict::Fault
            }
        });
    }
    Ok(())
}

/// Shares the seeds out among workers.
fn hunt_in_workers(
    arguments: &Arguments,
    first: u64,
) -> Result<Vec<Verdict>, Box<dyn std::error::Error>> {
    // Without an adapter, every worker would fail alike.
    ways(arguments)?;
    let (this, hunt) = (
        std::env::current_exe()?,
        format!("{:?}", arguments.hunt).to_lowercase(),
    );
    let worker = |first: u64, count: u64| {
        let mut command = Command::new(&this);
        command
            .args([&hunt, "--worker", "--programs"])
            .arg(&arguments.programs);
        command.args([
            format!("--seed={first}"),
            format!("--count={count}"),
            format!("--shrink={}", arguments.shrink),
        ]);
        command.args(arguments.way.iter().map(|way| format!("--way={way}")));
        command
    };
    let describe = |seed: u64, trouble: &str| {
        let program = if arguments.hunt == Hunt::Source {
            String::new()
        } else {
            generate::program(seed).to_string()
        };
        format!("-- seed {seed} finds a fault:\n{program}\narrc {trouble}\n")
    };
    let (jobs, patience) = (
        arguments.jobs.get(),
        Duration::from_secs(arguments.patience),
    );
    let job = |job: u64| {
        let [start, end] = [job, job + 1].map(|job| arguments.count * job / jobs);
        supervise::supervise(first + start, end - start, patience, worker, describe)
    };
    let verdicts = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs)
            .map(|number| scope.spawn(move || job(number)))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("a supervisor does not panic"))
            .collect::<Result<Vec<_>, _>>()
    });
    Ok(verdicts?.concat())
}

fn main() -> Result<ExitCode, String> {
    let arguments = Arguments::parse();
    let first = arguments.seed.unwrap_or_else(|| {
        std::time::UNIX_EPOCH
            .elapsed()
            .map_or(0, |time| time.as_micros() as u64)
    });
    if arguments.show {
        (first..)
            .take(arguments.count as usize)
            .for_each(|seed| println!("-- seed {seed}\n{}", generate::program(seed)));
        return Ok(ExitCode::SUCCESS);
    }
    if arguments.worker {
        hunt(&arguments, first, supervise::tell_verdict).map_err(|error| error.to_string())?;
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("Trying {} seeds from {first}.", arguments.count);
    let verdicts = hunt_in_workers(&arguments, first).map_err(|error| error.to_string())?;
    let [passed, refused, faults] = tally(&verdicts);
    eprintln!("{passed} passed, {refused} were refused, and {faults} found a fault.");
    Ok(ExitCode::from(u8::from(faults > 0)))
}

fn tally(verdicts: &[Verdict]) -> [usize; 3] {
    [Verdict::Passed, Verdict::Refused, Verdict::Fault]
        .map(|kind| verdicts.iter().filter(|&&own| own == kind).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn short(name: &str, count: &str) -> [usize; 3] {
        let (arguments, mut verdicts) = (
            Arguments::parse_from(["fuzz", name, "--count", count]),
            Vec::new(),
        );
        hunt(&arguments, 0, |verdict| verdicts.push(verdict)).unwrap();
        tally(&verdicts)
    }

    #[test]
    fn optimising_keeps_results() {
        assert_eq!(short("host", "60"), [60, 0, 0]);
    }

    #[test]
    fn the_adapter_agrees_with_the_interpreter() {
        assert_eq!(short("gpu", "16"), [16, 0, 0]);
    }

    #[test]
    fn damaged_source_is_survived() {
        let [passed, refused, faults] = short("source", "150");
        assert!(faults == 0 && passed > 0 && refused > 0);
    }

    #[test]
    fn damaged_values_are_survived() {
        assert_eq!(short("values", "10")[2], 0);
    }
}
