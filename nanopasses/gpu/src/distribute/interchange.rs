//! Moves a loop, a branch or a scope of accumulators out of a nest, to reach the maps inside it.
//!
//! ```text
//! map i < n do                         loop xs = (map i < n do start(i)) for t < k do
//!   loop x = start(i) for t < k   =>     map i < n do step(xs[i])
//!   do step(x)
//! ```

use super::{distributor::Distributor, layout::Layout, nest::Nest};
use crate::rewrite::retarget;
use arrc_ir::*;

impl Distributor<'_> {
    /// Evaluates a statement that the layout found to be parallel at every point of the nest.
    pub(super) fn parallel(
        &mut self,
        builder: &mut Builder<Kernels>,
        nest: &Nest,
        statement: &Statement<Kernels>,
        layouts: &[Layout],
    ) -> Vec<Name> {
        let expression = match &statement.expression {
            Expression::Loop {
                form,
                initial,
                body,
            } => {
                let initial = atoms(&self.arrays(builder, &mut nest.guarded(&[]), initial));
                let (counter, carried) = body.parameters.split_at(form.counters());
                let arrays: Vec<Name> = builder
                    .types_of(&initial)
                    .into_iter()
                    .map(|ty| builder.names.fresh("carried", ty))
                    .collect();
                let mut nest = nest.guarded(&[]);
                self.expand(builder.names, &mut nest, carried, &arrays);
                let body = self.block(
                    builder,
                    nest,
                    [counter, &arrays].concat(),
                    body,
                    &layouts[0],
                );
                Expression::Loop {
                    form: *form,
                    initial,
                    body,
                }
            }
            Expression::If {
                condition,
                then,
                otherwise,
            } => {
                let before = self.accumulators.clone();
                let then = self.block(builder, nest.guarded(&[]), Vec::new(), then, &layouts[0]);
                self.accumulators = before;
                let otherwise = self.block(
                    builder,
                    nest.guarded(&[]),
                    Vec::new(),
                    otherwise,
                    &layouts[1],
                );
                Expression::If {
                    condition: *condition,
                    then,
                    otherwise,
                }
            }
            Expression::WithAccumulators { targets, body } => {
                self.with_accumulators(builder, nest, targets, body, &layouts[0])
            }
            Expression::Map(map) => return self.map(builder, nest, map, &layouts[0]),
            _ => unreachable!(
                "the layout finds parallelism only in maps, loops, branches and accumulators"
            ),
        };
        let expanded = |ty: Type| {
            if ty.accumulator().is_some() {
                ty
            } else {
                ty.within(&nest.space)
            }
        };
        let types = builder
            .types_of(&atoms(&statement.names))
            .into_iter()
            .map(expanded)
            .collect();
        builder.bind_all("interchanged", types, expression)
    }

    fn block(
        &mut self,
        builder: &mut Builder<Kernels>,
        mut nest: Nest,
        parameters: Vec<Name>,
        block: &Block<Kernels>,
        layout: &Layout,
    ) -> Block<Kernels> {
        builder.block(parameters, |builder| {
            self.statements(builder, &mut nest, block, layout);
            atoms(&self.arrays(builder, &mut nest, &block.results))
        })
    }

    /// An accumulator for each point of the nest is one accumulator whose updates begin with the nest's indices.
    fn with_accumulators(
        &mut self,
        builder: &mut Builder<Kernels>,
        nest: &Nest,
        targets: &[Target<Kernels>],
        body: &Block<Kernels>,
        layout: &Layout,
    ) -> Expression<Kernels> {
        let widen = |target: &Target<Kernels>| Target {
            arrays: self.fresh_arrays(builder, &mut nest.guarded(&[]), &atoms(&target.arrays)),
            rank: nest.space.len() + target.rank,
            combine: target
                .combine
                .as_ref()
                .map(|monoid| monoid.renamed(builder.names)),
        };
        let targets: Vec<Target<Kernels>> = targets.iter().map(widen).collect();
        let roots: Vec<Name> = targets
            .iter()
            .map(|target| builder.accumulator_for(target))
            .collect();
        let mut body = body.clone();
        for (old, new) in body.parameters.clone().into_iter().zip(&roots) {
            let accumulators = &self.facts.function.accumulators;
            retarget(builder.names, &mut body, *new, |_, name| {
                accumulators.root_of(name) == Some(old)
            });
            body.for_each_statement_mut(&mut |statement| {
                if accumulators.updates(statement, old)
                    && let Expression::Accumulate { slice, .. } = &mut statement.expression
                {
                    slice.splice(
                        ..0,
                        nest.indices
                            .iter()
                            .map(|index| Dimension::At((*index).into())),
                    );
                }
            });
            self.hold(old, *new);
        }
        Expression::WithAccumulators {
            targets,
            body: self.block(builder, nest.guarded(&[]), roots, &body, layout),
        }
    }
}
