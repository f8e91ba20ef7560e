//! Turns a scan of which only the last element is read into a reduction. That is how `filter` counts.
//!
//! ```text
//! let sums = map i < n { yield xs[i] } scan(0) add    =>    let total = map i < n { yield xs[i] } reduce(0) add
//! let total = sums[n - 1]
//! ```

use crate::arrays::elementwise_operators;
use crate::reads::Reads;
use arrc_ir::*;
use rustc_hash::FxHashMap;

function_pass! {
    /// Turns a scan of which only the last element is read into a reduction.
    ShortenScans "shorten-scans" = shorten_scans
}

fn scans<L: Language>(statement: &Statement<L>) -> bool {
    statement.expression.as_map().is_some_and(|map| {
        map.outputs
            .iter()
            .any(|output| matches!(output, Output::Scan(_)))
    })
}

fn shorten_scans<L: Language>(program: &mut Program<L>, function: usize) {
    let (names, body) = (&mut program.names, &mut program.functions[function].body);
    if !body.any(&mut scans) {
        return;
    }
    let reads = Reads::in_statements(names, &body.statements, &body.results);
    // The simplifier spells `n - 1` as `add(n, -1)`.
    let mut successors = FxHashMap::default();
    body.for_each_statement(&mut |statement| {
        if let Expression::Scalar(Operator::Add, operands) = &statement.expression
            && operands[1] == (-1).into()
        {
            successors.insert(Atom::from(statement.key()), operands[0]);
        }
    });
    let is_last = |at: Atom, width: Atom| {
        successors.get(&at) == Some(&width)
            || at
                .integer()
                .is_some_and(|at| width.integer() == Some(at + 1))
    };
    let mut totals = FxHashMap::default();
    body.for_each_statement_mut(&mut |statement| {
        if let Some(&total) = totals.get(&statement.key()) {
            statement.expression = Expression::Atom(total);
        }
        let Expression::Map(map) = &mut statement.expression else {
            return;
        };
        let (width, mut rest) = (map.width(), &mut statement.names[..]);
        for output in &mut map.outputs {
            let arrays;
            (arrays, rest) = rest.split_at_mut(output.gives());
            let Output::Scan(monoid) = output else {
                continue;
            };
            let only_last = |&array: &Name| {
                names.ty(array).rank() == 1
                    && reads.of(array).is_some_and(|reads| {
                        reads.iter().all(|read| is_last(read.indices[0], width))
                    })
            };
            if !arrays.iter().all(only_last) {
                continue;
            }
            for array in arrays {
                let total = names.fresh("total", names.ty(*array).peel(1));
                totals.extend(
                    reads
                        .of(*array)
                        .into_iter()
                        .flatten()
                        .map(|read| (read.key, Atom::from(total))),
                );
                *array = total;
            }
            let commutative = monoid.commutative || elementwise_operators(monoid).is_some();
            *output = Output::Reduce(Monoid {
                commutative,
                ..monoid.clone()
            });
        }
    });
}
