//! Gives a matrix product a launch of its own when its rows are reduced or scanned, as in a layer norm, a softmax
//! or a loss. A launch that combines its points has no tiles, and one that only collects them has.
//!
//! ```text
//! launch i < n, j < m reduce (max) do        let p = launch i < n, j < m do
//!   map k < d reduce (+) do            =>      map k < d reduce (+) do a[i, k] * b[k, j]
//!     a[i, k] * b[k, j]                      launch i < n, j < m reduce (max) do p[i, j]
//! ```
//!
//! The program keeps the original for products that are too thin to gain, or too large to store.

use crate::{operators::combines, products::Products, rewrite::*, tuning::Tuning};
use arrc_ir::*;

pub struct SplitProducts(pub Tuning);

impl Pass for SplitProducts {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "split-products";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(&mut program, &mut |builder, statement| {
            let Expression::Launch(_, Launch { map, .. }) = &statement.expression else {
                return Kept(statement.into());
            };
            let products = map
                .outputs
                .iter()
                .any(combines)
                .then(|| Products::of(builder.names, map))
                .flatten();
            let Some(products) =
                products.filter(|products| !products.reductions.is_empty() && !products.is_one_row)
            else {
                return Kept(statement.into());
            };
            let pays = self.pays(builder, map, &products);
            Replaced(builder.branch(
                pays,
                |builder| atoms(&split(builder, map, &products)),
                |builder| atoms(&launch(builder, map.clone())),
            ))
        });
        Ok(program)
    }
}

impl SplitProducts {
    fn pays(
        &self,
        builder: &mut Builder<Kernels>,
        map: &Map<Kernels>,
        products: &Products<Kernels>,
    ) -> Atom {
        let widths = products
            .reductions
            .iter()
            .map(|(_, reduction)| reduction.width());
        let terms = widths.fold(0.into(), |longest: Atom, width| {
            builder.binary(Operator::Max, longest, width)
        });
        let (points, sides) = (
            product(builder, &map.space),
            [map.space[map.space.len() - 2], map.width(), terms],
        );
        let (fits, is_thick) = (
            builder.binary(Operator::LessEqual, points, MOST_STORED_POINTS),
            is_thick(builder, &self.0, sides),
        );
        builder.binary(Operator::And, fits, is_thick)
    }
}

/// Whether a product with this many rows, columns and terms gains more from tiles than it costs to store.
pub fn is_thick(builder: &mut Builder<Kernels>, tuning: &Tuning, sides: [Atom; 3]) -> Atom {
    sides
        .into_iter()
        .zip([8, 16, 32])
        .fold(true.into(), |all, (side, least)| {
            let is_long = builder.binary(Operator::LessEqual, tuning.threshold(least), side);
            builder.binary(Operator::And, all, is_long)
        })
}

fn split(
    builder: &mut Builder<Kernels>,
    map: &Map<Kernels>,
    products: &Products<Kernels>,
) -> Vec<Name> {
    let sums: Vec<Name> = products
        .reductions
        .iter()
        .flat_map(|(statement, _)| statement.names.clone())
        .collect();
    let statements = products
        .needed(&map.body, &sums, &[])
        .into_iter()
        .cloned()
        .collect();
    let first = Block {
        parameters: map.indices().to_vec(),
        statements,
        results: atoms(&sums),
    };
    let stored = launch_over(builder, &map.space, Vec::new(), |builder, indices, _| {
        builder.inline(&first, indices)
    });

    let mut rest = Block {
        statements: Vec::new(),
        ..map.body.clone()
    };
    for statement in &map.body.statements {
        let Some(position) = sums.iter().position(|sum| *sum == statement.key()) else {
            rest.statements.push(statement.clone());
            continue;
        };
        rest.statements
            .extend(
                statement
                    .names
                    .iter()
                    .zip(&stored[position..])
                    .map(|(&sum, &array)| Statement {
                        names: vec![sum],
                        expression: Expression::Index {
                            array,
                            slice: atoms(map.indices())
                                .into_iter()
                                .map(Dimension::At)
                                .collect(),
                        },
                        guards: statement.guards.clone(),
                        origin: statement.origin,
                    }),
            );
    }
    let (body, outputs) = (
        rest.renamed(builder.names),
        outputs_with(builder.names, map, &[]),
    );
    launch(
        builder,
        Map {
            space: map.space.clone(),
            body,
            outputs,
            parallelism: map.parallelism,
        },
    )
}
