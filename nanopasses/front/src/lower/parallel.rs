//! The intrinsics that take functions. Each applies its closures once, to the parameters of a new block.

use super::*;
use arrc_ir::{Dimension, Monoid, Output, Parallelism, Present};

impl<'p> Lowering<'p> {
    pub fn parallel_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Value<'p>],
        result: &Type,
        frame: FrameId,
    ) -> Lowered<Option<Value<'p>>> {
        Ok(Some(match (name, arguments) {
            ("generate" | "tabulate", [count, function]) => {
                let tokens = if name == "tabulate" { self.check_count(count.atom()?) } else { vec![] };
                self.generate(count.atom()?, function, &self.layout(result, frame), &tokens)?
            }
            ("reduce", [commutative, operator, neutral, count, element]) => {
                let monoid = self.monoid(operator, neutral, commutative.atom()? == true.into())?;
                self.combine(Output::Reduce(monoid), neutral, count.atom()?, element)?
            }
            ("scan", [operator, neutral, count, element]) => {
                let monoid = self.monoid(operator, neutral, false)?;
                self.combine(Output::Scan(monoid), neutral, count.atom()?, element)?
            }
            ("scatter", [target, count, update]) => self.write(target, None, count.atom()?, update)?,
            ("histogram", [target, operator, neutral, count, update]) => {
                self.write(target, Some((operator, neutral)), count.atom()?, update)?
            }
            ("scatter_stream", [target, step, inputs]) => self.stream(target, None, step, inputs)?,
            ("hist_stream", [target, operator, neutral, step, inputs]) => {
                self.stream(target, Some((operator, neutral)), step, inputs)?
            }
            ("acc_write", [accumulator, index, value]) => {
                self.accumulate(accumulator, Dimension::At(index.atom()?), value)?
            }
            ("acc_write_rows", [accumulator, start, rows]) => {
                let slice = Dimension::Range { start: start.atom()?, count: self.extent(rows, 0)?, step: 1.into() };
                self.accumulate(accumulator, slice, rows)?
            }
            ("flat_index_2d" | "flat_index_3d" | "flat_index_4d", [array, numbers @ ..]) => {
                self.flat_index(array, numbers)?
            }
            ("flat_update_2d" | "flat_update_3d" | "flat_update_4d", [array, numbers @ .., values]) => {
                self.flat_update(array, numbers, values)?
            }
            ("unless_recursive", [first, second]) => {
                let (calls, unit) = (self.functions.recursive_calls, [Value::record(vec![])]);
                self.enter();
                let value = self.apply(first, &unit)?;
                if self.functions.recursive_calls == calls {
                    self.splice();
                    return Ok(Some(value));
                }
                self.leave(vec![], vec![]);
                self.apply(second, &unit)?
            }
            ("forward", [function, point, seed]) => {
                self.derivative(ir::Mode::Forward, function, point, seed, &self.layout(result, frame))?
            }
            ("reverse", [function, point, seed]) => {
                self.derivative(ir::Mode::Reverse, function, point, seed, &self.layout(result, frame))?
            }
            ("custom_rule", [function, rule, point]) => {
                self.custom_rule(function, rule, point, &self.layout(result, frame))?
            }
            _ => return Ok(None),
        }))
    }

    /// Starts a block that runs many times, and applies a closure in it. Advice on parallelism stays outside.
    fn repeated<T>(&mut self, inside: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let parallelism = std::mem::replace(&mut self.advice.parallelism, Parallelism::Any);
        self.enter();
        let result = inside(self);
        self.advice.parallelism = parallelism;
        result
    }

    /// Starts a block, and applies a closure to its index.
    fn at_each_index(&mut self, function: &Value<'p>) -> Lowered<(Vec<Name>, Value<'p>)> {
        self.repeated(|this| {
            let index = this.fresh("i", ir::Type::SIZE);
            Ok((vec![index], this.apply(function, &[Value::Leaf(index.into())])?))
        })
    }

    /// Starts a block, and applies a closure to parameters like the `models`.
    fn at_parameters(&mut self, function: &Value<'p>, models: &[&Value<'p>]) -> Lowered<(Vec<Name>, Value<'p>)> {
        self.repeated(|this| {
            let parameters: Vec<Vec<Name>> = models.iter().map(|model| this.fresh_like("x", model)).collect();
            let arguments: Vec<Value> =
                models.iter().zip(&parameters).map(|(model, names)| model.with_leaves(names.iter().copied())).collect();
            Ok((parameters.concat(), this.apply(function, &arguments)?))
        })
    }

    pub fn parallel_loop(&mut self, count: Atom, body: Block, outputs: Vec<Output<Target>>) -> Vec<Name> {
        self.guarded_loop(count, body, outputs, &[])
    }

    pub fn guarded_loop(
        &mut self,
        count: Atom,
        body: Block,
        outputs: Vec<Output<Target>>,
        tokens: &[Name],
    ) -> Vec<Name> {
        let map = ir::Map { space: vec![count], body, outputs, parallelism: self.advice.parallelism };
        self.builder.guarded(tokens, |builder| builder.bind_all("mapped", builder.map_types(&map), Form::Map(map)))
    }

    fn generate(&mut self, count: Atom, function: &Value<'p>, layout: &Layout, tokens: &[Name]) -> Lowered<Value<'p>> {
        let (index, row) = self.at_each_index(function)?;
        let body = self.leave_regular(index, &row, layout, 1)?;
        let outputs = vec![Output::Collect; body.results.len()];
        Ok(row.with_leaves(self.guarded_loop(count, body, outputs, tokens)))
    }

    fn monoid(&mut self, operator: &Value<'p>, neutral: &Value<'p>, commutative: bool) -> Lowered<Monoid<Target>> {
        let (parameters, result) = self.at_parameters(operator, &[neutral, neutral])?;
        let neutral = neutral.leaves();
        let results = self.coerce_like(&result, &neutral, 0);
        let operator = self.leave(parameters, results);
        Ok(Monoid {
            commutative: commutative || operator.as_operator().is_some_and(Operator::is_commutative),
            operator,
            neutral,
        })
    }

    fn combine(
        &mut self,
        output: Output<Target>,
        neutral: &Value<'p>,
        count: Atom,
        element: &Value<'p>,
    ) -> Lowered<Value<'p>> {
        let (index, element) = self.at_each_index(element)?;
        let results = self.coerce_like(&element, &neutral.leaves(), 0);
        let body = self.leave(index, results);
        Ok(neutral.with_leaves(self.parallel_loop(count, body, vec![output])))
    }

    /// The arrays under the same names for the `rank` sizes that they share, and how updates combine.
    pub fn target(
        &mut self,
        array: &Value<'p>,
        rank: usize,
        combine: Option<(&Value<'p>, &Value<'p>)>,
    ) -> Lowered<ir::Target<Target>> {
        let outer = (0..rank).map(|dimension| self.extent(array, dimension)).collect::<Lowered<Vec<_>>>()?;
        let array = array.map(&mut |leaf| self.coerce(leaf, &[&outer, &self.shape(leaf)[rank..]].concat(), &[]));
        let monoid = |(operator, neutral): (&Value<'p>, &Value<'p>)| {
            let neutral = neutral.with_leaves(self.coerce_like(neutral, &array.leaves(), rank));
            self.monoid(operator, &neutral, true)
        };
        Ok(ir::Target { combine: combine.map(monoid).transpose()?, arrays: array.arrays()?, rank })
    }

    /// A scatter or a histogram. `update` gives a pair of indices and a value.
    fn write(
        &mut self,
        array: &Value<'p>,
        combine: Option<(&Value<'p>, &Value<'p>)>,
        count: Atom,
        update: &Value<'p>,
    ) -> Lowered<Value<'p>> {
        let (index, update) = self.at_each_index(update)?;
        let indices = update.field("0")?.leaves();
        let (rank, values) = (indices.len(), self.coerce_like(&update.field("1")?, &array.leaves(), indices.len()));
        let body = self.leave(index, [indices, values].concat());
        let target = self.target(array, rank, combine)?;
        Ok(array.with_leaves(self.parallel_loop(count, body, vec![Output::Write(target)])))
    }

    /// Lends an accumulator for the array to each of `count` parallel steps.
    pub fn with_accumulator(
        &mut self,
        array: &Value<'p>,
        target: ir::Target<Target>,
        inside: impl FnOnce(&mut Self, Name) -> Lowered<Name>,
    ) -> Lowered<Value<'p>> {
        self.enter();
        let accumulator = self.builder.accumulator_for(&target);
        let last = inside(self, accumulator)?;
        let body = self.leave(vec![accumulator], vec![last.into()]);
        let types = target.arrays.iter().map(|array| self.builder.names.ty(*array).clone()).collect();
        Ok(array.with_leaves(self.builder.bind_all(
            "accumulated",
            types,
            Form::WithAccumulators { targets: vec![target], body },
        )))
    }

    /// A parallel loop whose steps each get the index and the accumulator, and give the accumulator back.
    pub fn lend(
        &mut self,
        accumulator: Name,
        count: Atom,
        step: impl FnOnce(&mut Self, Atom, Name) -> Lowered<Value<'p>>,
    ) -> Lowered<Name> {
        let body = self.repeated(|this| {
            let (index, lent) = (this.fresh("i", ir::Type::SIZE), this.builder.names.fresh_like(accumulator));
            let result = step(this, index.into(), lent)?;
            Ok(this.leave(vec![index, lent], result.leaves()))
        })?;
        Ok(self.parallel_loop(count, body, vec![Output::Accumulator(accumulator)])[0])
    }

    fn stream(
        &mut self,
        array: &Value<'p>,
        combine: Option<(&Value<'p>, &Value<'p>)>,
        step: &Value<'p>,
        inputs: &Value<'p>,
    ) -> Lowered<Value<'p>> {
        let (target, count) = (self.target(array, 1, combine)?, self.extent(inputs, 0)?);
        self.with_accumulator(array, target, |this, accumulator| {
            this.lend(accumulator, count, |this, index, lent| {
                let input = this.row(inputs, index);
                this.apply(step, &[Value::Leaf(lent.into()), input])
            })
        })
    }

    pub fn accumulate(&mut self, accumulator: &Value<'p>, slice: Dimension, value: &Value<'p>) -> Lowered<Value<'p>> {
        let name = accumulator.atom()?.name();
        let arrays = name.and_then(|name| self.builder.names.ty(name).accumulator()).map(|ty| ty.arrays.clone());
        let (name, arrays) = name
            .zip(arrays)
            .ok_or_else(|| PassError::unsupported("an accumulator must come from `scatter_stream` or `hist_stream`"))?;
        let covered = Dimension::shape(&[slice]);
        let values = value
            .leaves()
            .into_iter()
            .zip(arrays)
            .map(|(leaf, array)| self.coerce(leaf, array.peel(1).within(&covered).shape(), &[]))
            .collect();
        Ok(Value::Leaf(self.builder.accumulate(name, vec![slice], values).into()))
    }

    /// `layout` is that of the pair of the function's result and the derivative.
    fn derivative(
        &mut self,
        mode: ir::Mode,
        function: &Value<'p>,
        point: &Value<'p>,
        seed: &Value<'p>,
        layout: &Layout,
    ) -> Lowered<Value<'p>> {
        let (outer, has_size) = (self.advice, self.builder.types_of(&point.leaves()).contains(&ir::Type::SIZE));
        self.advice.sizes_vary |= mode == ir::Mode::Reverse && has_size;
        let (parameters, result) = self.at_parameters(function, &[point])?;
        self.advice = outer;
        let function = self.leave_regular(parameters, &result, layout, 0)?;
        let result = result.with_leaves(function.results.iter().copied());
        let (seeded, derived) = if mode == ir::Mode::Forward { (point, &result) } else { (&result, point) };
        let seeds = self.coerce_like(seed, &seeded.leaves(), 0);
        let pair = Value::tuple([result.clone(), derived.clone()]);
        let names = self.fresh_like("derivative", &pair);
        self.builder.bind_to(
            names.clone(),
            Form::Derivative { gate: Present, mode, function, arguments: point.leaves(), seeds },
        );
        Ok(pair.with_leaves(names))
    }

    fn custom_rule(
        &mut self,
        function: &Value<'p>,
        rule: &Value<'p>,
        point: &Value<'p>,
        layout: &Layout,
    ) -> Lowered<Value<'p>> {
        let (parameters, result) = self.at_parameters(function, &[point])?;
        let function = self.leave_regular(parameters, &result, layout, 0)?;
        let result = result.with_leaves(function.results.iter().copied());
        let (parameters, adjoints) = self.at_parameters(rule, &[&result, &result])?;
        let adjoints = self.coerce_like(&adjoints, &point.leaves(), 0);
        let adjoint = self.leave(parameters, adjoints);
        let names = self.fresh_like("result", &result);
        self.builder.bind_to(
            names.clone(),
            Form::CustomRule { gate: Present, kind: ir::RuleKind::Given, function, adjoint, arguments: point.leaves() },
        );
        Ok(result.with_leaves(names))
    }
}
