//! Gives a load the value that was stored there, where the buffer is private and the index is a constant.
//! A small array whose loads all go this way is then dead, and is never made.
//!
//! ```text
//! v[0] <- x                 v[0] <- x
//! y = add(v[0], 1)     =>   y = add(x, 1)
//! ```

use crate::rewrite::{Rewriter, Rule, function_pass, private_buffers, rewrite};
use arrc_plan::loops::*;
use rustc_hash::FxHashMap;

function_pass!(ForwardStores "forward-stores" = |function| {
    let private = private_buffers(&function);
    if private.is_empty() {
        return function;
    }
    let known = private.into_iter().map(|buffer| (buffer, FxHashMap::default())).collect();
    rewrite(&function, Forward { known })
});

struct Forward {
    /// For each private buffer, the elements whose values are in scope.
    known: FxHashMap<Variable, FxHashMap<i128, Operand>>,
}

impl Rule for Forward {
    fn replace(rewriter: &mut Rewriter<Self>, statement: &Statement) -> Option<Vec<Operand>> {
        match statement.expression {
            Expression::Load { buffer, index }
                if rewriter.old_types(&statement.results)[0].lanes().is_none() =>
            {
                Some(vec![
                    *rewriter
                        .rule
                        .known
                        .get(&buffer)?
                        .get(&rewriter.get(index).integer()?)?,
                ])
            }
            Expression::Store {
                buffer,
                index,
                value,
                combine,
            } => {
                let (place, value, new) = (
                    rewriter.get(index),
                    rewriter.get(value),
                    rewriter.get(buffer).variable()?,
                );
                let known = rewriter.rule.known.get_mut(&buffer)?;
                let Some(position) = place
                    .integer()
                    .filter(|_| rewriter.code.ty(value).lanes().is_none())
                else {
                    known.clear();
                    return None;
                };
                let old = known.remove(&position);
                let value = combine.map_or(Some(value), |operator| {
                    Some(rewriter.code.binary(operator, old?, value))
                })?;
                known.insert(position, value);
                rewriter.code.store(new, place, value, None);
                Some(Vec::new())
            }
            _ => None,
        }
    }

    /// A block may run any number of times, and its values go out of scope.
    fn at_edge(rewriter: &mut Rewriter<Self>, block: &Block) {
        block.for_each_statement(&mut |statement| {
            if let Expression::Store { buffer, .. } = statement.expression {
                rewriter
                    .rule
                    .known
                    .get_mut(&buffer)
                    .into_iter()
                    .for_each(FxHashMap::clear);
            }
        });
    }
}
