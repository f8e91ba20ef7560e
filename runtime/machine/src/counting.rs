//! Counts references to buffers, so that each is released at its last use and a loop reuses its memory.
//!
//! A block *owns* the buffers that it binds, and must release each or give it on. A function borrows its
//! parameters. A branch or a loop takes over a buffer that nothing uses after it, so an array that is
//! updated in place is never counted at all.

use arrc_plan::loops::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BinaryHeap;

pub fn count_references(mut function: Function) -> Function {
    block(&function.types, &mut function.body, Vec::new());
    function
}

fn buffers<'a>(
    types: &'a [Type],
    variables: impl IntoIterator<Item = Variable> + 'a,
) -> impl Iterator<Item = Variable> + 'a {
    variables
        .into_iter()
        .filter(|variable| types[variable.index()].is_buffer())
}

fn bare(expression: Expression) -> Statement {
    Statement {
        results: Vec::new(),
        expression,
    }
}

/// Hands on a reference for each buffer among the operands: one of `spare`, or else a new one.
fn give(
    types: &[Type],
    operands: &[Operand],
    spare: &mut Vec<Variable>,
    into: &mut Vec<Statement>,
) {
    for buffer in buffers(
        types,
        operands.iter().filter_map(|operand| operand.variable()),
    ) {
        match spare.iter().position(|own| *own == buffer) {
            Some(position) => drop(spare.remove(position)),
            None => into.push(bare(Expression::Retain(buffer))),
        }
    }
}

fn block(types: &[Type], own: &mut Block, given: Vec<Variable>) {
    // Statement `i` is step `i + 1`, and the results are the last step.
    let mut last: FxHashMap<Variable, usize> =
        given.into_iter().map(|buffer| (buffer, 0)).collect();
    let note = |last: &mut FxHashMap<Variable, usize>, operand: Operand, step| {
        operand
            .variable()
            .and_then(|variable| last.get_mut(&variable))
            .into_iter()
            .for_each(|last| *last = step);
    };
    for (statement, step) in own.statements.iter().zip(1..) {
        if !last.is_empty() {
            statement.for_each_use(&mut |operand| note(&mut last, operand, step));
        }
        last.extend(buffers(types, statement.results.iter().copied()).map(|buffer| (buffer, step)));
    }
    own.results
        .iter()
        .for_each(|result| note(&mut last, *result, own.statements.len() + 1));
    let mut dying = vec![BinaryHeap::new(); own.statements.len() + 2];
    last.into_iter()
        .for_each(|(buffer, step)| dying[step].push(buffer));

    let release = |buffer| bare(Expression::Release(buffer));
    let (mut dying, mut counted) = (
        dying.into_iter().map(BinaryHeap::into_sorted_vec),
        Vec::new(),
    );
    counted.extend(dying.next().into_iter().flatten().map(release));
    for (mut statement, ending) in std::mem::take(&mut own.statements)
        .into_iter()
        .zip(&mut dying)
    {
        let (mut after, mut spare): (Vec<_>, Vec<_>) = ending
            .into_iter()
            .partition(|buffer| statement.results.contains(buffer));
        if let Some((initial, _, body)) =
            statement.expression.carried().filter(|_| !spare.is_empty())
        {
            let mut inside = FxHashSet::default();
            body.for_each_use(&mut |operand| inside.extend(operand.variable()));
            after.extend(spare.extract_if(.., |buffer| inside.contains(buffer)));
            give(types, initial, &mut spare, &mut counted);
        } else if let Some((initial, ..)) = statement.expression.carried() {
            give(types, initial, &mut spare, &mut counted);
        }
        let taken = if matches!(statement.expression, Expression::If { .. }) {
            std::mem::take(&mut spare)
        } else {
            Vec::new()
        };
        for inner in statement.expression.blocks_mut() {
            let given = buffers(types, inner.parameters.iter().copied())
                .chain(taken.iter().copied())
                .collect();
            block(types, inner, given);
        }
        counted.push(statement);
        counted.extend(spare.into_iter().chain(after).map(release));
    }
    give(
        types,
        &own.results,
        &mut dying.flatten().collect(),
        &mut counted,
    );
    own.statements = counted;
}
