//! Gives each thread a histogram of its own, when there are far fewer bins than updates. The threads then
//! need no atomics and do not contend, and a second launch merges their histograms.
//!
//! ```text
//! launch i < n write bins (+) do         let own = launch t < threads do
//!   (key(i), value(i))             =>      map i in chunk(t) write (replicate k 0) (+) do (key(i), value(i))
//!                                        launch b < k do bins[b] + sum own[:, b]
//! ```

use crate::{
    chunks::Share,
    operators::{Strategy, elementwise},
    rewrite::*,
    tuning::Tuning,
};
use arrc_ir::*;

/// The most elements that all private histograms together may have.
const MOST_PRIVATE_BINS: i64 = 1 << 22;
/// Fewer updates than this are not worth a second launch.
const FEWEST_UPDATES: i64 = 1 << 12;

pub struct PrivatiseHistograms(pub Tuning);

impl Pass for PrivatiseHistograms {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "privatise-histograms";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(&mut program, &mut |builder, statement| {
            let Expression::Launch(_, Launch { map, .. }) = &statement.expression else {
                return Kept(statement.into());
            };
            let Some(targets) = histograms(map) else {
                return Kept(statement.into());
            };
            // A GPU's atomics are fast, and it needs many threads; its logs are slow when bins are few.
            let logged = targets
                .iter()
                .any(|(target, _)| matches!(Strategy::of(builder.names, target), Strategy::Log));
            let (fewest, most) = match (self.0.for_gpu(), logged) {
                (true, false) => return Kept(statement.into()),
                (true, true) => (64, 4096),
                (false, _) => (16, 64),
            };
            let mut bins = 1.into();
            for array in targets.iter().flat_map(|(target, _)| &target.arrays) {
                let shape = builder.names.shape(*array).to_vec();
                let elements = product(builder, &shape);
                bins = builder.binary(Operator::Add, bins, elements);
            }
            let budget = builder.binary(Operator::Min, map.width(), MOST_PRIVATE_BINS);
            let affordable = builder.binary(Operator::Quotient, budget, bins);
            let threads = builder.binary(Operator::Min, affordable, most);
            let enough = builder.binary(Operator::LessEqual, self.0.threshold(fewest), threads);
            let large = builder.binary(
                Operator::LessEqual,
                self.0.threshold(FEWEST_UPDATES),
                map.width(),
            );
            let fits = builder.binary(Operator::Less, map.width(), SIZE_LIMIT - (1 << 16));
            let large = builder.binary(Operator::And, large, fits);
            let pays = builder.binary(Operator::And, enough, large);
            Replaced(builder.branch(
                pays,
                |builder| atoms(&privately(builder, &self.0, map, &targets, threads)),
                |builder| atoms(&launch(builder, map.clone())),
            ))
        });
        Ok(program)
    }
}

type Histogram<'a> = (&'a Target<Kernels>, &'a Monoid<Kernels>);

/// The outputs of a flat launch that does nothing but fill histograms.
fn histograms(map: &Map<Kernels>) -> Option<Vec<Histogram<'_>>> {
    let histograms = map.outputs.iter().map(|output| match output {
        Output::Write(target) if map.space.len() == 1 => Some((target, target.combine.as_ref()?)),
        _ => None,
    });
    histograms.collect()
}

fn privately(
    builder: &mut Builder<Kernels>,
    tuning: &Tuning,
    map: &Map<Kernels>,
    histograms: &[Histogram],
    threads: Atom,
) -> Vec<Name> {
    let chunk = pieces(builder, map.width(), threads);
    let private = launch_over(builder, &[threads], Vec::new(), |builder, thread, _| {
        let empty = |(target, monoid): &Histogram| {
            let bins = builder.names.shape(target.arrays[0])[..target.rank].to_vec();
            let arrays = monoid
                .neutral
                .iter()
                .map(|neutral| builder.replicate(&bins, *neutral))
                .collect();
            Output::Write(Target {
                arrays,
                rank: target.rank,
                combine: Some(monoid.renamed(builder.names)),
            })
        };
        let outputs = histograms.iter().map(empty).collect();
        let share = Share::interleaved(builder, tuning, thread[0], (threads, chunk), map.width());
        atoms(&builder.map(share.length, outputs, |builder, offset, _| {
            let index = share.at(builder, offset);
            builder.inline(&map.body, &[index])
        }))
    });
    let mut merged = Vec::new();
    for ((target, monoid), (_, _, given)) in histograms.iter().zip(map.shares()) {
        let scalar = elementwise(builder.names, &monoid.operator);
        let shape = builder.names.shape(target.arrays[0]).to_vec();
        let space = &shape[..if scalar.is_some() {
            shape.len()
        } else {
            target.rank
        }];
        merged.extend(launch_over(
            builder,
            space,
            Vec::new(),
            |builder, bin, _| {
                let before = index_all(builder, &target.arrays, bin);
                atoms(&builder.repeat(threads, before, |builder, thread, total| {
                    let theirs = index_all(builder, &private[given], &[&[thread], bin].concat());
                    builder.inline(
                        scalar.as_ref().unwrap_or(&monoid.operator),
                        &[atoms(total), theirs].concat(),
                    )
                }))
            },
        ));
    }
    merged
}
