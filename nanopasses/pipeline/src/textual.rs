//! Textual core IR as input, so that the later passes can be run on programs that no source gives.

use crate::{Class, Context, Diagnostic, Flow, Source};
use arrc_ir::*;
use arrc_values::{Parameter, Signature, ValueType};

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
            self.0.report(Diagnostic::new(class, format!("{}: {message}", source.name)));
            PassError::Rejected
        };
        self.0.sources.borrow_mut().add("ir", &source.text);
        let mut program: Self::To = parse(&source.text).map_err(|error| reject(Class::Syntax, error.to_string()))?;
        verify(&program).map_err(|error| reject(Class::Type, error.message))?;
        for entry in &mut program.entries {
            let function = &program.functions[entry.function.index()];
            let parameter = |(name, ty): (Name, ValueType)| Parameter {
                name: program.names.hint(name).to_string(),
                ty,
                consumed: false,
            };
            let parameters = leaves(&program.names, &function.body.parameters).into_iter().map(parameter).collect();
            let results: Vec<Name> = function.results.iter().map(|result| result.name).collect();
            let mut results: Vec<ValueType> = leaves(&program.names, &results).into_iter().map(|(_, ty)| ty).collect();
            let result = if results.len() == 1 { results.remove(0) } else { ValueType::tuple(results) };
            entry.signature = Signature { parameters, result };
        }
        Ok(program)
    }
}

/// The values among an entry point's parameters or results, each of which follows its sizes.
fn leaves(names: &Names, mut flat: &[Name]) -> Vec<(Name, ValueType)> {
    let mut leaves = Vec::new();
    while let Some((&name, before)) = flat.split_last() {
        let ty = names.ty(name);
        leaves.insert(0, (name, ValueType::array(ty.element(), ty.rank())));
        flat = &before[..before.len().saturating_sub(ty.rank())];
    }
    leaves
}
