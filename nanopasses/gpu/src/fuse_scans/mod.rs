//! Fuses a scan into the maps that read it, so that its prefixes are never stored.
//!
//! ```text
//! let ys = map i < n scan (+) do xs[i]        let totals = map c < chunks do sum xs[chunk(c)]
//! map i < n do f(ys[i])                  =>   let carries = map c < chunks scan (+) do totals[c]
//!                                             map c < chunks do
//!                                               loop y = carries[c - 1] for i in chunk(c) do
//!                                                 y += xs[i]; out[i] = f(y)
//! ```
//!
//! A parallel scan goes over its input twice anyway. Here the second time also runs what follows, which may be
//! another scan, a reduction or a scatter. The last prefix, which `filter` and its like need beforehand, is the
//! last carry. This file finds such chains of maps, and [`sweep`] writes their code.

mod sweep;

use crate::{rewrite::*, tuning::Tuning};
use arrc_ir::{
    query::{Aliases, Scopes, Shapes, for_each_own_use},
    *,
};
use rustc_hash::{FxHashMap, FxHashSet};
use sweep::Sweeps;

/// Each scan of a chain runs those before it again.
const LONGEST_CHAIN: usize = 4;
/// How many statements after a scan are searched, which keeps the pass linear.
const WINDOW: usize = 128;

/// With no tuning, the chunks are for the processor.
pub struct FuseScans(pub Option<Tuning>);

impl Pass for FuseScans {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "fuse-scans";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        for position in 0..program.functions.len() {
            let function = &program.functions[position];
            if function
                .body
                .any(&mut |statement| statement.expression.as_map().is_some_and(scans))
            {
                let finder = Finder::new(&program, function);
                let builder = &mut Builder::new(&mut program.names, Origin::default());
                self.block(builder, &finder, &mut program.functions[position].body);
            }
        }
        Ok(program)
    }
}

impl FuseScans {
    fn block(&self, builder: &mut Builder<Core>, finder: &Finder, block: &mut Block<Core>) {
        let mut chains = finder.chains(builder.names, block).into_iter().peekable();
        // For each scanned array that was fused away, the carries and the position of the last.
        let mut totals: FxHashMap<Name, (Name, Atom)> = FxHashMap::default();
        let mut open: Option<Sweeps> = None;
        builder.enter();
        for (position, mut statement) in std::mem::take(&mut block.statements)
            .into_iter()
            .enumerate()
        {
            builder.origin = statement.origin;
            if finder
                .scopes
                .free_in_statement(&statement)
                .iter()
                .any(|name| totals.contains_key(name))
            {
                finder.read_totals(builder.names, &mut statement, &totals);
            }
            match (&mut statement.expression, chains.peek()) {
                (Expression::Map(map), Some(chain)) if chain.members.contains(&position) => {
                    let width = map.width();
                    let sweeps =
                        open.get_or_insert_with(|| Sweeps::new(builder, self.0.as_ref(), width));
                    totals.extend(sweeps.add(builder, &statement.names, map, &statement.guards));
                    if let Some(chain) =
                        chains.next_if(|chain| chain.members.last() == Some(&position))
                    {
                        open.take()
                            .into_iter()
                            .for_each(|sweeps| sweeps.finish(builder, &chain.kept));
                    }
                    continue;
                }
                (
                    Expression::If {
                        then, otherwise, ..
                    },
                    _,
                ) => [then, otherwise]
                    .into_iter()
                    .for_each(|inner| self.block(builder, finder, inner)),
                (Expression::Loop { body, .. } | Expression::WithAccumulators { body, .. }, _) => {
                    self.block(builder, finder, body)
                }
                _ => {}
            }
            builder.push(statement);
        }
        block.statements = builder.leave(Vec::new(), Vec::new()).statements;
    }
}

fn scans(map: &Map<Core>) -> bool {
    map.outputs
        .iter()
        .any(|output| matches!(output, Output::Scan(_)))
}

/// Whether a map can be run again, and later ones can read its results element by element.
fn streams(map: &Map<Core>) -> bool {
    map.outputs
        .iter()
        .all(|output| matches!(output, Output::Collect | Output::Scan(_)))
}

/// The statement's map, if it works on scalars without loops. A histogram has better kernels of its own.
fn flat_map<'a>(names: &Names, statement: &'a Statement<Core>) -> Option<&'a Map<Core>> {
    let map = statement.expression.as_map()?;
    let fits = |output: &Output<Core>| {
        !matches!(
            output,
            Output::Accumulator(_)
                | Output::Write(Target {
                    combine: Some(_),
                    ..
                })
        )
    };
    let is_flat = statement
        .expression
        .blocks()
        .into_iter()
        .all(|block| !has_loops(block) && !allocates(names, block));
    let scalars = map
        .body
        .results
        .iter()
        .all(|result| names.type_of(*result).is_scalar());
    (is_flat && scalars && map.outputs.iter().all(fits)).then_some(map)
}

/// Maps of one width, each of which reads earlier ones at its own index.
struct Chain {
    /// Their positions in the block.
    members: Vec<usize>,
    /// The arrays that later code needs after all.
    kept: FxHashSet<Name>,
}

struct Finder {
    scopes: Scopes,
    aliases: Aliases,
    shapes: Shapes,
    /// Each variable that is one less than another, with that other.
    successors: FxHashMap<Name, Atom>,
    /// The scanned arrays whose last element does not depend on the order of combining.
    exact: FxHashSet<Name>,
}

impl Finder {
    fn new(program: &Program<Core>, function: &Function<Core>) -> Self {
        let (names, mut successors, mut exact) =
            (&program.names, FxHashMap::default(), FxHashSet::default());
        function
            .body
            .for_each_statement(&mut |statement| match &statement.expression {
                Expression::Scalar(operator, operands) => {
                    if let (Operator::Subtract, Some(1)) | (Operator::Add, Some(-1)) =
                        (operator, operands[operands.len() - 1].integer())
                    {
                        successors.insert(statement.key(), operands[0]);
                    }
                }
                Expression::Map(map) => {
                    for (_, _, given) in map
                        .shares()
                        .filter(|(output, ..)| matches!(output, Output::Scan(_)))
                    {
                        if !statement.names[given.clone()]
                            .iter()
                            .any(|array| names.ty(*array).element().is_float())
                        {
                            exact.extend(&statement.names[given]);
                        }
                    }
                }
                _ => {}
            });
        let (scopes, shapes) = (
            Scopes::of(names, &function.body),
            Shapes::of(names, &function.body),
        );
        Self {
            scopes,
            aliases: Aliases::of(program, function),
            shapes,
            successors,
            exact,
        }
    }

    /// The chains of a block, in order. They do not overlap.
    fn chains(&self, names: &Names, block: &Block<Core>) -> Vec<Chain> {
        let mut chains: Vec<Chain> = Vec::new();
        for first in 0..block.statements.len() {
            if chains
                .last()
                .is_none_or(|chain| chain.members.iter().all(|member| *member < first))
            {
                chains.extend(
                    self.members(names, &block.statements, first)
                        .map(|members| Chain {
                            members,
                            kept: FxHashSet::default(),
                        }),
                );
            }
        }
        let mut owners: FxHashMap<Name, usize> = FxHashMap::default();
        for (number, chain) in chains.iter().enumerate() {
            owners.extend(
                chain
                    .members
                    .iter()
                    .flat_map(|member| &block.statements[*member].names)
                    .map(|name| (*name, number)),
            );
        }
        for (position, statement) in block.statements.iter().enumerate() {
            for name in self.scopes.free_in_statement(statement) {
                if let Some(chain) = owners.get(name).map(|number| &mut chains[*number])
                    && !chain.members.contains(&position)
                    && !self.only_reads(names, statement, *name, None)
                {
                    chain.kept.insert(*name);
                }
            }
        }
        for name in block.results.iter().filter_map(|result| result.name()) {
            owners
                .get(&name)
                .into_iter()
                .for_each(|number| chains[*number].kept.extend([name]));
        }
        chains
    }

    /// The chain that starts at `first`, if a scan stands there and anything can join it.
    fn members(
        &self,
        names: &Names,
        statements: &[Statement<Core>],
        first: usize,
    ) -> Option<Vec<usize>> {
        let width = flat_map(names, &statements[first])
            .filter(|map| scans(map) && streams(map))?
            .width();
        let (mut members, mut arrays) = (vec![first], statements[first].names.clone());
        for (position, statement) in statements.iter().enumerate().skip(first + 1).take(WINDOW) {
            let used = || {
                self.scopes
                    .free_in_statement(statement)
                    .iter()
                    .filter(|name| arrays.contains(name))
            };
            if used().all(|array| self.only_reads(names, statement, *array, None)) {
                continue;
            }
            let follows = |map: &&Map<Core>| {
                self.shapes.same_size(map.width(), width)
                    && used()
                        .all(|array| self.only_reads(names, statement, *array, Some(map.index())))
                    && members
                        .iter()
                        .all(|member| self.can_wait(&statements[*member], statement))
            };
            let Some(map) = flat_map(names, statement).filter(follows) else {
                break;
            };
            members.push(position);
            arrays.extend(&statement.names);
            if !streams(map) || members.len() == LONGEST_CHAIN {
                break;
            }
        }
        // A scan in the last map would have it run twice, which only one that streams can.
        members.pop_if(|last| {
            statements[*last]
                .expression
                .as_map()
                .is_some_and(|map| scans(map) && !streams(map))
        });
        (members.len() > 1).then_some(members)
    }

    /// Whether all that `earlier` reads is intact until `later` has run.
    fn can_wait(&self, earlier: &Statement<Core>, later: &Statement<Core>) -> bool {
        self.aliases
            .span(earlier.key())
            .zip(self.aliases.span(later.key()))
            .is_some_and(|(from, to)| {
                !self
                    .scopes
                    .free_in_statement(earlier)
                    .iter()
                    .any(|name| self.aliases.is_consumed_during(*name, from.end..to.end))
            })
    }

    /// The array, if the statement reads the last element of an exact scan.
    fn total_of(&self, names: &Names, statement: &Statement<Core>) -> Option<Name> {
        let Expression::Index { array, slice } = &statement.expression else {
            return None;
        };
        let [Dimension::At(at)] = slice[..] else {
            return None;
        };
        let next = at
            .integer()
            .map(|at| Atom::from((at as i64).wrapping_add(1)))
            .or_else(|| self.successors.get(&at.name()?).copied())?;
        (self.exact.contains(array) && self.shapes.same_size(next, names.shape(*array)[0]))
            .then_some(*array)
    }

    /// Whether the statement uses nothing of the array but its total, and the element at `index`.
    fn only_reads(
        &self,
        names: &Names,
        statement: &Statement<Core>,
        array: Name,
        index: Option<Name>,
    ) -> bool {
        let own = index.map(|index| Expression::Index {
            array,
            slice: vec![Dimension::At(index.into())],
        });
        !statement.any(&mut |inner| {
            let mut uses = inner
                .expression
                .blocks()
                .iter()
                .any(|block| block.results.contains(&array.into()));
            for_each_own_use(names, inner, &mut |name| uses |= name == array);
            uses && own.as_ref() != Some(&inner.expression) && self.total_of(names, inner).is_none()
        })
    }

    /// Makes the statement read each total from the carries.
    fn read_totals(
        &self,
        names: &Names,
        statement: &mut Statement<Core>,
        totals: &FxHashMap<Name, (Name, Atom)>,
    ) {
        let redirect = &mut |read: &mut Statement<Core>| {
            if let Some((carries, last)) = self
                .total_of(names, read)
                .and_then(|array| totals.get(&array))
            {
                read.expression = Expression::Index {
                    array: *carries,
                    slice: vec![Dimension::At(*last)],
                };
            }
        };
        redirect(statement);
        statement
            .expression
            .blocks_mut()
            .into_iter()
            .for_each(|block| block.for_each_statement_mut(redirect));
    }
}
