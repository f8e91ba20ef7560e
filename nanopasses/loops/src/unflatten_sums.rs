//! Gives a reduction over a flattened space its dimensions back, so that no point has to divide its index.
//!
//! ```text
//! sum i < n * m do             sum q < n do
//!   a[i / m, i % m]      =>      sum r < m do a[q, r]
//! ```
//!
//! An outermost reduction stays flat, since the threads can share that out whatever its shape.

use crate::operators::can_nest;
use crate::place::Placed;
use Operator::*;
use arrc_ir::*;
use rustc_hash::FxHashMap;

pub struct UnflattenSums;

impl Pass for UnflattenSums {
    type From = Placed;
    type To = Placed;
    const NAME: &'static str = "unflatten-sums";

    fn run(&self, mut placed: Placed) -> Result<Placed, PassError> {
        let Program {
            names, functions, ..
        } = &mut placed.program;
        for function in functions {
            Unflattener {
                names,
                factors: FxHashMap::default(),
            }
            .block(&mut function.body, false);
        }
        Ok(placed)
    }
}

struct Unflattener<'a> {
    names: &'a mut Names,
    /// The operands of each product so far.
    factors: FxHashMap<Atom, [Atom; 2]>,
}

impl Unflattener<'_> {
    fn block(&mut self, block: &mut Block<Core>, in_map: bool) {
        let mut pending = std::mem::take(&mut block.statements);
        pending.reverse();
        while let Some(mut statement) = pending.pop() {
            if let Some(nested) = in_map.then(|| self.unflatten(&statement)).flatten() {
                pending.extend(nested.into_iter().rev());
                continue;
            }
            if let Expression::Scalar(Multiply, operands) = &statement.expression {
                self.factors
                    .insert(statement.key().into(), [operands[0], operands[1]]);
            }
            let in_map = in_map || statement.expression.as_map().is_some();
            statement
                .expression
                .blocks_mut()
                .into_iter()
                .for_each(|inner| self.block(inner, in_map));
            block.statements.push(statement);
        }
    }

    /// How many rows of this length a width is known to be.
    fn rows(&self, width: Atom, length: Atom) -> Option<Atom> {
        match (width.integer(), length.integer(), self.factors.get(&width)) {
            (Some(width), Some(length @ 2..), _) => {
                (width % length == 0).then_some(((width / length) as i64).into())
            }
            (.., Some(&[rows, own] | &[own, rows])) if own == length => Some(rows),
            _ => None,
        }
    }

    fn unflatten(&mut self, statement: &Statement<Core>) -> Option<Vec<Statement<Core>>> {
        let map = statement
            .expression
            .as_map()
            .filter(|map| map.outputs.iter().all(can_nest))?;
        let (length, rows) = map
            .body
            .statements
            .iter()
            .find_map(|own| match &own.expression {
                Expression::Scalar(Quotient, both) if both[0] == map.index().into() => {
                    Some((both[1], self.rows(map.width(), both[1])?))
                }
                _ => None,
            })?;
        let outputs = |names: &mut Names| {
            let copy = |monoid: &Monoid<Core>| {
                Output::Reduce(Monoid {
                    operator: monoid.operator.renamed(names),
                    ..monoid.clone()
                })
            };
            map.outputs
                .iter()
                .filter_map(Output::monoid)
                .map(copy)
                .collect::<Vec<_>>()
        };
        let (outer, inner, mut builder) = (
            outputs(self.names),
            outputs(self.names),
            Builder::new(self.names, statement.origin),
        );
        // Two negative factors also make a size.
        let [rows, columns] = [rows, length].map(|size| builder.unary(Abs, size));
        let is_empty = builder.binary(LessEqual, map.width(), 0);
        let rows = builder.select(is_empty, 0, rows);
        let totals = builder.guarded(&statement.guards, |builder| {
            builder.map(rows, outer, |builder, row, _| {
                let (start, sign) = (
                    builder.binary(Multiply, row, columns),
                    builder.unary(Sign, length),
                );
                let quotient = builder.binary(Multiply, row, sign);
                atoms(&builder.map(columns, inner, |builder, column, _| {
                    let (mut substitution, index) =
                        (Substitution::default(), builder.binary(Add, start, column));
                    substitution.insert(map.index(), index);
                    for own in &map.body.statements {
                        match &own.expression {
                            Expression::Scalar(operator @ (Quotient | Remainder), both)
                                if both[..] == [map.index().into(), length] =>
                            {
                                substitution.insert(
                                    own.key(),
                                    if *operator == Quotient {
                                        quotient
                                    } else {
                                        column
                                    },
                                )
                            }
                            _ => {
                                let copy = substitution.copy_statement(builder.names, own);
                                builder.push(copy);
                            }
                        }
                    }
                    map.body
                        .results
                        .iter()
                        .map(|result| substitution.atom(*result))
                        .collect()
                }))
            })
        });
        statement
            .names
            .iter()
            .zip(totals)
            .for_each(|(name, total)| builder.bind_to(vec![*name], Expression::Atom(total.into())));
        Some(builder.finish())
    }
}
