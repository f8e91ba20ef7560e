//! Flattens nests of maps into launches, by distributing each map over the statements of its body.
//!
//! ```text
//! map i < n do                          let s = launch i < n, j < m reduce (+) do xs[i, j]
//!   let s = map j < m reduce (+) do     launch i < n, j < m do
//!             xs[i, j]            =>      xs[i, j] / s[i]
//!   map j < m do xs[i, j] / s
//! ```
//!
//! Whether that pays depends on sizes, so unless the nest is perfect the program keeps both versions and
//! chooses as it runs: one launch whose threads run the body sequentially, or the distributed launches.
//!
//! [`layout`] decides what becomes of each statement, [`nest`] builds launches, and [`interchange`] moves
//! loops, branches and accumulators out of a nest.

mod interchange;
mod layout;
mod nest;

use crate::{rewrite::*, share_rows, tuning::Tuning};
use arrc_ir::{
    query::{Aliases, Scopes},
    *,
};
use layout::{Facts, Layout, Role};
use nest::Nest;
use rustc_hash::FxHashMap;

/// Distribution stores a value for each point of a nest. Past this many points it would not fit.
const MOST_POINTS: i64 = 1 << 24;

pub struct Distribute(pub Tuning);

impl Pass for Distribute {
    type From = Program<Core>;
    type To = Program<Kernels>;
    const NAME: &'static str = "distribute";

    fn run(&self, program: Self::From) -> Result<Self::To, PassError> {
        let mut program = program.translate::<Kernels>()?;
        for position in 0..program.functions.len() {
            let aliases = Aliases::of(&program, &program.functions[position]);
            let body = &mut program.functions[position].body;
            let scopes = Scopes::of(&program.names, body);
            let rule = &mut |builder: &mut Builder<Kernels>, statement| {
                outermost(builder, &scopes, &aliases, &self.0, statement)
            };
            rewrite_block(&mut Builder::new(&mut program.names, Origin::default()), body, rule);
        }
        Ok(program)
    }
}

/// The rule for a statement that is in no nest.
fn outermost(
    builder: &mut Builder<Kernels>,
    scopes: &Scopes,
    aliases: &Aliases,
    tuning: &Tuning,
    statement: Statement<Kernels>,
) -> Rewritten<Kernels> {
    let (Expression::Map(map), Some(span)) = (&statement.expression, aliases.span(statement.key())) else {
        return Err(statement.into());
    };
    let facts = Facts { scopes, aliases, span };
    let layout = Layout::of_map(builder.names, &facts, map);
    let mut distributor = Distributor { facts: &facts, tuning, accumulators: FxHashMap::default() };
    for output in &map.outputs {
        if let Output::Accumulator(accumulator) = output {
            distributor.hold(builder.names, *accumulator);
        }
    }
    Ok(distributor.map(builder, &Nest::default(), map, &layout))
}

struct Distributor<'a> {
    facts: &'a Facts<'a>,
    tuning: &'a Tuning,
    /// For each root, the host's accumulator that the next launch will consume.
    accumulators: FxHashMap<Name, Name>,
}

impl Distributor<'_> {
    /// Evaluates the map at every point of the nest, and gives its results with the nest's dimensions in front.
    fn map(&mut self, builder: &mut Builder<Kernels>, outer: &Nest, map: &Map<Kernels>, layout: &Layout) -> Vec<Name> {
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
        let then = builder.block(Vec::new(), |builder| {
            let mut nest = nest.clone();
            map.body.statements.iter().for_each(|statement| nest.add(self.facts, statement, true));
            atoms(&self.outputs(builder, outer, nest, map))
        });
        self.accumulators = before;
        let otherwise = builder.block(Vec::new(), |builder| atoms(&distributed(self, builder)));
        let results =
            builder.bind_all("version", builder.types_of(&then.results), Expression::If { condition, then, otherwise });
        results.iter().for_each(|result| self.hold(builder.names, *result));
        results
    }

    /// Distributes the nest over a block, leaving the last run of sequential statements pending.
    fn statements(&mut self, builder: &mut Builder<Kernels>, nest: &mut Nest, block: &Block<Kernels>, layout: &Layout) {
        for (position, (statement, role)) in block.statements.iter().zip(&layout.roles).enumerate() {
            match role {
                Role::Invariant => {
                    let Facts { scopes, aliases, .. } = self.facts;
                    rewrite_statement(builder, statement.clone(), &mut |builder, statement| {
                        outermost(builder, scopes, aliases, self.tuning, statement)
                    });
                }
                Role::Recomputed => nest.add(self.facts, statement, false),
                Role::Sequential => nest.add(self.facts, statement, true),
                Role::Parallel(layouts) => {
                    self.flush(builder, nest, |name| layout.is_needed_from(name, position));
                    let around = std::mem::replace(&mut builder.origin, statement.origin);
                    let arrays = self.parallel(builder, &nest.guarded(&statement.guards), statement, layouts);
                    builder.origin = around;
                    let fresh = matches!(statement.expression, Expression::Map(_));
                    self.expand(builder.names, nest, &statement.names, &arrays, fresh);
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
        if layout::only_collects(map) {
            return self.fresh_arrays(builder, &mut nest, &map.body.results);
        }
        let (mut outputs, mut results) = (Vec::new(), Vec::new());
        for (output, taken, _) in map.shares() {
            let mut output = renamed_output(builder.names, output);
            match &mut output {
                Output::Accumulator(_) => continue,
                // One histogram for each point of the outer nest is one histogram with more dimensions.
                Output::Write(target) if !outer.space.is_empty() => {
                    target.arrays = self.fresh_arrays(builder, &mut outer.guarded(&[]), &atoms(&target.arrays));
                    target.rank += outer.space.len();
                    results.extend(atoms(&outer.indices));
                }
                _ => {}
            }
            outputs.push(output);
            results.extend(&map.body.results[taken]);
        }
        let mut launched = self.launch(builder, &mut nest, outputs, results).into_iter();
        let mut arrays = Vec::new();
        for (output, taken, given) in map.shares() {
            match output {
                Output::Accumulator(_) => arrays.extend(self.held(builder.names, map.body.results[taken.start])),
                _ => arrays.extend(launched.by_ref().take(given.len())),
            }
        }
        arrays
    }

    /// Whether to run the body sequentially in each thread. An empty nest always does, so the distributed
    /// version may evaluate on the host what every point would have evaluated.
    fn prefers_outer(&self, builder: &mut Builder<Kernels>, nest: &Nest, map: &Map<Kernels>, layout: &Layout) -> Atom {
        let (points, body) = (product(builder, &nest.space), &map.body);
        let empty = builder.binary(Operator::LessEqual, points, 0);
        let mut enough = builder.binary(Operator::LessEqual, self.tuning.saturating_threads, points);
        let Some(width) = layout.inner_width(builder, body, usize::MAX) else {
            return builder.binary(Operator::Or, empty, enough);
        };
        // Two inner levels may be a matrix product, which can be tiled only once it is distributed.
        if let Some(next) = layout.is_deep(body).then(|| layout.inner_width(builder, body, 1)).flatten() {
            let stored = builder.binary(Operator::Multiply, points, next);
            let too_many = builder.binary(Operator::Less, MOST_POINTS, stored);
            enough = builder.binary(Operator::And, enough, too_many);
        }
        if self.tuning.for_gpu() && share_rows::shared_widths(builder.names, map).is_some() {
            let rows = builder.binary(Operator::LessEqual, self.tuning.threshold(share_rows::FEWEST_ROWS), points);
            let wide = builder.binary(Operator::LessEqual, self.tuning.threshold(share_rows::NARROWEST), width);
            let by_workgroups = builder.binary(Operator::And, rows, wide);
            enough = builder.binary(Operator::Or, enough, by_workgroups);
        }
        let narrow = builder.binary(Operator::LessEqual, width, self.tuning.sequential_width);
        let either = builder.binary(Operator::Or, enough, narrow);
        builder.binary(Operator::Or, empty, either)
    }

    /// Notes that `name`, if it is an accumulator, is the host's current one for its root.
    fn hold(&mut self, names: &Names, name: Name) {
        if let Some(accumulator) = names.ty(name).accumulator() {
            self.accumulators.insert(accumulator.root, name);
        }
    }

    /// The host's accumulator for one in a nest.
    fn held(&self, names: &Names, value: Atom) -> Option<Name> {
        self.accumulators.get(&names.ty(value.name()?).accumulator()?.root).copied()
    }
}
