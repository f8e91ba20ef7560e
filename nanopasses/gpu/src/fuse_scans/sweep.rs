//! Writes a chain of maps as sweeps over chunks: one for each map that scans, which finds its carries, and a
//! last one that gives the results. In a sweep, a thread takes one chunk from left to right.

use crate::tuning::{SUM_BLOCK, Tuning};
use crate::{chunks::*, rewrite::*};
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The length of a chunk on the processor. It sweeps in vectors, so one running total is accurate for longer.
const PROCESSOR_CHUNK: i64 = 1 << 12;

pub struct Sweeps {
    /// Whether the width is known to fit 32 bits.
    is_narrow: bool,
    width: Atom,
    count: Atom,
    length: Atom,
    members: Vec<Member>,
    guards: Vec<Name>,
    /// For each scanned array, its inclusive prefix at the end of every chunk.
    carries: FxHashMap<Name, Name>,
}

struct Member {
    names: Vec<Name>,
    map: Map<Core>,
}

/// A reduction or a scan, with the names of its results.
struct Fold<'a> {
    output: &'a Output<Core>,
    monoid: &'a Monoid<Core>,
    names: &'a [Name],
}

impl Member {
    fn folds(&self) -> impl Iterator<Item = Fold<'_>> {
        self.map.shares().filter_map(|(output, _, given)| {
            Some(Fold {
                output,
                monoid: output.monoid()?,
                names: &self.names[given],
            })
        })
    }
}

/// Arrays that the last sweep writes, and the names that they get.
type Destination = (Target<Core>, Vec<Name>);

impl Sweeps {
    pub fn new(builder: &mut Builder<Core>, tuning: Option<&Tuning>, width: Atom) -> Self {
        let (count, length) = match tuning {
            Some(tuning) => Self::chunks_for_device(builder, tuning, width),
            None => {
                let count = pieces(builder, width, PROCESSOR_CHUNK.into());
                (
                    builder.binary(Operator::Max, count, 1),
                    PROCESSOR_CHUNK.into(),
                )
            }
        };
        let (members, guards, carries) = Default::default();
        Self {
            is_narrow: tuning.is_some(),
            width,
            count,
            length,
            members,
            guards,
            carries,
        }
    }

    fn chunks_for_device(
        builder: &mut Builder<Core>,
        tuning: &Tuning,
        width: Atom,
    ) -> (Atom, Atom) {
        // On a GPU the chunks are short, so that neighbouring threads share cache lines.
        let (shortest, most) = if tuning.for_gpu() {
            (ELEMENTS_PER_THREAD, SIZE_LIMIT)
        } else {
            (SHORTEST_CHUNK, tuning.resident_threads)
        };
        let wanted = pieces(builder, width, tuning.threshold(shortest).into());
        let count = between_one_and(builder, wanted, most.into());
        // A sweep keeps one running total for a whole chunk.
        let blocks = pieces(builder, width, i64::from(SUM_BLOCK).into());
        let count = builder.binary(Operator::Max, count, blocks);
        cut(builder, tuning, width, count)
    }

    /// Takes the chain's next map, and tells where the last element of each array that it scans can be read.
    pub fn add(
        &mut self,
        builder: &mut Builder<Core>,
        names: &[Name],
        map: &Map<Core>,
        guards: &[Name],
    ) -> Vec<(Name, (Name, Atom))> {
        let member = Member {
            names: names.to_vec(),
            map: map.clone(),
        };
        let scans = || {
            member
                .folds()
                .filter(|fold| matches!(fold.output, Output::Scan(_)))
        };
        let scanned: Vec<Name> = scans().flat_map(|fold| fold.names).copied().collect();
        let outputs = scans()
            .map(|fold| renamed_output(builder.names, fold.output))
            .collect();
        self.members.push(member);
        self.guards.extend(guards);
        if scanned.is_empty() {
            return Vec::new();
        }
        let totals = builder.guarded(&self.guards, |builder| {
            builder.tabulate(self.count, |builder, chunk| {
                let running = self.walk(builder, chunk, &[], &[]);
                atoms(&running[running.len() - scanned.len()..])
            })
        });
        let carries = builder.map(self.count, outputs, |builder, chunk, _| {
            index_all(builder, &totals, &[chunk])
        });
        self.carries.extend(scanned.iter().copied().zip(carries));
        let last = builder.binary(Operator::Subtract, self.count, 1);
        scanned
            .into_iter()
            .map(|array| (array, (self.carries[&array], last)))
            .collect()
    }

    /// Writes the last sweep, which binds what the chain reduces and scatters, and the `kept` arrays.
    pub fn finish(self, builder: &mut Builder<Core>, kept: &FxHashSet<Name>) {
        let mut destinations: Vec<Destination> = Vec::new();
        for member in &self.members {
            for (output, _, given) in member.map.shares() {
                match output {
                    Output::Write(target) => {
                        destinations.push((target.clone(), member.names[given].to_vec()))
                    }
                    Output::Collect | Output::Scan(_) => {
                        for name in member.names[given]
                            .iter()
                            .filter(|name| kept.contains(name))
                        {
                            let blank = builder.bind(
                                "blank",
                                builder.names.ty(*name).clone(),
                                Expression::Blank,
                            );
                            destinations.push((
                                Target {
                                    arrays: vec![blank],
                                    rank: 1,
                                    combine: None,
                                },
                                vec![*name],
                            ));
                        }
                    }
                    Output::Reduce(_) | Output::Accumulator(_) => {}
                }
            }
        }
        let folds = || self.members.iter().flat_map(Member::folds);
        let reductions = || folds().filter(|fold| matches!(fold.output, Output::Reduce(_)));
        let sweep = |builder: &mut Builder<Core>, accumulators: &[Name]| {
            let lent = accumulators.iter().copied().map(Output::Accumulator);
            let outputs = lent
                .chain(reductions().map(|fold| renamed_output(builder.names, fold.output)))
                .collect();
            atoms(&builder.map(self.count, outputs, |builder, chunk, lent| {
                let last = self.walk(builder, chunk, &destinations, lent);
                let is_reduced = folds().flat_map(|fold| {
                    fold.names
                        .iter()
                        .map(|_| matches!(fold.output, Output::Reduce(_)))
                });
                let wanted = lent.iter().map(|_| true).chain(is_reduced);
                last.into_iter()
                    .zip(wanted)
                    .filter_map(|(value, wanted)| wanted.then_some(value.into()))
                    .collect()
            }))
        };
        let values = builder.guarded(&self.guards, |builder| match &destinations[..] {
            [] => sweep(builder, &[]),
            _ => atoms(
                &builder.with_accumulators(
                    destinations
                        .iter()
                        .map(|(target, _)| target.clone())
                        .collect(),
                    sweep,
                ),
            ),
        });
        let names = destinations
            .iter()
            .flat_map(|(_, names)| names)
            .chain(reductions().flat_map(|fold| fold.names));
        names
            .zip(values)
            .for_each(|(name, value)| builder.bind_to(vec![*name], Expression::Atom(value)));
    }

    /// Runs the maps over one chunk. Gives the destinations' accumulators, and then each fold's last value.
    fn walk(
        &self,
        builder: &mut Builder<Core>,
        chunk: Atom,
        destinations: &[Destination],
        lent: &[Name],
    ) -> Vec<Name> {
        let share = self
            .is_narrow
            .then(|| Share::chunk(builder, chunk, self.length, self.width));
        let (start, length) = match share {
            Some(share) => (0.into(), share.length),
            None => {
                let start = builder.binary(Operator::Multiply, chunk, self.length);
                let left = builder.binary(Operator::Subtract, self.width, start);
                (start, builder.binary(Operator::Min, left, self.length))
            }
        };
        let mut initial = atoms(lent);
        for Fold { monoid, names, .. } in self.members.iter().flat_map(Member::folds) {
            let carries: Option<Vec<Name>> = names
                .iter()
                .map(|name| self.carries.get(name).copied())
                .collect();
            initial.extend(carries.map_or(monoid.neutral.clone(), |carries| {
                carry_into(builder, monoid, &carries, &[chunk])
            }));
        }
        builder.repeat(length, initial, |builder, offset, carried| {
            let index = match share {
                Some(share) => share.at(builder, offset),
                None => builder.binary(Operator::Add, start, offset),
            };
            let (mut before, mut after) = (
                carried[lent.len()..].iter().copied().map(Atom::Name),
                Vec::new(),
            );
            // What each output gives at this index: an element, or a scatter's position and values.
            let mut given: FxHashMap<Name, Vec<Atom>> = FxHashMap::default();
            for Member { names, map } in &self.members {
                let mut body = map.body.clone();
                body.for_each_statement_mut(&mut |statement| {
                    if let Expression::Index { array, .. } = &statement.expression
                        && let Some(element) = given.get(array)
                    {
                        statement.expression = Expression::Atom(element[0]);
                    }
                });
                let results = builder.inline(&body, &[index]);
                for (output, taken, own) in map.shares() {
                    let values = results[taken].to_vec();
                    let Some(monoid) = output.monoid() else {
                        given.insert(names[own.start], values);
                        continue;
                    };
                    let operands: Vec<Atom> =
                        before.by_ref().take(own.len()).chain(values).collect();
                    let running = builder.inline(&monoid.operator, &operands);
                    given.extend(
                        names[own]
                            .iter()
                            .zip(&running)
                            .map(|(name, value)| (*name, vec![*value])),
                    );
                    after.extend(running);
                }
            }
            let write = |((target, names), accumulator): (&Destination, &Name)| {
                let (place, values) =
                    given[&names[0]].split_at(given[&names[0]].len() - target.arrays.len());
                let place = if place.is_empty() { &[index] } else { place };
                builder
                    .accumulate(
                        *accumulator,
                        place.iter().copied().map(Dimension::At).collect(),
                        values.to_vec(),
                    )
                    .into()
            };
            destinations
                .iter()
                .zip(carried)
                .map(write)
                .chain(after)
                .collect()
        })
    }
}
