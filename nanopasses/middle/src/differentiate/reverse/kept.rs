//! Has every map that collects also collect the sums that it takes, so that its return sweep can read them back.
//! Differentiating `tanh` of a matrix product then does not repeat the product. Unread arrays are dropped.
//!
//! | It keeps | If |
//! | --- | --- |
//! | a scalar that it reduces to | always |
//! | what the maps that give its rows keep | always |
//! | a vector of sums, such as a matrix-vector product | it has rows anyway, or lies in another map |
//!
//! So a map over a batch that gives a number for each sample keeps only numbers.

use super::super::context::L;
use crate::reads::only_collects;
use arrc_ir::query::Scopes;
use arrc_ir::*;
use rustc_hash::FxHashSet;

pub(super) fn keep_reductions(names: &mut Names, scopes: &Scopes, function: &mut Block<L>) {
    Keeper {
        names,
        scopes,
        added: FxHashSet::default(),
    }
    .block(function, false);
}

struct Keeper<'a> {
    names: &'a mut Names,
    scopes: &'a Scopes,
    added: FxHashSet<Name>,
}

impl Keeper<'_> {
    fn block(&mut self, block: &mut Block<L>, is_nested: bool) {
        for statement in &mut block.statements {
            let is_map = matches!(statement.expression, Expression::Map(_));
            statement
                .expression
                .blocks_mut()
                .into_iter()
                .for_each(|inner| self.block(inner, is_nested || is_map));
            self.map(statement, is_nested);
        }
    }

    fn map(&mut self, statement: &mut Statement<L>, is_nested: bool) {
        let key = statement.key();
        let Expression::Map(map) = &mut statement.expression else {
            return;
        };
        let collects = map
            .shares()
            .filter(|(output, ..)| matches!(output, Output::Collect));
        let collected: Vec<Atom> = collects
            .map(|(_, taken, _)| map.body.results[taken.start])
            .collect();
        let has_rows = collected
            .iter()
            .any(|&value| self.names.type_of(value).is_array());
        for inner in map.body.statements.iter().filter(|_| !collected.is_empty()) {
            let Some(nest) = inner.expression.as_map() else {
                continue;
            };
            let is_row =
                |&name: &Name| self.names.ty(name).is_array() && collected.contains(&name.into());
            let gives_rows = only_collects(nest) && inner.names.iter().any(is_row);
            let has_sums = (is_nested || has_rows)
                && only_collects(nest)
                && !self.scopes.is_bound_within_key(key, nest.width())
                && nest.body.statements.iter().any(|each| {
                    each.expression
                        .as_map()
                        .is_some_and(|it| !only_collects(it))
                });
            for &name in inner
                .names
                .iter()
                .filter(|&&name| !collected.contains(&name.into()))
            {
                let rank = self.names.ty(name).rank();
                if self.names.ty(name).is_scalar()
                    || gives_rows && self.added.contains(&name)
                    || has_sums && rank == 1
                {
                    let array = self
                        .names
                        .fresh("kept", self.names.ty(name).within(&map.space));
                    map.body.results.push(name.into());
                    map.outputs.push(Output::Collect);
                    statement.names.push(array);
                    self.added.insert(array);
                }
            }
        }
    }
}
