//! Takes a large batch in pieces, so that what [interchange](super::interchange) stores for each sample is bounded.
//!
//! ```text
//! with write(dw) as (acc) {                 loop (dw) for strip < ceil(n / length) {
//!   map i < n { ... acc[..] += .. }   =>      with write(dw) as (acc) { map j < length { ... acc[..] += .. } }
//! }                                         }
//! ```
//!
//! The length is chosen as the program runs, from the arrays that a sample builds. A batch that fits is one piece.

use crate::arrays::{Arrays, elementwise_operators};
use arrc_ir::Operator::*;
use arrc_ir::query::Scopes;
use arrc_ir::*;

struct Cutter<'a, L: Language> {
    builder: Builder<'a, L>,
    scopes: Scopes,
    budget: i64,
    changed: bool,
}

/// Tells whether anything changed. The regions must be [shrunk](super::shrink).
pub(super) fn cut_batches<L: Language>(
    program: &mut Program<L>,
    function: usize,
    budget: i64,
) -> bool {
    let scopes = Scopes::of(&program.names, &program.functions[function].body);
    let mut cutter = Cutter {
        builder: Builder::new(&mut program.names, Origin::default()),
        scopes,
        budget,
        changed: false,
    };
    cutter.block(&mut program.functions[function].body, false);
    cutter.changed
}

/// Whether the outputs of a map's pieces can be put together.
fn is_divisible<L: Language>(output: &Output<L>, roots: &[Name]) -> bool {
    match output {
        Output::Collect => true,
        Output::Accumulator(accumulator) => roots.contains(accumulator),
        Output::Reduce(monoid) => match (
            elementwise_operators(monoid).as_deref(),
            &monoid.neutral[..],
        ) {
            (Some([Add | Or]), [Atom::Constant(neutral)]) => neutral.bits() == 0,
            (Some([And]), [Atom::Constant(_)]) => true,
            _ => false,
        },
        Output::Scan(_) | Output::Write(_) => false,
    }
}

impl<L: Language> Cutter<'_, L> {
    fn block(&mut self, block: &mut Block<L>, is_repeated: bool) {
        self.builder.enter();
        for mut statement in std::mem::take(&mut block.statements) {
            match &mut statement.expression {
                Expression::Loop { body, .. } => self.block(body, true),
                Expression::If {
                    then, otherwise, ..
                } => [then, otherwise]
                    .into_iter()
                    .for_each(|arm| self.block(arm, is_repeated)),
                Expression::WithAccumulators { targets, body } => {
                    if let Some(stored) = body
                        .statements
                        .first()
                        .and_then(|first| self.stored(first, &body.parameters, is_repeated))
                    {
                        self.builder.origin = statement.origin;
                        self.builder.guarded(&statement.guards, |builder| {
                            cut(builder, targets, body, stored, self.budget)
                        });
                        self.changed = true;
                    }
                }
                _ => {}
            }
            self.builder.push(statement);
        }
        block.statements = self.builder.leave(Vec::new(), Vec::new()).statements;
    }

    /// The types of the arrays that may be stored for each sample, if the statement is a batch that has any.
    fn stored(
        &self,
        statement: &Statement<L>,
        roots: &[Name],
        is_repeated: bool,
    ) -> Option<Vec<Type>> {
        let (Expression::Map(map), names) = (&statement.expression, &*self.builder.names) else {
            return None;
        };
        let mut awaits_interchange = |inner: &Statement<L>| matches!(&inner.expression, Expression::Accumulate { slice, .. } if !Dimension::shape(slice).is_empty());
        // The steps of a recurrence keep a row for each sample on their tape already.
        let is_step = is_repeated
            && statement
                .names
                .iter()
                .any(|&name| names.ty(name).rank() > 1);
        if is_step
            || !map.outputs.iter().all(|output| is_divisible(output, roots))
            || !map.body.any(&mut awaits_interchange)
        {
            return None;
        }
        let mut types = built(names, &map.body);
        types.retain(|ty| {
            !ty.shape()
                .iter()
                .any(|&size| self.scopes.is_bound_within(statement, size))
        });
        // Rows like those that the program stores for each sample anyway cost a constant factor.
        let arrays = self
            .scopes
            .free_in_statement(statement)
            .iter()
            .chain(&statement.names)
            .map(|&name| names.shape(name));
        let is_paid = |ty: &Type| {
            arrays
                .clone()
                .any(|shape| shape.split_first() == Some((&map.width(), ty.shape())))
        };
        (!types.iter().all(is_paid)).then_some(types)
    }
}

/// The types of the arrays that a block builds other than to add them, also in the maps that add.
fn built<L: Language>(names: &Names, block: &Block<L>) -> Vec<Type> {
    let is_addend = |name: Name| {
        let mut updates = block
            .statements
            .iter()
            .map(|statement| &statement.expression);
        updates.any(|update| matches!(update, Expression::Accumulate { values, .. } if values.contains(&name.into())))
    };
    let mut types = Vec::new();
    for statement in &block.statements {
        if statement.expression.blocks().is_empty()
            && !matches!(
                statement.expression,
                Expression::Concat(_) | Expression::Update { .. }
            )
        {
            continue;
        }
        let arrays = statement
            .names
            .iter()
            .filter(|&&name| names.ty(name).is_array() && !is_addend(name));
        types.extend(arrays.map(|&name| names.ty(name).clone()));
        if let Some(map) = statement
            .expression
            .as_map()
            .filter(|map| !map.accumulators().is_empty())
        {
            types.extend(
                built(names, &map.body)
                    .iter()
                    .map(|ty| ty.within(&map.space)),
            );
        }
    }
    types
}

/// Emits the first statement of a region as a loop, and leaves the region to go on from its arrays.
fn cut<L: Language>(
    builder: &mut Builder<L>,
    targets: &mut [Target<L>],
    region: &mut Block<L>,
    stored: Vec<Type>,
    budget: i64,
) {
    let batch = region.statements.remove(0);
    let Expression::Map(map) = &batch.expression else {
        return;
    };
    let sample = builder.bytes(stored);
    let affordable = builder.binary(Quotient, budget, sample);
    let length = builder.binary(Max, affordable, 1);
    let strips = builder.strips(map.width(), length);

    let mut initial: Vec<Atom> = targets
        .iter()
        .flat_map(|target| atoms(&target.arrays))
        .collect();
    let (arrays, mut others) = (initial.len(), Vec::new());
    for (output, &name) in map.outputs.iter().zip(&batch.names) {
        let blank = |builder: &mut Builder<L>| {
            builder
                .bind("rows", builder.names.ty(name).clone(), Expression::Blank)
                .into()
        };
        match *output {
            Output::Accumulator(root) => {
                let expression = Expression::Atom(root.into());
                region.statements.insert(
                    0,
                    Statement {
                        names: vec![name],
                        expression,
                        guards: Vec::new(),
                        origin: batch.origin,
                    },
                );
            }
            _ => {
                initial.push(output.monoid().map_or_else(
                    || builder.guarded(&batch.guards, blank),
                    |monoid| monoid.neutral[0],
                ));
                others.push((output, name));
            }
        }
    }
    let last = builder.repeat(strips.count, initial, |builder, index, carried| {
        let ((start, count), mut state) = (builder.strip(strips, index), carried.iter().copied());
        let own = |target: &Target<L>| Target {
            arrays: state.by_ref().take(target.arrays.len()).collect(),
            rank: target.rank,
            combine: target
                .combine
                .as_ref()
                .map(|monoid| monoid.renamed(builder.names)),
        };
        let own = targets.iter().map(own).collect();
        let parts = builder.with_accumulators(own, |builder, roots| {
            builder.guarded(&batch.guards, |builder| {
                piece(builder, map, &region.parameters, roots, [start, count])
            })
        });
        let mut next = atoms(&parts[..arrays]);
        for (((output, _), &part), so_far) in others.iter().zip(&parts[arrays..]).zip(state) {
            next.push(match output.monoid() {
                Some(monoid) => builder.inline(&monoid.operator, &[so_far.into(), part.into()])[0],
                None => {
                    let mut slice = Dimension::prefix(&[], builder.names.shape(so_far));
                    slice[0] = Dimension::Range {
                        start,
                        count,
                        step: 1.into(),
                    };
                    builder.update(so_far, slice, part.into()).into()
                }
            });
        }
        next
    });
    targets
        .iter_mut()
        .flat_map(|target| &mut target.arrays)
        .zip(&last)
        .for_each(|(array, &updated)| *array = updated);
    for (&(_, name), &value) in others.iter().zip(&last[arrays..]) {
        builder.bind_to(vec![name], Expression::Atom(value.into()));
    }
}

/// Emits some iterations of a map with other roots for its accumulators. Gives those, and then its other results.
fn piece<L: Language>(
    builder: &mut Builder<L>,
    map: &Map<L>,
    old: &[Name],
    roots: &[Name],
    [start, count]: [Atom; 2],
) -> Vec<Atom> {
    let mut renaming: Substitution = old.iter().copied().zip(roots.iter().copied()).collect();
    let mut body = renaming.copy_block(builder.names, &map.body);
    builder.count_from(&mut body, start);
    let output = |output: &Output<L>| match output {
        Output::Accumulator(root) => Output::Accumulator(renaming.name(*root)),
        other => other.monoid().map_or(Output::Collect, |monoid| {
            Output::Reduce(monoid.renamed(builder.names))
        }),
    };
    let piece = Map {
        space: vec![count],
        body,
        outputs: map.outputs.iter().map(output).collect(),
        parallelism: map.parallelism,
    };
    let (names, mut results) = (
        builder.bind_all("piece", builder.map_types(&piece), Expression::Map(piece)),
        atoms(roots),
    );
    for (output, name) in map.outputs.iter().zip(names) {
        match old
            .iter()
            .position(|&root| *output == Output::Accumulator(root))
        {
            Some(position) => results[position] = name.into(),
            None => results.push(name.into()),
        }
    }
    results
}
