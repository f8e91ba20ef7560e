//! `arrc explain`.

use super::flags::{BackendChoice, Flags};
use super::terminal::{Outcome, emit, tell};
use crate::{Error, Options, Source};
use arrc_pipeline::{Explainer, Note, Observer, Route, SourceMap, Stage, Step};
use arrc_runtime::Hardware;
use std::ops::ControlFlow;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Explain {
    file: PathBuf,
    /// Explain only this entry point
    #[arg(short, long)]
    entry: Option<String>,
    /// Print what an analysis knows instead
    #[arg(long, value_name = "ANALYSIS", value_parser = ["aliases", "consumption", "scope", "shapes", "accumulators", "liveness"])]
    relations: Option<String>,
    /// The pass after which to ask the analysis
    #[arg(
        long,
        value_name = "PASS",
        requires = "relations",
        default_value = "fuse-horizontally"
    )]
    after: String,
    #[command(flatten)]
    flags: Flags,
}

/// Keeps the tables of one analysis after one pass.
struct Tabulator<'a> {
    analysis: &'a str,
    after: &'a str,
    text: String,
}

impl Observer for Tabulator<'_> {
    fn after(&mut self, step: &Step, program: &dyn Stage) -> ControlFlow<()> {
        if step.name == self.after && self.text.is_empty() {
            let tables = program
                .tables()
                .into_iter()
                .filter(|table| table.analysis == self.analysis);
            self.text = tables
                .map(|table| format!("{}: {}\n\n{table}", table.relation, table.about))
                .collect();
        }
        ControlFlow::Continue(())
    }
}

impl Explain {
    pub fn run(self) -> Outcome {
        let source = Source::read(&self.file)?;
        let options = Options {
            entry: self.entry.clone(),
            ..self.flags.options()
        };
        // Under `auto` any nest may go to a device, so both sides are explained.
        let route = match self.flags.backend {
            BackendChoice::Auto => Route::Placed,
            _ => self.flags.route()?,
        };
        let hardware = match route {
            Route::Placed | Route::Device => self.flags.hardware()?,
            _ => Hardware::PORTABLE,
        };
        let compile = |options: &Options, observer: &mut (dyn Observer + Send)| {
            let compiled = source.compile(hardware, options, observer, |compiler, file| {
                compiler.compile(file, route)
            })?;
            if let (Route::Placed, Some(nests)) = (route, &compiled.output.1) {
                // If the device's passes refuse the nests, the processor has them all.
                (source.compile(hardware, options, observer, |compiler, _| {
                    compiler.nests(nests)
                }))
                .ok();
            }
            Ok::<_, Error>(compiled)
        };
        let Some(analysis) = &self.relations else {
            let whole = source.compile(hardware, &options, &mut (), |compiler, file| {
                compiler.compile(file, Route::Interpreter)
            })?;
            tell(&whole.warnings);
            // `arrc run` compiles one entry point alone, which bears on what is inlined and on the kernels' names.
            let mut notes = Vec::new();
            for entry in &whole.output.0.entries {
                let (mut explainer, entry) = (Explainer::default(), Some(entry.name.clone()));
                let warnings = compile(
                    &Options {
                        entry,
                        ..options.clone()
                    },
                    &mut explainer,
                )?
                .warnings;
                tell(if whole.warnings.contains(&warnings) {
                    ""
                } else {
                    warnings.trim_start_matches(&whole.warnings)
                });
                notes.extend(explainer.notes());
            }
            return emit(by_line(&Note::in_order(notes), &whole.sources));
        };
        let mut tabulator = Tabulator {
            analysis,
            after: &self.after,
            text: String::new(),
        };
        tell(compile(&options, &mut tabulator)?.warnings);
        if tabulator.text.is_empty() {
            return Err(Error::usage(format!(
                "No pass `{}` gives a core language here. `arrc passes` lists them.",
                self.after
            )));
        }
        emit(tabulator.text)
    }
}

pub fn by_line(notes: &[Note], sources: &SourceMap) -> String {
    let paragraph = |notes: &[Note]| {
        let location = &notes[0].location;
        let line = sources
            .find(&location.file)
            .map_or("", |file| sources.file(file).line(location.line));
        let rows: String = notes
            .iter()
            .map(|note| format!("    {:10}  {}\n", note.topic, note.text))
            .collect();
        format!(
            "{}:{}: {}\n{rows}",
            location.file,
            location.line,
            line.trim()
        )
    };
    let lines = notes.chunk_by(|a, b| {
        (&a.location.file, a.location.line) == (&b.location.file, b.location.line)
    });
    if notes.is_empty() {
        "The program has no parallel or costly operations.\n".to_owned()
    } else {
        lines.map(paragraph).collect::<Vec<_>>().join("\n")
    }
}
