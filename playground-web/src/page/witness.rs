//! The analyses at work on a program, with every row of their relations.

use super::inspect::route;
use super::mistakes::Mistake;
use super::project::Project;
use arrc_analyses::witness::{Run, watch};
use arrc_ir::{Core, Differentiable, Differentiated, Kernels, Language, Program, Tiled};
use arrc_pipeline::{Observer, Options, Stage, Step};
use serde_json::{Map, Value, json};
use std::any::Any;
use std::ops::ControlFlow;
use wasm_bindgen::prelude::*;

#[derive(Default)]
struct Witnessed {
    runs: Vec<Run>,
    is_mistaken: bool,
    /// What the verifier says of the mistake.
    verdict: Option<String>,
}

struct Witness<'a> {
    step: &'a str,
    mistake: Option<Mistake>,
    seen: Option<Witnessed>,
}

impl Witness<'_> {
    fn of<L: Language>(&self, stage: &dyn Any) -> Option<Witnessed> {
        let mut program = stage.downcast_ref::<Program<L>>()?.clone();
        let is_mistaken = self
            .mistake
            .is_some_and(|mistake| mistake.make(&mut program));
        Some(Witnessed {
            runs: watch(|| arrc_ir::witness(&program)),
            is_mistaken,
            verdict: arrc_ir::verify(&program).err().map(|error| error.message),
        })
    }
}

impl Observer for Witness<'_> {
    fn after(&mut self, step: &Step, program: &dyn Stage) -> ControlFlow<()> {
        if step.name != self.step {
            return ControlFlow::Continue(());
        }
        let languages = [
            Self::of::<Differentiable>,
            Self::of::<Differentiated>,
            Self::of::<Core>,
            Self::of::<Kernels>,
            Self::of::<Tiled>,
        ];
        self.seen = languages.into_iter().find_map(|of| of(self, program));
        ControlFlow::Break(())
    }
}

fn describe(project: &Project, run: Run) -> Value {
    let relations = run
        .relations
        .iter()
        .map(|own| json!({ "name": own.name, "given": own.given, "rows": own.rows }));
    let legend = run.legend.into_iter().map(|(term, meaning)| {
        let place = meaning
            .place
            .filter(|(file, _)| *file == project.name)
            .map(|(_, place)| place);
        (term, json!({ "text": meaning.text, "place": place }))
    });
    json!({
        "analysis": run.analysis,
        "program": run.program,
        "function": run.function,
        "relations": relations.collect::<Value>(),
        "legend": legend.collect::<Map<_, _>>(),
    })
}

/// After a step that gives a core language, or with none, as the source is checked.
#[wasm_bindgen]
pub fn witness(
    project: &Project,
    for_device: bool,
    step: Option<String>,
    mistake: Option<Mistake>,
) -> String {
    let options = &Options::default();
    let Witnessed {
        runs,
        is_mistaken,
        verdict,
    } = match &step {
        Some(step) => {
            let mut witness = Witness {
                step,
                mistake,
                seen: None,
            };
            project.compile(options, &mut witness, |compiler, source| {
                compiler.compile(source, route(for_device))
            });
            witness.seen.unwrap_or_default()
        }
        None => Witnessed {
            runs: watch(|| {
                drop(project.compile(options, &mut (), |compiler, source| compiler.check(source)))
            }),
            ..Witnessed::default()
        },
    };
    let runs: Value = runs.into_iter().map(|run| describe(project, run)).collect();
    json!({ "runs": runs, "isMistaken": is_mistaken, "verdict": verdict }).to_string()
}
