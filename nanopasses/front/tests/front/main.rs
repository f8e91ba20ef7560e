//! The front end on its own: its diagnostics, its limits, and the forms in which people have their files.

mod diagnostics;
mod input;
mod prelude;

use arrc_front::*;
use arrc_ir::{Differentiable, Pass, PassError, Program};
use arrc_syntax::{Diagnostic, Loader, SourceMap};
use std::{cell::RefCell, collections::BTreeMap};

struct Outcome {
    /// The lowered program, which has been verified.
    program: Option<Program<Differentiable>>,
    types: Vec<(String, String)>,
    diagnostics: Vec<Diagnostic>,
    rendered: String,
}

fn compile_with(text: &str, loader: &dyn Loader, distrust_prelude: bool) -> Outcome {
    let (sources, diagnostics, parameters) = (
        RefCell::<SourceMap>::default(),
        RefCell::default(),
        BTreeMap::new(),
    );
    let session = &Session {
        loader,
        sources: &sources,
        diagnostics: &diagnostics,
        parameters: &parameters,
        distrust_prelude,
        index: None,
    };
    let mut types = vec![];
    let mut passes = || -> Result<_, PassError> {
        let parsed = Parse(session).run(Source {
            name: "main.fut".into(),
            text: text.into(),
        })?;
        let resolved = DropUnusedValues.run(ResolveNames(session).run(parsed)?)?;
        let typed = InferSizes(session).run(InferTypes(session).run(resolved)?)?;
        types = typed
            .types()
            .into_iter()
            .map(|(span, ty)| (sources.borrow().text(span).to_owned(), ty))
            .collect();
        let typed = CheckRecursion(session)
            .run(CheckMatches(session).run(CheckLiterals(session).run(typed)?)?)?;
        let specialised = Specialise(session)
            .run(CheckConsumption(session).run(CheckCausality(session).run(typed)?)?)?;
        Flatten.run(AddChecks.run(CompileMatches.run(specialised)?)?)
    };
    let program = passes()
        .inspect_err(|error| assert_eq!(*error, PassError::Rejected))
        .ok();
    program
        .iter()
        .for_each(|program| arrc_ir::verify(program).unwrap());
    let diagnostics: Vec<Diagnostic> = diagnostics.take();
    let rendered = diagnostics
        .iter()
        .map(|diagnostic| diagnostic.render(&sources.borrow()))
        .collect();
    Outcome {
        program,
        types,
        diagnostics,
        rendered,
    }
}

fn compile(text: &str) -> Outcome {
    compile_with(text, &BTreeMap::new(), false)
}

#[test]
fn names_have_their_types() {
    let types =
        compile("def main (xs: []f32) = let r = {ys = filter (> 0) xs} in length r.ys").types;
    let shown: Vec<String> = types
        .iter()
        .map(|(text, ty)| format!("{text} : {ty}"))
        .collect();
    insta::assert_snapshot!(shown.join("\n"));
}
