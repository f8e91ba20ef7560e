//! Cuts reductions and scans into pieces that one thread or one workgroup can finish alone, since no
//! workgroup may wait for another. Afterwards a launch that still reduces or scans has a workgroup for
//! each segment, combines only scalars, and allocates nothing.
//!
//! Many short segments get a thread each. A few long ones are cut into chunks:
//!
//! ```text
//! launch i < n reduce (+) do        let parts = launch c < chunks, j < chunk reduce (+) do f(c * chunk + j)
//!   f(i)                      =>    launch c < chunks reduce (+) do parts[c]
//! ```
//!
//! A scan first reduces each chunk, then scans those totals, and then scans each chunk from the total
//! before it. Chunks belong to workgroups on a GPU, and to threads on a software adapter.
//!
//! Runs after `writes-to-accumulators`.

mod launches;

use crate::tuning::{MOST_SHARED_SCALARS, Tuning};
use crate::{chunks::*, operators::combines, rewrite::*};
use arrc_ir::*;
use launches::{Chunks, each_chunk, join, makes_rows, segments, thread_for_each_segment};

/// How often the totals of an operator on arrays are cut again, before one thread finishes them.
const MOST_ROUNDS: usize = 2;

pub struct SplitSegments(pub Tuning);

impl Pass for SplitSegments {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "split-segments";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(
            &mut program,
            &mut |builder, statement| match &statement.expression {
                Expression::Launch(_, Launch { map, .. }) if map.outputs.iter().any(combines) => {
                    Replaced(self.by_size(builder, map))
                }
                _ => Kept(statement.into()),
            },
        );
        Ok(program)
    }
}

impl SplitSegments {
    fn by_size(&self, builder: &mut Builder<Kernels>, map: &Map<Kernels>) -> Vec<Name> {
        if segments(map).is_empty() {
            // As one segment, its results are arrays, which can stay on the device.
            let segment = with_unit_dimension(builder, map);
            let results = self.in_chunks(builder, &segment, 0);
            return without_unit_dimension(builder, results);
        }
        let count = product(builder, segments(map));
        let many = builder.binary(Operator::LessEqual, self.0.saturating_threads, count);
        let short = builder.binary(Operator::LessEqual, map.width(), self.0.sequential_width);
        // On a GPU, threads that each walk a long segment would read far apart.
        let enough = if self.0.for_gpu() && cooperates(builder.names, map) {
            short
        } else {
            builder.binary(Operator::Or, many, short)
        };
        builder.branch(
            enough,
            |builder| atoms(&thread_for_each_segment(builder, map)),
            |builder| atoms(&self.in_chunks(builder, map, 0)),
        )
    }

    fn chunks(&self, builder: &mut Builder<Kernels>, map: &Map<Kernels>, round: usize) -> Chunks {
        let cooperative = self.0.for_gpu() && cooperates(builder.names, map);
        let heavy = round == 0 && has_loops(&map.body);
        let (shortest, most) = match (cooperative, heavy) {
            (true, true) => (self.0.workgroup.into(), 1 << 16),
            (true, false) => (
                i64::from(self.0.workgroup) * ELEMENTS_PER_THREAD,
                if commutes(map) { 1 << 10 } else { 1 << 16 },
            ),
            (false, true) => (1, self.0.resident_threads),
            (false, false) => (SHORTEST_CHUNK, self.0.resident_threads),
        };
        let sharing = product(builder, segments(map));
        let sharing = builder.binary(Operator::Max, sharing, 1);
        let most = builder.binary(Operator::Quotient, most, sharing);
        let wanted = pieces(builder, map.width(), self.0.threshold(shortest).into());
        let count = between_one_and(builder, wanted, most);
        let (count, length) = cut(builder, &self.0, map.width(), count);
        Chunks {
            count,
            length,
            cooperative,
            interleaved: commutes(map) && !makes_rows(map),
        }
    }

    fn in_chunks(
        &self,
        builder: &mut Builder<Kernels>,
        map: &Map<Kernels>,
        round: usize,
    ) -> Vec<Name> {
        let chunks = self.chunks(builder, map, round);
        let single = builder.binary(Operator::Equal, chunks.count, 1);
        let carries = self.carries(builder, map, chunks, single, round);
        let mut results = each_chunk(builder, &self.0, map, chunks, &carries);
        let (mut outputs, mut positions) = (Vec::new(), Vec::new());
        for (output, _, given) in map.shares() {
            match output {
                Output::Collect | Output::Scan(_) => results[given]
                    .iter_mut()
                    .for_each(|array| *array = join(builder, map, *array)),
                Output::Reduce(_) => {
                    outputs.push(output.clone());
                    positions.extend(given);
                }
                Output::Write(_) | Output::Accumulator(_) => {}
            }
        }
        let parts: Vec<Name> = positions
            .iter()
            .map(|position| results[*position])
            .collect();
        let only_part = |builder: &mut Builder<Kernels>| {
            let first = |part: &Name| {
                let mut slice = Dimension::prefix(&[], builder.names.shape(*part));
                slice[segments(map).len()] = Dimension::At(0.into());
                builder.slice(*part, slice).into()
            };
            parts.iter().map(first).collect()
        };
        let totals = builder.branch(single, only_part, |builder| {
            atoms(&self.across_chunks(builder, map, &outputs, &parts, round))
        });
        positions
            .into_iter()
            .zip(totals)
            .for_each(|(position, total)| results[position] = total);
        results
    }

    /// For each scanned value, its inclusive prefix at the end of every chunk. With one chunk nothing reads these.
    fn carries(
        &self,
        builder: &mut Builder<Kernels>,
        map: &Map<Kernels>,
        chunks: Chunks,
        single: Atom,
        round: usize,
    ) -> Vec<Name> {
        let scans = || {
            map.shares().filter_map(|(output, taken, _)| {
                if let Output::Scan(monoid) = output {
                    Some((monoid, taken))
                } else {
                    None
                }
            })
        };
        if scans().next().is_none() {
            return Vec::new();
        }
        let otherwise = builder.block(Vec::new(), |builder| {
            // This evaluation of the body must not update anything, so it gets accumulators for empty arrays.
            let sink = |accumulator: &Name| {
                let (rank, types) = builder
                    .names
                    .ty(*accumulator)
                    .accumulator()
                    .map(|ty| (ty.rank, ty.arrays.clone()))?;
                let arrays = types
                    .iter()
                    .map(|ty| {
                        builder.bind(
                            "unused",
                            ty.peel(rank).within(&vec![0.into(); rank]),
                            Expression::Blank,
                        )
                    })
                    .collect();
                Some(Target {
                    arrays,
                    rank,
                    combine: None,
                })
            };
            let sinks: Vec<Target<Kernels>> = map.accumulators().iter().filter_map(sink).collect();
            let sunk = sinks.iter().map(|sink| sink.arrays.len()).sum::<usize>();
            let reduce = |builder: &mut Builder<Kernels>, roots: &[Name]| {
                let mut body = map.body.renamed(builder.names);
                for (parameter, root) in map.accumulators().iter().zip(roots) {
                    let old = builder.names.ty(*parameter).accumulator().map(|ty| ty.root);
                    retarget(builder.names, &mut body, *root, |names, name| {
                        names.ty(name).accumulator().map(|ty| ty.root) == old
                    });
                }
                let lent = map
                    .shares()
                    .filter(|(output, ..)| matches!(output, Output::Accumulator(_)))
                    .map(|(_, taken, _)| taken);
                body.results = lent
                    .chain(scans().map(|(_, taken)| taken))
                    .flat_map(|taken| body.results[taken].to_vec())
                    .collect();
                let outputs = roots
                    .iter()
                    .copied()
                    .map(Output::Accumulator)
                    .chain(scans().map(|(monoid, _)| Output::Reduce(monoid.clone())));
                atoms(&each_chunk(
                    builder,
                    &self.0,
                    &Map {
                        body,
                        outputs: outputs.collect(),
                        ..map.clone()
                    },
                    chunks,
                    &[],
                ))
            };
            let totals = match sinks.is_empty() {
                true => reduce(builder, &[])
                    .into_iter()
                    .filter_map(Atom::name)
                    .collect(),
                false => builder.with_accumulators(sinks, reduce).split_off(sunk),
            };
            let outputs: Vec<_> = scans()
                .map(|(monoid, _)| Output::Scan(monoid.clone()))
                .collect();
            atoms(&self.across_chunks(builder, map, &outputs, &totals, round))
        });
        let types = builder.types_of(&otherwise.results);
        let then = builder.block(Vec::new(), |builder| {
            types.iter().map(|ty| blank(builder, ty.clone())).collect()
        });
        builder.bind_all(
            "carries",
            types,
            Expression::If {
                condition: single,
                then,
                otherwise,
            },
        )
    }

    /// Reduces or scans the values that the chunks of each segment gave.
    fn across_chunks(
        &self,
        builder: &mut Builder<Kernels>,
        map: &Map<Kernels>,
        outputs: &[Output<Kernels>],
        parts: &[Name],
        round: usize,
    ) -> Vec<Name> {
        let Some(first) = parts.first() else {
            return Vec::new();
        };
        let space = builder.names.shape(*first)[..map.space.len()].to_vec();
        let outputs = outputs
            .iter()
            .map(|output| renamed_output(builder.names, output))
            .collect();
        let across = map_over(builder, &space, outputs, |builder, indices, _| {
            index_all(builder, parts, indices)
        });
        if cooperates(builder.names, &across) {
            launch(builder, across)
        } else if round < MOST_ROUNDS {
            self.in_chunks(builder, &across, round + 1)
        } else {
            thread_for_each_segment(builder, &across)
        }
    }
}

/// Whether the elements may be combined in any order.
fn commutes(map: &Map<Kernels>) -> bool {
    map.outputs.iter().all(|output| {
        !combines(output) || matches!(output, Output::Reduce(monoid) if monoid.commutative)
    })
}

/// Whether the threads of a workgroup can share a segment: they exchange scalars, and need no memory of their own.
fn cooperates(names: &Names, map: &Map<Kernels>) -> bool {
    let monoids = || map.outputs.iter().filter_map(Output::monoid);
    let scalars: Vec<Type> = monoids()
        .flat_map(|monoid| &monoid.neutral)
        .map(|neutral| names.type_of(*neutral))
        .collect();
    scalars.iter().all(Type::is_scalar)
        && scalars.len() <= MOST_SHARED_SCALARS
        && !map
            .body
            .results
            .iter()
            .any(|result| names.type_of(*result).is_array())
        && !allocates(names, &map.body)
        && !monoids().any(|monoid| allocates(names, &monoid.operator))
}
