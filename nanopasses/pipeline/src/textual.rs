//! Textual core IR as input, so that the later passes can be run on programs that no source gives.

use crate::{Class, Context, Diagnostic, Flow, Source};
use arrc_ir::*;

pub fn is_ir(source: &Source) -> bool {
    source.name.ends_with(".ir")
}

pub fn read(source: Flow<Source>) -> Flow<Program<Differentiable>> {
    let context = source.context();
    source.then(ReadIr(context))
}

struct ReadIr<'a>(&'a Context<'a>);

impl Pass for ReadIr<'_> {
    type From = Source;
    type To = Program<Differentiable>;
    const NAME: &'static str = "read-ir";

    fn run(&self, source: Source) -> Result<Self::To, PassError> {
        let reject = |class, message: String| {
            self.0.report(Diagnostic::new(
                class,
                format!("{}: {message}", source.name),
            ));
            PassError::Rejected
        };
        self.0.sources.borrow_mut().add("ir", &source.text);
        let program: Self::To =
            parse(&source.text).map_err(|error| reject(Class::Syntax, error.to_string()))?;
        verify(&program).map_err(|error| reject(Class::Type, error.message))?;
        Ok(program)
    }
}
