//! Forward mode: every active value gets a tangent, computed beside it.
//!
//! ```text
//! let y = multiply(a, b)    =>    let y = multiply(a, b)
//!                                 let dy = add(multiply(da, b), multiply(db, a))
//! ```
//!
//! Arrays' tangents alias and are consumed exactly as the arrays are, so in-place code stays in place.
//! Branches, loops and maps carry the tangents as further results. A monoid's derivative is a monoid on
//! pairs; a sum's is just another sum.

use super::context::{Builder, Context, L};
use super::partials::scale;
use super::ties::selects;
use crate::arrays::{Arrays, is_sum};
use crate::check_floats::check_derivative;
use arrc_ir::query::Activity;
use arrc_ir::*;
use rustc_hash::FxHashMap;

/// How an accumulator's derivative is accumulated.
#[derive(Clone)]
enum Accumulated {
    /// In a second accumulator with this root. That suits sums and overwriting, which are linear.
    Apart { root: Name, is_sum: bool },
    /// In further arrays of the same accumulator, whose operator needs both.
    Jointly,
}

/// Other rules for scalar operations, with which every tangent is an `f64`.
pub(super) trait Scalars {
    /// Emits the statement, and gives the tangent of its result, unless that is zero.
    fn emit(
        &self,
        builder: &mut Builder,
        statement: Statement<L>,
        is_active: bool,
        tangents: &FxHashMap<Name, Atom>,
    ) -> Option<Atom>;
}

struct Forward<'a, 'b, 'c> {
    /// Given when the tangents are the [shadows](super::bits) of integers.
    shadows: Option<&'a dyn Scalars>,
    builder: &'a mut Builder<'b>,
    context: &'a mut Context<'c>,
    activity: Activity,
    tangents: FxHashMap<Name, Atom>,
    /// For each active accumulator's root.
    accumulated: FxHashMap<Name, Accumulated>,
}

/// Emits the function's statements, and gives the tangents of its results. Its parameters are bound already.
pub(super) fn tangents(
    builder: &mut Builder,
    context: &mut Context,
    function: Block<L>,
    seeds: &[Atom],
) -> Vec<Atom> {
    let activity = Activity::of(
        builder.names,
        &function,
        &function.parameters,
        &function.results,
    );
    let tangents = function
        .parameters
        .iter()
        .copied()
        .zip(seeds.iter().copied())
        .filter(|&(parameter, _)| activity.is_active(parameter))
        .collect();
    let mut forward = Forward {
        shadows: None,
        builder,
        context,
        activity,
        tangents,
        accumulated: FxHashMap::default(),
    };
    function
        .statements
        .into_iter()
        .for_each(|statement| forward.statement(statement));
    forward.all(&function.results)
}

/// Rewrites a block so that its active integers have shadows, which begin and end inside it.
pub(super) fn shadow(
    builder: &mut Builder,
    context: &mut Context,
    activity: Activity,
    rules: &dyn Scalars,
    block: &mut Block<L>,
) {
    let (tangents, accumulated, origin) =
        (FxHashMap::default(), FxHashMap::default(), builder.origin);
    Forward {
        shadows: Some(rules),
        builder,
        context,
        activity,
        tangents,
        accumulated,
    }
    .block(block, &[]);
    builder.origin = origin;
}

fn pick<T: Copy>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| items[position]).collect()
}

impl Forward<'_, '_, '_> {
    fn accumulated(&self, name: Name) -> Option<Accumulated> {
        self.accumulated
            .get(&self.builder.names.ty(name).accumulator()?.root)
            .cloned()
    }

    fn has_tangent(&self, name: Name) -> bool {
        match self.builder.names.ty(name).accumulator() {
            Some(_) => matches!(self.accumulated(name), Some(Accumulated::Apart { .. })),
            None => self.activity.is_active(name),
        }
    }

    fn active(&self, names: &[Name]) -> Vec<usize> {
        (0..names.len())
            .filter(|&position| self.has_tangent(names[position]))
            .collect()
    }

    fn tangent_type(&self, value: impl Into<Atom>) -> Type {
        let ty = self.builder.names.type_of(value.into());
        if self.shadows.is_some() {
            Type::array(ScalarType::F64, ty.shape())
        } else {
            ty
        }
    }

    /// Whether a monoid's derivative is the same monoid on the tangents.
    fn is_linear(&self, monoid: &Monoid<L>) -> bool {
        self.shadows.is_none() && is_sum(monoid)
    }

    /// A missing tangent is made afresh each time, so that it may be consumed.
    fn tangent(&mut self, value: impl Into<Atom>) -> Atom {
        let value = value.into();
        let known = value
            .name()
            .and_then(|name| self.tangents.get(&name))
            .copied();
        known.unwrap_or_else(|| self.builder.zeros(&self.tangent_type(value)))
    }

    fn array(&mut self, array: Name) -> Name {
        self.tangent(array).name().unwrap_or(array)
    }

    fn all<A: Into<Atom> + Copy>(&mut self, values: &[A]) -> Vec<Atom> {
        values.iter().map(|&value| self.tangent(value)).collect()
    }

    /// A new variable for the tangent of one that is about to be bound.
    fn declare(&mut self, name: Name) -> Name {
        let mut ty = self.tangent_type(name);
        if let (Type::Accumulator(accumulator), Some(Accumulated::Apart { root, .. })) =
            (&mut ty, self.accumulated(name))
        {
            accumulator.root = root;
        }
        let tangent = self
            .builder
            .names
            .fresh(format!("d_{}", self.builder.names.hint(name)), ty);
        self.tangents.insert(name, tangent.into());
        tangent
    }

    fn declare_all(&mut self, names: &[Name]) -> Vec<Name> {
        names.iter().map(|&name| self.declare(name)).collect()
    }

    /// Gives joint accumulators their further arrays.
    fn widen(&mut self, binders: &[Name]) {
        for &binder in binders {
            if let (Some(Accumulated::Jointly), Type::Accumulator(accumulator)) =
                (self.accumulated(binder), self.builder.names.ty_mut(binder))
            {
                accumulator.arrays.extend_from_within(..);
            }
        }
    }

    /// Differentiates a block in place, and gives the tangents of its results at some positions.
    fn block(&mut self, block: &mut Block<L>, positions: &[usize]) -> Vec<Atom> {
        self.widen(&block.parameters);
        self.builder.enter();
        std::mem::take(&mut block.statements)
            .into_iter()
            .for_each(|statement| self.statement(statement));
        let tangents = self.all(&pick(&block.results, positions));
        block.statements = self.builder.leave(Vec::new(), Vec::new()).statements;
        tangents
    }

    fn statement(&mut self, mut statement: Statement<L>) {
        self.builder.origin = statement.origin;
        self.widen(&statement.names);
        let (active, bound) = (self.active(&statement.names), statement.names.clone());
        let is_inert =
            active.is_empty() && bound.iter().all(|&name| self.accumulated(name).is_none());
        match (&mut statement.expression, self.shadows) {
            (Expression::Scalar(..), Some(rules)) => {
                let shadow = rules.emit(self.builder, statement, !is_inert, &self.tangents);
                return self
                    .tangents
                    .extend(shadow.map(|shadow| (bound[0], shadow)));
            }
            // A loop may carry a shadow that ends inside it.
            (Expression::Loop { .. }, Some(_)) => {}
            (other, shadows) if is_inert => {
                other
                    .blocks_mut()
                    .into_iter()
                    .filter(|_| shadows.is_some())
                    .for_each(|inner| _ = self.block(inner, &[]));
                return self.builder.push(statement);
            }
            _ => {}
        }
        let derived = match &mut statement.expression {
            Expression::If {
                then, otherwise, ..
            } => {
                for arm in [then, otherwise] {
                    let tangents = self.block(arm, &active);
                    arm.results.extend(tangents);
                }
                self.declare_all(&pick(&bound, &active))
            }
            Expression::Loop {
                form,
                initial,
                body,
            } => {
                let carried = body.parameters[form.counters()..].to_vec();
                let active = self.active(&carried);
                initial.extend(self.all(&pick(initial, &active)));
                let parameters = self.declare_all(&pick(&carried, &active));
                let tangents = self.block(body, &active);
                body.parameters.extend(parameters);
                body.results.extend(tangents);
                self.declare_all(&pick(&bound, &active))
            }
            Expression::Call {
                function,
                arguments,
            } => {
                *function = self
                    .context
                    .forward_derivative(self.builder.names, *function);
                arguments.extend(self.all(arguments));
                self.declare_all(&bound)
            }
            Expression::Map(map) => {
                return self.map(std::mem::replace(map, empty_map()), statement);
            }
            Expression::WithAccumulators { targets, body } => {
                statement.names = self.with_accumulators(targets, body, &bound);
                Vec::new()
            }
            Expression::Accumulate {
                accumulator,
                values,
                ..
            } if matches!(self.accumulated(*accumulator), Some(Accumulated::Jointly)) => {
                values.extend(self.all(values));
                Vec::new()
            }
            _ => {
                self.builder.push(statement.clone());
                self.builder.enter();
                active
                    .into_iter()
                    .for_each(|position| self.simple(&statement, position));
                let mut derivative = self.builder.leave(Vec::new(), Vec::new()).statements;
                derivative
                    .iter_mut()
                    .for_each(|each| each.guards.extend(&statement.guards));
                return self.builder.extend(derivative);
            }
        };
        statement.names.extend(derived);
        self.builder.push(statement);
    }

    /// Every form here but a scalar operation is linear, so it is its own derivative.
    fn simple(&mut self, statement: &Statement<L>, position: usize) {
        let (name, mut linear) = (statement.names[position], statement.expression.clone());
        match &mut linear {
            Expression::Scalar(operator, operands) => {
                let (ty, mut sum) = (self.builder.names.ty(name).element(), None);
                for (position, operand) in operands.iter().enumerate() {
                    let Some(&d) = operand
                        .name()
                        .and_then(|operand| self.tangents.get(&operand))
                    else {
                        continue;
                    };
                    if let Some(term) = scale(
                        self.builder,
                        *operator,
                        operands,
                        name.into(),
                        position,
                        d,
                        ty,
                    ) {
                        let term = match self.context.derived.checks_floats {
                            true => check_derivative(self.builder, *operator, operands, d, term),
                            false => term,
                        };
                        sum = Some(sum.map_or(term, |sum| self.builder.add(sum, term)));
                    }
                }
                return self.tangents.extend(sum.map(|sum| (name, sum)));
            }
            Expression::Trace { values, .. } => {
                linear = Expression::Atom(self.tangent(values[position]))
            }
            Expression::Atom(value) | Expression::Opaque(value) | Expression::Replicate(value) => {
                *value = self.tangent(*value)
            }
            Expression::Literal(rows) => *rows = self.all(rows),
            Expression::Concat(arrays) => arrays
                .iter_mut()
                .for_each(|array| *array = self.array(*array)),
            Expression::Copy(array)
            | Expression::Reshape(array)
            | Expression::Coerce(array)
            | Expression::Index { array, .. }
            | Expression::Transpose { array, .. } => {
                *array = self.array(*array);
            }
            Expression::Update { array, value, .. } => {
                (*array, *value) = (self.array(*array), self.tangent(*value))
            }
            Expression::Accumulate {
                accumulator,
                values,
                ..
            } => {
                let adds = matches!(
                    self.accumulated(*accumulator),
                    Some(Accumulated::Apart { is_sum: true, .. })
                );
                if adds && values.iter().all(|&value| !self.activity.is_active(value)) {
                    linear = Expression::Atom(self.tangent(*accumulator));
                } else {
                    (*accumulator, *values) = (self.array(*accumulator), self.all(values));
                }
            }
            _ => return,
        }
        let tangent = self.declare(name);
        self.builder.bind_to(vec![tangent], linear);
    }

    /// Makes a monoid work on its components and, after them, the tangents of the active ones.
    fn pair(&mut self, monoid: &mut Monoid<L>, active: &[usize]) {
        // Only a fixed order makes the first of equal maxima win.
        monoid.commutative &= !selects(monoid);
        let count = monoid.neutral.len();
        monoid
            .neutral
            .extend(self.all(&pick(&monoid.neutral, active)));
        let operands = std::mem::take(&mut monoid.operator.parameters);
        for side in operands.chunks(count) {
            monoid
                .operator
                .parameters
                .extend([side, &self.declare_all(&pick(side, active))].concat());
        }
        let tangents = self.block(&mut monoid.operator, active);
        monoid.operator.results.extend(tangents);
    }

    /// The same sum, on the tangents of all its components.
    fn sum(&mut self, monoid: &Monoid<L>) -> Monoid<L> {
        Monoid {
            neutral: self.all(&monoid.neutral),
            ..monoid.renamed(self.builder.names)
        }
    }

    fn linear_target(&mut self, target: &Target<L>) -> Target<L> {
        let arrays = target
            .arrays
            .iter()
            .map(|&array| self.array(array))
            .collect();
        Target {
            arrays,
            rank: target.rank,
            combine: target.combine.as_ref().map(|monoid| self.sum(monoid)),
        }
    }

    fn joint_target(&mut self, target: &mut Target<L>, active: &[usize]) {
        let tangents: Vec<Name> = pick(&target.arrays, active)
            .into_iter()
            .map(|array| self.array(array))
            .collect();
        target.arrays.extend(tangents);
        if let Some(monoid) = &mut target.combine {
            self.pair(monoid, active);
            monoid.commutative = true;
        }
    }

    fn map(&mut self, mut map: Map<L>, mut statement: Statement<L>) {
        let shares: Vec<_> = map
            .shares()
            .map(|(_, taken, given)| (taken, given))
            .collect();
        let (bound, lent) = (
            std::mem::take(&mut statement.names),
            map.accumulators().to_vec(),
        );
        let (mut lent, mut parameters) = (lent.into_iter(), vec![map.index()]);
        // Each result of the new body is one of the old body's, or its tangent.
        let mut results: Vec<(usize, bool)> = Vec::new();
        for (mut output, (taken, given)) in std::mem::take(&mut map.outputs).into_iter().zip(shares)
        {
            let (names, values) = (&bound[given.clone()], taken.end - given.len());
            let (mut active, mut apart) = (self.active(names), None);
            results.extend(taken.clone().map(|position| (position, false)));
            let parameter = matches!(output, Output::Accumulator(_))
                .then(|| lent.next())
                .flatten();
            parameters.extend(parameter);
            match &mut output {
                _ if active.is_empty() => {}
                Output::Collect => apart = Some(Output::Collect),
                Output::Accumulator(accumulator) => {
                    apart = Some(Output::Accumulator(self.array(*accumulator)));
                    parameters.extend(parameter.map(|parameter| self.declare(parameter)));
                }
                Output::Reduce(monoid) if self.is_linear(monoid) => {
                    apart = Some(Output::Reduce(self.sum(monoid)))
                }
                Output::Scan(monoid) if self.is_linear(monoid) => {
                    apart = Some(Output::Scan(self.sum(monoid)))
                }
                Output::Write(target)
                    if target
                        .combine
                        .as_ref()
                        .is_some_and(|monoid| self.is_linear(monoid)) =>
                {
                    apart = Some(Output::Write(self.linear_target(target)))
                }
                Output::Reduce(monoid) | Output::Scan(monoid) => self.pair(monoid, &active),
                Output::Write(target) => self.joint_target(target, &active),
            }
            if apart.is_some() {
                active = (0..names.len()).collect();
                results.extend((taken.start..values).map(|position| (position, false)));
            }
            results.extend(active.iter().map(|position| (values + position, true)));
            statement
                .names
                .extend([names, &self.declare_all(&pick(names, &active))].concat());
            map.outputs.extend([output].into_iter().chain(apart));
        }
        let derived: Vec<usize> = results
            .iter()
            .filter(|(_, is_tangent)| *is_tangent)
            .map(|(position, _)| *position)
            .collect();
        let mut tangents = self.block(&mut map.body, &derived).into_iter();
        map.body.results = results
            .into_iter()
            .filter_map(|(position, is_tangent)| {
                if is_tangent {
                    tangents.next()
                } else {
                    Some(map.body.results[position])
                }
            })
            .collect();
        map.body.parameters = parameters;
        statement.expression = Expression::Map(map);
        self.builder.push(statement);
    }

    /// Gives the names that the statement now binds.
    fn with_accumulators(
        &mut self,
        targets: &mut Vec<Target<L>>,
        body: &mut Block<L>,
        bound: &[Name],
    ) -> Vec<Name> {
        let count = targets.len();
        let (mut names, mut rest, mut derived) = (Vec::new(), bound, Vec::new());
        let (mut new_targets, mut new_roots, mut new_names) = (Vec::new(), Vec::new(), Vec::new());
        for (position, (target, &root)) in targets.iter_mut().zip(&body.parameters).enumerate() {
            let arrays;
            (arrays, rest) = rest.split_at(target.arrays.len());
            names.extend(arrays);
            if self.active(arrays).is_empty() {
                continue;
            }
            if target.combine.as_ref().is_none_or(is_sum) {
                let linear = self.linear_target(target);
                let tangent = self.builder.accumulator_for(&linear);
                self.accumulated.insert(
                    root,
                    Accumulated::Apart {
                        root: tangent,
                        is_sum: target.combine.is_some(),
                    },
                );
                self.tangents.insert(root, tangent.into());
                new_targets.push(linear);
                new_roots.push(tangent);
                new_names.extend(self.declare_all(arrays));
                derived.push(position);
            } else {
                self.joint_target(target, &(0..arrays.len()).collect::<Vec<_>>());
                self.accumulated.insert(root, Accumulated::Jointly);
                names.extend(self.declare_all(arrays));
            }
        }
        let active = self.active(rest);
        derived.extend(active.iter().map(|position| count + position));
        let mut tangents = self.block(body, &derived);
        body.results.extend(tangents.split_off(new_roots.len()));
        body.results.splice(count..count, tangents);
        body.parameters.extend(new_roots);
        targets.extend(new_targets);
        [
            names,
            new_names,
            rest.to_vec(),
            self.declare_all(&pick(rest, &active)),
        ]
        .concat()
    }
}

fn empty_map() -> Map<L> {
    Map {
        space: Vec::new(),
        body: Block::default(),
        outputs: Vec::new(),
        parallelism: Parallelism::Any,
    }
}
