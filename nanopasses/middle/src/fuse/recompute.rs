//! Computes an element where it is read, so that its array is never built. This fuses through
//! transpositions, reversals, shifts, reshapes and concatenations, where two maps have no index in common.
//!
//! ```text
//! let ys = map i < n { yield f(i) } collect
//! let zs = map j < m { yield ys[j + 1] } collect    =>    let zs = map j < m { yield f(j + 1) } collect
//! ```
//!
//! An element may be computed more than once only if that costs next to nothing.

use crate::reads::{Read, Reads, only_collects};
use crate::simplify::is_cheap;
use arrc_ir::query::{Aliases, Scopes};
use arrc_ir::*;
use rustc_hash::FxHashMap;

/// The most operations, and the most places, for which recomputing beats storing.
const CHEAP: usize = 3;

/// The work of one element.
#[derive(Default)]
struct Cost {
    reads: usize,
    /// Operations on anything but indices.
    operations: usize,
    is_expensive: bool,
}

/// The cost of an element of a nest of collecting maps of this depth, if it has no other maps.
fn cost<L: Language>(names: &Names, map: &Map<L>, depth: usize) -> Option<Cost> {
    if !only_collects(map) {
        return None;
    }
    let mut total = Cost::default();
    if depth > 1 {
        let [others @ .., Statement { expression: Expression::Map(inner), names: rows, .. }] = &map.body.statements[..]
        else {
            return None;
        };
        if !map.body.results.iter().all(|result| result.name().is_some_and(|row| rows.contains(&row))) {
            return None;
        }
        total = cost(names, inner, depth - 1)?;
        // These ran once for a row, and will run for each element.
        let mut outer = Cost::default();
        others.iter().try_for_each(|statement| outer.add(names, statement))?;
        if outer.is_expensive || outer.operations > CHEAP {
            return None;
        }
        (total.reads, total.operations) = (total.reads + outer.reads, total.operations + outer.operations);
    } else {
        map.body.statements.iter().try_for_each(|statement| total.add(names, statement))?;
    }
    Some(total)
}

impl Cost {
    fn add<L: Language>(&mut self, names: &Names, statement: &Statement<L>) -> Option<()> {
        let ty = names.ty(statement.key());
        match &statement.expression {
            _ if statement.names.iter().any(|&name| names.ty(name).is_array()) => return None,
            Expression::Atom(_) => {}
            Expression::Index { .. } => self.reads += 1,
            Expression::Scalar(Operator::Add | Operator::Subtract, _) if *ty == Type::SIZE && self.reads == 0 => {}
            Expression::Scalar(operator, _) => {
                (self.operations, self.is_expensive) = (self.operations + 1, self.is_expensive || !is_cheap(*operator))
            }
            Expression::Check { .. } => self.is_expensive = true,
            Expression::If { then, otherwise, .. } => {
                self.is_expensive = true;
                then.statements.iter().chain(&otherwise.statements).try_for_each(|inner| self.add(names, inner))?;
            }
            Expression::Loop { body, .. } => {
                self.is_expensive = true;
                body.statements.iter().try_for_each(|inner| self.add(names, inner))?;
            }
            _ => return None,
        }
        Some(())
    }
}

/// Where the elements of an array come from.
enum Source<L: Language> {
    /// A nest of maps, and the array's position among its results.
    Nest(Statement<L>, usize),
    /// The one result of a nest, in another shape, under these guards.
    Reshaped(Statement<L>, Vec<Name>),
    Joined(Vec<Name>, Vec<Name>),
}

struct Planner<'a, L: Language> {
    names: &'a Names,
    reads: Reads,
    scopes: Scopes,
    aliases: Aliases,
    /// The operands of each sum and difference.
    terms: FxHashMap<Name, &'a [Atom]>,
    chosen: FxHashMap<Name, Source<L>>,
}

impl<L: Language> Planner<'_, L> {
    /// Plans for the arrays of a block that lies under `depth` levels.
    fn block(&mut self, block: &Block<L>, depth: usize) {
        let mut maps = FxHashMap::default();
        for statement in &block.statements {
            let (key, guards) = (statement.key(), || statement.guards.clone());
            match &statement.expression {
                Expression::Map(_) => {
                    maps.insert(key, statement);
                    if self.is_worthwhile(statement, &statement.names, self.cost(statement), depth) {
                        let sources = statement
                            .names
                            .iter()
                            .enumerate()
                            .map(|(position, &array)| (array, Source::Nest(statement.clone(), position)));
                        self.chosen.extend(sources);
                    }
                }
                Expression::Reshape(array) if self.reads.has_one_use(*array) => {
                    let dividing = |nest| self.cost(nest).map(|cost| Cost { is_expensive: true, ..cost });
                    if let Some(&nest) = maps.get(array).filter(|nest| nest.names.len() == 1)
                        && self.is_worthwhile(nest, &[key], dividing(nest), depth)
                    {
                        self.chosen.insert(key, Source::Reshaped(nest.clone(), guards()));
                    }
                }
                Expression::Concat(parts) if (1..=CHEAP).contains(&parts.len()) => {
                    let branching = Cost { is_expensive: true, ..Cost::default() };
                    if self.is_worthwhile(statement, &[key], Some(branching), depth) {
                        self.chosen.insert(key, Source::Joined(parts.clone(), guards()));
                    }
                }
                _ => {}
            }
            for (position, inner) in statement.expression.blocks().into_iter().enumerate() {
                let runs_once = matches!(
                    (&statement.expression, position),
                    (Expression::If { .. }, _) | (Expression::WithAccumulators { .. }, 0)
                );
                self.block(inner, depth + usize::from(!runs_once));
            }
        }
    }

    fn cost(&self, nest: &Statement<L>) -> Option<Cost> {
        let rank = self.names.ty(nest.key()).rank();
        cost(self.names, nest.expression.as_map()?, rank)
            .filter(|_| nest.names.iter().all(|&array| self.names.ty(array).rank() == rank))
    }

    /// Whether to move the work of a statement to the reads of these arrays.
    fn is_worthwhile(&self, statement: &Statement<L>, arrays: &[Name], cost: Option<Cost>, depth: usize) -> bool {
        let sites = arrays.iter().map(|&array| self.reads.of(array)).collect::<Option<Vec<_>>>();
        let sites: Vec<&Read> = sites.into_iter().flatten().flatten().collect();
        let last = sites.iter().filter_map(|site| self.aliases.span(site.key)).map(|span| span.end).max();
        let (Some(cost), Some(span), Some(last)) = (cost, self.aliases.span(statement.key()), last) else {
            return false;
        };
        // The cost of a map that reads a chosen array is about to change.
        let is_unsettled =
            |&name: &Name| self.chosen.contains_key(&name) || self.aliases.is_consumed_during(name, span.end..last);
        let is_light = !cost.is_expensive && cost.reads <= 1;
        let in_maps = sites.iter().all(|site| site.levels[depth..].iter().all(|level| level.is_map));
        let once_each = sites.iter().all(|site| self.reads_each_once(site, depth));
        let is_gain = is_light && cost.operations == 0
            || once_each && is_light && cost.operations <= CHEAP && sites.len() <= CHEAP
            || once_each && in_maps && sites.len() == 1;
        is_gain && !self.scopes.free_in_statement(statement).iter().any(is_unsettled)
    }

    /// Whether each level between the array and the read moves an index of its own.
    fn reads_each_once(&self, site: &Read, depth: usize) -> bool {
        let mut unclaimed: Vec<Atom> = site.indices.clone();
        site.levels[depth..].iter().all(|level| {
            let follows = |at: &Atom, index: Name| {
                *at == index.into()
                    || at.name().and_then(|at| self.terms.get(&at)).is_some_and(|terms| terms.contains(&index.into()))
            };
            level
                .index
                .and_then(|index| unclaimed.iter().position(|at| follows(at, index)))
                .map(|dimension| unclaimed.remove(dimension))
                .is_some()
        })
    }
}

impl<L: Language> Source<L> {
    /// Computes an element of `array`.
    fn element(&self, builder: &mut Builder<L>, array: Name, indices: &[Atom]) -> Option<Atom> {
        let known = &mut Substitution::default();
        match self {
            Self::Nest(nest, position) => element(builder, nest, *position, indices, known),
            Self::Reshaped(nest, guards) => builder.guarded(guards, |builder| {
                let (from, to) = (builder.names.shape(array).to_vec(), builder.names.shape(nest.key()).to_vec());
                let mut flat = indices.iter().zip(from).fold(0.into(), |flat: Atom, (&index, size)| {
                    let rows = builder.binary(Operator::Multiply, flat, size);
                    builder.binary(Operator::Add, rows, index)
                });
                let mut indices = Vec::new();
                for &size in to[1..].iter().rev() {
                    indices.insert(0, builder.binary(Operator::Remainder, flat, size));
                    flat = builder.binary(Operator::Quotient, flat, size);
                }
                indices.insert(0, flat);
                element(builder, nest, 0, &indices, known)
            }),
            Self::Joined(parts, guards) => Some(builder.guarded(guards, |builder| joined(builder, parts, indices))),
        }
    }
}

fn joined<L: Language>(builder: &mut Builder<L>, parts: &[Name], indices: &[Atom]) -> Atom {
    let (first, length) = (parts[0], builder.names.shape(parts[0])[0]);
    if parts.len() == 1 {
        return builder.index(first, indices).into();
    }
    let is_first = builder.binary(Operator::Less, indices[0], length);
    let later = |builder: &mut Builder<L>| {
        let within = builder.binary(Operator::Subtract, indices[0], length);
        vec![joined(builder, &parts[1..], &[&[within], &indices[1..]].concat())]
    };
    builder.branch(is_first, |builder| vec![builder.index(first, indices).into()], later)[0].into()
}

/// Computes the element at `indices` of the result at `position` of a nest.
fn element<L: Language>(
    builder: &mut Builder<L>,
    statement: &Statement<L>,
    position: usize,
    indices: &[Atom],
    known: &mut Substitution,
) -> Option<Atom> {
    let map = statement.expression.as_map()?;
    known.insert(map.index(), indices[0]);
    let guards: Vec<Name> = statement.guards.iter().map(|&guard| known.name(guard)).collect();
    builder.guarded(&guards, |builder| {
        let (others, inner) = map.body.statements.split_at(map.body.statements.len() - usize::from(indices.len() > 1));
        for other in others {
            let copy = known.copy_statement(builder.names, other);
            builder.push(copy);
        }
        let result = map.body.results[position];
        let value = match inner.first() {
            Some(inner) => element(
                builder,
                inner,
                inner.names.iter().position(|&row| result == row.into())?,
                &indices[1..],
                known,
            )?,
            None => known.atom(result),
        };
        Some(builder.bind("element", builder.names.type_of(value), Expression::Atom(value)).into())
    })
}

/// Tells whether anything changed.
pub(super) fn recompute<L: Language>(program: &mut Program<L>, function: usize) -> bool {
    let (names, body) = (&program.names, &program.functions[function].body);
    let (mut terms, mut has_maps) = (FxHashMap::default(), false);
    body.for_each_statement(&mut |statement| match &statement.expression {
        Expression::Scalar(Operator::Add | Operator::Subtract, operands) => {
            terms.insert(statement.key(), &operands[..]);
        }
        other => has_maps |= matches!(other, Expression::Map(_)),
    });
    if !has_maps {
        return false;
    }
    let (reads, aliases) = (
        Reads::in_statements(names, &body.statements, &body.results),
        Aliases::of(program, &program.functions[function]),
    );
    let mut planner =
        Planner { names, reads, scopes: Scopes::of(names, body), aliases, terms, chosen: FxHashMap::default() };
    planner.block(body, 0);
    let Planner { chosen, reads, .. } = planner;
    let sites: FxHashMap<Name, (Name, &[Atom])> = chosen
        .keys()
        .flat_map(|&array| {
            reads.of(array).into_iter().flatten().map(move |site| (site.key, (array, &site.indices[..])))
        })
        .collect();
    program.functions[function].body.for_each_block_mut(&mut |block| {
        for mut statement in std::mem::take(&mut block.statements) {
            if let Some((array, indices)) = sites.get(&statement.key()) {
                let mut builder = Builder::new(&mut program.names, statement.origin);
                let value =
                    builder.guarded(&statement.guards, |builder| chosen[array].element(builder, *array, indices));
                if let Some(value) = value {
                    block.statements.extend(builder.finish());
                    statement.expression = Expression::Atom(value);
                }
            }
            block.statements.push(statement);
        }
    });
    !sites.is_empty()
}
