//! The intrinsics that become maps and derivatives. Each applies its closures once, to the parameters of a new block.

use super::specialiser::{Block, Specialiser};
use super::value::{Intrinsic, Value, Written, ill_typed};
use crate::fields::field;
use crate::first_order::{
    self as fo, Dimension, Fallible, Monoid, Nested, Operand, Output, Simple, Target,
};
use arrc_ir::{Mode, Operator, Parallelism, PassError, ScalarType};

impl<'p> Specialiser<'p> {
    pub fn higher_order_intrinsic(
        &mut self,
        intrinsic: &Intrinsic,
        arguments: &[Value<'p>],
    ) -> Written<Value<'p>> {
        let mut guards = vec![];
        let operation = match (intrinsic.name, arguments) {
            ("generate" | "tabulate", [count, function]) => {
                guards.extend(
                    (intrinsic.name == "tabulate")
                        .then_some(count.data()?)
                        .map(|count| self.fallible(Fallible::Count(count))),
                );
                let (body, row) = (self.applied::<1>(function)?, self.row_type(intrinsic)?);
                self.map(count.data()?, body, Output::Collect(row))
            }
            ("reduce", [commutative, operator, neutral, count, element]) => {
                let monoid = self.monoid(operator, neutral, commutative.data()? == true.into())?;
                self.map_of(count, element, Output::Reduce(monoid))?
            }
            ("scan", [operator, neutral, count, element]) => {
                let monoid = self.monoid(operator, neutral, false)?;
                self.map_of(count, element, Output::Scan(monoid))?
            }
            ("scatter" | "histogram", [array, combine @ .., count, update]) => {
                let target = self.target(array, combine)?;
                self.map_of(count, update, Output::Write(target))?
            }
            (
                "scatter_stream" | "hist_stream",
                [array, combine @ .., step, Value::Data(inputs)],
            ) => {
                let target = self.target(array, combine)?;
                let body = self.block(|this, [accumulator]| {
                    this.lend(accumulator, inputs.length(0), |this, index, lent| {
                        let input = this.writer.row(inputs, index);
                        this.apply(step, &[lent.into(), input.into()])
                    })
                })?;
                Nested::WithAccumulator { target, body }
            }
            ("unless_recursive", [first, second]) => return self.unless_recursive(first, second),
            ("forward", [function, point, seed]) => {
                self.derivative(intrinsic, Mode::Forward, function, [point, seed])?
            }
            ("reverse", [function, point, seed]) => {
                self.derivative(intrinsic, Mode::Reverse, function, [point, seed])?
            }
            ("custom_rule", [function, rule, point]) => {
                let (function, rule) = (self.applied::<1>(function)?, self.applied::<2>(rule)?);
                Nested::CustomRule {
                    function,
                    rule,
                    point: point.data()?,
                    ty: self.concrete(&intrinsic.result, intrinsic.frame)?,
                }
            }
            (name, _) => return Err(PassError::internal(format!("`{name}` has no translation"))),
        };
        Ok(self.writer.guarded(&guards, operation).into())
    }

    /// Writes a block that runs many times. Advice on parallelism stays outside.
    fn repeated<const N: usize>(
        &mut self,
        write: impl FnOnce(&mut Self, [Operand; N]) -> Written<Value<'p>>,
    ) -> Written<Block> {
        let parallelism = std::mem::replace(&mut self.advice.parallelism, Parallelism::Any);
        let block = self.block(write);
        self.advice.parallelism = parallelism;
        block
    }

    /// A closure as a block with `N` parameters.
    fn applied<const N: usize>(&mut self, function: &Value<'p>) -> Written<Block> {
        self.repeated::<N>(|this, parameters| this.apply(function, &parameters.map(Value::from)))
    }

    fn map(&self, count: Operand, body: Block, output: Output<Block>) -> Nested<Block> {
        Nested::Map {
            count,
            body,
            output,
            parallelism: self.advice.parallelism,
        }
    }

    fn map_of(
        &mut self,
        count: &Value<'p>,
        element: &Value<'p>,
        output: Output<Block>,
    ) -> Written<Nested<Block>> {
        let body = self.applied::<1>(element)?;
        Ok(self.map(count.data()?, body, output))
    }

    fn monoid(
        &mut self,
        operator: &Value<'p>,
        neutral: &Value<'p>,
        commutative: bool,
    ) -> Written<Monoid<Block>> {
        Ok(Monoid {
            operator: self.applied::<2>(operator)?,
            neutral: neutral.data()?,
            commutative,
        })
    }

    /// `combine` is empty, or an operator and its neutral element.
    fn target(&mut self, array: &Value<'p>, combine: &[Value<'p>]) -> Written<Target<Block>> {
        let combine = if let [operator, neutral] = combine {
            Some(self.monoid(operator, neutral, true)?)
        } else {
            None
        };
        Ok(Target {
            array: array.data()?,
            combine,
        })
    }

    /// A parallel loop whose steps each get the index and the accumulator, and give the accumulator back.
    fn lend(
        &mut self,
        accumulator: Operand,
        count: Operand,
        step: impl FnOnce(&mut Self, Operand, Operand) -> Written<Value<'p>>,
    ) -> Written<Value<'p>> {
        let body = self.repeated(|this, [index, lent]| step(this, index, lent))?;
        Ok(self
            .writer
            .bind(self.map(count, body, Output::Lend(accumulator)))
            .into())
    }

    fn unless_recursive(&mut self, first: &Value<'p>, second: &Value<'p>) -> Written<Value<'p>> {
        let (start, entries, calls) = (
            self.writer.start(),
            self.entries.len(),
            self.recursive_calls,
        );
        let unit = [Operand::tuple([]).into()];
        let value = self.apply(first, &unit)?;
        if self.recursive_calls == calls {
            return Ok(value);
        }
        self.writer.finish(start, vec![], value.data()?);
        self.forget_since(entries);
        self.apply(second, &unit)
    }

    fn derivative(
        &mut self,
        Intrinsic {
            parameters,
            result,
            frame,
            ..
        }: &Intrinsic,
        mode: Mode,
        function: &Value<'p>,
        [point, seed]: [&Value<'p>; 2],
    ) -> Written<Nested<Block>> {
        let has_size = self
            .outline(&parameters[1], *frame)
            .is_some_and(|ty| ty.has(&|part| *part == fo::Type::Scalar(ScalarType::I64)));
        let outer = self.advice;
        self.advice.sizes_vary |= mode == Mode::Reverse && has_size;
        let function = self.applied::<1>(function)?;
        self.advice = outer;
        let ty = self.concrete(
            field(result.fields(), "0").ok_or_else(|| ill_typed("a pair"))?,
            *frame,
        )?;
        Ok(Nested::Derivative {
            mode,
            function,
            point: point.data()?,
            seed: seed.data()?,
            ty,
        })
    }

    fn advance(&mut self, position: &Operand, index: &Operand, stride: &Operand) -> Operand {
        let distance = self.writer.binary(Operator::Multiply, index, stride);
        self.writer.binary(Operator::Add, position, distance)
    }

    /// Views a flat array through an offset, and a count and a stride for each dimension.
    pub fn flat_index(
        &mut self,
        array: &Operand,
        offset: &Operand,
        dimensions: &[[Operand; 2]],
    ) -> Written<Operand> {
        let token = self.fallible(Fallible::Strides {
            array: array.clone(),
            offset: offset.clone(),
            dimensions: dimensions.to_vec(),
        });
        self.gather(array, offset, dimensions, &[token])
    }

    fn gather(
        &mut self,
        array: &Operand,
        position: &Operand,
        dimensions: &[[Operand; 2]],
        guards: &[fo::Variable],
    ) -> Written<Operand> {
        let Some(([count, stride], inner)) = dimensions.split_first() else {
            return Ok(self.writer.row(array, position));
        };
        let body = self.block(|this, [index]| {
            let position = this.advance(position, &index, stride);
            this.gather(array, &position, inner, &[]).map(Value::from)
        })?;
        // The rows' sizes are all at hand outside, so their type need say nothing.
        Ok(self
            .writer
            .guarded(
                guards,
                self.map(
                    count.clone(),
                    body,
                    Output::Collect(fo::Type::Record([].into())),
                ),
            )
            .into())
    }

    pub fn flat_update(
        &mut self,
        array: &Operand,
        offset: &Operand,
        strides: &[Operand],
        values: &Operand,
    ) -> Written<Operand> {
        let dimensions: Vec<_> = strides
            .iter()
            .enumerate()
            .map(|(at, stride)| [values.length(at), stride.clone()])
            .collect();
        let token = self.fallible(Fallible::Strides {
            array: array.clone(),
            offset: offset.clone(),
            dimensions: dimensions.clone(),
        });
        let offset = self
            .writer
            .guarded(&[token], Simple::Operand(offset.clone()))
            .into();
        let body = self.block(|this, [accumulator]| {
            this.spread(accumulator, offset, &dimensions, values.clone())
        })?;
        Ok(self.writer.bind(Nested::WithAccumulator {
            target: Target {
                array: array.clone(),
                combine: None,
            },
            body,
        }))
    }

    fn spread(
        &mut self,
        accumulator: Operand,
        position: Operand,
        dimensions: &[[Operand; 2]],
        value: Operand,
    ) -> Written<Value<'p>> {
        let Some(([count, stride], inner)) = dimensions.split_first() else {
            return Ok(self
                .writer
                .bind(Simple::Accumulate {
                    accumulator,
                    place: Dimension::At(position),
                    value,
                })
                .into());
        };
        self.lend(accumulator, count.clone(), |this, index, lent| {
            let (position, row) = (
                this.advance(&position, &index, stride),
                this.writer.row(&value, &index),
            );
            this.spread(lent, position, inner, row)
        })
    }
}
