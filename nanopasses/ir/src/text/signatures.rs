//! The text has no signatures, so an entry point's is read off its function.

use crate::language::Language;
use crate::names::Names;
use crate::tree::Program;
use crate::types::Name;
use arrc_values::{Parameter, Signature, ValueType};

pub(super) fn infer_signatures<L: Language>(program: &mut Program<L>) {
    for entry in &mut program.entries {
        let Some(function) = program.functions.get(entry.function.index()) else {
            continue;
        };
        let parameter = |(name, ty): (Name, ValueType)| Parameter {
            name: program.names.hint(name).to_string(),
            ty,
            consumed: false,
        };
        let parameters = leaves(&program.names, &function.body.parameters)
            .into_iter()
            .map(parameter)
            .collect();
        let results: Vec<Name> = function.results.iter().map(|result| result.name).collect();
        let mut results: Vec<ValueType> = leaves(&program.names, &results)
            .into_iter()
            .map(|(_, ty)| ty)
            .collect();
        let result = if results.len() == 1 {
            results.remove(0)
        } else {
            ValueType::tuple(results)
        };
        entry.signature = Signature::new(parameters, result);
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
