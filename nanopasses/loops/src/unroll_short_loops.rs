//! Writes out the steps of a short loop, within a budget. Its indices are then constants, which lets
//! `forward-stores` keep a small array in registers.
//!
//! ```text
//! for i in 0..2            ys[0] <- xs[0]
//!   ys[i] <- xs[i]    =>   ys[1] <- xs[1]
//! ```

use crate::rewrite::{Rewriter, Rule, function_pass, rewrite};
use arrc_plan::loops::*;
use arrc_values::Scalar;

function_pass!(UnrollShortLoops "unroll-short-loops" = |function| rewrite(&function, Unroll));

/// A longer loop is better as vectors.
const MOST_STEPS: i128 = 7;
/// The most statements that a loop of several steps may become, with those unrolled inside it.
const BUDGET: usize = 320;

struct Unroll;

/// The steps of a loop that is to be unrolled.
fn steps(expression: &Expression) -> Option<std::ops::Range<i128>> {
    let Expression::For {
        start, end, body, ..
    } = expression
    else {
        return None;
    };
    let steps = start.integer()?..end.integer()?;
    let count = (steps.end - steps.start).max(0);
    (count <= 1
        || count <= MOST_STEPS
            && !body.any(&is_long)
            && count as usize * unrolled_size(body) <= BUDGET)
        .then_some(steps)
}

/// Beside one of these, the cost of a loop's own steps is nothing.
fn is_long(expression: &Expression) -> bool {
    match expression {
        Expression::For { start, end, .. } => {
            count(*start, *end).is_none_or(|count| count > MOST_STEPS)
        }
        other => other.is_loop(),
    }
}

fn count(start: Operand, end: Operand) -> Option<i128> {
    Some((end.integer()? - start.integer()?).max(0))
}

fn unrolled_size(block: &Block) -> usize {
    let size = |statement: &Statement| match &statement.expression {
        Expression::For {
            start, end, body, ..
        } => unrolled_size(body).saturating_mul(count(*start, *end).unwrap_or(1) as usize),
        other => 1 + other.blocks().map(unrolled_size).sum::<usize>(),
    };
    block
        .statements
        .iter()
        .map(size)
        .fold(0, usize::saturating_add)
        .min(BUDGET + 1)
}

impl Rule for Unroll {
    fn replace(rewriter: &mut Rewriter<Self>, statement: &Statement) -> Option<Vec<Operand>> {
        let (
            steps,
            Expression::For {
                start,
                initial,
                body,
                ..
            },
        ) = (steps(&statement.expression)?, &statement.expression)
        else {
            return None;
        };
        let ty = start.constant()?.ty();
        Some(steps.fold(rewriter.all(initial), |carried, step| {
            rewriter.inline(
                body,
                &[vec![Scalar::from_bits(ty, step as u64).into()], carried].concat(),
            )
        }))
    }
}
