//! Moves the map of an element-wise operator outside its reduction or scan, so that threads combine
//! scalars and the operator's own parallelism is kept.
//!
//! ```text
//! map i < n reduce (map2 (+)) do         let rows = map i < n do row(i)
//!   row(i)                         =>    map j < m do
//!                                          map i < n reduce (+) do rows[i, j]
//! ```

use crate::{operators::elementwise, rewrite::*};
use arrc_ir::*;

pub struct InterchangeOperators;

impl Pass for InterchangeOperators {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "interchange-operators";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(&mut program, &mut |builder, statement| {
            let Expression::Map(map) = &statement.expression else {
                return Kept(statement.into());
            };
            let operators: Vec<_> = map
                .outputs
                .iter()
                .map(|output| scalar_operator(builder.names, output))
                .collect();
            if operators.iter().all(Option::is_none) {
                return Kept(statement.into());
            }
            let mut first = Map {
                outputs: Vec::new(),
                ..map.clone()
            };
            for (output, operator) in map.outputs.iter().zip(&operators) {
                first.outputs.extend(if operator.is_some() {
                    vec![Output::Collect; output.gives()]
                } else {
                    vec![output.clone()]
                });
            }
            let mut results =
                builder.bind_all("rows", builder.map_types(&first), Expression::Map(first));
            for ((output, _, given), operator) in map.shares().zip(operators) {
                if let Some(operator) = operator {
                    let columns =
                        by_columns(builder, output, &operator, &results[given.clone()], &[]);
                    for (result, columns) in results[given].iter_mut().zip(columns) {
                        let last = builder.names.ty(columns).rank() - 1;
                        let rows_first = [last].into_iter().chain(0..last).collect();
                        *result = if let Output::Scan(_) = output {
                            builder.transpose(columns, rows_first)
                        } else {
                            columns
                        };
                    }
                }
            }
            Replaced(results)
        });
        Ok(program)
    }
}

fn scalar_operator(names: &Names, output: &Output<Core>) -> Option<Block<Core>> {
    let (Output::Reduce(monoid) | Output::Scan(monoid)) = output else {
        return None;
    };
    names
        .type_of(*monoid.neutral.first()?)
        .is_array()
        .then(|| elementwise(names, &monoid.operator))?
}

/// Combines `rows` along their first dimension, for every position that begins with `column`.
fn by_columns(
    builder: &mut Builder<Core>,
    output: &Output<Core>,
    operator: &Block<Core>,
    rows: &[Name],
    column: &[Atom],
) -> Vec<Name> {
    let shape = builder.names.shape(rows[0]).to_vec();
    if let Some(width) = shape.get(1 + column.len()) {
        return builder.tabulate(*width, |builder, index| {
            atoms(&by_columns(
                builder,
                output,
                operator,
                rows,
                &[column, &[index]].concat(),
            ))
        });
    }
    let mut output = output.clone();
    if let Some(monoid) = output.monoid_mut() {
        let neutral: Vec<Name> = monoid
            .neutral
            .iter()
            .filter_map(|atom| atom.name())
            .collect();
        monoid.neutral = index_all(builder, &neutral, column);
        monoid.operator = operator.renamed(builder.names);
    }
    builder.map(shape[0], vec![output], |builder, index, _| {
        index_all(builder, rows, &[&[index], column].concat())
    })
}
