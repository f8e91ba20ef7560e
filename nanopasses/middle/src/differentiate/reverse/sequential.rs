//! The rule of last resort: a parallel form becomes a loop that updates arrays in place, and loops have a
//! rule. That costs parallelism, but no more than a constant factor of work.
//!
//! It serves histograms and accumulators with unknown operators, wide or array-valued scans, and any
//! operator that itself depends on the input.

use super::monoids::rule;
use super::{Builder, L, Reverse};
use crate::arrays::is_sum;
use crate::inline::bind_results;
use arrc_ir::*;
use rustc_hash::FxHashMap;

impl Reverse<'_, '_, '_> {
    /// Replaces the statements of a block that have no parallel rule, and tells whether there were any.
    pub fn sequentialise(&mut self, block: &mut Block<L>) -> bool {
        if !block.statements.iter().any(|statement| self.lacks_rule(statement)) {
            return false;
        }
        self.builder.enter();
        for statement in std::mem::take(&mut block.statements) {
            if !self.lacks_rule(&statement) {
                self.builder.push(statement);
                continue;
            }
            self.builder.origin = statement.origin;
            let outcome = self.builder.guarded(&statement.guards.clone(), |builder| match &statement.expression {
                Expression::WithAccumulators { targets, body } => dissolve(builder, &statement, targets, body),
                other => {
                    other.as_map().into_iter().for_each(|map| map_to_loop(builder, &statement, map));
                    Ok(())
                }
            });
            self.failure = self.failure.take().or(outcome.err());
        }
        block.statements = self.builder.leave(Vec::new(), Vec::new()).statements;
        true
    }

    /// Only `flatmap` overwrites whole ranges, and it writes each position once. Over arrays that have no
    /// derivative of their own, that has the adjoint of a sum.
    fn acts_as_sum(&self, target: &Target<L>, root: Name, body: &Block<L>) -> bool {
        let mut writes_an_element = |statement: &Statement<L>| match &statement.expression {
            Expression::Accumulate { accumulator, slice, .. } => {
                self.ty(*accumulator).accumulator().is_some_and(|accumulator| accumulator.root == root)
                    && Dimension::shape(slice).is_empty()
            }
            _ => false,
        };
        match &target.combine {
            Some(monoid) => is_sum(monoid),
            None => !target.arrays.iter().any(|&array| self.is_active(array)) && !body.any(&mut writes_an_element),
        }
    }

    fn lacks_rule(&self, statement: &Statement<L>) -> bool {
        let any_active = |names: &[Name]| names.iter().any(|&name| self.is_active(name));
        let depends_on_input = || !self.active_in(statement, 1..statement.expression.blocks().len()).is_empty();
        match &statement.expression {
            Expression::WithAccumulators { targets, body } => {
                let arrays = targets.iter().map(|target| target.arrays.len()).sum();
                any_active(&statement.names[..arrays])
                    && !targets.iter().zip(&body.parameters).all(|(target, &root)| self.acts_as_sum(target, root, body))
            }
            Expression::Map(map) => map.shares().any(|(output, _, given)| {
                output.monoid().is_some_and(|monoid| {
                    let starts_active = !matches!(output, Output::Write(_))
                        && monoid.neutral.iter().any(|&neutral| self.is_active(neutral));
                    any_active(&statement.names[given])
                        && (rule(self.builder.names, output, monoid).is_none() || starts_active || depends_on_input())
                })
            }),
            _ => false,
        }
    }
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
        arrays: roots().zip(targets.iter().map(|target| target.arrays.clone())).collect(),
    };
    body.statements.iter().try_for_each(|inner| dissolver.statement(builder, inner.clone()))?;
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
                .or_insert_with(|| accumulator.arrays.into_iter().map(|ty| names.fresh("array", ty)).collect())
                .clone(),
            None => vec![name],
        };
        binders.iter().flat_map(spread).collect()
    }

    fn spread(&mut self, names: &mut Names, values: &[Atom]) -> Vec<Atom> {
        values
            .iter()
            .flat_map(|&value| value.name().map_or(vec![value], |name| atoms(&self.binders(names, &[name]))))
            .collect()
    }

    fn statement(&mut self, builder: &mut Builder, mut statement: Statement<L>) -> Result<(), PassError> {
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
            Expression::Accumulate { accumulator, slice, values } => {
                let indices = slice
                    .iter()
                    .map(|dimension| if let Dimension::At(index) = dimension { Some(*index) } else { None })
                    .collect::<Option<Vec<_>>>();
                let target = builder
                    .names
                    .ty(*accumulator)
                    .accumulator()
                    .and_then(|accumulator| self.targets.get(&accumulator.root))
                    .copied();
                let (indices, target) = indices
                    .zip(target)
                    .ok_or_else(|| PassError::unsupported("reverse mode needs a sum to accumulate a range at once"))?;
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
                    let (parameters, results) =
                        (self.binders(builder.names, &block.parameters), self.spread(builder.names, &block.results));
                    *block = builder.leave(parameters, results);
                }
                builder.push(Statement { names, ..statement });
                return Ok(());
            }
        };
        builder.extend(bind_results(builder.names, &Statement { names, ..statement }, &values));
        Ok(())
    }
}
