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
        if step.name == self.after {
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
        let routes = match self.flags.backend {
            BackendChoice::Auto => vec![Route::Placed, Route::Device],
            _ => vec![self.flags.route()?],
        };
        let hardware = if routes.contains(&Route::Device) {
            self.flags.hardware()?
        } else {
            Hardware::PORTABLE
        };
        let compile = |observer: &mut (dyn Observer + Send)| {
            let mut along = |route| {
                source.compile(hardware, &options, observer, |compiler, file| {
                    compiler.compile(file, route)
                })
            };
            let compiled = routes[1..]
                .iter()
                .try_fold(along(routes[0])?, |_, route| along(*route));
            compiled.inspect(|compiled| tell(&compiled.warnings))
        };
        let Some(analysis) = &self.relations else {
            let mut explainer = Explainer::default();
            let compiled = compile(&mut explainer)?;
            return emit(by_line(&explainer.notes(), &compiled.sources));
        };
        let mut tabulator = Tabulator {
            analysis,
            after: &self.after,
            text: String::new(),
        };
        compile(&mut tabulator)?;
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
