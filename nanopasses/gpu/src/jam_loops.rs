//! Takes several turns of a thread's loop at once, when each reduces over the same elements of an array.
//!
//! ```text
//! loop for c < k do                         loop for c < k by 4 do
//!   let d = map j < m reduce (+) do    =>     let d0, d1, d2, d3 = map j < m reduce (+) do
//!     f(point[j], centres[c, j])                f(point[j], centres[c, j]), ..., f(point[j], centres[c + 3, j])
//!   ...                                       ...
//! ```
//!
//! The pass only unrolls. Horizontal fusion then joins the reductions, after which they share their reads.

use crate::rewrite::*;
use arrc_ir::{
    query::{Scopes, Variance},
    *,
};

const TURNS: i64 = 4;
/// The most statements in a body that is repeated.
const LONGEST_BODY: usize = 32;

pub struct JamLoops;

impl Pass for JamLoops {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "jam-loops";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_everywhere(
            &mut program,
            &mut |builder, statement| match &statement.expression {
                Expression::Loop {
                    form: LoopForm::For(bound),
                    initial,
                    body,
                } if shares_reads(builder.names, body) => {
                    Replaced(unroll(builder, *bound, initial, body))
                }
                _ => Kept(statement.into()),
            },
        );
        Ok(program)
    }
}

/// Whether the body has a reduction that no earlier turn bears on, and that makes reads which all turns make.
fn shares_reads(names: &Names, body: &Block<Kernels>) -> bool {
    let reductions = || {
        let maps = body
            .statements
            .iter()
            .filter_map(|statement| match &statement.expression {
                Expression::Map(map) => Some((statement, map)),
                _ => None,
            });
        maps.filter(|(_, map)| {
            map.outputs
                .iter()
                .all(|output| matches!(output, Output::Reduce(_)))
                && !has_loops(&map.body)
        })
    };
    let scalars = body
        .parameters
        .iter()
        .all(|parameter| names.ty(*parameter).is_scalar());
    if !scalars
        || reductions().next().is_none()
        || body.size() > LONGEST_BODY
        || allocates(names, body)
    {
        return false;
    }
    let indices = body
        .parameters
        .iter()
        .copied()
        .chain(reductions().map(|(_, map)| map.index()));
    let variance = Variance::of(&Scopes::of(names, body), body, indices);
    let varies = |name: Name, indices: &[Name]| {
        indices
            .iter()
            .any(|index| variance.varies_with(name, *index))
    };
    reductions().any(|(statement, map)| {
        let is_shared = |read: &Statement<Kernels>| {
            matches!(read.expression, Expression::Index { .. })
                && varies(read.key(), map.indices())
                && !varies(read.key(), &body.parameters)
        };
        !varies(statement.key(), &body.parameters[1..])
            && map
                .width()
                .name()
                .is_none_or(|width| !varies(width, &body.parameters))
            && map.body.statements.iter().any(is_shared)
    })
}

fn unroll(
    builder: &mut Builder<Kernels>,
    bound: Atom,
    initial: &[Atom],
    body: &Block<Kernels>,
) -> Vec<Name> {
    let ty = builder.names.element_of(bound);
    let constant = |value| Atom::from(Scalar::from_i64(ty, value));
    let bound = builder.binary(Operator::Max, bound, constant(0));
    let rounds = builder.binary(Operator::Quotient, bound, constant(TURNS));
    let carried = builder.repeat(rounds, initial.to_vec(), |builder, round, carried| {
        (0..TURNS).fold(atoms(carried), |carried, turn| {
            let counter = along(builder, constant(turn), round, constant(TURNS));
            builder.inline(body, &[vec![counter], carried].concat())
        })
    });
    let (done, left) = (
        builder.binary(Operator::Multiply, rounds, constant(TURNS)),
        builder.binary(Operator::Remainder, bound, constant(TURNS)),
    );
    builder.repeat(left, atoms(&carried), |builder, turn, carried| {
        let counter = builder.binary(Operator::Add, done, turn);
        builder.inline(body, &[vec![counter], atoms(carried)].concat())
    })
}
