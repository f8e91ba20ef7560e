//! The command line.

mod bench;
mod blocks;
mod build;
mod compare;
mod data;
mod explain;
mod flags;
mod fmt;
mod gradcheck;
pub mod hosted;
mod inspect;
mod pkg;
mod profile;
mod progress;
mod repl;
mod run;
mod script;
mod self_test;
mod server;
mod terminal;
mod test;
mod watch;

use crate::stack::with_deep_stack;
use crate::{Error, Status};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use terminal::{emit, tell};

const EXAMPLES: &str = "Examples:
  arrc run dot.fut '[1, 2, 3]' '[4, 5, 6]'    Run `main`
  arrc run model.fut -e train < data.in       Read the arguments from standard input
  arrc test tests/                            Run every test block in a folder
  arrc dump matmul.fut                        Show the code that runs

Exit status: 0 done, 1 invalid program or failed test, 2 bad usage or input, 3 failure at run time,
4 no adapter or past a limit, 70 a bug in arrc.";

#[derive(Parser)]
#[command(name = "arrc", version, about, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Parse, and check types, sizes and consumption
    Check {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Run an entry point
    Run(run::Run),
    /// Compile ahead of time, without a GPU
    Build(build::Build),
    /// Run the test blocks of files or folders
    Test(test::Test),
    /// Time the data sets in test blocks
    Bench(bench::Bench),
    /// Check derivatives against finite differences, in f64 on the interpreter
    Gradcheck(gradcheck::Gradcheck),
    /// Print the program after a pass
    Dump(inspect::Dump),
    /// Tell, by source line, what became of the program and why
    Explain(explain::Explain),
    /// Speak Futhark's server protocol on standard input and output
    Server(server::Server),
    /// Format files in place
    Fmt(fmt::Fmt),
    /// Evaluate expressions and keep declarations, one at a time
    Repl(repl::Repl),
    /// Serve an editor over the Language Server Protocol
    Lsp {
        /// Some editors pass this. There is no other way
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Manage futhark.pkg and the packages in lib/
    Pkg(pkg::Pkg),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// List the passes
    Passes,
    /// List the adapters
    Devices {
        /// Test each one, and measure its speed
        #[arg(long)]
        check: bool,
    },
}

pub fn main() -> ExitCode {
    let mut words = std::env::args_os();
    let called = words.next().unwrap_or_default();
    let program = std::env::current_exe().map_or(called, Into::into);
    run(&[program], &words.collect::<Vec<_>>()).into()
}

/// Runs a command, and gives its exit status. `launcher` is the program, with any arguments of its own, that runs
/// another.
pub fn run(launcher: &[OsString], arguments: &[OsString]) -> u8 {
    std::panic::set_hook(Box::new(|panic| {
        // That is how wgpu tells of a lost device, which the runtime catches and reports.
        if panic
            .payload_as_str()
            .is_some_and(|text| text.starts_with("Error in Device::poll"))
        {
            return;
        }
        tell(format!("arrc {} {panic}", env!("CARGO_PKG_VERSION")));
        let backtrace = std::backtrace::Backtrace::capture();
        if backtrace.status() == std::backtrace::BacktraceStatus::Captured {
            tell(backtrace);
        }
    }));
    let mut grammar = watch::with_flag(Arguments::command());
    let words = ["arrc".into()].into_iter().chain(arguments.iter().cloned());
    let matches = grammar.try_get_matches_from_mut(words.map(shield_negative_number));
    let matches = matches.unwrap_or_else(|error| error.exit());
    let command = Arguments::from_arg_matches(&matches)
        .unwrap_or_else(|error| error.exit())
        .command;
    let watch = watch::Watch::asked(&grammar, &matches);
    let outcome = std::panic::catch_unwind(|| match command {
        _ if let Some(watch) = &watch => watch.run(&[launcher, arguments].concat()),
        Command::Check { files } => inspect::check(&files),
        Command::Run(run) => run.run(),
        Command::Build(build) => build.run(),
        Command::Test(test) => test.run(),
        Command::Bench(bench) => bench.run(),
        Command::Gradcheck(gradcheck) => gradcheck.run(),
        Command::Dump(dump) => dump.run(),
        Command::Explain(explain) => explain.run(),
        Command::Server(server) => server.run(),
        Command::Fmt(fmt) => fmt.run(),
        Command::Repl(repl) => repl.run(),
        Command::Lsp { .. } => with_deep_stack(arrc_language_server::serve)?
            .map_err(|reason| Error::new(Status::Invalid, reason + ".")),
        Command::Pkg(pkg) => pkg.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut watch::with_flag(Arguments::command()),
                "arrc",
                &mut script,
            );
            emit(script)
        }
        Command::Passes => inspect::passes(),
        Command::Devices { check } => {
            inspect::devices().and_then(|()| check.then(self_test::check).unwrap_or(Ok(())))
        }
    });
    let bug = |_| {
        Err(Error::new(
            Status::Internal,
            "This is a bug in arrc. Please report it, with the program.",
        ))
    };
    outcome.unwrap_or_else(bug).map_or_else(
        |error| {
            tell(&error);
            error.status() as u8
        },
        |()| 0,
    )
}

/// A leading space keeps a value such as `-1i64` or `-f32.inf` from being taken for an option.
fn shield_negative_number(argument: OsString) -> OsString {
    let is_number = |rest: &str| {
        rest.starts_with(|first: char| first.is_ascii_digit() || first == '.')
            || rest.ends_with("inf")
    };
    match argument.to_str() {
        Some(text) if text.strip_prefix('-').is_some_and(is_number) => format!(" {text}").into(),
        _ => argument,
    }
}
