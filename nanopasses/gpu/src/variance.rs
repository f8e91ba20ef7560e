//! Asks the variance analysis which indices the values in a launch's body depend on.

use arrc_analyses::{self as analyses, Table, variance::Facts};
use arrc_ir::{query::Scopes, *};

pub struct Variance(Table<analyses::Name, analyses::Name>);

fn number(name: &Name) -> analyses::Name {
    analyses::Name(name.0)
}

impl Variance {
    /// `scopes` covers the block.
    pub fn of<L: Language>(scopes: &Scopes, block: &Block<L>, indices: impl Iterator<Item = Name>) -> Self {
        let mut facts = Facts { index: indices.map(|index| (number(&index),)).collect(), ..Facts::default() };
        block.for_each_statement(&mut |statement| {
            // What a loop carries depends on whatever the loop does; a counter or an index is only itself.
            let carried = match &statement.expression {
                Expression::Loop { form, body, .. } => &body.parameters[form.counters()..],
                _ => &[],
            };
            for from in scopes.free_in_statement(statement) {
                facts.flows.extend(statement.names.iter().chain(carried).map(|to| (number(from), number(to))));
            }
        });
        Self(facts.solve().varies)
    }

    pub fn varies_with(&self, name: Name, index: Name) -> bool {
        self.0.get(number(&name)).contains(&number(&index))
    }
}
