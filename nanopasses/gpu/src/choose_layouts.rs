//! Transposes an array in memory when each thread of a launch walks a row of it, so that on a GPU
//! neighbouring threads read neighbouring addresses.
//!
//! ```text
//! launch i < n do                     let columns = launch k < m, i < n do a[i, k]
//!   loop for k < m do a[i, k]   =>    let a = transpose columns
//!                                     launch i < n do loop for k < m do a[i, k]
//! ```
//!
//! Runs after the last simplification, which would see through the copy.

use crate::{operators::combines, rewrite::*, tuning::Tuning};
use arrc_ir::{
    query::{Scopes, Variance},
    *,
};
use indexmap::IndexMap;

/// Fewer threads than this do not make up for the copy.
const FEWEST_THREADS: i64 = 1 << 10;
/// Rows shorter than this share cache lines with their neighbours anyway.
const SHORTEST_ROW: i64 = 8;

pub struct ChooseLayouts(pub Tuning);

impl Pass for ChooseLayouts {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "choose-layouts";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        let mut transposed = Vec::new();
        rewrite_program(&mut program, &mut |builder, mut statement| {
            match &mut statement.expression {
                Expression::Transpose { .. } => transposed.extend(&statement.names),
                Expression::Launch(_, Launch { map, .. })
                    if self.0.for_gpu()
                        && is_for_one_thread(&map.body)
                        && !map.outputs.iter().any(combines) =>
                {
                    let walked = walked_rows(builder.names, map)
                        .into_iter()
                        .filter(|(array, _)| !transposed.contains(array));
                    let substitution: Substitution = walked
                        .collect::<Vec<_>>()
                        .into_iter()
                        .map(|(array, dimension)| {
                            (array, relaid(builder, &self.0, array, dimension))
                        })
                        .collect();
                    substitution.apply_to_block(builder.names, &mut map.body);
                }
                _ => {}
            }
            Kept(statement.into())
        });
        Ok(program)
    }
}

/// Whether a body has loops that no workgroup could share out. A long flat map gets a workgroup instead.
fn is_for_one_thread(body: &Block<Kernels>) -> bool {
    body.any(&mut |statement| match &statement.expression {
        Expression::Map(map) => has_loops(&map.body),
        other => matches!(other, Expression::Loop { .. }),
    })
}

/// The free arrays that the launch reads only with its last index in one dimension and a loop's counter
/// in the last, each with that dimension. Reads that tiling will share are left to it.
fn walked_rows(names: &Names, map: &Map<Kernels>) -> Vec<(Name, usize)> {
    let scopes = Scopes::of(names, &map.body);
    let mut counters = Vec::new();
    map.body
        .for_each_statement(&mut |statement| match &statement.expression {
            Expression::Loop {
                form: LoopForm::For(_),
                body,
                ..
            }
            | Expression::Map(Map { body, .. }) => counters.push(body.parameters[0]),
            _ => {}
        });
    let variance = Variance::of(
        &scopes,
        &map.body,
        map.indices().iter().chain(&counters).copied(),
    );
    let mut reads: IndexMap<Name, Option<usize>> = IndexMap::new();
    map.body.for_each_statement(&mut |statement| {
        let Expression::Index { array, slice } = &statement.expression else {
            return;
        };
        let is = |dimension: &Dimension, index: &Name| *dimension == Dimension::At((*index).into());
        let walks = slice
            .last()
            .is_some_and(|last| counters.iter().any(|counter| is(last, counter)));
        let shared = map
            .indices()
            .iter()
            .any(|index| !variance.varies_with(statement.key(), *index));
        let dimension = slice
            .iter()
            .position(|dimension| is(dimension, &map.index()))
            .filter(|_| walks && !shared);
        reads
            .entry(*array)
            .and_modify(|agreed| *agreed = agreed.filter(|_| *agreed == dimension))
            .or_insert(dimension);
    });
    reads
        .into_iter()
        .filter(|(array, _)| scopes.free().contains(array))
        .filter_map(|(array, dimension)| Some((array, dimension?)))
        .collect()
}

/// The same array, but if it is large, with `dimension` innermost in memory.
fn relaid(builder: &mut Builder<Kernels>, tuning: &Tuning, array: Name, dimension: usize) -> Name {
    let mut shape = builder.names.shape(array).to_vec();
    let last = shape.len() - 1;
    let needs = [
        (tuning.threshold(FEWEST_THREADS), shape[dimension]),
        (tuning.threshold(SHORTEST_ROW), shape[last]),
    ];
    if needs
        .iter()
        .any(|(least, size)| size.integer().is_some_and(|size| size < (*least).into()))
    {
        return array;
    }
    let [many, long] = needs.map(|(least, size)| builder.binary(Operator::LessEqual, least, size));
    let pays = builder.binary(Operator::And, many, long);
    shape.swap(dimension, last);
    let copy = |builder: &mut Builder<Kernels>| {
        let swapped = launch_over(builder, &shape, Vec::new(), |builder, indices, _| {
            let mut indices = indices.to_vec();
            indices.swap(dimension, last);
            index_all(builder, &[array], &indices)
        });
        let mut permutation: Vec<usize> = (0..=last).collect();
        permutation.swap(dimension, last);
        vec![builder.transpose(swapped[0], permutation).into()]
    };
    builder.branch(pays, copy, |_| vec![array.into()])[0]
}
