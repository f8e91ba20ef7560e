//! Blocks, branches, loops and checks.

use super::state::{Bins, Lowering, Value};
use super::tables::Side;
use arrc_ir::{
    Atom, Block, CheckKind, Expression, Language, LoopForm, MessagePart, Name, Origin, Scalar,
    Statement,
};
use arrc_plan::loops::{Operand, Routine, Structure};

impl<'a, L: Language> Lowering<'a, L> {
    /// Lowers a block whose parameters are bound, and gives its results.
    pub(super) fn run(&mut self, block: &'a Block<L>) -> Vec<Value> {
        let (origin, site) = (self.origin, self.code.site);
        for statement in &block.statements {
            self.origin = statement.origin;
            if !matches!(
                statement.expression,
                Expression::Scalar(..) | Expression::Index { .. } | Expression::Check { .. }
            ) {
                self.code.site = self.tables.site(&self.program.origins, statement.origin);
            }
            self.timed(statement, |this| {
                if this.side == Side::Host || !this.place(statement) {
                    this.statement(statement);
                }
            });
        }
        (self.origin, self.code.site) = (origin, site);
        self.values(&block.results)
    }

    pub(super) fn apply(&mut self, block: &'a Block<L>, arguments: Vec<Value>) -> Vec<Value> {
        self.bind_all(&block.parameters, arguments);
        self.run(block)
    }

    pub(super) fn statement(&mut self, statement: &'a Statement<L>) {
        let (names, name) = (&statement.names[..], statement.key());
        match &statement.expression {
            Expression::Atom(value) | Expression::Opaque(value) => {
                let value = self.value(*value);
                self.bind(name, value);
            }
            Expression::Trace { caption, values } => {
                let values = self.values(values);
                self.code.routine(
                    Routine::Trace((**caption).clone()),
                    values.iter().filter_map(Value::argument).collect(),
                    &[],
                );
                self.bind_all(names, values);
            }
            Expression::Scalar(operator, operands) => {
                let operands = self.scalars(operands);
                let value = self.code.apply(*operator, &operands);
                self.bind(name, Value::Scalar(value));
            }
            // Nothing here drops a check, so a witness has nothing to keep alive.
            Expression::Check {
                kind: CheckKind::Witness,
                ..
            } => {}
            Expression::Check {
                kind,
                condition,
                message,
            } => {
                let (check, values) = self.describe(self.origin, *kind, message);
                let (condition, values) = (self.scalar(*condition), self.scalars(&values));
                self.code.check(condition, check, values);
            }
            Expression::If {
                condition,
                then,
                otherwise,
            } => self.choose(*condition, [then, otherwise], names),
            Expression::Loop {
                form,
                initial,
                body,
            } => self.iterate(*form, initial, body, names),
            Expression::Call {
                function,
                arguments,
            } => self.call(*function, arguments, names),
            Expression::Map(map) => self.map(statement, map),
            Expression::WithAccumulators { targets, body } => {
                self.with_accumulators(targets, body, names)
            }
            Expression::Accumulate {
                accumulator,
                slice,
                values,
            } => self.accumulate(*accumulator, slice, values),
            Expression::Launch(..) => match self.launcher {
                Some(launcher) => launcher.launch(self, statement),
                None => self.fault("a launch has no device"),
            },
            Expression::Derivative { .. } | Expression::CustomRule { .. } => {
                self.fault("a derivative is not expanded")
            }
            _ => {
                let value = self.on_arrays(name, &statement.expression);
                self.bind(name, value);
            }
        }
    }

    /// Adds a check's message to the plan, and gives its number and the numbers that it prints.
    pub fn describe(
        &mut self,
        origin: Origin,
        kind: CheckKind,
        message: &[MessagePart],
    ) -> (u32, Vec<Atom>) {
        let (mut pieces, mut values, mut piece) = (Vec::new(), Vec::new(), String::new());
        for part in message {
            match part {
                MessagePart::Text(text) => piece += text,
                MessagePart::Value(value) => {
                    pieces.push(std::mem::take(&mut piece));
                    values.push(*value);
                }
            }
        }
        pieces.push(piece);
        let kind = if kind == CheckKind::Limit {
            arrc_plan::CheckKind::Limit
        } else {
            arrc_plan::CheckKind::Program
        };
        let mut types: Vec<_> = values
            .iter()
            .map(|own| self.names.element_of(*own))
            .collect();
        if !types.iter().any(|ty| ty.is_float()) {
            types.clear();
        }
        let locations = self.program.origins.chain(origin);
        let check = arrc_plan::Check {
            kind,
            pieces,
            types,
            locations,
        };
        (self.tables.check(check), values)
    }

    fn choose(&mut self, condition: Atom, arms: [&'a Block<L>; 2], names: &[Name]) {
        let destinations: Vec<_> = names
            .iter()
            .map(|name| self.destinations.remove(name))
            .collect();
        let merged: Vec<Name> = names
            .iter()
            .zip(&destinations)
            .filter(|(_, to)| to.is_none())
            .map(|(name, _)| *name)
            .collect();
        let condition = self.scalar(condition);
        let parts = self.branch(condition, |this, taken| {
            let values = this.run_into(arms[usize::from(!taken)], &destinations);
            let rest = values
                .into_iter()
                .zip(&destinations)
                .filter(|(_, to)| to.is_none())
                .map(|(value, _)| value);
            this.parts(&merged, &rest.collect::<Vec<_>>())
        });
        self.bind_parts(&merged, &parts);
        self.values.extend(
            names
                .iter()
                .zip(destinations)
                .filter_map(|(name, to)| Some((*name, Value::Array(to?)))),
        );
    }

    /// Whether a loop's steps depend on each other through nothing but integers, which regroup exactly.
    fn only_counts(&self, carried: &[Name], body: &Block<L>) -> bool {
        let is_exact = |name: &Name| match self.root(*name) {
            Some(root) => self.bins.get(&root).is_some_and(Bins::is_simple),
            None => self.names.ty(*name).is_scalar() && self.names.ty(*name).element().is_integer(),
        };
        self.side == Side::Host && carried.iter().all(is_exact) && !self.may_trace(body)
    }

    fn iterate(&mut self, form: LoopForm, initial: &[Atom], body: &'a Block<L>, names: &[Name]) {
        let (carried, mut initial) = (&body.parameters[form.counters()..], self.values(initial));
        let halves = self.double_buffers(carried, body, &mut initial);
        let first = self.parts(carried, &initial);
        let step = |this: &mut Self, parts: &[Operand]| {
            this.bind_parts(carried, parts);
            let others: Vec<_> = carried
                .iter()
                .zip(&halves)
                .map(|(name, length)| length.map(|length| this.other_half(*name, length)))
                .collect();
            let made = this.run_into(body, &others);
            let next: Vec<Value> = made
                .into_iter()
                .zip(others)
                .map(|(value, other)| other.map_or(value, Value::Array))
                .collect();
            this.parts(carried, &next)
        };
        let last = match form {
            LoopForm::While => self.repeat(first, step),
            LoopForm::For(bound) => {
                let range = [
                    Scalar::zero(self.names.element_of(bound)).into(),
                    self.scalar(bound),
                ];
                let independent = self
                    .only_counts(carried, body)
                    .then(arrc_plan::loops::Block::default);
                self.count(range, first, independent, |this, counter, parts| {
                    this.bind(body.parameters[0], Value::Scalar(counter));
                    step(this, parts)
                })
            }
        };
        self.bind_parts(carried, &last);
        let values = self.values(&arrc_ir::atoms(carried));
        self.bind_all(names, values);
    }
}
