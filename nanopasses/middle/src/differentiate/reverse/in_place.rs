//! Chooses how a loop's return sweep gets at an array that the loop updates in place. A copy in each iteration
//! would cost far more than the iteration did, unless that reads all of it.

use super::super::context::L;
use super::state::Facts;
use super::undo::History;
use arrc_ir::query::Versions;
use arrc_ir::*;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct InPlace {
    /// The reads that go on the [tape](super::tape).
    pub reads: FxHashSet<Name>,
    /// The positions of the carried arrays whose writes are [undone](super::undo).
    pub histories: Vec<(usize, History)>,
    /// The parameters whose copies one of those makes needless.
    pub spared: Vec<Name>,
    /// The positions of the carried arrays that are copied though they may be read only in part.
    pub copied: Vec<usize>,
}

/// Why the reads of an array do not go on the tape.
enum Unfit {
    Everything,
    Irregular,
}

/// Finds the reads of an array's versions.
struct Survey<'a> {
    names: &'a Names,
    is_invariant: &'a dyn Fn(Atom) -> bool,
    versions: Versions,
    /// The reads that are only there for their adjoints.
    replayed: &'a FxHashSet<Atom>,
    /// The widths of the enclosing maps and loops; none for one that cannot fill a regular tape.
    levels: Vec<Option<Atom>>,
    reads: Vec<Name>,
}

impl Survey<'_> {
    fn read(&mut self, key: Name, array: Name) -> Result<(), Unfit> {
        let part = self.names.shape(key).iter().map(|&size| Some(size));
        let regular = |extent: Option<Atom>| extent.filter(|&extent| (self.is_invariant)(extent));
        let extents: Option<Vec<Atom>> = self
            .levels
            .iter()
            .copied()
            .chain(part)
            .map(regular)
            .collect();
        let mut extents = extents.ok_or(Unfit::Irregular)?;
        let mut is_covered = |size: &Atom| {
            extents
                .iter()
                .position(|extent| extent == size)
                .map(|at| extents.remove(at))
                .is_some()
        };
        if self.names.shape(array).iter().all(&mut is_covered) {
            return Err(Unfit::Everything);
        }
        self.reads.push(key);
        Ok(())
    }

    fn block(&mut self, block: &Block<L>) -> Result<(), Unfit> {
        for statement in &block.statements {
            if let Expression::Index { array, .. } = statement.expression
                && self.versions.contains(array)
                && !self.replayed.contains(&statement.key().into())
            {
                self.read(statement.key(), array)?;
            }
            for (position, inner) in statement.expression.blocks().into_iter().enumerate() {
                let outer = self.levels.len();
                self.levels.extend(match &statement.expression {
                    Expression::If { .. } => None,
                    Expression::Map(map) if position == 0 => Some(Some(map.width())),
                    Expression::Loop {
                        form: LoopForm::For(count),
                        ..
                    } => Some(Some(*count)),
                    _ => Some(None),
                });
                self.block(inner)?;
                self.levels.truncate(outer);
            }
        }
        Ok(())
    }
}

impl InPlace {
    /// `body` is the statement's, with a counter.
    pub fn of(names: &mut Names, facts: &Facts, statement: &Statement<L>, body: &Block<L>) -> Self {
        let is_invariant = &|size: Atom| !facts.scopes.is_bound_within(statement, size);
        let (mut plan, mut replayed) = (Self::default(), FxHashSet::default());
        body.for_each_statement(&mut |statement| {
            if let Expression::CustomRule {
                kind: RuleKind::Replay,
                arguments,
                ..
            } = &statement.expression
            {
                replayed.extend(arguments);
            }
        });
        for (position, &array) in body.parameters[1..].iter().enumerate() {
            if !names.ty(array).is_array() || !facts.aliases.loop_consumes(array) {
                continue;
            }
            let versions = Versions::of(names, body, [array]);
            let mut survey = Survey {
                names,
                is_invariant,
                versions,
                replayed: &replayed,
                levels: Vec::new(),
                reads: Vec::new(),
            };
            match survey.block(body) {
                Ok(()) => plan.reads.extend(survey.reads),
                Err(Unfit::Irregular)
                    if let Some(history) = History::of(names, body, position, is_invariant) =>
                {
                    plan.histories.push((position, history));
                }
                Err(unfit) => {
                    plan.copied
                        .extend(matches!(unfit, Unfit::Irregular).then_some(position));
                    continue;
                }
            }
            plan.spared.push(array);
        }
        plan
    }
}
