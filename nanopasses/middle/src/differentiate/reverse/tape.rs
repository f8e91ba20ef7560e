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
use super::state::Facts;
use crate::arrays::Arrays;
use arrc_ir::query::Versions;
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// For a carried parameter or a read, the array of its values: a dimension for the loop, and one for
/// each map or loop between that and the read.
pub(super) type Tapes = FxHashMap<Name, Name>;

/// For the bound of a loop, the number of its iterations as a size.
type Lengths = FxHashMap<Atom, Atom>;

/// Finds the reads of the arrays that a loop updates in place.
struct Survey<'a> {
    names: &'a Names,
    /// What is the same in all iterations.
    invariant: &'a [Name],
    versions: Versions,
    /// The widths of the enclosing maps and loops; none for one that cannot fill a regular tape.
    levels: Vec<Option<Atom>>,
    reads: FxHashSet<Name>,
}

impl Survey<'_> {
    fn is_invariant(&self, size: Atom) -> bool {
        size.name().is_none_or(|size| self.invariant.contains(&size))
    }

    /// Gives none if a copy of the array is the better tape, or the only one possible.
    fn block(&mut self, block: &Block<L>) -> Option<()> {
        for statement in &block.statements {
            if let Expression::Index { array, .. } = statement.expression
                && self.versions.contains(array)
            {
                let part = self.names.shape(statement.key());
                let mut extents: Vec<Atom> =
                    self.levels.iter().copied().chain(part.iter().map(|&size| Some(size))).collect::<Option<_>>()?;
                let is_regular = extents.iter().all(|&extent| self.is_invariant(extent));
                let reads_all = self.names.shape(array).iter().all(|size| {
                    extents.iter().position(|extent| extent == size).map(|at| extents.remove(at)).is_some()
                });
                (is_regular && !reads_all).then(|| self.reads.insert(statement.key()))?;
                continue;
            }
            for (position, inner) in statement.expression.blocks().into_iter().enumerate() {
                let outer = self.levels.len();
                self.levels.extend(match &statement.expression {
                    Expression::If { .. } => None,
                    Expression::Map(map) if position == 0 => Some(Some(map.width())),
                    Expression::Loop { form: LoopForm::For(count), .. } => Some(Some(*count)),
                    _ => Some(None),
                });
                self.block(inner)?;
                self.levels.truncate(outer);
            }
        }
        Some(())
    }
}

pub(super) fn reads_to_keep(
    names: &Names,
    facts: &Facts,
    statement: &Statement<L>,
    body: &Block<L>,
) -> FxHashSet<Name> {
    let updated = body
        .parameters
        .iter()
        .copied()
        .filter(|&parameter| names.ty(parameter).is_array() && facts.aliases.loop_consumes(parameter));
    let invariant = facts.scopes.free_in_statement(statement);
    let versions = Versions::of(names, body, updated);
    let mut survey = Survey { names, invariant, versions, levels: Vec::new(), reads: FxHashSet::default() };
    // With no reads kept, the replayed iteration uses the copies of the arrays.
    survey.block(body).map_or_else(FxHashSet::default, |()| survey.reads)
}

/// Adds statements to the end of a block.
fn append<T>(builder: &mut Builder, block: &mut Block<L>, build: impl FnOnce(&mut Builder) -> T) -> T {
    builder.enter();
    let built = build(builder);
    block.statements.extend(builder.leave(Vec::new(), Vec::new()).statements);
    built
}

fn blank(builder: &mut Builder, ty: Type) -> Atom {
    if ty.is_array() { builder.bind("tape", ty, Expression::Blank).into() } else { builder.zeros(&ty) }
}

fn position(builder: &mut Builder, counter: impl Into<Atom>) -> Atom {
    builder.unary(Operator::Convert(ScalarType::I64), counter)
}

/// Makes a `for` loop give its tapes as well. `greatest` bounds the sizes that it changes.
pub(super) fn record(
    builder: &mut Builder,
    statement: &mut Statement<L>,
    reads: &FxHashSet<Name>,
    greatest: &Substitution,
) -> Tapes {
    // The lengths of the tapes of inner loops are in the types of the outermost, so they are bound before it.
    let (mut kept, mut lengths) = (Vec::new(), Lengths::default());
    statement.any(&mut |inner| {
        if let Expression::Loop { form: LoopForm::For(count), body, .. } = &inner.expression
            && (inner.key() == statement.key() || body.any(&mut |each| reads.contains(&each.key())))
        {
            let length = position(builder, *count);
            lengths.insert(*count, builder.binary(Operator::Max, length, 0));
        }
        false
    });
    if let Expression::Loop { body, .. } = &mut statement.expression {
        let statements = std::mem::take(&mut body.statements);
        let values: Vec<Name> = body.parameters[1..]
            .iter()
            .copied()
            .filter(|&value| builder.names.ty(value).accumulator().is_none())
            .collect();
        kept = append(builder, body, |builder| {
            values.into_iter().map(|value| (value, builder.copy(value.into()))).collect()
        });
        body.statements.extend(statements);
        kept.extend(expose(builder, body, reads, &lengths));
    }
    store(builder, statement, kept, &lengths, greatest).into_iter().collect()
}

/// Makes a `for` loop store values of its body, and gives the arrays of them.
fn store(
    builder: &mut Builder,
    statement: &mut Statement<L>,
    kept: Vec<(Name, Atom)>,
    lengths: &Lengths,
    greatest: &Substitution,
) -> Vec<(Name, Name)> {
    let Expression::Loop { form: LoopForm::For(count), initial, body } = &mut statement.expression else {
        return Vec::new();
    };
    let (Some(&length), counter) = (lengths.get(count), body.parameters[0]) else { return Vec::new() };
    let keep = |(key, value): (Name, Atom)| {
        let row = builder.names.type_of(value);
        let ty = greatest.ty(&row).within(&[length]);
        initial.push(blank(builder, ty.clone()));
        let [tape, filled] =
            [(); 2].map(|()| builder.names.fresh(format!("{}_tape", builder.names.hint(key)), ty.clone()));
        let next = append(builder, body, |builder| {
            let at = position(builder, counter);
            builder.update(tape, Dimension::prefix(&[at], row.within(&[length]).shape()), value)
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
            Expression::If { then, otherwise, .. } => {
                let found = [expose(builder, then, reads, lengths), expose(builder, otherwise, reads, lengths)];
                for (is_then, (read, value)) in [true, false]
                    .into_iter()
                    .zip(found)
                    .flat_map(|(is_then, found)| found.into_iter().map(move |each| (is_then, each)))
                {
                    let (own, other) =
                        if is_then { (&mut *then, &mut *otherwise) } else { (&mut *otherwise, &mut *then) };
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
                exposed.extend(
                    store(builder, &mut statement, kept, lengths, &Substitution::default())
                        .into_iter()
                        .map(|(read, tape)| (read, tape.into())),
                );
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

/// Binds `values` to what the `carried` parameters were in one iteration.
pub(super) fn restore(builder: &mut Builder, counter: Atom, carried: &[Name], values: &[Name], tapes: &Tapes) {
    let at = position(builder, counter);
    let mut restored: Vec<(Name, Name)> =
        carried.iter().zip(values).filter_map(|(parameter, &value)| Some((value, *tapes.get(parameter)?))).collect();
    restored.sort_by_key(|&(value, _)| builder.names.ty(value).is_array());
    for (value, array) in restored {
        let slice = Dimension::prefix(&[at], builder.names.ty(value).within(&[at]).shape());
        builder.bind_to(vec![value], Expression::Index { array, slice });
    }
}

/// The body of a loop with its kept reads coming from the tapes. It shares its names with the original.
///
/// "The value of this, but the adjoint of that" is just what a custom rule says.
pub(super) fn replay(builder: &mut Builder, body: &Block<L>, tapes: &Tapes) -> Block<L> {
    fn visit(builder: &mut Builder, block: &mut Block<L>, path: &mut Vec<Name>, tapes: &Tapes) {
        builder.enter();
        for mut statement in std::mem::take(&mut block.statements) {
            let key = statement.key();
            if let Some(&tape) = tapes.get(&key) {
                let [read, ignored, result, seed] = [(); 4].map(|()| builder.names.fresh_like(key));
                let function = builder.block(vec![ignored], |builder| {
                    let indices: Vec<Atom> = path.iter().map(|&index| position(builder, index)).collect();
                    let kept = builder.at(tape, &indices);
                    vec![builder.fit(kept, &builder.names.ty(key).clone())]
                });
                let adjoint =
                    Block { parameters: vec![result, seed], statements: Vec::new(), results: vec![seed.into()] };
                builder.push(Statement { names: vec![read], ..statement.clone() });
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
                    path.extend(inner.parameters.first().filter(|_| repeats));
                    visit(builder, inner, path, tapes);
                    path.truncate(outer);
                }
            }
            builder.push(statement);
        }
        block.statements = builder.leave(Vec::new(), Vec::new()).statements;
    }
    let mut replayed = body.clone();
    visit(builder, &mut replayed, &mut vec![body.parameters[0]], tapes);
    replayed
}
