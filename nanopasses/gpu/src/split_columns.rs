//! On a GPU, reduces segments that lie across the rows of an array, such as its columns, with neighbouring
//! threads on neighbouring segments. A workgroup for each segment would read far apart.
//!
//! ```text
//! launch j < m, i < n reduce (+) do        let parts = launch c < chunks, j < m do
//!   a[i, j]                          =>      map i in chunk(c) reduce (+) do a[i, j]
//!                                          launch j < m, c < chunks reduce (+) do parts[c, j]
//! ```
//!
//! A matrix product with a small result and a long inner dimension, as in the gradient of a layer's weights,
//! becomes a batch of products this way, which `tile` then takes.

use crate::{chunks::*, rewrite::*, tuning::Tuning};
use arrc_ir::{
    query::{Scopes, Variance},
    *,
};

/// Enough points to keep a GPU busy when each thread has a tile of them.
const POINTS: i64 = 1 << 19;

pub struct SplitColumns(pub Tuning);

impl Pass for SplitColumns {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "split-columns";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(
            &mut program,
            &mut |builder, statement| match &statement.expression {
                Expression::Launch(_, Launch { map, .. })
                    if self.0.for_gpu() && crosses_rows(builder.names, map) =>
                {
                    Replaced(self.split(builder, map))
                }
                _ => Kept(statement.into()),
            },
        );
        Ok(program)
    }
}

/// Whether a launch only reduces scalars, and has a read whose last index follows the segment, not the reduction.
fn crosses_rows(names: &Names, map: &Map<Kernels>) -> bool {
    let [.., column, step] = *map.indices() else {
        return false;
    };
    let reduces = map
        .outputs
        .iter()
        .all(|output| matches!(output, Output::Reduce(_)));
    if !reduces
        || allocates(names, &map.body)
        || map
            .body
            .results
            .iter()
            .any(|result| names.type_of(*result).is_array())
    {
        return false;
    }
    let variance = Variance::of(&Scopes::of(names, &map.body), &map.body, [column, step]);
    map.body.statements.iter().any(|read| match &read.expression {
        Expression::Index { slice, .. } => {
            let along_columns = |last: Name| variance.varies_with(last, column) && !variance.varies_with(last, step);
            variance.varies_with(read.key(), step)
                && matches!(slice.last(), Some(Dimension::At(Atom::Name(last))) if along_columns(*last))
        }
        _ => false,
    })
}

impl SplitColumns {
    fn split(&self, builder: &mut Builder<Kernels>, map: &Map<Kernels>) -> Vec<Name> {
        let (segments, width) = (&map.space[..map.space.len() - 1], map.width());
        let outputs = |names: &mut Names| {
            map.outputs
                .iter()
                .map(|output| renamed_output(names, output))
                .collect()
        };
        let sharing = product(builder, segments);
        let sharing = builder.binary(Operator::Max, sharing, 1);
        let (wanted, most) = (
            pieces(builder, width, self.0.threshold(SHORTEST_CHUNK).into()),
            builder.binary(Operator::Quotient, POINTS, sharing),
        );
        let count = between_one_and(builder, wanted, most);
        let (count, length) = cut(builder, &self.0, width, count);
        let parts = launch_over(
            builder,
            &[&[count], segments].concat(),
            Vec::new(),
            |builder, indices, _| {
                let (share, outputs) = (
                    Share::chunk(builder, indices[0], length, width),
                    outputs(builder.names),
                );
                // Tiling needs chunks of one length, and reads under no branch, so the last chunk repeats an element.
                atoms(&builder.map(length, outputs, |builder, offset, _| {
                    let index = share.at(builder, offset);
                    let (inside, index) = (
                        builder.binary(Operator::Less, offset, share.length),
                        clamped(builder, index, width),
                    );
                    let values = builder.inline(&map.body, &[&indices[1..], &[index]].concat());
                    let neutrals = map
                        .outputs
                        .iter()
                        .filter_map(Output::monoid)
                        .flat_map(|monoid| &monoid.neutral);
                    values
                        .into_iter()
                        .zip(neutrals)
                        .map(|(value, neutral)| builder.select(inside, value, *neutral))
                        .collect()
                }))
            },
        );
        let outputs = outputs(builder.names);
        launch_over(
            builder,
            &[segments, &[count]].concat(),
            outputs,
            |builder, indices, _| {
                let (segment, chunk) = indices.split_at(segments.len());
                index_all(builder, &parts, &[chunk, segment].concat())
            },
        )
    }
}
