//! Gives launches to the array operations that the host has no instruction for, or only a slow one.
//!
//!     iota n                    =>    launch i < n do i
//!     copy (transpose a)        =>    launch i < m, j < n do a[j, i]
//!     accumulate acc[k, :] ys   =>    launch i < m do accumulate acc[k, i] ys[i]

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
        rewrite_program(&mut program, &mut |builder, statement| match &statement.expression {
            Expression::Transpose { .. } => {
                transposed.insert(statement.key());
                Err(statement.into())
            }
            Expression::Copy(array) | Expression::Reshape(array) if transposed.contains(array) => {
                let (space, shape) =
                    (builder.names.shape(*array).to_vec(), builder.names.shape(statement.key()).to_vec());
                let copy = launch_over(builder, &space, Vec::new(), |builder, indices, _| {
                    index_all(builder, &[*array], indices)
                });
                Ok(vec![builder.reshape(copy[0], &shape)])
            }
            Expression::Iota { start, step } => {
                let ty = builder.names.ty(statement.key()).clone();
                Ok(launch_over(builder, ty.shape(), Vec::new(), |builder, indices, _| {
                    let position = builder.unary(Operator::Convert(ty.element()), indices[0]);
                    vec![along(builder, *start, position, *step)]
                }))
            }
            Expression::Accumulate { accumulator, slice, values } => {
                let ranges = Dimension::shape(slice);
                let space = if ranges.is_empty() { vec![1.into()] } else { ranges.clone() };
                Ok(launch_over(builder, &space, vec![Output::Accumulator(*accumulator)], |builder, indices, lent| {
                    let mut next = indices.iter();
                    let fix = |dimension: &Dimension| match *dimension {
                        Dimension::At(_) => *dimension,
                        Dimension::Range { start, step, .. } => {
                            Dimension::At(next.next().map_or(start, |index| along(builder, start, *index, step)))
                        }
                    };
                    let slice = slice.iter().map(fix).collect();
                    let part = |value: &Atom| {
                        value
                            .name()
                            .filter(|_| !ranges.is_empty())
                            .map_or(*value, |array| builder.index(array, indices).into())
                    };
                    let values = values.iter().map(part).collect();
                    vec![builder.accumulate(lent[0], slice, values).into()]
                }))
            }
            _ => Err(statement.into()),
        });
        Ok(program)
    }
}

fn along(builder: &mut Builder<Kernels>, start: Atom, position: Atom, step: Atom) -> Atom {
    let distance = builder.binary(Operator::Multiply, position, step);
    builder.binary(Operator::Add, start, distance)
}
