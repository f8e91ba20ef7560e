//! Moves a statement out of a loop or a map when every iteration would compute the same value.
//!
//! ```text
//! loop (x) for i < n {              let c = multiply(a, b)
//!   let c = multiply(a, b)    =>    loop (x) for i < n {
//!   yield add(x, c)                   yield add(x, c)
//! }                                 }
//! ```
//!
//! There may be no iterations, so nothing that moves may fail then: a check gets the weaker condition
//! "or there are none", and other work that could fail moves into a branch that asks the same.
//! Out of other blocks, only sizes and constants move, which is what makes their results regular.

use arrc_ir::query::{Aliases, Scopes, for_each_own_use};
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// What moving a statement risks or costs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Constant,
    /// Arithmetic, or a view.
    Free,
    Check,
    /// Out of a map, a read would have the host wait for the device. It moves only for another's sake.
    Read,
    Work,
    Fixed,
}

/// What a block's statement says of how often the block runs.
#[derive(Clone)]
enum Runs {
    Unknown,
    /// It is an arm of a branch.
    Perhaps,
    /// At least once if all these bounds are positive.
    Counted(Vec<Atom>),
    /// At least once if this is true.
    While(Atom),
}

struct Hoister<'a, L: Language> {
    names: &'a mut Names,
    functions: &'a [Function<L>],
    scopes: Scopes,
    aliases: Aliases,
    /// What a statement uses beyond what `scopes` says, now that others have left it.
    gained: FxHashMap<Name, Vec<Name>>,
    /// The variables that are the size of something.
    sizes: FxHashSet<Name>,
    changed: bool,
}

/// Tells whether anything changed.
pub(super) fn hoist<L: Language>(program: &mut Program<L>, function: usize) -> bool {
    let (mut sizes, mut is_flat) = (FxHashSet::default(), true);
    program.functions[function].body.for_each_statement(&mut |statement| {
        is_flat = is_flat && statement.expression.blocks().is_empty();
        let space = statement.expression.as_map().map_or(&[][..], |map| &map.space);
        sizes.extend(
            statement
                .names
                .iter()
                .flat_map(|&name| program.names.shape(name))
                .chain(space)
                .filter_map(|size| size.name()),
        );
    });
    if is_flat {
        return false;
    }
    let aliases = Aliases::of(program, &program.functions[function]);
    let mut body = std::mem::take(&mut program.functions[function].body);
    let scopes = Scopes::of(&program.names, &body);
    let Program { names, functions, .. } = program;
    let mut hoister =
        Hoister { names, functions, scopes, aliases, gained: FxHashMap::default(), sizes, changed: false };
    hoister.block(&mut body);
    let changed = hoister.changed;
    program.functions[function].body = body;
    changed
}

impl<L: Language> Hoister<'_, L> {
    fn block(&mut self, block: &mut Block<L>) {
        for mut statement in std::mem::take(&mut block.statements) {
            let (runs, is_map, is_launch) = match &statement.expression {
                Expression::Loop { form: LoopForm::For(count), .. } => (Runs::Counted(vec![*count]), false, false),
                Expression::Loop { initial, .. } => (Runs::While(initial[0]), false, false),
                Expression::Map(map) => (Runs::Counted(map.space.clone()), true, false),
                Expression::Launch(_, launch) => (Runs::Counted(launch.map.space.clone()), true, true),
                Expression::If { .. } => (Runs::Perhaps, false, false),
                _ => (Runs::Unknown, false, false),
            };
            let (key, first) = (statement.key(), block.statements.len());
            for (position, inner) in statement.expression.blocks_mut().into_iter().enumerate() {
                self.block(inner);
                let runs = if position == 0 || matches!(runs, Runs::Perhaps) { &runs } else { &Runs::Unknown };
                let leaving = self.choose(inner, runs, is_map, is_launch);
                let mut weakened = FxHashSet::default();
                for mut invariant in inner.statements.extract_if(.., |each| leaving.contains(&each.key())) {
                    if self.kind(&invariant) == Kind::Work || self.kind(&invariant) == Kind::Read {
                        self.gained.entry(invariant.key()).or_default().extend(&statement.guards);
                        invariant.guards.extend(&statement.guards);
                    }
                    block.statements.extend(self.protect(invariant, runs, &mut weakened));
                }
            }
            let hoisted = block.statements[first..].iter().flat_map(|invariant| &invariant.names);
            self.gained.entry(key).or_default().extend(hoisted);
            self.changed |= block.statements.len() > first;
            block.statements.push(statement);
        }
    }

    fn uses(&self, statement: &Statement<L>) -> Vec<Name> {
        let mut uses = self.scopes.free_in_statement(statement).to_vec();
        for_each_own_use(self.names, statement, &mut |name| uses.push(name));
        uses.extend(self.gained.get(&statement.key()).into_iter().flatten());
        uses
    }

    fn kind(&self, statement: &Statement<L>) -> Kind {
        use Expression::*;
        let is_pinned =
            |&name: &Name| self.names.ty(name).accumulator().is_some() || self.aliases.is_ever_consumed(name);
        match statement.expression {
            Call { function, .. } if self.functions[function.index()].kind == FunctionKind::Constant => Kind::Constant,
            Index { .. } if self.names.ty(statement.key()).is_scalar() => Kind::Read,
            Atom(_) if self.names.ty(statement.key()).accumulator().is_some() => Kind::Fixed,
            Atom(_) | Scalar(..) | Index { .. } | Transpose { .. } | Reshape(_) | Coerce(_) => Kind::Free,
            Check { .. } => Kind::Check,
            Blank | Opaque(_) => Kind::Fixed,
            _ if statement.names.iter().any(is_pinned)
                || statement.any(&mut |inner| matches!(inner.expression, Trace { .. })) =>
            {
                Kind::Fixed
            }
            _ => Kind::Work,
        }
    }

    /// The keys of the statements that leave a block.
    fn choose(&self, block: &Block<L>, runs: &Runs, is_map: bool, is_launch: bool) -> FxHashSet<Name> {
        let repeats = matches!(runs, Runs::Counted(_) | Runs::While(_));
        // A view has an adjoint of its own size, which must not be paid for each read of one element.
        let lifts_views = matches!(runs, Runs::Perhaps) && L::Derivatives::OPEN.is_some();
        let mut staying: FxHashSet<Name> = block.parameters.iter().copied().collect();
        let mut invariants = Vec::new();
        for statement in &block.statements {
            let (kind, uses) = (self.kind(statement), self.uses(statement));
            let may_move = match kind {
                Kind::Constant => true,
                Kind::Free => repeats || self.names.ty(statement.key()).is_scalar() || lifts_views,
                Kind::Check => repeats,
                Kind::Read | Kind::Work => repeats && !is_launch,
                Kind::Fixed => false,
            };
            if may_move && !uses.iter().any(|name| staying.contains(name)) {
                invariants.push((statement, kind, uses));
            } else {
                staying.extend(&statement.names);
            }
        }
        let mut wanted = FxHashSet::default();
        for (statement, kind, uses) in invariants.iter().rev() {
            if matches!(kind, Kind::Constant | Kind::Work)
                || lifts_views && self.names.ty(statement.key()).is_array()
                || statement.names.iter().any(|name| self.sizes.contains(name) || wanted.contains(name))
            {
                wanted.extend(uses.iter().chain(&statement.names).copied());
            }
        }
        let mut leaving = FxHashSet::default();
        for (statement, kind, uses) in invariants {
            let is_gain = repeats && !(is_map && kind == Kind::Read) && !uses.iter().any(|name| staying.contains(name));
            if is_gain || wanted.contains(&statement.key()) {
                leaving.insert(statement.key());
            } else {
                staying.extend(&statement.names);
            }
        }
        leaving
    }

    /// The statement in a form that is safe where there are no iterations. `weakened` holds the results
    /// that are meaningless there.
    fn protect(
        &mut self,
        mut statement: Statement<L>,
        runs: &Runs,
        weakened: &mut FxHashSet<Name>,
    ) -> Vec<Statement<L>> {
        let (kind, uses) = (self.kind(&statement), self.uses(&statement));
        let is_weak = uses.iter().any(|name| weakened.contains(name));
        let may_fail = |inner: &Statement<L>| {
            matches!(inner.expression, Expression::Check { .. } | Expression::Call { .. } | Expression::Loop { .. })
        };
        let is_risky = match kind {
            Kind::Check => true,
            Kind::Work => is_weak || statement.any(&mut |inner| may_fail(inner)),
            Kind::Read => is_weak,
            _ => false,
        };
        let mut builder = Builder::new(self.names, statement.origin);
        let entered = match runs {
            Runs::Counted(counts) if is_risky => counts
                .iter()
                .filter(|count| count.integer().is_none_or(|count| count <= 0))
                .fold(None, |all, &count| {
                    let positive = builder.binary(Operator::Less, Scalar::zero(builder.names.element_of(count)), count);
                    Some(all.map_or(positive, |all| builder.binary(Operator::And, all, positive)))
                }),
            Runs::While(condition) if is_risky => Some(*condition),
            _ => None,
        };
        if is_weak || entered.is_some() {
            weakened.extend(&statement.names);
        }
        match (entered, &mut statement.expression) {
            (None, _) => {}
            (Some(entered), Expression::Check { condition, .. }) => {
                let skipped = builder.unary(Operator::Not, entered);
                *condition = builder.binary(Operator::Or, skipped, *condition);
            }
            (Some(entered), _) => {
                let copy = Substitution::default().copy_statement(builder.names, &statement);
                let then = Block {
                    parameters: Vec::new(),
                    results: copy.names.iter().map(|&name| name.into()).collect(),
                    statements: vec![copy],
                };
                let otherwise = builder.block(Vec::new(), |builder| blanks(builder, &statement.names));
                statement.expression = Expression::If { condition: entered, then, otherwise };
                self.gained.insert(statement.key(), uses);
            }
        }
        builder.push(statement);
        builder.finish()
    }
}

/// Arbitrary values for a list of binders, with zero for the sizes among them.
fn blanks<L: Language>(builder: &mut Builder<L>, binders: &[Name]) -> Vec<Atom> {
    let zeros: Substitution = binders.iter().map(|&binder| (binder, 0)).collect();
    let blank = |&binder: &Name| match zeros.ty(builder.names.ty(binder)) {
        ty if ty.is_scalar() => Scalar::zero(ty.element()).into(),
        ty => {
            // A size whose check has not run may be negative, so it is clamped under another name.
            let shape: Vec<Atom> = ty.shape().iter().map(|&size| builder.binary(Operator::Max, size, 0)).collect();
            let blank = builder.bind("blank", Type::array(ty.element(), shape), Expression::Blank);
            Atom::from(builder.bind("blank", ty, Expression::Coerce(blank)))
        }
    };
    binders.iter().map(blank).collect()
}
