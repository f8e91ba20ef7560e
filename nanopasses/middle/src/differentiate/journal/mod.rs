//! A *journal* keeps values whose number only the run can tell: what an irregular loop reads, and what the calls of
//! a recursion give. The code runs three times: to count them, to record them, and with each one replayed from
//! the journal. Only the last is differentiated, so its return sweep never computes one of them again.
//!
//! | File | Holds |
//! | --- | --- |
//! | [`cursor`] | the journal's layout, and a position that is handed through a block |
//! | [`reads`] | a loop whose reads and writes of an array both vary in number |
//! | [`calls`] | a recursive function |

pub(super) mod calls;
mod cursor;
mod reads;

use super::context::{Builder, Context, L};
use super::reverse::Facts;
use arrc_ir::*;

/// Gives a journal to whatever needs one in a function that is about to be differentiated in reverse.
pub(super) fn add_journals(builder: &mut Builder, context: &mut Context, function: &mut Block<L>) {
    let mut may_need_one = |statement: &Statement<L>| {
        matches!(
            statement.expression,
            Expression::Call { .. } | Expression::Update { .. }
        )
    };
    if function.any(&mut may_need_one) {
        let facts = Facts::of(
            builder.names,
            context.functions,
            function,
            &function.parameters,
            &function.results,
        );
        rewrite(builder, context, &facts, function);
    }
}

fn rewrite(builder: &mut Builder, context: &mut Context, facts: &Facts, block: &mut Block<L>) {
    let origin = builder.origin;
    builder.enter();
    for mut statement in std::mem::take(&mut block.statements) {
        builder.origin = statement.origin;
        let is_active = statement
            .names
            .iter()
            .any(|&name| facts.activity.is_active(name));
        let is_replaced = is_active
            && builder.guarded(&statement.guards, |builder| {
                calls::replace(builder, context, &statement)
                    || reads::replace(builder, context, facts, &statement)
            });
        if !is_replaced {
            for inner in cursor::bodies(&mut statement.expression) {
                rewrite(builder, context, facts, inner);
            }
            builder.push(statement);
        }
    }
    block.statements = builder.leave(Vec::new(), Vec::new()).statements;
    builder.origin = origin;
}
