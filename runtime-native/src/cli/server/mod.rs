//! `arrc server`: Futhark's server protocol, and the options of its server executables.

mod commands;
mod parts;
mod state;

use super::flags::Flags;
use super::terminal::{Outcome, emit};
use crate::source::read_tuning;
use crate::{Error, Source};
use clap::builder::FalseyValueParser;
use state::{Recipe, State};
use std::io::BufRead;
use std::path::PathBuf;

#[derive(clap::Args)]
// `futhark bench` repeats options that it was asked to pass on.
#[command(args_override_self = true)]
pub struct Server {
    file: PathBuf,
    /// Start each call's reply with a line that says what it took
    #[arg(short = 'L', long)]
    log: bool,
    /// Log, and keep a profile
    #[arg(short = 'D', long, env = "FUTHARK_COMPILER_DEBUGGING", value_parser = FalseyValueParser::new())]
    debugging: bool,
    /// Keep a profile for the command `report`
    #[arg(short = 'P', long)]
    profile: bool,
    /// Read a `NAME=N` from each line of this file, as `--param` gives one
    #[arg(long, value_name = "FILE")]
    tuning: Option<PathBuf>,
    /// List the tuning parameters with their classes, and stop
    #[arg(long)]
    print_params: bool,
    /// As `--threads`, where less than 1 means the default
    #[arg(long, value_name = "N", value_parser = |text: &str| text.trim().parse::<i64>())]
    num_threads: Option<i64>,
    /// Accepted, and not used: nothing takes long enough to cache
    #[arg(long, value_name = "FILE")]
    cache_file: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

/// A word has no spaces, or stands between double quotes.
fn words(line: &str) -> Vec<&str> {
    let pieces = line.split('"').enumerate();
    let words = pieces.flat_map(|(at, piece)| match at % 2 {
        1 => vec![piece],
        _ => piece.split_whitespace().collect(),
    });
    words.collect()
}

impl Server {
    fn recipe(&self) -> Result<Recipe, Error> {
        let mut options = self.flags.options_for_many_calls();
        if let Some(file) = &self.tuning {
            file.metadata()
                .map_err(|reason| Error::file("read", file, reason))?;
            options.parameters.extend(read_tuning(file)?);
            options.parameters.extend(self.flags.options().parameters);
        }
        let threads = self
            .num_threads
            .and_then(|count| usize::try_from(count).ok()?.try_into().ok());
        options.threads = threads.or(options.threads);
        let profiles = self.profile || self.debugging;
        (options.parameters).extend(profiles.then(|| (arrc_pipeline::Options::PROFILE.into(), 1)));
        Ok(Recipe {
            source: Source::read(&self.file)?,
            backend: self.flags.backend()?,
            options,
            logs: self.log || self.debugging,
            profiles,
        })
    }

    pub fn run(self) -> Outcome {
        let mut state = State::new(self.recipe()?)?;
        if self.print_params {
            let lines = state.tuning(None)?.into_iter();
            return emit(
                lines
                    .map(|(name, class)| format!("{name} ({class})\n"))
                    .collect::<String>(),
            );
        }
        emit("%%% OK\n")?;
        for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
            let reply = state.obey(&words(&String::from_utf8_lossy(&line)));
            let lines = reply.unwrap_or_else(|error| vec!["%%% FAILURE".into(), error.to_string()]);
            emit(
                lines
                    .into_iter()
                    .map(|line| line + "\n")
                    .collect::<String>()
                    + "%%% OK\n",
            )?;
        }
        Ok(())
    }
}
