//! What a loop keeps of each iteration, so that the iteration can be run again.
//!
//! It keeps its carried values. But a copy of an array that is updated in place would cost far more than
//! the iteration did, so it also keeps each element that it *reads* from such an array, and the replayed
//! iteration takes those from the tape. Then nothing needs the array, and its copies are dead code.
//!
//! ```text
//! let x = xs[i]              let x = reads[i]       -- its adjoint still goes to xs[i]
//! let ys = xs[i] <- x * x    =>
//! ```

use super::super::context::{Builder, L};
use crate::arrays::Arrays;
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// For a carried parameter or a read, the array of its values: a dimension for the loop, and one for
/// each map or loop between that and the read.
pub(super) type Tapes = FxHashMap<Name, Name>;

/// The shapes of a loop's tapes.
pub(super) struct Layout {
    /// For the bound of the loop, and of each inside it that holds a kept read, its number of rows.
    pub lengths: Lengths,
    /// Bounds the sizes that the loop changes.
    pub greatest: Substitution,
    pub ring: Option<Ring>,
}

type Lengths = FxHashMap<Atom, Atom>;

/// Tapes that hold only the latest iterations.
#[derive(Clone, Copy)]
pub(super) struct Ring {
    pub rows: Atom,
    /// Takes an iteration to its row.
    pub mask: Atom,
}

/// Adds statements to the end of a block.
fn append<T>(
    builder: &mut Builder,
    block: &mut Block<L>,
    build: impl FnOnce(&mut Builder) -> T,
) -> T {
    builder.enter();
    let built = build(builder);
    block
        .statements
        .extend(builder.leave(Vec::new(), Vec::new()).statements);
    built
}

fn blank(builder: &mut Builder, ty: Type) -> Atom {
    // An undo log's flags must be false for the writes that a branch left out.
    if ty.is_array() && ty.element() != ScalarType::Bool {
        builder.bind("tape", ty, Expression::Blank).into()
    } else {
        builder.zeros(&ty)
    }
}

fn position(builder: &mut Builder, counter: impl Into<Atom>) -> Atom {
    builder.unary(Operator::Convert(ScalarType::I64), counter)
}

/// The row that an iteration has on the tapes.
pub(super) fn row(builder: &mut Builder, counter: Atom, ring: Option<Ring>) -> Atom {
    let position = position(builder, counter);
    ring.map_or(position, |ring| {
        builder.binary(Operator::And, position, ring.mask)
    })
}

/// The lengths of the tapes of inner loops are in the types of the outermost, so they are bound before it.
pub(super) fn lengths(
    builder: &mut Builder,
    statement: &Statement<L>,
    reads: &FxHashSet<Name>,
) -> Lengths {
    let mut lengths = Lengths::default();
    statement.any(&mut |inner| {
        if let Expression::Loop {
            form: LoopForm::For(count),
            body,
            ..
        } = &inner.expression
            && (inner.key() == statement.key() || body.any(&mut |each| reads.contains(&each.key())))
        {
            lengths.insert(*count, builder.iterations(*count));
        }
        false
    });
    lengths
}

/// Makes a `for` loop give the tapes of some of its parameters and reads as well.
pub(super) fn record(
    builder: &mut Builder,
    statement: &mut Statement<L>,
    parameters: &[Name],
    reads: &FxHashSet<Name>,
    layout: &Layout,
) -> Tapes {
    let mut tapes = Vec::new();
    if let Expression::Loop { body, .. } = &mut statement.expression {
        // A parameter is stored before the body can overwrite it, and so needs no copy.
        let statements = std::mem::take(&mut body.statements);
        tapes = store(
            builder,
            statement,
            parameters
                .iter()
                .map(|&value| (value, value.into()))
                .collect(),
            layout,
        );
        statement.expression.blocks_mut()[0]
            .statements
            .extend(statements);
    }
    let kept = expose(
        builder,
        statement.expression.blocks_mut().remove(0),
        reads,
        &layout.lengths,
    );
    tapes
        .into_iter()
        .chain(store(builder, statement, kept, layout))
        .collect()
}

/// Makes a `for` loop store values at the end of its body, and gives the arrays of them.
fn store(
    builder: &mut Builder,
    statement: &mut Statement<L>,
    kept: Vec<(Name, Atom)>,
    layout: &Layout,
) -> Vec<(Name, Name)> {
    let Expression::Loop {
        form: LoopForm::For(count),
        initial,
        body,
    } = &mut statement.expression
    else {
        return Vec::new();
    };
    let (Some(&length), counter) = (layout.lengths.get(count), body.parameters[0]) else {
        return Vec::new();
    };
    let length = layout.ring.map_or(length, |ring| ring.rows);
    let keep = |(key, value): (Name, Atom)| {
        let own = builder.names.type_of(value);
        let ty = layout.greatest.ty(&own).within(&[length]);
        initial.push(blank(builder, ty.clone()));
        let [tape, filled] = [(); 2].map(|()| {
            builder
                .names
                .fresh(format!("{}_tape", builder.names.hint(key)), ty.clone())
        });
        let next = append(builder, body, |builder| {
            let at = row(builder, counter.into(), layout.ring);
            builder.update(
                tape,
                Dimension::prefix(&[at], own.within(&[length]).shape()),
                value,
            )
        });
        body.parameters.push(tape);
        body.results.push(next.into());
        statement.names.push(filled);
        (key, filled)
    };
    kept.into_iter().map(keep).collect()
}

/// Brings the values of the reads at any depth into scope at the end of a block.
fn expose(
    builder: &mut Builder,
    block: &mut Block<L>,
    reads: &FxHashSet<Name>,
    lengths: &Lengths,
) -> Vec<(Name, Atom)> {
    let mut exposed = Vec::new();
    builder.enter();
    for mut statement in std::mem::take(&mut block.statements) {
        let key = statement.key();
        let mut given = Vec::new();
        match &mut statement.expression {
            Expression::If {
                then, otherwise, ..
            } => {
                let found = [
                    expose(builder, then, reads, lengths),
                    expose(builder, otherwise, reads, lengths),
                ];
                for (is_then, (read, value)) in [true, false]
                    .into_iter()
                    .zip(found)
                    .flat_map(|(is_then, found)| found.into_iter().map(move |each| (is_then, each)))
                {
                    let (own, other) = if is_then {
                        (&mut *then, &mut *otherwise)
                    } else {
                        (&mut *otherwise, &mut *then)
                    };
                    let ty = builder.names.type_of(value);
                    own.results.push(value);
                    let unread = append(builder, other, |builder| blank(builder, ty.clone()));
                    other.results.push(unread);
                    given.push((read, ty));
                }
            }
            Expression::Map(map) => {
                for (read, value) in expose(builder, &mut map.body, reads, lengths) {
                    map.body.results.push(value);
                    map.outputs.push(Output::Collect);
                    given.push((read, builder.names.type_of(value).within(&map.space)));
                }
            }
            Expression::Loop { body, .. } => {
                let kept = expose(builder, body, reads, lengths);
                let layout = Layout {
                    lengths: lengths.clone(),
                    greatest: Substitution::default(),
                    ring: None,
                };
                let tapes = store(builder, &mut statement, kept, &layout);
                exposed.extend(tapes.into_iter().map(|(read, tape)| (read, tape.into())));
            }
            _ => {}
        }
        for (read, ty) in given {
            let name = builder.names.fresh("read", ty);
            statement.names.push(name);
            exposed.push((read, name.into()));
        }
        builder.push(statement);
        if reads.contains(&key) {
            exposed.push((key, builder.copy(key.into())));
        }
    }
    block.statements = builder.leave(Vec::new(), Vec::new()).statements;
    exposed
}

/// Binds `values` to what the `carried` parameters were in the iteration that has this row.
pub(super) fn restore(
    builder: &mut Builder,
    at: Atom,
    carried: &[Name],
    values: &[Name],
    tapes: &Tapes,
) {
    let mut restored: Vec<(Name, Name)> = carried
        .iter()
        .zip(values)
        .filter_map(|(parameter, &value)| Some((value, *tapes.get(parameter)?)))
        .collect();
    restored.sort_by_key(|&(value, _)| builder.names.ty(value).is_array());
    for (value, array) in restored {
        let slice = Dimension::prefix(&[at], builder.names.ty(value).within(&[at]).shape());
        builder.bind_to(vec![value], Expression::Index { array, slice });
    }
}

/// The body of a loop with its kept reads coming from the tapes. It shares its names with the original.
///
/// "The value of this, but the adjoint of that" is just what a custom rule says.
pub(super) fn replay(builder: &mut Builder, body: &Block<L>, tapes: &Tapes, row: Atom) -> Block<L> {
    fn visit(builder: &mut Builder, block: &mut Block<L>, path: &mut Vec<Atom>, tapes: &Tapes) {
        builder.enter();
        for mut statement in std::mem::take(&mut block.statements) {
            let key = statement.key();
            if let Some(&tape) = tapes.get(&key) {
                let [read, ignored, result, seed] = [(); 4].map(|()| builder.names.fresh_like(key));
                let function = builder.block(vec![ignored], |builder| {
                    let indices: Vec<Atom> =
                        path.iter().map(|&index| position(builder, index)).collect();
                    let kept = builder.at(tape, &indices);
                    vec![builder.fit(kept, &builder.names.ty(key).clone())]
                });
                let adjoint = Block {
                    parameters: vec![result, seed],
                    statements: Vec::new(),
                    results: vec![seed.into()],
                };
                builder.push(Statement {
                    names: vec![read],
                    ..statement.clone()
                });
                statement.expression = Expression::CustomRule {
                    gate: Present,
                    kind: RuleKind::Replay,
                    function,
                    adjoint,
                    arguments: vec![read.into()],
                };
            } else {
                let repeats = !matches!(statement.expression, Expression::If { .. });
                for inner in statement.expression.blocks_mut() {
                    let outer = path.len();
                    path.extend(
                        inner
                            .parameters
                            .first()
                            .filter(|_| repeats)
                            .map(|&index| Atom::from(index)),
                    );
                    visit(builder, inner, path, tapes);
                    path.truncate(outer);
                }
            }
            builder.push(statement);
        }
        block.statements = builder.leave(Vec::new(), Vec::new()).statements;
    }
    let mut replayed = body.clone();
    visit(builder, &mut replayed, &mut vec![row], tapes);
    replayed
}
