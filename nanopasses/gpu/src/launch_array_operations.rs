//! Gives launches to the array operations that the host has no instruction for, or only a slow one.
//!
//! ```text
//! iota n                    =>    launch i < n do i
//! copy (transpose a)        =>    launch i < m, j < n do a[j, i]
//! acc[k] += y               =>    launch i < 1 do acc[k] += y
//! ```

use crate::rewrite::*;
use arrc_ir::*;
use rustc_hash::FxHashSet;

pub struct LaunchArrayOperations;

impl Pass for LaunchArrayOperations {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "launch-array-operations";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        let mut transposed = FxHashSet::default();
        rewrite_program(
            &mut program,
            &mut |builder, statement| match &statement.expression {
                Expression::Transpose { .. } => {
                    transposed.insert(statement.key());
                    Kept(statement.into())
                }
                Expression::Copy(array) | Expression::Reshape(array)
                    if transposed.contains(array) =>
                {
                    let (space, shape) = (
                        builder.names.shape(*array).to_vec(),
                        builder.names.shape(statement.key()).to_vec(),
                    );
                    let copy = launch_over(builder, &space, Vec::new(), |builder, indices, _| {
                        index_all(builder, &[*array], indices)
                    });
                    Replaced(vec![builder.reshape(copy[0], &shape)])
                }
                Expression::Iota { start, step } => {
                    let ty = builder.names.ty(statement.key()).clone();
                    Replaced(launch_over(
                        builder,
                        ty.shape(),
                        Vec::new(),
                        |builder, indices, _| {
                            let position =
                                builder.unary(Operator::Convert(ty.element()), indices[0]);
                            vec![along(builder, *start, position, *step)]
                        },
                    ))
                }
                Expression::Accumulate {
                    accumulator,
                    slice,
                    values,
                } => Replaced(launch_over(
                    builder,
                    &[1.into()],
                    vec![Output::Accumulator(*accumulator)],
                    |builder, _, lent| {
                        vec![
                            builder
                                .accumulate(lent[0], slice.clone(), values.clone())
                                .into(),
                        ]
                    },
                )),
                _ => Kept(statement.into()),
            },
        );
        Ok(program)
    }
}
