//! Reverse mode, after "AD for an Array Language with Nested Parallelism" (Schenck, Rønning, Henriksen
//! and Oancea, SC22).
//!
//! A block is run forwards, and then each of its statements is undone in the *return sweep*, which hands
//! the adjoints of its results to its operands. There is no global tape: the return sweep of a branch, a
//! map or a loop runs its block forwards again, and so has the block's values in scope as variables.
//!
//! The forward sweep destroys nothing, because a statement that consumes gets a copy. Much of what is
//! emitted is never needed, such as most of those copies and every accumulator of a sweep that is run
//! again, and the driver drops it before anything else sees the code.
//!
//! | File | Rules for |
//! | --- | --- |
//! | [`state`] | what a sweep knows |
//! | [`adjoints`] | where an adjoint is kept, and adding to it |
//! | [`simple`] | scalars, views and updates |
//! | [`calls`] | calls of recursive functions |
//! | [`branches`] | branches and accumulators |
//! | [`loops`], [`tape`] | loops, and what they keep of each iteration |
//! | [`in_place`], [`undo`], [`checkpoints`] | what keeps a tape small |
//! | [`maps`], [`kept`], [`last_maps`] | the body of a map |
//! | [`monoids`], [`scans`] | reductions, scans, scatters and histograms |
//! | [`sequential`], [`blocks`] | operators that have no rule of their own |

mod adjoints;
mod blocks;
mod branches;
mod calls;
mod checkpoints;
mod in_place;
mod kept;
mod last_maps;
mod loops;
mod maps;
mod monoids;
mod operands;
mod scans;
mod sequential;
mod simple;
mod state;
mod tape;
mod undo;

use super::context::{Builder, Context, L};
use super::erase_custom_rules;
use arrc_ir::*;
pub(super) use in_place::InPlace;
pub(super) use last_maps::Twins;
use rustc_hash::{FxHashMap, FxHashSet};
pub(super) use state::Facts;
use state::{Adjoint, Reverse};
use std::rc::Rc;

/// Emits both sweeps, and gives the function's results and then the adjoints of its parameters, which are bound already.
/// `so_far` has adjoints that some of those start from, which it consumes.
pub(super) fn adjoints(
    builder: &mut Builder,
    context: &mut Context,
    mut function: Block<L>,
    seeds: &[Atom],
    so_far: &[(Name, Name)],
) -> Result<(Vec<Atom>, Twins), PassError> {
    let scopes = query::Scopes::of(builder.names, &function);
    let twins = Twins::plan(builder.names, &scopes, &function);
    kept::keep_reductions(builder.names, &scopes, &mut function);
    let facts = Rc::new(Facts::of(
        builder.names,
        context.functions,
        &Block::default(),
        &[],
        &[],
    ));
    let mut reverse = Reverse {
        builder,
        context,
        facts,
        adjoints: FxHashMap::default(),
        sums: FxHashMap::default(),
        kept: FxHashMap::default(),
        twins,
        last_maps: FxHashSet::default(),
        enclosing_loops: 0,
        failure: None,
    };
    let (parameters, results) = (function.parameters.clone(), function.results.clone());
    so_far
        .iter()
        .for_each(|&(parameter, adjoint)| reverse.put(parameter, adjoint));
    let mut sweeps = reverse.block(Vec::new(), |reverse| {
        reverse.sweep(
            function,
            &parameters,
            seeds
                .iter()
                .map(|&seed| Some(Adjoint::Shared(seed)))
                .collect(),
        );
        let results = reverse.twins.finish(reverse.builder, &results);
        results
            .into_iter()
            .chain(parameters.iter().map(|&parameter| {
                if so_far.is_empty() {
                    reverse.take_value(parameter)
                } else {
                    reverse.take_owned(parameter)
                }
            }))
            .collect()
    });
    let Reverse { failure, twins, .. } = reverse;
    failure.map_or(Ok(()), Err)?;
    erase_custom_rules::erase(builder.names, &mut sweeps, &|kind| kind == RuleKind::Replay);
    builder.extend(sweeps.statements);
    Ok((sweeps.results, twins))
}

impl Reverse<'_, '_, '_> {
    /// Emits a block's statements and their return sweep, which adds to the adjoints of the inputs.
    fn sweep(&mut self, mut block: Block<L>, inputs: &[Name], seeds: Vec<Option<Adjoint>>) {
        let seeded = block
            .results
            .iter()
            .zip(&seeds)
            .filter(|&(&result, seed)| seed.is_some() || self.is_sum(result));
        let outputs: Vec<Atom> = seeded.map(|(&result, _)| result).collect();
        let analyse = |this: &Self, block: &Block<L>| {
            Rc::new(Facts::of(
                this.builder.names,
                this.context.functions,
                block,
                inputs,
                &outputs,
            ))
        };
        let (facts, origin) = (analyse(self, &block), self.builder.origin);
        let outer = std::mem::replace(&mut self.facts, facts);
        while self.sequentialise(&mut block) {
            self.facts = analyse(self, &block);
        }
        // What an outer map has kept of a map costs nothing to read back.
        let mut last = last_maps::last_maps(&self.facts.activity, &self.facts.scopes, &block);
        for statement in block
            .statements
            .iter()
            .filter(|each| each.names.iter().any(|name| self.kept.contains_key(name)))
        {
            last.remove(&statement.key());
        }
        self.last_maps.extend(last);
        let tapes: Vec<_> = block
            .statements
            .iter()
            .map(|statement| self.forwards(statement))
            .collect();
        for (&result, seed) in block.results.iter().zip(seeds) {
            seed.into_iter().for_each(|seed| self.add(result, seed));
        }
        block
            .statements
            .iter()
            .for_each(|statement| self.lend_to_alias(statement));
        for (statement, tape) in block.statements.iter().zip(tapes).rev() {
            if statement
                .names
                .iter()
                .any(|&name| self.adjoints.contains_key(&name) || self.is_sum(name))
            {
                self.builder.origin = statement.origin;
                let undone = self.block(Vec::new(), |this| {
                    this.backwards(statement, tape);
                    Vec::new()
                });
                self.builder.guarded(&statement.guards, |builder| {
                    builder.extend(undone.statements)
                });
            }
        }
        (self.facts, self.builder.origin) = (outer, origin);
    }

    fn forwards(&mut self, statement: &Statement<L>) -> Option<loops::Recording> {
        self.builder.origin = statement.origin;
        if let Expression::Loop {
            form,
            initial,
            body,
        } = &statement.expression
            && statement
                .names
                .iter()
                .any(|&name| self.is_active(name) || self.is_sum(name))
        {
            return Some(self.record(statement, *form, initial, body));
        }
        let mut harmless = statement.clone();
        let copies = self.copy_consumed(statement);
        if !copies.is_empty() {
            copies.apply_to_statement(self.builder.names, &mut harmless);
        }
        let mut recalled = Vec::new();
        for name in &mut harmless.names {
            if let Some(value) = self.kept.remove(name) {
                recalled.push((*name, value));
                *name = self.builder.names.fresh_like(*name);
            }
        }
        self.builder.push(harmless);
        recalled
            .into_iter()
            .for_each(|(name, value)| self.builder.bind_to(vec![name], Expression::Atom(value)));
        None
    }

    /// Copies the arrays that a statement would destroy, and gives the substitution that spares them.
    fn copy_consumed(&mut self, statement: &Statement<L>) -> Substitution {
        let Facts {
            scopes, aliases, ..
        } = &*self.facts;
        let doomed = scopes
            .free_in_statement(statement)
            .iter()
            .filter(|&&name| aliases.consumes(statement, name));
        doomed
            .map(|&name| (name, self.builder.copy(name.into())))
            .collect()
    }

    fn backwards(&mut self, statement: &Statement<L>, recording: Option<loops::Recording>) {
        match (&statement.expression, recording) {
            (
                Expression::If {
                    condition,
                    then,
                    otherwise,
                },
                _,
            ) => self.branch(statement, *condition, [then, otherwise]),
            (
                Expression::Loop {
                    form,
                    initial,
                    body,
                },
                Some(recording),
            ) => self.unwind(statement, *form, initial, body, recording),
            (Expression::Map(map), _) => {
                let budget = self.context.tape_bytes.take();
                self.map(statement, map);
                self.context.tape_bytes = budget;
            }
            (Expression::WithAccumulators { targets, body }, _) => {
                self.with_accumulators(statement, targets, body)
            }
            (
                Expression::Accumulate {
                    accumulator,
                    slice,
                    values,
                },
                _,
            ) => self.accumulate(*accumulator, slice, values),
            _ => self.simple(statement),
        }
    }
}
