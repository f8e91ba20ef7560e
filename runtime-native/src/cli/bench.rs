//! `arrc bench`.

use super::blocks::{Case, Expected, Specification, programs};
use super::flags::{Flags, now};
use super::progress::Progress;
use super::terminal::{Outcome, emit, tell};
use crate::{Error, Program, Source};
use serde_json::{Map, Value, json};
use std::path::PathBuf;

/// Without `--runs`, a data set runs ten times, but stops from the third once it has taken this long.
const PATIENCE_SECONDS: f64 = 5.0;

#[derive(clap::Args)]
pub struct Bench {
    /// Programs, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Time only this entry point
    #[arg(short, long)]
    entry: Option<String>,
    /// How many times to run each data set, after a warm-up
    #[arg(short, long)]
    runs: Option<std::num::NonZeroUsize>,
    /// Write the times in microseconds, as `futhark bench --json` does
    #[arg(long, value_name = "OUT")]
    json: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

impl Bench {
    pub fn run(self) -> Outcome {
        let backend = self.flags.backend()?;
        let (mut report, mut failed) = (Map::new(), None);
        let mut fail = |error: Error| failed.replace(error).into_iter().for_each(tell);
        let files = programs(&self.paths)?;
        let progress = Progress::start(Some(files.len()), "");
        for (position, file) in files.iter().enumerate() {
            if position > 0 {
                progress.step();
            }
            progress.say(format!("Compiling {}", file.display()));
            let source = Source::read(file)?;
            let specification = Specification::parse(file, source.text())?;
            let wanted = |case: &&Case| {
                !(case.has("nobench")
                    || case.has("disable")
                    || matches!(case.expected, Expected::Failure(_)))
                    && self.entry.as_ref().is_none_or(|entry| *entry == case.entry)
            };
            let cases: Vec<&Case> = specification.cases.iter().filter(wanted).collect();
            if cases.is_empty() || specification.is_disabled(&["nobench".to_owned()]) {
                continue;
            }
            let compiled = Program::observed(
                &source,
                &backend,
                &self.flags.options_for_many_calls(),
                &mut self.flags.timings(),
            );
            let Ok(mut program) = compiled.map_err(&mut fail) else {
                continue;
            };
            tell(program.warnings());
            for case in cases {
                let name = format!("{}:{}", file.display(), case.entry);
                let announce = |run| progress.say(format!("{name}, run {run} of {}", case.name));
                let result = match self.time(&mut program, case, announce) {
                    Ok(times) => {
                        let mut sorted = times.clone();
                        sorted.sort_unstable();
                        let [median, least] =
                            [sorted.len() / 2, 0].map(|position| sorted[position] as f64 / 1e3);
                        emit(format!(
                            "{name:44} {median:10.3} ms (least {least:.3})  {}\n",
                            case.name
                        ))?;
                        json!({ "runtimes": times })
                    }
                    Err(error) => {
                        fail(error.clone().within(&name));
                        Value::String(error.to_string())
                    }
                };
                report.entry(name).or_insert(json!({}))["datasets"][&case.name] = result;
            }
        }
        if let Some(path) = &self.json {
            crate::files::write_whole(path, format!("{:#}\n", Value::Object(report)))?;
        }
        failed.map_or(Ok(()), Err)
    }

    fn time(
        &self,
        program: &mut Program,
        case: &Case,
        announce: impl Fn(usize),
    ) -> Result<Vec<u64>, Error> {
        let arguments = case.arguments(program)?;
        let values = arguments
            .into_iter()
            .map(|array| program.upload(array))
            .collect::<Result<Vec<_>, _>>()?;
        program.on_trace(|_, _| ());
        self.repeat(|| program.call(&case.entry, &values).map(drop), announce)
    }

    fn repeat(
        &self,
        mut run: impl FnMut() -> Result<(), Error>,
        announce: impl Fn(usize),
    ) -> Result<Vec<u64>, Error> {
        announce(0);
        run()?;
        let (first, mut times) = (now(), Vec::new());
        while times.len()
            < self.runs.map_or(
                if now() - first < PATIENCE_SECONDS {
                    10
                } else {
                    3
                },
                usize::from,
            )
        {
            announce(times.len() + 1);
            let started = now();
            run()?;
            times.push(((now() - started) * 1e6).ceil() as u64);
        }
        Ok(times)
    }
}
