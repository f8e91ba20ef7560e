//! Development tasks: `cargo xtask --help`.

#![allow(clippy::disallowed_methods)]

mod c;
mod ports;
mod python;
mod shell;
mod tools;
mod vendors;
mod web;

use clap::Parser;
use shell::{Outcome, cargo, run};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every check and test, first getting the tools that the machine lacks
    Test {
        /// Run only this part
        #[arg(value_enum)]
        only: Option<Part>,
    },
    /// Check the snapshots of what each pass does
    Snapshot {
        /// Accept the changes
        #[arg(long)]
        accept: bool,
        /// Look at this pass only
        #[arg(long)]
        pass: Option<String>,
    },
    /// Build the playground, and serve it on localhost
    Playground {
        /// Write the static site to this folder instead
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[arg(long, default_value_t = 8080)]
        port: u16,
    },
    /// Run the benchmarks
    Bench {
        /// Run only these
        #[arg(value_enum)]
        only: Option<Benchmarks>,
    },
    /// Compile kernels with AMD's compiler, DXC and FXC, and report refusals, spills, sizes and times
    #[command(disable_help_flag = true)]
    Vendors {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Hunt for faults with generated programs and damaged input
    #[command(disable_help_flag = true)]
    Fuzz {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Pack the runtime for npm, into target/npm
    Package,
    /// Compile in Chromium every portable kernel of the programs in these folders
    Shaders {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// rustfmt and clippy
    Lint,
    /// Type checks for macOS and Windows
    Ports,
    /// Unit, snapshot, command-line and GPU tests
    Native,
    /// The Python package's tests, with ruff and mypy
    Python,
    /// The playground's lints and browser tests
    Web,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Benchmarks {
    /// Kernels beside WGSL written by hand, and the programs beside `futhark` if it is on the PATH
    Programs,
    /// The compiler, on long programs and on ones ten times as long
    Growth,
    /// The Python package, beside JAX and NumPy
    Python,
    /// Calls from C on a few numbers, beside Futhark's
    C,
    /// The programs as WebAssembly in Chromium, beside machine code on one thread
    Web,
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Test { only } => test(only),
        Task::Snapshot { accept, pass } => {
            let mut test = cargo("test --quiet --package arrc-pipeline --test pipeline snapshots");
            test.env("INSTA_UPDATE", if accept { "always" } else { "no" });
            run(test.envs(pass.map(|pass| ("ARRC_SNAPSHOT_PASS", pass))))
        }
        Task::Playground { out, port } => web::playground(out, port),
        Task::Fuzz { arguments } => fuzz(&arguments),
        Task::Package => web::Web::prepare().and_then(|web| web.package()).map(drop),
        Task::Bench { only } => match only {
            Some(Benchmarks::Programs) => bench(),
            Some(Benchmarks::Growth) => growth(),
            Some(Benchmarks::Python) => python::bench(),
            Some(Benchmarks::C) => c::bench(),
            Some(Benchmarks::Web) => web::bench(),
            None => [bench, growth, python::bench, c::bench, web::bench]
                .iter()
                .try_for_each(|run| run()),
        },
        Task::Vendors { arguments } => vendors::survey(&arguments),
        Task::Shaders { paths } => web::shaders(&paths),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn test(only: Option<Part>) -> Outcome {
    let wanted = |part| only.is_none_or(|only| only == part);
    let web = wanted(Part::Web)
        .then(|| web::Web::prepare()?.with_browser())
        .transpose()?;
    if wanted(Part::Lint) {
        run(&mut cargo("fmt --all --check"))?;
        run(&mut cargo(
            "clippy --locked --workspace --all-targets -- --deny warnings",
        ))?;
    }
    if wanted(Part::Ports) {
        ports::check()?;
    }
    if matches!(only, Some(Part::Lint | Part::Ports)) {
        return Ok(());
    }
    let adapter = tools::adapter(&tools::arrc()?)?;
    if wanted(Part::Native) {
        let mut tests = cargo("test --locked --workspace --no-fail-fast");
        run(tests
            .envs(adapter.clone())
            .env("ARRC_PYTHON", tools::python()?)
            .env("INSTA_UPDATE", "no"))?;
    }
    if wanted(Part::Python) {
        python::lint()?;
        python::test(&adapter)?;
    }
    web.map_or(Ok(()), |web| web.test(&adapter))?;
    eprintln!("All checks passed.");
    Ok(())
}

fn fuzz(arguments: &[String]) -> Outcome {
    let mut hunt = cargo("run --release --package arrc-fuzz --");
    if arguments.iter().any(|argument| argument == "gpu") {
        hunt.envs(tools::adapter(&tools::arrc()?)?);
    }
    run(hunt.args(arguments))
}

const BUILD_BENCHMARKS: &str = "build --release --package arrc --package arrc-benchmarks";

fn built(name: &str) -> PathBuf {
    let path = shell::target().join("release").join(name);
    path.with_extension(std::env::consts::EXE_EXTENSION)
}

fn growth() -> Outcome {
    run(&mut cargo(BUILD_BENCHMARKS))?;
    run(&mut shell::command(built("growth"), ""))
}

fn bench() -> Outcome {
    const PROGRAMS: &str = "benchmarks/programs";
    run(&mut cargo(BUILD_BENCHMARKS))?;
    let adapter = tools::adapter(&built("arrc"))?;
    run(shell::command(built("arrc-benchmarks"), "").envs(adapter.clone()))?;
    for backend in ["cpu", "gpu"] {
        run(shell::command(built("arrc"), "bench --backend")
            .args([backend, PROGRAMS])
            .envs(adapter.clone()))?;
    }
    let Some(futhark) = shell::on_path("futhark") else {
        eprintln!("There is no `futhark` on the PATH to compare with.");
        return Ok(());
    };
    // It writes executables and data beside the programs, so it gets copies.
    let copies = shell::target().join("futhark-bench");
    std::fs::create_dir_all(&copies)?;
    for entry in shell::root().join(PROGRAMS).read_dir()? {
        let entry = entry?;
        std::fs::copy(entry.path(), copies.join(entry.file_name()))?;
    }
    run(shell::command(futhark, "bench --backend=multicore --no-convergence-phase").arg(copies))
}
