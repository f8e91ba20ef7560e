//! Stops branches and loops from passing on values that they do not change, such as the buffer of an array
//! that is updated in place.
//!
//! ```text
//! b = for i in 0..n with a = xs       for i in 0..n
//!       a[i] <- 0                =>     xs[i] <- 0
//!       give a                        (b is xs)
//! ```
//!
//! What is still carried is then unused, and `drop-dead-statements` removes it.

use crate::rewrite::{Rewriter, Rule, function_pass, rewrite};
use arrc_plan::loops::*;
use rustc_hash::{FxHashMap, FxHashSet};

function_pass!(UncarryInvariants "uncarry-invariants" = |mut function| {
    let mut finder = Finder::default();
    function.body.for_each_statement(&mut |statement| finder.note_sources(statement));
    function.body.for_each_statement(&mut |statement| finder.decide(statement));
    finder.substitute(&mut function.body);
    rewrite(&function, Refold)
});

/// Changes nothing itself, so that the builder folds what has become constant.
struct Refold;

impl Rule for Refold {
    fn replace(_: &mut Rewriter<Self>, _: &Statement) -> Option<Vec<Operand>> {
        None
    }
}

/// The search for a value's sources gives up after this many, which keeps the pass linear.
const PATIENCE: usize = 64;

#[derive(Default)]
struct Finder {
    /// For a variable where control meets, the values that it may take.
    sources: FxHashMap<Variable, [Operand; 2]>,
    same: FxHashMap<Variable, Operand>,
}

impl Finder {
    fn note_sources(
        &mut self,
        Statement {
            results,
            expression,
        }: &Statement,
    ) {
        if let Expression::If {
            then, otherwise, ..
        } = expression
        {
            self.sources.extend(
                results
                    .iter()
                    .zip(then.results.iter().zip(&otherwise.results))
                    .map(|(own, (a, b))| (*own, [*a, *b])),
            );
        } else if let Some((initial, parameters, body)) = expression.carried() {
            let carried = parameters.iter().zip(initial.iter().zip(&body.results));
            self.sources
                .extend(carried.map(|(own, (first, next))| (*own, [*first, *next])));
            self.sources.extend(
                results
                    .iter()
                    .rev()
                    .zip(parameters.iter().rev())
                    .map(|(own, last)| (*own, [(*last).into(); 2])),
            );
        }
    }

    fn resolve(&self, operand: Operand) -> Operand {
        operand
            .variable()
            .and_then(|variable| self.same.get(&variable))
            .copied()
            .unwrap_or(operand)
    }

    /// The one value from outside the statement that a meeting within it can take, if there is only one.
    fn only_source(&self, start: Variable, inside: &FxHashSet<Variable>) -> Option<Operand> {
        let (mut pending, mut seen, mut only) =
            (vec![Operand::from(start)], FxHashSet::default(), None);
        while let Some(value) = pending.pop().map(|value| self.resolve(value)) {
            match value
                .variable()
                .filter(|variable| inside.contains(variable))
            {
                _ if !seen.insert(value) => {}
                Some(_) if seen.len() > PATIENCE => return None,
                Some(variable) => pending.extend(self.sources.get(&variable)?),
                None if only.replace(value).is_some() => return None,
                None => {}
            }
        }
        only
    }

    fn decide(&mut self, statement: &Statement) {
        let (parameters, results) = (
            statement
                .expression
                .carried()
                .map_or(&[][..], |(_, own, _)| own),
            &statement.results,
        );
        if results.is_empty() || statement.expression.blocks().next().is_none() {
            return;
        }
        let mut inside: FxHashSet<Variable> = results.iter().copied().collect();
        for block in statement.expression.blocks() {
            inside.extend(&block.parameters);
            block.for_each_statement(&mut |inner| {
                inside.extend(
                    inner.results.iter().chain(
                        inner
                            .expression
                            .blocks()
                            .flat_map(|block| &block.parameters),
                    ),
                )
            });
        }
        for &variable in parameters.iter().chain(results) {
            let source = self.only_source(variable, &inside);
            self.same.extend(source.map(|source| (variable, source)));
        }
    }

    fn substitute(&self, block: &mut Block) {
        for statement in &mut block.statements {
            statement
                .expression
                .replace_operands(&mut |operand| self.resolve(operand));
            statement
                .expression
                .blocks_mut()
                .for_each(|inner| self.substitute(inner));
        }
        block
            .results
            .iter_mut()
            .for_each(|result| *result = self.resolve(*result));
    }
}
