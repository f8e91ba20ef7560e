//! The typing rules of the core languages.
//!
//! Element types and ranks are compared on the spot. Sizes that are spelled differently are collected,
//! and the shapes analysis decides at the end whether they are equal.

use super::fault::Fault;
use crate::language::Language;
use crate::names::Names;
use crate::query::Shapes;
use crate::rename::Substitution;
use crate::tree::*;
use crate::types::{AccumulatorType, Atom, Name, Type, atoms};

type Checked<T = ()> = Result<T, Fault>;

struct Checker<'a, L: Language> {
    program: &'a Program<L>,
    names: &'a Names,
    current: Option<Name>,
    sizes: Vec<(Atom, Atom)>,
    /// For each pair of sizes, the fault that it would be if they differed.
    misfits: Vec<Fault>,
}

pub(super) fn check<L: Language>(program: &Program<L>, function: &Function<L>) -> Checked {
    let (sizes, mut misfits) = demands(program, function)?;
    if sizes.is_empty() {
        return Ok(());
    }
    match Shapes::with_demands(&program.names, &function.body, &sizes).first_misfit() {
        Some(position) => Err(misfits.swap_remove(position)),
        None => Ok(()),
    }
}

/// Checks all but the sizes, and gives the pairs of those that must be equal, each with its fault.
pub(super) fn demands<L: Language>(
    program: &Program<L>,
    function: &Function<L>,
) -> Checked<(Vec<(Atom, Atom)>, Vec<Fault>)> {
    let mut checker = Checker {
        program,
        names: &program.names,
        current: None,
        sizes: Vec::new(),
        misfits: Vec::new(),
    };
    let (body, results) = (
        &function.body,
        function
            .results
            .iter()
            .map(|result| result.name)
            .collect::<Vec<_>>(),
    );
    let plain = |&name: &Name| matches!(program.names.ty(name), Type::Value { .. });
    checker.require(
        body.parameters.iter().chain(&results).all(plain),
        "a function takes and gives only values",
    )?;
    checker.require(
        function.kind != FunctionKind::Constant || body.parameters.is_empty(),
        "a constant has no parameters",
    )?;
    checker.block(body)?;
    checker.instance("a result", &body.results, &results, Substitution::default())?;
    Ok((checker.sizes, checker.misfits))
}

impl<'a, L: Language> Checker<'a, L> {
    fn require(&self, holds: bool, rule: &'static str) -> Checked {
        if holds {
            Ok(())
        } else {
            Err(Fault::new(self.current, move |_| rule.to_owned()))
        }
    }

    fn count(&self, what: &'static str, found: usize, expected: usize) -> Checked {
        if found == expected {
            Ok(())
        } else {
            Err(Fault::new(self.current, move |_| {
                format!("expected {expected} of {what}, and found {found}")
            }))
        }
    }

    fn expect(&mut self, what: &'static str, value: impl Into<Atom>, expected: &Type) -> Checked {
        let value = value.into();
        let found = self.names.type_of(value);
        if found == *expected {
            return Ok(());
        }
        let current = self.current;
        let fault = || {
            let (found, expected) = (found.clone(), expected.clone());
            Fault::new(current, move |s| {
                format!(
                    "{what}, `{}`, has type {} where {} is expected",
                    s.atom(value),
                    s.ty(&found),
                    s.ty(&expected)
                )
            })
        };
        let pairs = match (&found, expected) {
            (Type::Value { .. }, Type::Value { .. }) => vec![(&found, expected)],
            (Type::Accumulator(a), Type::Accumulator(b))
                if (a.root, a.rank, a.arrays.len()) == (b.root, b.rank, b.arrays.len()) =>
            {
                a.arrays.iter().zip(&b.arrays).collect()
            }
            _ => return Err(fault()),
        };
        for (a, b) in pairs {
            if (a.element(), a.rank()) != (b.element(), b.rank()) {
                return Err(fault());
            }
            for (&a, &b) in a.shape().iter().zip(b.shape()).filter(|(a, b)| a != b) {
                self.sizes.push((a, b));
                self.misfits.push(fault());
            }
        }
        Ok(())
    }

    fn expect_all<A: Into<Atom> + Copy>(
        &mut self,
        what: &'static str,
        values: &[A],
        expected: &[Type],
    ) -> Checked {
        self.count(what, values.len(), expected.len())?;
        values
            .iter()
            .zip(expected)
            .try_for_each(|(&value, ty)| self.expect(what, value, ty))
    }

    /// The values fit the binders, whose types may mention one another. Gives what stands for each binder.
    fn instance(
        &mut self,
        what: &'static str,
        values: &[Atom],
        binders: &[Name],
        mut known: Substitution,
    ) -> Checked<Substitution> {
        binders
            .iter()
            .zip(values)
            .for_each(|(&binder, &value)| known.insert(binder, value));
        let expected: Vec<Type> = binders
            .iter()
            .map(|&binder| known.ty(self.names.ty(binder)))
            .collect();
        self.expect_all(what, values, &expected)?;
        Ok(known)
    }

    fn types<A: Into<Atom> + Copy>(&self, values: &[A]) -> Vec<Type> {
        values
            .iter()
            .map(|&value| self.names.type_of(value.into()))
            .collect()
    }

    fn value(&self, value: impl Into<Atom>) -> Checked<Type> {
        let ty = self.names.type_of(value.into());
        self.require(
            matches!(ty, Type::Value { .. }),
            "a token or an accumulator is used as a value",
        )?;
        Ok(ty)
    }

    fn binders(&mut self, binders: &[Name]) -> Checked {
        let mut sizes = Vec::new();
        binders.iter().for_each(|&binder| {
            self.names
                .ty(binder)
                .for_each_size(&mut |size| sizes.push(size))
        });
        sizes
            .into_iter()
            .try_for_each(|size| self.expect("a size", size, &Type::SIZE))
    }

    fn block(&mut self, block: &Block<L>) -> Checked {
        let owner = self.current;
        self.binders(&block.parameters)?;
        for statement in &block.statements {
            self.current = Some(statement.key());
            self.binders(&statement.names)?;
            statement
                .guards
                .iter()
                .try_for_each(|&guard| self.expect("a guard", guard, &Type::Token))?;
            statement
                .expression
                .blocks()
                .into_iter()
                .try_for_each(|inner| self.block(inner))?;
            if let Some(types) = self.expression(&statement.expression, &statement.names)? {
                self.expect_all("a bound name", &statement.names, &types)?;
            }
        }
        self.current = owner;
        Ok(())
    }

    /// The type of what a slice covers in an array.
    fn slice(&mut self, array: &Type, slice: &[Dimension], rank: usize) -> Checked<Type> {
        self.count("the dimensions of a slice", slice.len(), rank)?;
        for dimension in slice {
            match *dimension {
                Dimension::At(index) => self.expect("an index", index, &Type::SIZE)?,
                Dimension::Range { start, count, step } => [start, count, step]
                    .into_iter()
                    .try_for_each(|part| self.expect("a range", part, &Type::SIZE))?,
            }
        }
        Ok(array.peel(rank).within(&Dimension::shape(slice)))
    }

    /// The types of the results, unless they depend on the bound names and have been checked already.
    fn expression(
        &mut self,
        expression: &Expression<L>,
        bound: &[Name],
    ) -> Checked<Option<Vec<Type>>> {
        let none = Substitution::default;
        match expression {
            Expression::Trace { values, .. } => return Ok(Some(self.types(values))),
            Expression::If {
                condition,
                then,
                otherwise,
            } => {
                self.expect("a condition", *condition, &Type::BOOL)?;
                for arm in [then, otherwise] {
                    self.count("the parameters of a branch", arm.parameters.len(), 0)?;
                    self.instance("a branch's result", &arm.results, bound, none())?;
                }
            }
            Expression::Loop {
                form,
                initial,
                body,
            } => {
                self.require(
                    !body.parameters.is_empty(),
                    "a loop has a counter or a condition",
                )?;
                let first = match *form {
                    LoopForm::For(count) => Type::scalar(self.names.element_of(count)),
                    LoopForm::While => Type::BOOL,
                };
                self.expect("a loop's first parameter", body.parameters[0], &first)?;
                self.require(
                    *form == LoopForm::While || first.element().is_integer(),
                    "a loop's bound is an integer",
                )?;
                let carried = &body.parameters[form.counters()..];
                self.instance("an initial value", initial, carried, none())?;
                self.instance("an iteration's result", &body.results, carried, none())?;
                self.instance("a loop's result", &atoms(bound), carried, none())?;
            }
            Expression::Call {
                function,
                arguments,
            } => {
                self.require(
                    function.index() < self.program.functions.len(),
                    "the function does not exist",
                )?;
                let callee = self.program.function(*function);
                let known =
                    self.instance("an argument", arguments, &callee.body.parameters, none())?;
                self.instance(
                    "a call's result",
                    &atoms(bound),
                    &callee
                        .results
                        .iter()
                        .map(|result| result.name)
                        .collect::<Vec<_>>(),
                    known,
                )?;
            }
            Expression::Map(map) => {
                self.count("the dimensions of a map", map.space.len(), 1)?;
                return self.map(map).map(Some);
            }
            Expression::Launch(_, launch) => return self.map(&launch.map).map(Some),
            Expression::WithAccumulators { targets, body } => {
                self.with_accumulators(targets, body, bound)?
            }
            Expression::Derivative {
                mode,
                function,
                arguments,
                seeds,
                ..
            } => {
                let (inputs, outputs) = (self.types(arguments), self.apply(function, arguments)?);
                let (seeded, derived) = if *mode == Mode::Forward {
                    (&inputs, &outputs)
                } else {
                    (&outputs, &inputs)
                };
                self.expect_all("a seed", seeds, seeded)?;
                return Ok(Some([&outputs[..], derived].concat()));
            }
            Expression::CustomRule {
                function,
                adjoint,
                arguments,
                ..
            } => {
                let outputs = self.apply(function, arguments)?;
                self.expect_all(
                    "a custom rule's parameter",
                    &adjoint.parameters,
                    &[&outputs[..], &outputs].concat(),
                )?;
                self.expect_all(
                    "a custom rule's result",
                    &adjoint.results,
                    &self.types(arguments),
                )?;
                return Ok(Some(outputs));
            }
            simple => {
                return self
                    .simple(simple, self.names.ty(bound[0]))
                    .map(|ty| Some(vec![ty]));
            }
        }
        Ok(None)
    }

    fn apply(&mut self, function: &Block<L>, arguments: &[Atom]) -> Checked<Vec<Type>> {
        let known = self.instance(
            "an argument",
            arguments,
            &function.parameters,
            Substitution::default(),
        )?;
        Ok(self
            .types(&function.results)
            .iter()
            .map(|ty| known.ty(ty))
            .collect())
    }

    /// The type of a form with one result and no blocks. Some take sizes from the `declared` type.
    fn simple(&mut self, expression: &Expression<L>, declared: &Type) -> Checked<Type> {
        let leading = |count: usize| {
            declared
                .shape()
                .get(..count)
                .unwrap_or(&[Atom::from(0)])
                .to_vec()
        };
        Ok(match expression {
            Expression::Atom(value) | Expression::Opaque(value) => self.names.type_of(*value),
            Expression::Scalar(operator, operands) => {
                self.count("the operands", operands.len(), operator.arity())?;
                let ty = self.names.element_of(operands[0]);
                self.require(
                    operator.accepts(ty),
                    "the operator is not defined at its operand's type",
                )?;
                for (position, &operand) in operands.iter().enumerate() {
                    self.expect(
                        "an operand",
                        operand,
                        &Type::scalar(operator.operand_type(ty, position)),
                    )?;
                }
                Type::scalar(operator.result_type(ty))
            }
            Expression::Check { condition, .. } => {
                self.expect("a condition", *condition, &Type::BOOL)?;
                Type::Token
            }
            Expression::Literal(rows) => {
                rows.iter()
                    .try_for_each(|&row| self.expect("a row", row, &declared.peel(1)))?;
                declared.peel(1).within(&[(rows.len() as i64).into()])
            }
            Expression::Constants(values) => {
                let size = declared
                    .shape()
                    .iter()
                    .try_fold(1i128, |product, size| product.checked_mul(size.integer()?));
                self.require(
                    size.is_none_or(|size| size == values.len() as i128),
                    "the constants do not fill their shape",
                )?;
                values.iter().try_for_each(|&value| {
                    self.expect("a constant", value, &Type::scalar(declared.element()))
                })?;
                Type::array(declared.element(), declared.shape())
            }
            Expression::Iota { start, step } => {
                let element = self.value(*start)?;
                self.require(
                    element.is_scalar() && element.element().is_integer(),
                    "an iota counts in integers",
                )?;
                self.expect("a step", *step, &element)?;
                element.within(&leading(1))
            }
            Expression::Replicate(value) => {
                let row = self.value(*value)?;
                row.within(&leading(declared.rank().saturating_sub(row.rank())))
            }
            Expression::Copy(array) => self.value(*array)?,
            Expression::Concat(arrays) => {
                for &array in arrays {
                    let length = self.names.shape(array).first().copied().unwrap_or(0.into());
                    self.expect("a part", array, &declared.peel(1).within(&[length]))?;
                }
                declared.peel(1).within(&leading(1))
            }
            Expression::Index { array, slice } => {
                let array = self.value(*array)?;
                self.slice(&array, slice, array.rank())?
            }
            Expression::Transpose { array, permutation } => {
                let array = self.value(*array)?;
                let permutes = permutation.len() == array.rank()
                    && (0..array.rank()).all(|dimension| permutation.contains(&dimension));
                self.require(
                    permutes,
                    "a transposition permutes all of its array's dimensions",
                )?;
                Type::array(
                    array.element(),
                    permutation
                        .iter()
                        .map(|&dimension| array.shape()[dimension])
                        .collect::<Vec<_>>(),
                )
            }
            Expression::Reshape(array) => {
                Type::array(self.value(*array)?.element(), declared.shape())
            }
            Expression::Coerce(array) => {
                let array = self.value(*array)?;
                self.count(
                    "the dimensions of a coercion",
                    declared.rank(),
                    array.rank(),
                )?;
                Type::array(array.element(), declared.shape())
            }
            Expression::Update {
                array,
                slice,
                value,
            } => {
                let array = self.value(*array)?;
                let covered = self.slice(&array, slice, array.rank())?;
                self.expect("the value of a write", *value, &covered)?;
                array
            }
            Expression::Accumulate {
                accumulator,
                slice,
                values,
            } => {
                let ty = self.names.ty(*accumulator);
                self.require(
                    ty.accumulator().is_some(),
                    "only an accumulator can be accumulated into",
                )?;
                let (rank, arrays) = ty
                    .accumulator()
                    .map_or((0, &[][..]), |ty| (ty.rank, &ty.arrays));
                let covered = arrays
                    .iter()
                    .map(|array| self.slice(array, slice, rank))
                    .collect::<Checked<Vec<_>>>()?;
                self.expect_all("the value of an accumulation", values, &covered)?;
                ty.clone()
            }
            _ => Type::array(declared.element(), declared.shape()),
        })
    }

    fn monoid(&mut self, monoid: &Monoid<L>, types: &[Type]) -> Checked {
        self.expect_all("a neutral element", &monoid.neutral, types)?;
        self.expect_all(
            "an operator's parameter",
            &monoid.operator.parameters,
            &[types, types].concat(),
        )?;
        self.expect_all("an operator's result", &monoid.operator.results, types)
    }

    /// The types of the values that a target takes.
    fn target(&mut self, target: &Target<L>) -> Checked<Vec<Type>> {
        let addressed = target
            .arrays
            .first()
            .and_then(|&array| self.names.shape(array).get(..target.rank));
        self.require(
            addressed.is_some(),
            "a target has an array, of at least its rank",
        )?;
        let mut rows = Vec::new();
        for &array in &target.arrays {
            let row = self.value(array)?.peel(target.rank);
            self.expect(
                "a target's array",
                array,
                &row.within(&self.names.shape(target.arrays[0])[..target.rank]),
            )?;
            rows.push(row);
        }
        target
            .combine
            .iter()
            .try_for_each(|monoid| self.monoid(monoid, &rows))?;
        Ok(rows)
    }

    fn map(&mut self, map: &Map<L>) -> Checked<Vec<Type>> {
        self.require(!map.space.is_empty(), "a map has a dimension")?;
        map.space
            .iter()
            .try_for_each(|&size| self.expect("a width", size, &Type::SIZE))?;
        self.count(
            "the results of a map's body",
            map.body.results.len(),
            map.outputs.iter().map(Output::takes).sum(),
        )?;
        let (mut parameters, mut types) = (vec![Type::SIZE; map.space.len()], Vec::new());
        for (output, taken, _) in map.shares() {
            let values = &map.body.results[taken];
            match output {
                Output::Collect => types.push(self.value(values[0])?.within(&map.space)),
                Output::Reduce(monoid) | Output::Scan(monoid) => {
                    let elements = monoid
                        .neutral
                        .iter()
                        .map(|&neutral| self.value(neutral))
                        .collect::<Checked<Vec<_>>>()?;
                    self.monoid(monoid, &elements)?;
                    self.expect_all("an operand of a monoid", values, &elements)?;
                    let outer = &map.space
                        [..map.space.len() - usize::from(matches!(output, Output::Reduce(_)))];
                    types.extend(elements.iter().map(|element| element.within(outer)));
                }
                Output::Write(target) => {
                    let rows = self.target(target)?;
                    self.expect_all(
                        "an index of a write",
                        &values[..target.rank],
                        &vec![Type::SIZE; target.rank],
                    )?;
                    self.expect_all("the value of a write", &values[target.rank..], &rows)?;
                    types.extend(self.types(&target.arrays));
                }
                Output::Accumulator(accumulator) => {
                    let ty = self.names.ty(*accumulator);
                    self.require(
                        ty.accumulator().is_some(),
                        "only an accumulator can be lent",
                    )?;
                    self.expect("a returned accumulator", values[0], ty)?;
                    parameters.push(ty.clone());
                    types.push(ty.clone());
                }
            }
        }
        self.expect_all("a map's parameter", &map.body.parameters, &parameters)?;
        Ok(types)
    }

    fn with_accumulators(
        &mut self,
        targets: &[Target<L>],
        body: &Block<L>,
        bound: &[Name],
    ) -> Checked {
        self.count("the accumulators", body.parameters.len(), targets.len())?;
        self.require(
            body.results.len() >= targets.len(),
            "a body returns its accumulators",
        )?;
        let mut arrays = Vec::new();
        for ((target, &root), &result) in targets.iter().zip(&body.parameters).zip(&body.results) {
            self.target(target)?;
            let ty = Type::Accumulator(Box::new(AccumulatorType {
                root,
                rank: target.rank,
                arrays: self.types(&target.arrays),
            }));
            self.expect("a new accumulator", root, &ty)?;
            self.expect("a returned accumulator", result, &ty)?;
            arrays.extend(atoms(&target.arrays));
        }
        self.instance(
            "a result",
            &[&arrays[..], &body.results[targets.len()..]].concat(),
            bound,
            Substitution::default(),
        )
        .map(drop)
    }
}
