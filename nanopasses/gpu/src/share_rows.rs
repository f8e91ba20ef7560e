//! Gives a whole workgroup to each point of a launch whose body is a series of flat maps, such as a row
//! that is reduced and then mapped. The threads of the workgroup share out each map, and meet at a barrier
//! before the next, so the series stays one kernel and its reads are coalesced.
//!
//! ```text
//! launch i < n do                                 the same, `by workgroups`
//!   let total = map j < m reduce (+) do ...  =>
//!   map j < m do xs[i, j] / total
//! ```

use crate::tuning::{MOST_SHARED_SCALARS, Tuning};
use crate::{rewrite::*, tile::tiled_if};
use arrc_ir::{query::Scopes, *};

/// A narrower map would leave most of a workgroup idle.
pub const NARROWEST: i64 = 64;
/// This many workgroups keep a GPU busy.
pub const FEWEST_ROWS: i64 = 128;

pub struct ShareRows(pub Tuning);

impl Pass for ShareRows {
    type From = Program<Tiled>;
    type To = Program<Tiled>;
    const NAME: &'static str = "share-rows";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(&mut program, &mut |builder, statement| {
            let Expression::Launch(_, Launch { map, tiling: None }) = &statement.expression else {
                return Kept(statement.into());
            };
            let Some(widths) = shared_widths(builder.names, map)
                .filter(|_| self.0.for_gpu() && !has_traces(&map.body))
            else {
                return Kept(statement.into());
            };
            let widest = widths.into_iter().fold(0.into(), |widest: Atom, width| {
                builder.binary(Operator::Max, widest, width)
            });
            let wide = builder.binary(Operator::LessEqual, self.0.threshold(NARROWEST), widest);
            Replaced(tiled_if(builder, wide, map, Tiling::Workgroups))
        });
        Ok(program)
    }
}

/// The widths of the maps in the body, if a workgroup can share them out: there are several, the host knows
/// their widths, they hand on only scalars, and nothing else in the body loops or needs memory.
pub fn shared_widths<L: Language>(names: &Names, outer: &Map<L>) -> Option<Vec<Atom>> {
    let (mut widths, mut combined) = (Vec::new(), 0);
    for statement in &outer.body.statements {
        let Expression::Map(map) = &statement.expression else {
            let repeats = statement.any(&mut |inner| {
                matches!(
                    inner.expression,
                    Expression::Loop { .. } | Expression::Map(_)
                )
            });
            if repeats || statement.any(&mut |inner| builds_array(names, inner)) {
                return None;
            }
            continue;
        };
        let plain = map.outputs.iter().all(|output| {
            matches!(
                output,
                Output::Collect | Output::Reduce(_) | Output::Scan(_)
            )
        });
        let scalars = map
            .body
            .results
            .iter()
            .all(|result| names.type_of(*result).is_scalar());
        let flat = statement
            .expression
            .blocks()
            .into_iter()
            .all(|block| !allocates(names, block) && !has_loops(block));
        if !(plain && scalars && flat) {
            return None;
        }
        combined += map
            .outputs
            .iter()
            .filter_map(Output::monoid)
            .map(|monoid| monoid.neutral.len())
            .sum::<usize>();
        widths.push(map.width());
    }
    let collects = outer
        .outputs
        .iter()
        .all(|output| *output == Output::Collect);
    let are_known = |widths: &Vec<Atom>| {
        let scopes = Scopes::of(names, &outer.body);
        !widths.iter().any(|width| scopes.binds(*width))
    };
    (collects && widths.len() > 1 && combined <= MOST_SHARED_SCALARS / 2)
        .then_some(widths)
        .filter(are_known)
}
