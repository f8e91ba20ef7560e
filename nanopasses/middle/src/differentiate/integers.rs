//! Makes a float that is rounded to an integer, on its way to a float result, pass on no derivative.
//!
//! ```text
//! let i = to_i64(x)    =>    let t = to_i64(x)
//!                            let i = or(t, t)
//! ```
//!
//! A bitwise operator has no slope, and the simplifier leaves it alone until all derivatives are taken.
//! Where an integer is itself an input or a result, Futhark's convention holds, and a conversion has slope 1.

use super::bits;
use super::context::{Builder, Context, L};
use crate::calls::reachable;
use arrc_ir::query::Steps;
use arrc_ir::*;

/// The functions that it still calls are recursive. It gets copies of its own, since others may call them too.
pub(super) fn cut_steps(builder: &mut Builder, context: &mut Context, function: &mut Block<L>) {
    let is_finished = |&callee: &usize| {
        let Function {
            kind,
            body,
            results,
            ..
        } = &context.functions[callee];
        *kind != FunctionKind::Constant
            && body.results.len() == results.len()
            && !body
                .any(&mut |statement| matches!(statement.expression, Expression::Derivative { .. }))
    };
    let originals: Vec<usize> = reachable(context.functions, function)
        .into_iter()
        .filter(is_finished)
        .collect();
    if Steps::of(builder.names, context.functions, &originals, function).is_empty() {
        return;
    }
    let copies: Vec<usize> = (context.functions.len()..).take(originals.len()).collect();
    let redirect = |block: &mut Block<L>| {
        block.for_each_statement_mut(&mut |statement| {
            if let Expression::Call { function, .. } = &mut statement.expression
                && let Some(position) = originals
                    .iter()
                    .position(|&original| original == function.index())
            {
                *function = FunctionId(copies[position] as u32);
            }
        });
    };
    redirect(function);
    for &original in &originals {
        let mut copy = renamed(builder.names, &context.functions[original]);
        redirect(&mut copy.body);
        context.functions.push(copy);
    }
    let steps = Steps::of(builder.names, context.functions, &copies, function);
    cut(builder, context, &steps, function);
    for copy in copies {
        let mut body = context.functions[copy].body.clone();
        cut(builder, context, &steps, &mut body);
        context.functions[copy].body = body;
    }
}

fn renamed(names: &mut Names, function: &Function<L>) -> Function<L> {
    let (mut copy, mut renaming) = (function.clone(), Substitution::default());
    copy.body = renaming.copy_block(names, &function.body);
    let results: Vec<Name> = function.results.iter().map(|result| result.name).collect();
    copy.results
        .iter_mut()
        .zip(renaming.copy_binders(names, &results))
        .for_each(|(result, name)| result.name = name);
    copy
}

fn cut(builder: &mut Builder, context: &mut Context, steps: &Steps, block: &mut Block<L>) {
    bits::keep_slopes(builder, context, steps, block);
    block.for_each_block_mut(&mut |block| {
        let mut builder = Builder::new(builder.names, Origin::default());
        for mut statement in std::mem::take(&mut block.statements) {
            builder.origin = statement.origin;
            if steps.contains(statement.key())
                && let Expression::Scalar(
                    conversion @ (Operator::Convert(_) | Operator::Bitcast(_)),
                    operands,
                ) = &mut statement.expression
            {
                if builder.names.element_of(operands[0]).is_float() {
                    let integer = builder.scalar(*conversion, operands);
                    statement.expression = Expression::Scalar(Operator::Or, vec![integer, integer]);
                } else {
                    operands[0] = builder.binary(Operator::Or, operands[0], operands[0]);
                }
            }
            builder.push(statement);
        }
        block.statements = builder.finish();
    });
}
