//! What distribution asks of the analyses.

use arrc_ir::query::{Accumulators, Aliases, Scopes, Variance};
use arrc_ir::*;

pub struct FunctionFacts {
    pub scopes: Scopes,
    aliases: Aliases,
    pub accumulators: Accumulators,
}

impl FunctionFacts {
    pub fn of(program: &Program<Kernels>, function: &Function<Kernels>) -> Self {
        Self {
            scopes: Scopes::of(&program.names, &function.body),
            aliases: Aliases::of(program, function),
            accumulators: Accumulators::of(&function.body),
        }
    }
}

/// For one outermost map.
pub struct Facts<'a> {
    pub function: &'a FunctionFacts,
    pub outermost: &'a Statement<Kernels>,
    /// What varies is what exists only inside the nest.
    pub variance: Variance,
}

impl<'a> Facts<'a> {
    pub fn of(
        function: &'a FunctionFacts,
        outermost: &'a Statement<Kernels>,
        map: &Map<Kernels>,
    ) -> Self {
        let FunctionFacts {
            scopes, aliases, ..
        } = function;
        let mut sources = map.body.parameters.clone();
        map.body.for_each_statement(&mut |statement| {
            // Each point needs its own copy of an array that is overwritten, even if all would be alike.
            let mut touched = statement
                .names
                .iter()
                .chain(scopes.free_in_statement(statement));
            if touched.any(|&name| aliases.consumes(outermost, name)) {
                sources.extend(&statement.names);
            }
            sources.extend(match &statement.expression {
                Expression::Map(Map { body, .. }) | Expression::WithAccumulators { body, .. } => {
                    &body.parameters[..]
                }
                Expression::Loop { form, body, .. } => &body.parameters[form.counters()..],
                _ => &[],
            });
        });
        Self {
            function,
            outermost,
            variance: Variance::of_any(scopes, &map.body, sources),
        }
    }

    /// Whether the nest overwrites memory that the name may refer to.
    pub fn is_consumed(&self, name: Name) -> bool {
        self.function.aliases.consumes(self.outermost, name)
    }

    /// Whether the host has all of a value's sizes, and knows that none is negative, before the nest checks anything.
    pub fn has_settled_shape(&self, names: &Names, name: Name) -> bool {
        let outside = self.function.scopes.free_in_statement(self.outermost);
        names.shape(name).iter().all(|size| match size.integer() {
            Some(size) => size >= 0,
            None => outside
                .iter()
                .any(|&array| names.shape(array).contains(size)),
        })
    }

    /// The root of an accumulator of the original program.
    pub fn root_of(&self, value: Atom) -> Option<Name> {
        self.function.accumulators.root_of(value.name()?)
    }
}
