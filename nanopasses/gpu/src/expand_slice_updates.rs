//! Turns an accumulator's update of a whole slice into a map over its elements, which can then fuse with
//! what computes the slice, and be distributed like any other.
//!
//! ```text
//! acc[k, s :+ m] += ys    =>    map j < m do acc[k, s + j] += ys[j]
//! ```

use crate::rewrite::*;
use arrc_ir::*;

pub struct ExpandSliceUpdates;

impl Pass for ExpandSliceUpdates {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "expand-slice-updates";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_everywhere(
            &mut program,
            &mut |builder, statement| match &statement.expression {
                Expression::Accumulate {
                    accumulator,
                    slice,
                    values,
                } if !Dimension::shape(slice).is_empty() => {
                    Replaced(vec![by_elements(builder, *accumulator, slice, values)])
                }
                _ => Kept(statement.into()),
            },
        );
        Ok(program)
    }
}

fn by_elements(
    builder: &mut Builder<Core>,
    accumulator: Name,
    slice: &[Dimension],
    values: &[Atom],
) -> Name {
    let first_range = slice
        .iter()
        .enumerate()
        .find(|(_, dimension)| matches!(dimension, Dimension::Range { .. }));
    let Some((position, &Dimension::Range { start, count, step })) = first_range else {
        return builder.accumulate(accumulator, slice.to_vec(), values.to_vec());
    };
    builder.map(
        count,
        vec![Output::Accumulator(accumulator)],
        |builder, index, lent| {
            let mut slice = slice.to_vec();
            slice[position] = Dimension::At(along(builder, start, index, step));
            let rows = index_all(
                builder,
                &values
                    .iter()
                    .filter_map(|value| value.name())
                    .collect::<Vec<_>>(),
                &[index],
            );
            vec![by_elements(builder, lent[0], &slice, &rows).into()]
        },
    )[0]
}
