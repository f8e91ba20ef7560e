//! Distributes one outermost map, as its layout says.

use super::facts::{Facts, FunctionFacts};
use super::layout::{Deep, Layout, Role, only_collects};
use super::nest::Nest;
use super::pieces::in_pieces;
use crate::{rewrite::*, share_rows, split_products::is_thick, tuning::Tuning};
use arrc_ir::*;
use rustc_hash::FxHashMap;

/// The rule for a statement that is in no nest.
pub fn outermost(
    builder: &mut Builder<Kernels>,
    function: &FunctionFacts,
    tuning: &Tuning,
    statement: Statement<Kernels>,
) -> Rewritten<Kernels> {
    let Expression::Map(map) = &statement.expression else {
        return Kept(statement.into());
    };
    let facts = Facts::of(function, &statement, map);
    let layout = Layout::of_map(builder.names, &facts, statement.key(), map);
    let mut distributor = Distributor {
        facts: &facts,
        tuning,
        accumulators: FxHashMap::default(),
    };
    for output in &map.outputs {
        if let Output::Accumulator(accumulator) = output {
            distributor.hold(*accumulator, *accumulator);
        }
    }
    Replaced(distributor.map(builder, &Nest::default(), map, &layout))
}

pub struct Distributor<'a> {
    pub facts: &'a Facts<'a>,
    tuning: &'a Tuning,
    /// For each root, the host's accumulator that the next launch will consume.
    pub accumulators: FxHashMap<Name, Name>,
}

impl Distributor<'_> {
    /// Evaluates the map at every point of the nest, and gives its results with the nest's dimensions in front.
    pub fn map(
        &mut self,
        builder: &mut Builder<Kernels>,
        outer: &Nest,
        map: &Map<Kernels>,
        layout: &Layout,
    ) -> Vec<Name> {
        let nest = outer.inside(map.index(), map.width());
        if !layout.is_parallel() {
            let mut nest = nest;
            for (statement, role) in map.body.statements.iter().zip(&layout.roles) {
                nest.add(self.facts, statement, matches!(role, Role::Sequential));
            }
            return self.outputs(builder, outer, nest, map);
        }
        let distributed = |this: &mut Self, builder: &mut Builder<Kernels>| {
            let mut nest = nest.clone();
            this.statements(builder, &mut nest, &map.body, layout);
            this.outputs(builder, outer, nest, map)
        };
        if layout.is_perfect(builder.names, map) {
            return distributed(self, builder);
        }
        let condition = self.prefers_outer(builder, &nest, map, layout);
        let before = self.accumulators.clone();
        let pieces = (outer.space.is_empty())
            .then(|| in_pieces(builder.names, self.facts, self.tuning, &map.body))
            .flatten();
        let then = builder.block(Vec::new(), |builder| {
            let mut nest = nest.clone();
            match &pieces {
                Some(pieces) => self.statements(builder, &mut nest, &map.body, pieces),
                None => (map.body.statements.iter())
                    .for_each(|statement| nest.add(self.facts, statement, true)),
            }
            atoms(&self.outputs(builder, outer, nest, map))
        });
        self.accumulators = before;
        let otherwise = builder.block(Vec::new(), |builder| atoms(&distributed(self, builder)));
        let results = builder.bind_all(
            "version",
            builder.types_of(&then.results),
            Expression::If {
                condition,
                then,
                otherwise,
            },
        );
        for (output, _, given) in map.shares() {
            if let Output::Accumulator(accumulator) = output {
                self.hold(*accumulator, results[given.start]);
            }
        }
        results
    }

    /// Distributes the nest over a block, leaving the last run of sequential statements pending.
    pub fn statements(
        &mut self,
        builder: &mut Builder<Kernels>,
        nest: &mut Nest,
        block: &Block<Kernels>,
        layout: &Layout,
    ) {
        for (position, (statement, role)) in block.statements.iter().zip(&layout.roles).enumerate()
        {
            match role {
                Role::Invariant => {
                    rewrite_statement(builder, statement.clone(), &mut |builder, statement| {
                        outermost(builder, self.facts.function, self.tuning, statement)
                    });
                }
                Role::Recomputed => nest.add(self.facts, statement, false),
                Role::Sequential => nest.add(self.facts, statement, true),
                Role::Leading => {
                    self.flush(builder, nest, |name| layout.is_needed_from(name, position));
                    nest.add(self.facts, statement, true);
                }
                Role::Parallel(layouts) => {
                    self.flush(builder, nest, |name| layout.is_needed_from(name, position));
                    let around = std::mem::replace(&mut builder.origin, statement.origin);
                    let arrays = self.parallel(
                        builder,
                        &nest.guarded(&statement.guards),
                        statement,
                        layouts,
                    );
                    builder.origin = around;
                    self.expand(builder.names, nest, &statement.names, &arrays);
                }
            }
        }
    }

    /// Hands the results of a map's body, whose statements are in `nest`, to its outputs.
    fn outputs(
        &mut self,
        builder: &mut Builder<Kernels>,
        outer: &Nest,
        mut nest: Nest,
        map: &Map<Kernels>,
    ) -> Vec<Name> {
        if only_collects(map) {
            return self.fresh_arrays(builder, &mut nest, &map.body.results);
        }
        // Rows that earlier launches made stay out of this one, in which a thread would copy each whole.
        let (mut outputs, mut results, mut rows) = (Vec::new(), Vec::new(), FxHashMap::default());
        for (output, taken, _) in map.shares() {
            let (mut output, values) = (
                renamed_output(builder.names, output),
                &map.body.results[taken.clone()],
            );
            match &mut output {
                Output::Accumulator(_) => continue,
                Output::Collect
                    if nest.pending.is_empty() && builder.names.type_of(values[0]).is_array() =>
                {
                    rows.insert(taken.start, self.fresh_arrays(builder, &mut nest, values));
                    continue;
                }
                // One histogram for each point of the outer nest is one histogram with more dimensions.
                Output::Write(target) if !outer.space.is_empty() => {
                    target.arrays =
                        self.fresh_arrays(builder, &mut outer.guarded(&[]), &atoms(&target.arrays));
                    target.rank += outer.space.len();
                    results.extend(atoms(&outer.indices));
                }
                _ => {}
            }
            outputs.push(output);
            results.extend(values);
        }
        let mut launched = self
            .launch(builder, &mut nest, outputs, results)
            .into_iter();
        let mut arrays = Vec::new();
        for (output, taken, given) in map.shares() {
            match output {
                Output::Accumulator(_) => arrays.extend(self.held(map.body.results[taken.start])),
                Output::Collect if rows.contains_key(&taken.start) => {
                    arrays.extend(&rows[&taken.start])
                }
                _ => arrays.extend(launched.by_ref().take(given.len())),
            }
        }
        arrays
    }

    /// Whether to run the body sequentially in each thread. An empty nest always does, so the distributed
    /// version may evaluate on the host what every point would have evaluated.
    fn prefers_outer(
        &self,
        builder: &mut Builder<Kernels>,
        nest: &Nest,
        map: &Map<Kernels>,
        layout: &Layout,
    ) -> Atom {
        let (points, body) = (product(builder, &nest.space), &map.body);
        let empty = builder.binary(Operator::LessEqual, points, 0);
        let mut enough =
            builder.binary(Operator::LessEqual, self.tuning.saturating_threads, points);
        let Some(width) = layout.inner_width(builder, self.facts, body, usize::MAX) else {
            return builder.binary(Operator::Or, empty, enough);
        };
        // Two inner levels may be a matrix product, which can be tiled only once it is distributed.
        if let Some(inner) = layout.deep_maps(body)
            && let Some(next) = layout.inner_width(builder, self.facts, body, 1)
        {
            let stored = builder.binary(Operator::Multiply, points, next);
            let mut stays = builder.binary(Operator::Less, MOST_STORED_POINTS, stored);
            if inner == Deep::Combining {
                let columns = builder.binary(Operator::Max, next, 1);
                let terms = builder.binary(Operator::Quotient, width, columns);
                let is_thick = is_thick(builder, self.tuning, [points, next, terms]);
                let is_thin = builder.unary(Operator::Not, is_thick);
                stays = builder.binary(Operator::Or, stays, is_thin);
            }
            enough = builder.binary(Operator::And, enough, stays);
        }
        if self.tuning.for_gpu() && share_rows::shared_widths(builder.names, map).is_some() {
            let rows = builder.binary(
                Operator::LessEqual,
                self.tuning.threshold(share_rows::FEWEST_ROWS),
                points,
            );
            let wide = builder.binary(
                Operator::LessEqual,
                self.tuning.threshold(share_rows::NARROWEST),
                width,
            );
            let by_workgroups = builder.binary(Operator::And, rows, wide);
            enough = builder.binary(Operator::Or, enough, by_workgroups);
        }
        let narrow = builder.binary(Operator::LessEqual, width, self.tuning.sequential_width);
        let either = builder.binary(Operator::Or, enough, narrow);
        builder.binary(Operator::Or, empty, either)
    }

    /// Notes that the host's accumulator for one of the original program is now `current`.
    pub fn hold(&mut self, original: Name, current: Name) {
        self.accumulators.extend(
            self.facts
                .root_of(original.into())
                .map(|root| (root, current)),
        );
    }

    /// The host's accumulator for a value in a nest, if that is an accumulator.
    pub fn held(&self, value: Atom) -> Option<Name> {
        self.accumulators.get(&self.facts.root_of(value)?).copied()
    }
}
