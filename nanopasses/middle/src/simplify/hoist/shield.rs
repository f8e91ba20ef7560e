//! Makes a statement safe before a loop that may have no iterations.
//!
//! ```text
//! map i < n {                        let m' = select(m, 0, 0 < n)
//!   let ys: [m]f32 = f(xs)     =>    let out: [m']f32 = if 0 < n { yield f(xs) } else { yield blank }
//!   ...                              map i < n { let ys: [m]f32 = coerce(out) ... }
//! ```
//!
//! With no iterations the arrays are empty, since `m` may be huge or negative then. A check is not put
//! in a branch, which no token can leave. It gets the weaker condition "or there are none".

use super::harmless::{SMALL, Surroundings};
use arrc_ir::*;

/// A block that repeats runs at least once if all of these are positive, or true.
pub(super) struct Runs(Vec<Atom>);

impl Runs {
    /// For the first block of an expression, if that repeats.
    pub fn of<L: Language>(
        expression: &Expression<L>,
        surroundings: &Surroundings,
    ) -> Option<Self> {
        let mut conditions = match expression {
            Expression::Loop {
                form: LoopForm::For(count),
                ..
            } => vec![*count],
            Expression::Loop { initial, .. } => vec![initial[0]],
            other => other.as_map()?.space.clone(),
        };
        conditions.retain(|&condition| !surroundings.is_positive(condition));
        Some(Self(conditions))
    }

    pub fn is_certain(&self) -> bool {
        self.0.is_empty()
    }

    fn entered<L: Language>(&self, builder: &mut Builder<L>) -> Atom {
        let holds = |&condition: &Atom| match builder.names.element_of(condition) {
            ScalarType::Bool => condition,
            ty => builder.binary(Operator::Less, Scalar::zero(ty), condition),
        };
        let each: Vec<Atom> = self.0.iter().map(holds).collect();
        each.into_iter()
            .reduce(|all, next| builder.binary(Operator::And, all, next))
            .unwrap_or(true.into())
    }

    /// Emits a statement that needs no shield.
    pub fn weaken<L: Language>(&self, builder: &mut Builder<L>, mut statement: Statement<L>) {
        if let Expression::Check { condition, .. } = &mut statement.expression
            && !self.is_certain()
        {
            let entered = self.entered(builder);
            let skipped = builder.unary(Operator::Not, entered);
            *condition = builder.binary(Operator::Or, skipped, *condition);
        }
        builder.push(statement);
    }

    /// Emits the statement in a branch, after copies of the views that it needs. Gives the statements that
    /// bind its arrays in the block that it has left.
    pub fn shield<L: Language>(
        &self,
        builder: &mut Builder<L>,
        statement: Statement<L>,
        views: Vec<&Statement<L>>,
    ) -> Vec<Statement<L>> {
        let (entered, mut names, mut stand_ins) =
            (self.entered(builder), statement.names.clone(), Vec::new());
        for name in &mut names {
            let ty = builder.names.ty(*name).clone();
            if ty.is_array() {
                let stays = |size: Atom| {
                    size.integer().is_some_and(|size| size <= SMALL)
                        || atoms(&statement.names).contains(&size)
                };
                let masked = |&size: &Atom| {
                    if stays(size) {
                        size
                    } else {
                        builder.select(entered, size, 0)
                    }
                };
                let ty = Type::array(
                    ty.element(),
                    ty.shape().iter().map(masked).collect::<Vec<_>>(),
                );
                let outer = builder.names.fresh(builder.names.hint(*name).clone(), ty);
                let (names, expression) = (
                    vec![std::mem::replace(name, outer)],
                    Expression::Coerce(outer),
                );
                stand_ins.push(Statement {
                    names,
                    expression,
                    guards: Vec::new(),
                    origin: statement.origin,
                });
            }
        }
        let then = builder.block(Vec::new(), |builder| {
            let mut copies = Substitution::default();
            for original in views.into_iter().chain([&statement]) {
                let copy = copies.copy_statement(builder.names, original);
                builder.push(copy);
            }
            let give = |(&name, &outer): (&Name, &Name)| match copies.ty(builder.names.ty(outer)) {
                ty if ty.is_array() => builder
                    .bind("shielded", ty, Expression::Coerce(copies.name(name)))
                    .into(),
                _ => copies.atom(name.into()),
            };
            statement.names.iter().zip(&names).map(give).collect()
        });
        let otherwise = builder.block(Vec::new(), |builder| {
            let zeros: Substitution = names.iter().map(|&name| (name, 0)).collect();
            let blank = |&name: &Name| match zeros.ty(builder.names.ty(name)) {
                ty if ty.is_array() => builder.bind("blank", ty, Expression::Blank).into(),
                ty => Scalar::zero(ty.element()).into(),
            };
            names.iter().map(blank).collect()
        });
        builder.bind_to(
            names,
            Expression::If {
                condition: entered,
                then,
                otherwise,
            },
        );
        stand_ins
    }
}
