//! Rewrites a parallel form as a loop that updates arrays in place. Both modes fall back on that.

use super::context::{Builder, L};
use crate::inline::bind_results;
use arrc_ir::*;
use rustc_hash::FxHashMap;

/// Emits a map or a region of accumulators as sequential code that binds the same names.
pub(super) fn sequential(builder: &mut Builder, statement: &Statement<L>) -> Result<(), PassError> {
    builder.origin = statement.origin;
    builder.guarded(&statement.guards, |builder| match &statement.expression {
        Expression::WithAccumulators { targets, body } => {
            dissolve(builder, statement, targets, body)
        }
        other => {
            other
                .as_map()
                .into_iter()
                .for_each(|map| map_to_loop(builder, statement, map));
            Ok(())
        }
    })
}

/// Removes the traces from a block that is to be run a second time.
pub(super) fn silence(names: &Names, block: &mut Block<L>) {
    block.for_each_block_mut(&mut |block| {
        for statement in std::mem::take(&mut block.statements) {
            match &statement.expression {
                Expression::Trace { values, .. } => block
                    .statements
                    .extend(bind_results(names, &statement, values)),
                _ => block.statements.push(statement),
            }
        }
    });
}

fn map_to_loop(builder: &mut Builder, statement: &Statement<L>, map: &Map<L>) {
    let results = builder.map_as_loop(map);
    builder.extend(bind_results(builder.names, statement, &results));
}

/// Replaces accumulators by the arrays that they stand for.
struct Dissolver<'a> {
    targets: FxHashMap<Name, &'a Target<L>>,
    arrays: FxHashMap<Name, Vec<Name>>,
}

fn dissolve(
    builder: &mut Builder,
    statement: &Statement<L>,
    targets: &[Target<L>],
    body: &Block<L>,
) -> Result<(), PassError> {
    let roots = || body.parameters.iter().copied();
    let mut dissolver = Dissolver {
        targets: roots().zip(targets).collect(),
        arrays: roots()
            .zip(targets.iter().map(|target| target.arrays.clone()))
            .collect(),
    };
    body.statements
        .iter()
        .try_for_each(|inner| dissolver.statement(builder, inner.clone()))?;
    let results = dissolver.spread(builder.names, &body.results);
    builder.extend(bind_results(builder.names, statement, &results));
    Ok(())
}

impl Dissolver<'_> {
    fn binders(&mut self, names: &mut Names, binders: &[Name]) -> Vec<Name> {
        let spread = |&name: &Name| match names
            .ty(name)
            .accumulator()
            .filter(|accumulator| self.targets.contains_key(&accumulator.root))
            .cloned()
        {
            Some(accumulator) => self
                .arrays
                .entry(name)
                .or_insert_with(|| {
                    accumulator
                        .arrays
                        .into_iter()
                        .map(|ty| names.fresh("array", ty))
                        .collect()
                })
                .clone(),
            None => vec![name],
        };
        binders.iter().flat_map(spread).collect()
    }

    fn spread(&mut self, names: &mut Names, values: &[Atom]) -> Vec<Atom> {
        values
            .iter()
            .flat_map(|&value| {
                value
                    .name()
                    .map_or(vec![value], |name| atoms(&self.binders(names, &[name])))
            })
            .collect()
    }

    fn statement(
        &mut self,
        builder: &mut Builder,
        mut statement: Statement<L>,
    ) -> Result<(), PassError> {
        let names = self.binders(builder.names, &statement.names);
        if names == statement.names {
            builder.push(statement);
            return Ok(());
        }
        let values = match &mut statement.expression {
            Expression::Map(map) => {
                let map = map.clone();
                builder.enter();
                map_to_loop(builder, &statement, &map);
                return builder
                    .leave(Vec::new(), Vec::new())
                    .statements
                    .into_iter()
                    .try_for_each(|part| self.statement(builder, part));
            }
            Expression::Atom(value) => self.spread(builder.names, &[*value]),
            Expression::Accumulate {
                accumulator,
                slice,
                values,
            } => {
                let indices = slice
                    .iter()
                    .map(|dimension| {
                        if let Dimension::At(index) = dimension {
                            Some(*index)
                        } else {
                            None
                        }
                    })
                    .collect::<Option<Vec<_>>>();
                let target = builder
                    .names
                    .ty(*accumulator)
                    .accumulator()
                    .and_then(|accumulator| self.targets.get(&accumulator.root))
                    .copied();
                let (indices, target) = indices.zip(target).ok_or_else(|| {
                    PassError::unsupported("a derivative needs a sum to accumulate a range at once")
                })?;
                let arrays = self.binders(builder.names, &[*accumulator]);
                builder.write_if_inside(target, &arrays, &indices, values)
            }
            other => {
                if let Expression::Loop { initial, .. } = other {
                    *initial = self.spread(builder.names, initial);
                }
                for block in other.blocks_mut() {
                    builder.enter();
                    std::mem::take(&mut block.statements)
                        .into_iter()
                        .try_for_each(|inner| self.statement(builder, inner))?;
                    let (parameters, results) = (
                        self.binders(builder.names, &block.parameters),
                        self.spread(builder.names, &block.results),
                    );
                    *block = builder.leave(parameters, results);
                }
                builder.push(Statement { names, ..statement });
                return Ok(());
            }
        };
        builder.extend(bind_results(
            builder.names,
            &Statement { names, ..statement },
            &values,
        ));
        Ok(())
    }
}
