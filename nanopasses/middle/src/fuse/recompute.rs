//! Computes an element where it is read, so that its array is never built. This fuses through
//! transpositions, reversals, shifts, reshapes and concatenations, where two maps have no index in common.
//!
//! ```text
//! let ys = map i < n { yield f(i) } collect
//! let zs = map j < m { yield ys[j + 1] } collect    =>    let zs = map j < m { yield f(j + 1) } collect
//! ```
//!
//! An element may be computed more than once only if that costs next to nothing, or if only a few elements
//! are read at all.

use super::source::Source;
use crate::reads::{Read, Reads, only_collects};
use crate::simplify::is_cheap;
use arrc_ir::query::{Aliases, Scopes};
use arrc_ir::*;
use rustc_hash::FxHashMap;

/// The most operations, and the most places, for which recomputing beats storing.
const CHEAP: usize = 3;
/// The most reads of an array, outside any loop that it is not in itself, that count as a few.
const FEW: usize = 8;
/// The most statements that computing those few elements may take in all.
const BUDGET: usize = 160;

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
        let [
            others @ ..,
            Statement {
                expression: Expression::Map(inner),
                names: rows,
                ..
            },
        ] = &map.body.statements[..]
        else {
            return None;
        };
        if !map
            .body
            .results
            .iter()
            .all(|result| result.name().is_some_and(|row| rows.contains(&row)))
        {
            return None;
        }
        total = cost(names, inner, depth - 1)?;
        // These ran once for a row, and will run for each element.
        let mut outer = Cost::default();
        others
            .iter()
            .try_for_each(|statement| outer.add(names, statement))?;
        if outer.is_expensive || outer.operations > CHEAP {
            return None;
        }
        (total.reads, total.operations) = (
            total.reads + outer.reads,
            total.operations + outer.operations,
        );
    } else {
        map.body
            .statements
            .iter()
            .try_for_each(|statement| total.add(names, statement))?;
    }
    Some(total)
}

impl Cost {
    fn add<L: Language>(&mut self, names: &Names, statement: &Statement<L>) -> Option<()> {
        let ty = names.ty(statement.key());
        match &statement.expression {
            _ if statement
                .names
                .iter()
                .any(|&name| names.ty(name).is_array()) =>
            {
                return None;
            }
            Expression::Atom(_) => {}
            Expression::Index { .. } => self.reads += 1,
            Expression::Scalar(Operator::Add | Operator::Subtract, _)
                if *ty == Type::SIZE && self.reads == 0 => {}
            Expression::Scalar(operator, _) => {
                (self.operations, self.is_expensive) = (
                    self.operations + 1,
                    self.is_expensive || !is_cheap(*operator),
                )
            }
            Expression::Check { .. } => self.is_expensive = true,
            Expression::If {
                then, otherwise, ..
            } => {
                self.is_expensive = true;
                then.statements
                    .iter()
                    .chain(&otherwise.statements)
                    .try_for_each(|inner| self.add(names, inner))?;
            }
            Expression::Loop { body, .. } => {
                self.is_expensive = true;
                body.statements
                    .iter()
                    .try_for_each(|inner| self.add(names, inner))?;
            }
            _ => return None,
        }
        Some(())
    }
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
        let (mut maps, mut copies) = (FxHashMap::default(), FxHashMap::default());
        for statement in &block.statements {
            let (key, guards) = (statement.key(), || statement.guards.clone());
            match &statement.expression {
                Expression::Map(_) => {
                    maps.insert(key, statement);
                    if self.is_worthwhile(statement, &statement.names, self.cost(statement), depth)
                    {
                        let sources =
                            statement
                                .names
                                .iter()
                                .enumerate()
                                .map(|(position, &array)| {
                                    (array, Source::Nest(statement.clone(), position))
                                });
                        self.chosen.extend(sources);
                    }
                }
                Expression::Reshape(array) if self.reads.has_one_use(*array) => {
                    let dividing = |nest| {
                        self.cost(nest).map(|cost| Cost {
                            is_expensive: true,
                            ..cost
                        })
                    };
                    if let Some(&nest) = maps.get(array).filter(|nest| nest.names.len() == 1)
                        && self.is_worthwhile(nest, &[key], dividing(nest), depth)
                    {
                        self.chosen
                            .insert(key, Source::Reshaped(nest.clone(), guards()));
                    }
                }
                Expression::Copy(original) => {
                    _ = copies.insert(
                        key,
                        (statement, Atom::from(*original), Vec::new(), guards()),
                    )
                }
                Expression::Replicate(value) if self.names.type_of(*value).is_scalar() => {
                    copies.insert(key, (statement, *value, Vec::new(), guards()));
                }
                Expression::Update {
                    array,
                    slice,
                    value,
                } if self.reads.has_one_use(*array) && Dimension::shape(slice).is_empty() => {
                    if let Some((copy, original, mut updates, mut all)) = copies.remove(array) {
                        updates.push((slice.clone(), *value));
                        all.extend(guards());
                        // One choice between two scalars costs less than a read.
                        let is_free =
                            updates.len() == 1 && self.names.type_of(original).is_scalar();
                        if self.sites(copy, &[key]).is_some_and(|sites| {
                            is_free && sites.len() <= FEW
                                || self.are_few(&sites, &[key], 3 * updates.len(), depth)
                        }) {
                            self.chosen
                                .insert(key, Source::Updated(original, updates, all));
                        } else if updates.len() < FEW {
                            copies.insert(key, (copy, original, updates, all));
                        }
                    }
                }
                Expression::Concat(parts) if (1..=CHEAP).contains(&parts.len()) => {
                    let branching = Cost {
                        is_expensive: true,
                        ..Cost::default()
                    };
                    if self.is_worthwhile(statement, &[key], Some(branching), depth) {
                        self.chosen
                            .insert(key, Source::Joined(parts.clone(), guards()));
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
        cost(self.names, nest.expression.as_map()?, rank).filter(|_| {
            nest.names
                .iter()
                .all(|&array| self.names.ty(array).rank() == rank)
        })
    }

    /// The reads of the arrays, if those are all their uses, and a statement could run again at each.
    fn sites(&self, statement: &Statement<L>, arrays: &[Name]) -> Option<Vec<&Read>> {
        let sites = arrays
            .iter()
            .map(|&array| self.reads.of(array))
            .collect::<Option<Vec<_>>>()?;
        let sites: Vec<&Read> = sites.into_iter().flatten().collect();
        let last = sites
            .iter()
            .filter_map(|site| self.aliases.span(site.key))
            .map(|span| span.end)
            .max()?;
        let since = self.aliases.span(statement.key())?.end;
        // The cost of a map that reads a chosen array is about to change.
        let is_unsettled = |&name: &Name| {
            self.chosen.contains_key(&name) || self.aliases.is_consumed_during(name, since..last)
        };
        (!self
            .scopes
            .free_in_statement(statement)
            .iter()
            .any(is_unsettled))
        .then_some(sites)
    }

    /// Whether the sites read a few elements, of this many statements each, of arrays that may have more.
    fn are_few(&self, sites: &[&Read], arrays: &[Name], statements: usize, depth: usize) -> bool {
        let elements = self
            .names
            .shape(arrays[0])
            .iter()
            .try_fold(1i128, |count, size| count.checked_mul(size.integer()?));
        sites.len() <= FEW
            && sites.len() * statements <= BUDGET
            && elements.is_none_or(|elements| elements >= sites.len() as i128)
            && sites.iter().all(|site| site.levels.len() == depth)
    }

    /// Whether to move the work of a statement to the reads of these arrays.
    fn is_worthwhile(
        &self,
        statement: &Statement<L>,
        arrays: &[Name],
        cost: Option<Cost>,
        depth: usize,
    ) -> bool {
        let Some((cost, sites)) =
            cost.and_then(|cost| Some((cost, self.sites(statement, arrays)?)))
        else {
            return false;
        };
        let is_light = !cost.is_expensive && cost.reads <= 1;
        let in_maps = sites
            .iter()
            .all(|site| site.levels[depth..].iter().all(|level| level.is_map));
        let once_each = sites.iter().all(|site| self.reads_each_once(site, depth));
        let statements = CHEAP
            + statement
                .expression
                .blocks()
                .into_iter()
                .map(Block::size)
                .sum::<usize>();
        is_light && cost.operations == 0 && sites.len() * statements <= FEW * BUDGET
            || once_each && is_light && cost.operations <= CHEAP && sites.len() <= CHEAP
            || once_each && in_maps && sites.len() == 1
            || self.are_few(&sites, arrays, statements, depth)
    }

    /// Whether each level between the array and the read moves an index of its own.
    fn reads_each_once(&self, site: &Read, depth: usize) -> bool {
        let mut unclaimed: Vec<Atom> = site.indices.clone();
        site.levels[depth..].iter().all(|level| {
            let follows = |at: &Atom, index: Name| {
                *at == index.into()
                    || at
                        .name()
                        .and_then(|at| self.terms.get(&at))
                        .is_some_and(|terms| terms.contains(&index.into()))
            };
            level
                .index
                .and_then(|index| unclaimed.iter().position(|at| follows(at, index)))
                .map(|dimension| unclaimed.remove(dimension))
                .is_some()
        })
    }
}

/// Tells whether anything changed.
pub(super) fn recompute<L: Language>(program: &mut Program<L>, function: usize) -> bool {
    let (names, body) = (&program.names, &program.functions[function].body);
    let (mut terms, mut builds) = (FxHashMap::default(), false);
    body.for_each_statement(&mut |statement| match &statement.expression {
        Expression::Scalar(Operator::Add | Operator::Subtract, operands) => {
            terms.insert(statement.key(), &operands[..]);
        }
        other => {
            builds |= matches!(
                other,
                Expression::Map(_) | Expression::Concat(_) | Expression::Update { .. }
            )
        }
    });
    if !builds {
        return false;
    }
    let (reads, aliases) = (
        Reads::in_statements(names, &body.statements, &body.results),
        Aliases::of(program, &program.functions[function]),
    );
    let mut planner = Planner {
        names,
        reads,
        scopes: Scopes::of(names, body),
        aliases,
        terms,
        chosen: FxHashMap::default(),
    };
    planner.block(body, 0);
    let Planner { chosen, reads, .. } = planner;
    let sites: FxHashMap<Name, (Name, &[Atom])> = chosen
        .keys()
        .flat_map(|&array| {
            reads
                .of(array)
                .into_iter()
                .flatten()
                .map(move |site| (site.key, (array, &site.indices[..])))
        })
        .collect();
    program.functions[function]
        .body
        .for_each_block_mut(&mut |block| {
            for mut statement in std::mem::take(&mut block.statements) {
                if let Some((array, indices)) = sites.get(&statement.key()) {
                    let mut builder = Builder::new(&mut program.names, statement.origin);
                    let value = builder.guarded(&statement.guards, |builder| {
                        chosen[array].element(builder, *array, indices)
                    });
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
