//! Maps, accumulators and derivatives.

use super::flattener::{Flattener, Form, Source};
use super::value::{Flat, Value, ill_typed};
use crate::fields::numbered;
use crate::first_order as fo;
use arrc_ir::{
    self as ir, Atom, Differentiable, Mode, Name, Operator, Output, Parallelism, Present,
};

impl<'p> Flattener<'p> {
    /// Starts a core block with parameters like the `models`, and writes a first-order one into it.
    fn open(&mut self, block: &'p Source, models: &[&Value]) -> Flat<(Vec<Name>, Value)> {
        self.builder.enter();
        let parameters: Vec<Vec<Name>> = models
            .iter()
            .map(|model| self.fresh_like("x", model))
            .collect();
        let arguments = models
            .iter()
            .zip(&parameters)
            .map(|(model, names)| model.with_leaves(names.iter().copied()));
        Ok((parameters.concat(), self.run(block, arguments)?))
    }

    fn monoid(
        &mut self,
        monoid: &'p fo::Monoid<Source>,
        neutral: &Value,
    ) -> Flat<ir::Monoid<Differentiable>> {
        let (parameters, result) = self.open(&monoid.operator, &[neutral, neutral])?;
        let neutral = neutral.leaves();
        let results = self.coerce_like(&result, &neutral, 0)?;
        let operator = self.builder.leave(parameters, results);
        let commutative =
            monoid.commutative || operator.as_operator().is_some_and(Operator::is_commutative);
        Ok(ir::Monoid {
            commutative,
            operator,
            neutral,
        })
    }

    /// The arrays under the same names for the `rank` sizes that they share, and how updates combine.
    fn target(
        &mut self,
        target: &'p fo::Target<Source>,
        rank: usize,
    ) -> Flat<ir::Target<Differentiable>> {
        let array = self.value(&target.array)?;
        let outer = (0..rank)
            .map(|dimension| self.extent(&array, dimension))
            .collect::<Flat<Vec<_>>>()?;
        let array =
            array.map(&mut |leaf| self.coerce(leaf, &[&outer, &self.shape(leaf)[rank..]].concat()));
        let monoid = |monoid: &'p fo::Monoid<Source>| {
            let neutral = self.value(&monoid.neutral)?;
            let neutral = neutral.with_leaves(self.coerce_like(&neutral, &array.leaves(), rank)?);
            self.monoid(monoid, &neutral)
        };
        Ok(ir::Target {
            combine: target.combine.as_ref().map(monoid).transpose()?,
            arrays: array.arrays()?,
            rank,
        })
    }

    pub fn map(
        &mut self,
        count: Atom,
        body: &'p Source,
        output: &'p fo::Output<Source>,
        parallelism: Parallelism,
        tokens: &[Name],
    ) -> Flat<Value> {
        let accumulator = if let fo::Output::Lend(accumulator) = output {
            self.atom(accumulator)?.name()
        } else {
            None
        };
        let mut parameters = vec![self.fresh("i", ir::Type::SIZE)];
        parameters
            .extend(accumulator.map(|accumulator| self.builder.names.fresh_like(accumulator)));
        self.builder.enter();
        let result = self.run(body, parameters.iter().copied().map(Value::from))?;
        let (model, body, outputs) = match output {
            fo::Output::Collect(row) => {
                let body = self.leave_regular(parameters, &result, row)?;
                let outputs = vec![Output::Collect; body.results.len()];
                (result, body, outputs)
            }
            fo::Output::Reduce(monoid) | fo::Output::Scan(monoid) => {
                let neutral = self.value(&monoid.neutral)?;
                let results = self.coerce_like(&result, &neutral.leaves(), 0)?;
                let (body, monoid) = (
                    self.builder.leave(parameters, results),
                    self.monoid(monoid, &neutral)?,
                );
                let output = if let fo::Output::Scan(_) = output {
                    Output::Scan(monoid)
                } else {
                    Output::Reduce(monoid)
                };
                (neutral, body, vec![output])
            }
            fo::Output::Write(target) => {
                let (array, indices) = (self.value(&target.array)?, result.field("0")?.leaves());
                let (rank, values) = (
                    indices.len(),
                    self.coerce_like(result.field("1")?, &array.leaves(), indices.len())?,
                );
                let body = self.builder.leave(parameters, [indices, values].concat());
                (array, body, vec![Output::Write(self.target(target, rank)?)])
            }
            fo::Output::Lend(_) => {
                let (body, lent) = (self.builder.leave(parameters, result.leaves()), accumulator);
                (
                    result,
                    body,
                    vec![Output::Accumulator(
                        lent.ok_or_else(|| ill_typed("an accumulator"))?,
                    )],
                )
            }
        };
        let map = ir::Map {
            space: vec![count],
            body,
            outputs,
            parallelism,
        };
        let bind = |builder: &mut ir::Builder<_>| {
            builder.bind_all("mapped", builder.map_types(&map), Form::Map(map))
        };
        Ok(model.with_leaves(self.builder.guarded(tokens, bind)))
    }

    pub fn with_accumulator(
        &mut self,
        target: &'p fo::Target<Source>,
        body: &'p Source,
    ) -> Flat<Value> {
        let (array, target) = (self.value(&target.array)?, self.target(target, 1)?);
        self.builder.enter();
        let accumulator = self.builder.accumulator_for(&target);
        let last = self.run(body, [accumulator.into()])?.atom()?;
        let body = self.builder.leave(vec![accumulator], vec![last]);
        let types = self.builder.types_of(&ir::atoms(&target.arrays));
        Ok(array.with_leaves(self.builder.bind_all(
            "accumulated",
            types,
            Form::WithAccumulators {
                targets: vec![target],
                body,
            },
        )))
    }

    /// A function at a point, and its result with the sizes that it has outside.
    fn function_at(
        &mut self,
        function: &'p Source,
        point: &Value,
        ty: &fo::Type,
    ) -> Flat<(ir::Block<Differentiable>, Value)> {
        let (parameters, result) = self.open(function, &[point])?;
        let function = self.leave_regular(parameters, &result, ty)?;
        let result = result.with_leaves(function.results.iter().copied());
        Ok((function, result))
    }

    /// Binds names like the leaves of a model.
    fn bind_like(&mut self, hint: &str, model: &Value, form: Form) -> Value {
        model.with_leaves(
            self.builder
                .bind_all(hint, self.builder.types_of(&model.leaves()), form),
        )
    }

    pub fn derivative(
        &mut self,
        mode: Mode,
        function: &'p Source,
        point: &Value,
        seed: &Value,
        ty: &fo::Type,
    ) -> Flat<Value> {
        let (function, result) = self.function_at(function, point, ty)?;
        let (seeded, derived) = if mode == Mode::Forward {
            (point, &result)
        } else {
            (&result, point)
        };
        let seeds = self.coerce_like(seed, &seeded.leaves(), 0)?;
        let pair = Value::Record(numbered([result.clone(), derived.clone()]).into());
        Ok(self.bind_like(
            "derivative",
            &pair,
            Form::Derivative {
                gate: Present,
                mode,
                function,
                arguments: point.leaves(),
                seeds,
            },
        ))
    }

    pub fn custom_rule(
        &mut self,
        function: &'p Source,
        rule: &'p Source,
        point: &Value,
        ty: &fo::Type,
    ) -> Flat<Value> {
        let (function, result) = self.function_at(function, point, ty)?;
        let (parameters, adjoints) = self.open(rule, &[&result, &result])?;
        let adjoints = self.coerce_like(&adjoints, &point.leaves(), 0)?;
        let (adjoint, arguments) = (self.builder.leave(parameters, adjoints), point.leaves());
        Ok(self.bind_like(
            "result",
            &result,
            Form::CustomRule {
                gate: Present,
                kind: ir::RuleKind::Given,
                function,
                adjoint,
                arguments,
            },
        ))
    }
}
