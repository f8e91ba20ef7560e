//! Cuts a body with too many loops for one kernel into several launches over the same points.
//!
//! Drivers take much more than twice as long over twice the code, and FXC over a minute on a hundred barriers.
//! Beside so much work, it costs little to store what crosses a cut.

use super::facts::Facts;
use super::layout::{Layout, Role};
use crate::tuning::Tuning;
use arrc_ir::*;

/// About the most loops in a piece.
const MOST_LOOPS: i64 = 24;
/// The loops that a reduction or a scan adds to its map, when a workgroup shares that out.
const LOOPS_OF_MONOID: usize = 2;

/// The layout of the outermost map's body, if it gets any cut. A software adapter has other costs, and gets none.
pub fn in_pieces(
    names: &Names,
    facts: &Facts,
    tuning: &Tuning,
    body: &Block<Kernels>,
) -> Option<Layout> {
    let most = tuning.threshold(MOST_LOOPS) as usize;
    let weights: Vec<usize> = body.statements.iter().map(weight).collect();
    if !tuning.for_gpu() || weights.iter().sum::<usize>() <= most {
        return None;
    }
    // A workgroup shares a row only among two maps or more, so the last piece keeps that many.
    let last = weights.iter().rposition(|&weight| weight > 0)?;
    let mut layout = Layout::sequential(names, facts, body);
    let (mut taken, mut is_cut, mut unstorable) = (0, false, Vec::new());
    for (position, (statement, weight)) in body.statements[..last].iter().zip(weights).enumerate() {
        unstorable.retain(|&name| layout.is_needed_from(name, position));
        if weight > 0 && taken > 0 && taken + weight > most && unstorable.is_empty() {
            (layout.roles[position], taken, is_cut) = (Role::Leading, 0, true);
        }
        taken += weight;
        if !matches!(layout.roles[position], Role::Recomputed) {
            unstorable.extend(
                statement
                    .names
                    .iter()
                    .filter(|&&name| !facts.has_settled_shape(names, name)),
            );
        }
    }
    is_cut.then_some(layout)
}

fn weight(statement: &Statement<Kernels>) -> usize {
    let outputs = statement
        .expression
        .as_map()
        .into_iter()
        .flat_map(|map| &map.outputs);
    loops(statement) + LOOPS_OF_MONOID * outputs.filter_map(Output::monoid).count()
}

fn loops(statement: &Statement<Kernels>) -> usize {
    let blocks = statement.expression.blocks().into_iter();
    let is_loop = matches!(
        statement.expression,
        Expression::Map(_) | Expression::Loop { .. }
    );
    usize::from(is_loop)
        + blocks
            .flat_map(|block| &block.statements)
            .map(loops)
            .sum::<usize>()
}
