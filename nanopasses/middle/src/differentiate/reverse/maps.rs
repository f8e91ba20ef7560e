//! The return sweep of a map is a map, which runs the body again at each index and undoes it.
//!
//! All iterations contribute to the adjoint of what is free in the body, in one of three ways:
//!
//! | The variable is | Its adjoint is |
//! | --- | --- |
//! | a scalar | reduced |
//! | an array of which each iteration reads its own row | collected, row by row |
//! | any other array | accumulated, only where it was read |
//!
//! What the map collected is read back, not computed again, and it is made to [keep](super::kept) more for that.

use super::super::context::L;
use super::super::sequential::silence;
use super::monoids::Seed;
use super::state::{Adjoint, Reverse};
use crate::arrays::Arrays;
use crate::reads::{Read, Reads};
use crate::simplify::is_cheap;
use arrc_ir::*;

/// The dimension in which the map reads an array only at its own index. The reads must also range over
/// all the other dimensions, or else a row's adjoint would cost more than the reads did.
fn own_dimension(map: &Map<L>, shape: &[Atom], reads: &[Read]) -> Option<usize> {
    let ranges_over = |read: &Read, dimension: usize| {
        read.levels.iter().any(|level| {
            level.index.map(Atom::from) == Some(read.indices[dimension])
                && level.width == Some(shape[dimension])
        })
    };
    (0..shape.len()).find(|&own| {
        shape[own] == map.width()
            && reads
                .iter()
                .all(|read| read.indices[own] == map.index().into())
            && reads
                .iter()
                .any(|read| (0..shape.len()).all(|other| other == own || ranges_over(read, other)))
    })
}

impl Reverse<'_, '_, '_> {
    pub fn map(&mut self, statement: &Statement<L>, map: &Map<L>) {
        let seeds = self.seeds(statement, map);
        let reads =
            Reads::in_statements(self.builder.names, &map.body.statements, &map.body.results);
        let (mut scalars, mut rows, mut lent, mut opened) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for name in self.active_in(statement, 0..1) {
            let ty = self.ty(name);
            match (
                self.adjoints.get(&name),
                reads
                    .of(name)
                    .and_then(|reads| own_dimension(map, ty.shape(), reads)),
            ) {
                _ if ty.is_scalar() => scalars.push(name),
                (Some(Adjoint::Accumulator(_)), _) => lent.push(name),
                (_, Some(dimension)) => rows.push((name, dimension)),
                (_, None) => opened.push(name),
            }
        }
        let mut targets = Vec::new();
        for &array in &opened {
            let (ty, adjoint) = (self.ty(array), self.take_owned(array));
            targets.push(Target {
                arrays: adjoint.name().into_iter().collect(),
                rank: ty.rank(),
                combine: Some(self.builder.sum(ty.element())),
            });
        }
        let roots: Vec<Name> = targets
            .iter()
            .map(|target| self.builder.accumulator_for(target))
            .collect();
        opened
            .iter()
            .zip(&roots)
            .for_each(|(&array, &root)| self.put(array, root));
        let accumulated = [&opened[..], &lent].concat();

        let body = self.block(roots, |this| {
            atoms(&this.undo_body(statement, map, &seeds, &accumulated, &scalars, &rows))
        });
        let results = if opened.is_empty() {
            self.builder.extend(body.statements);
            body.results
                .iter()
                .filter_map(|result| result.name())
                .collect()
        } else {
            let types = opened
                .iter()
                .map(|&array| self.ty(array))
                .chain(self.builder.types_of(&body.results[opened.len()..]))
                .collect();
            self.builder.bind_all(
                "adjoint",
                types,
                Expression::WithAccumulators { targets, body },
            )
        };

        let mut results = results.into_iter();
        accumulated
            .into_iter()
            .zip(results.by_ref())
            .for_each(|(array, adjoint)| self.put(array, adjoint));
        scalars
            .into_iter()
            .zip(results.by_ref())
            .for_each(|(scalar, sum)| self.add(scalar, Adjoint::Owned(sum.into())));
        for ((array, own), collected) in rows.into_iter().zip(results.by_ref()) {
            let mut permutation: Vec<usize> = (1..self.ty(array).rank()).collect();
            permutation.insert(own, 0);
            let adjoint = self.builder.transpose(collected, permutation);
            self.add(array, Adjoint::Owned(adjoint.into()));
        }
        statement
            .names
            .iter()
            .zip(results)
            .for_each(|(&name, twin)| self.twins.of.insert(name, twin));
    }

    /// Emits the map of the return sweep. It gives the accumulators, the sums and the collected rows, and then
    /// the results of the map itself if that is one of the [last](super::last_maps).
    fn undo_body(
        &mut self,
        statement: &Statement<L>,
        map: &Map<L>,
        seeds: &[Option<Seed>],
        accumulated: &[Name],
        scalars: &[Name],
        rows: &[(Name, usize)],
    ) -> Vec<Name> {
        let (has_twins, is_last) = (
            self.twins.are_wanted_of(statement),
            self.last_maps.contains(&statement.key()),
        );
        let mut body = if has_twins {
            let mut twin = self.twins.of.copy_block(self.builder.names, &map.body);
            silence(self.builder.names, &mut twin);
            twin
        } else {
            self.again(&map.body, Substitution::default())
        };
        let index = body.parameters[0];
        let (mut parameters, mut outputs) = (vec![index], Vec::new());
        for &array in accumulated {
            let Atom::Name(accumulator) = self.take_owned(array) else {
                continue;
            };
            let parameter = self.builder.names.fresh_like(accumulator);
            self.put(array, parameter);
            parameters.push(parameter);
            outputs.push(Output::Accumulator(accumulator));
        }
        let set_aside: Vec<(Name, Adjoint)> = scalars
            .iter()
            .filter_map(|&scalar| Some((scalar, self.take(scalar)?)))
            .collect();
        outputs.extend(scalars.iter().map(|&scalar| {
            Output::Reduce(self.builder.sum(self.builder.names.ty(scalar).element()))
        }));
        outputs.extend(rows.iter().map(|_| Output::Collect));

        let twins = if has_twins {
            body.results.clone()
        } else {
            Vec::new()
        };
        for output in map.outputs.iter().filter(|_| has_twins) {
            outputs.push(output.monoid().map_or(Output::Collect, |sum| {
                Output::Reduce(sum.renamed(self.builder.names))
            }));
        }
        let body = self.block(parameters, |this| {
            for (output, taken, given) in map.shares().filter(|_| !is_last) {
                // Other statements cost no more to run than to read back, or bind sizes that must keep their names.
                let is_costly = |inner: &Statement<L>| match inner.expression {
                    Expression::Scalar(operator, _) => !is_cheap(operator),
                    _ => inner.expression.as_map().is_some(),
                };
                let value = body.results[taken.start]
                    .name()
                    .filter(|&value| this.ty(value) != Type::SIZE);
                if let (Output::Collect, Some(value)) = (output, value)
                    && body
                        .statements
                        .iter()
                        .any(|inner| inner.names.contains(&value) && is_costly(inner))
                {
                    let row = this
                        .builder
                        .index(statement.names[given.start], &[index.into()]);
                    this.kept.insert(value, row.into());
                }
            }
            let mut inputs = [accumulated, scalars].concat();
            inputs.extend(
                rows.iter()
                    .map(|&(array, own)| this.read_through_row(&mut body, array, own)),
            );
            let at_index = |seed: &Option<Seed>| {
                seed.map(|seed| match seed {
                    Seed::Same(value) => Adjoint::Shared(value),
                    Seed::Each(array) => Adjoint::Shared(this.builder.at(array, &[index.into()])),
                })
            };
            let seeds = seeds.iter().map(at_index).collect();
            this.sweep(body, &inputs, seeds);
            inputs
                .into_iter()
                .map(|input| this.take_value(input))
                .chain(twins)
                .collect()
        });
        self.adjoints.extend(set_aside);
        let undone = Map {
            space: map.space.clone(),
            body,
            outputs,
            parallelism: map.parallelism,
        };
        let results = self.builder.bind_all(
            "adjoint",
            self.builder.map_types(&undone),
            Expression::Map(undone),
        );
        self.twins
            .hosts
            .extend(results.first().filter(|_| has_twins));
        results
    }

    /// Binds the row of an array that a body reads, and has the body read that instead.
    fn read_through_row(&mut self, body: &mut Block<L>, array: Name, own: usize) -> Name {
        let mut slice = Dimension::prefix(&[], self.ty(array).shape());
        slice[own] = Dimension::At(body.parameters[0].into());
        let row = self.builder.slice(array, slice);
        body.for_each_statement_mut(&mut |statement| {
            if let Expression::Index { array: read, slice } = &mut statement.expression
                && *read == array
            {
                slice.remove(own);
                *read = row;
                if slice.is_empty() {
                    statement.expression = Expression::Atom(row.into());
                }
            }
        });
        row
    }
}
