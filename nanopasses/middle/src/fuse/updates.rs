//! Has a map add its elements to an array's part itself, instead of collecting them for an update.
//!
//! ```text
//! let ys = map i < n { yield f(i) } collect                      let r = with write(xs) as (acc) {
//! let r = with write(xs) as (acc) { acc[k, 0 :+ n] += ys }  =>     map i < n { acc[k, i] += f(i) }
//!                                                                }
//! ```
//!
//! Such updates are what `reduce-accumulations` leaves of a gradient's reads of rows, when it has taken them out of
//! the maps for those to fuse. Their regions are joined first, so that one map can serve them all.

use crate::arrays::is_sum;
use crate::merging::{Item, Rule, merge_pairs};
use crate::simplify::{simplify, tidy};
use arrc_ir::*;

function_pass! {
    /// Has a map add its elements to an array's part itself, instead of collecting them for an update.
    FuseUpdates "fuse-updates" = fuse_updates
}

fn fuse_updates<L: Language>(program: &mut Program<L>, function: usize) {
    if program.functions[function]
        .body
        .any(&mut |statement| plain_region(statement).is_some())
    {
        if merge_pairs(program, function, &mut JoinRegions) {
            tidy(program, function);
        }
        if merge_pairs(program, function, &mut UpdateInMap) {
            simplify(program, function);
        }
    }
}

/// A region that only adds to single arrays, with nothing else in it.
fn plain_region<L: Language>(statement: &Statement<L>) -> Option<(&[Target<L>], &Block<L>)> {
    let Expression::WithAccumulators { targets, body } = &statement.expression else {
        return None;
    };
    let sums = |target: &Target<L>| {
        target.arrays.len() == 1 && target.combine.as_ref().is_some_and(is_sum)
    };
    let is_plain = body.results.len() == targets.len()
        && targets.iter().all(sums)
        && body
            .statements
            .iter()
            .all(|inner| matches!(inner.expression, Expression::Accumulate { .. }));
    is_plain.then_some((targets, body))
}

struct JoinRegions;

impl<L: Language> Rule<L> for JoinRegions {
    fn begin(&mut self, second: &Item<L>) -> bool {
        plain_region(&second.statement).is_some()
    }

    /// The second may go on with the first's arrays, but not read them.
    fn accepts(&mut self, _: &Names, first: &Item<L>, second: &Item<L>) -> bool {
        let Some(((earlier, _), (later, _))) =
            plain_region(&first.statement).zip(plain_region(&second.statement))
        else {
            return false;
        };
        first
            .statement
            .names
            .iter()
            .zip(earlier)
            .all(|(name, target)| {
                !second.free.contains(name)
                    || later
                        .iter()
                        .any(|next| next.arrays == [*name] && next.rank == target.rank)
            })
    }

    fn merge(
        &mut self,
        names: &mut Names,
        mut first: Statement<L>,
        second: Statement<L>,
    ) -> Statement<L> {
        if let Expression::WithAccumulators { targets, body } = &mut first.expression
            && let Expression::WithAccumulators {
                targets: later,
                body: updates,
            } = second.expression
        {
            let mut positions = Vec::new();
            for ((target, &root), name) in
                later.into_iter().zip(&updates.parameters).zip(second.names)
            {
                let position = first
                    .names
                    .iter()
                    .position(|&array| target.arrays == [array])
                    .unwrap_or_else(|| {
                        targets.push(target);
                        body.parameters.push(root);
                        body.results.push(root.into());
                        first.names.push(name);
                        targets.len() - 1
                    });
                first.names[position] = name;
                positions.push(position);
            }
            let mut builder = Builder::new(names, second.origin);
            for update in &updates.statements {
                let own = target_of(builder.names, update, &updates.parameters);
                if let (Some(own), Expression::Accumulate { slice, values, .. }) =
                    (own, &update.expression)
                {
                    add(
                        &mut builder,
                        &mut body.results[positions[own]],
                        update,
                        slice.clone(),
                        values.clone(),
                    );
                }
            }
            body.statements.extend(builder.finish());
        }
        first
    }
}

/// The position of an update's accumulator among the roots of its region.
fn target_of<L: Language>(names: &Names, update: &Statement<L>, roots: &[Name]) -> Option<usize> {
    let root = names.ty(update.key()).accumulator()?.root;
    roots.iter().position(|&other| other == root)
}

/// Emits an update like `model` of an accumulator, which becomes the updated one.
fn add<L: Language>(
    builder: &mut Builder<L>,
    accumulator: &mut Atom,
    model: &Statement<L>,
    slice: Vec<Dimension>,
    values: Vec<Atom>,
) {
    builder.origin = model.origin;
    if let Atom::Name(name) = accumulator {
        *name = builder.guarded(&model.guards, |builder| {
            builder.accumulate(*name, slice, values)
        });
    }
}

struct UpdateInMap;

/// The element that a map gives for an update's value, if it collects that as a vector.
fn element<L: Language>(
    names: &Names,
    statement: &Statement<L>,
    update: &Statement<L>,
) -> Option<Atom> {
    let (Expression::Accumulate { slice, values, .. }, Expression::Map(map)) =
        (&update.expression, &statement.expression)
    else {
        return None;
    };
    let (_, taken, _) = map.shares().find(|(output, _, given)| {
        matches!(output, Output::Collect) && values[..] == [statement.names[given.start].into()]
    })?;
    let element = map.body.results[taken.start];
    (names.type_of(element).is_scalar() && Dimension::shape(slice).len() == 1).then_some(element)
}

impl<L: Language> Rule<L> for UpdateInMap {
    fn begin(&mut self, second: &Item<L>) -> bool {
        plain_region(&second.statement).is_some()
    }

    /// A map that holds others may be a product, whose tiles need it to do nothing but collect.
    fn accepts(&mut self, names: &Names, first: &Item<L>, second: &Item<L>) -> bool {
        let (Expression::Map(map), Some((targets, body))) =
            (&first.statement.expression, plain_region(&second.statement))
        else {
            return false;
        };
        let bound = &first.statement.names;
        map.outputs
            .iter()
            .all(|output| matches!(output, Output::Collect))
            && !map
                .body
                .any(&mut |inner| inner.expression.as_map().is_some())
            && !targets
                .iter()
                .any(|target| bound.contains(&target.arrays[0]))
            && body
                .statements
                .iter()
                .any(|update| element(names, &first.statement, update).is_some())
    }

    fn merge(
        &mut self,
        names: &mut Names,
        mut first: Statement<L>,
        mut second: Statement<L>,
    ) -> Statement<L> {
        let Expression::WithAccumulators { body, .. } = &mut second.expression else {
            return second;
        };
        let updates: Vec<_> = body
            .statements
            .drain(..)
            .map(|update| (element(names, &first, &update), update))
            .collect();
        let Expression::Map(map) = &mut first.expression else {
            return second;
        };
        let [lent, given] = [(); 2].map(|()| {
            body.parameters
                .iter()
                .map(|&root| names.fresh_like(root))
                .collect::<Vec<_>>()
        });
        let arrays = first.names.clone();
        let mut inner = Substitution::default();
        first.names = [inner.copy_binders(names, &arrays), given.clone()].concat();
        let (mut inside, mut after) = (atoms(&lent), atoms(&given));
        let mut later = Vec::new();
        for (element, update) in &updates {
            let (Some(own), Expression::Accumulate { slice, values, .. }) = (
                target_of(names, update, &body.parameters),
                &update.expression,
            ) else {
                continue;
            };
            let mut builder = Builder::new(names, update.origin);
            if let Some(element) = *element {
                let slice = slice
                    .iter()
                    .map(|&dimension| at(&mut builder, dimension, map.index()))
                    .collect();
                add(&mut builder, &mut inside[own], update, slice, vec![element]);
                map.body.statements.extend(builder.finish());
            } else {
                add(
                    &mut builder,
                    &mut after[own],
                    update,
                    slice.clone(),
                    inner.atoms(values),
                );
                later.extend(builder.finish());
            }
        }
        map.body.parameters.extend(lent);
        map.body.results.extend(inside);
        map.outputs.extend(
            body.parameters
                .iter()
                .map(|&root| Output::Accumulator(root)),
        );
        body.statements = [first].into_iter().chain(later).collect();
        body.results = [after, inner.atoms(&atoms(&arrays))].concat();
        second.names.extend(arrays);
        second
    }
}

/// The position in a range that an index stands for.
fn at<L: Language>(builder: &mut Builder<L>, dimension: Dimension, index: Name) -> Dimension {
    let Dimension::Range { start, step, .. } = dimension else {
        return dimension;
    };
    let offset = builder.binary(Operator::Multiply, index, step);
    Dimension::At(builder.binary(Operator::Add, start, offset))
}
