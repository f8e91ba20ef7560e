//! Writes core code one statement at a time, working out the types of the results.

use crate::language::Language;
use crate::names::Names;
use crate::origin::Origin;
use crate::rename::Substitution;
use crate::tree::*;
use crate::types::{AccumulatorType, Atom, Name, Type};
use arrc_values::{Operator, Scalar};
use std::sync::Arc;

pub struct Builder<'a, L: Language> {
    pub names: &'a mut Names,
    /// The origin that new statements get.
    pub origin: Origin,
    statements: Vec<Statement<L>>,
    /// The statements of the enclosing blocks, outermost first.
    suspended: Vec<Vec<Statement<L>>>,
}

impl<'a, L: Language> Builder<'a, L> {
    pub fn new(names: &'a mut Names, origin: Origin) -> Self {
        Self {
            names,
            origin,
            statements: Vec::new(),
            suspended: Vec::new(),
        }
    }

    pub fn finish(self) -> Vec<Statement<L>> {
        self.statements
    }

    /// Starts a nested block, which [`Self::leave`] ends.
    pub fn enter(&mut self) {
        self.suspended.push(std::mem::take(&mut self.statements));
    }

    pub fn leave(&mut self, parameters: Vec<Name>, results: Vec<Atom>) -> Block<L> {
        let outer = self
            .suspended
            .pop()
            .expect("a block is left only after it was entered");
        let statements = std::mem::replace(&mut self.statements, outer);
        Block {
            parameters,
            statements,
            results,
        }
    }

    pub fn block(
        &mut self,
        parameters: Vec<Name>,
        build: impl FnOnce(&mut Self) -> Vec<Atom>,
    ) -> Block<L> {
        self.enter();
        let results = build(self);
        self.leave(parameters, results)
    }

    pub fn push(&mut self, statement: Statement<L>) {
        self.statements.push(statement);
    }

    pub fn extend(&mut self, statements: impl IntoIterator<Item = Statement<L>>) {
        self.statements.extend(statements);
    }

    /// Binds names that exist already. With no names there is nothing to compute, and no statement.
    pub fn bind_to(&mut self, names: Vec<Name>, expression: Expression<L>) {
        if !names.is_empty() {
            self.push(Statement {
                names,
                expression,
                guards: Vec::new(),
                origin: self.origin,
            });
        }
    }

    pub fn bind(&mut self, hint: impl Into<Arc<str>>, ty: Type, expression: Expression<L>) -> Name {
        let name = self.names.fresh(hint, ty);
        self.bind_to(vec![name], expression);
        name
    }

    pub fn bind_all(
        &mut self,
        hint: &str,
        types: Vec<Type>,
        expression: Expression<L>,
    ) -> Vec<Name> {
        let names: Vec<Name> = types
            .into_iter()
            .map(|ty| self.names.fresh(hint, ty))
            .collect();
        self.bind_to(names.clone(), expression);
        names
    }

    /// Makes the statements that `build` adds to this block wait for the tokens.
    pub fn guarded<T>(&mut self, tokens: &[Name], build: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.statements.len();
        let built = build(self);
        self.statements[first..]
            .iter_mut()
            .for_each(|statement| statement.guards.extend(tokens));
        built
    }

    /// Adds a renamed copy of the block's statements, with arguments for its parameters.
    pub fn inline(&mut self, block: &Block<L>, arguments: &[Atom]) -> Vec<Atom> {
        let mut substitution: Substitution = block
            .parameters
            .iter()
            .copied()
            .zip(arguments.iter().copied())
            .collect();
        for statement in &block.statements {
            let copy = substitution.copy_statement(self.names, statement);
            self.push(copy);
        }
        substitution.atoms(&block.results)
    }

    pub fn types_of(&self, atoms: &[Atom]) -> Vec<Type> {
        atoms.iter().map(|atom| self.names.type_of(*atom)).collect()
    }

    pub fn scalar(&mut self, operator: Operator, operands: &[Atom]) -> Atom {
        let ty = operator.result_type(self.names.element_of(operands[0]));
        self.bind(
            "t",
            Type::scalar(ty),
            Expression::Scalar(operator, operands.to_vec()),
        )
        .into()
    }

    pub fn unary(&mut self, operator: Operator, operand: impl Into<Atom>) -> Atom {
        self.scalar(operator, &[operand.into()])
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        left: impl Into<Atom>,
        right: impl Into<Atom>,
    ) -> Atom {
        self.scalar(operator, &[left.into(), right.into()])
    }

    pub fn select(
        &mut self,
        condition: Atom,
        then: impl Into<Atom>,
        otherwise: impl Into<Atom>,
    ) -> Atom {
        self.scalar(
            Operator::Select,
            &[then.into(), otherwise.into(), condition],
        )
    }

    pub fn check(&mut self, condition: Atom, message: Vec<MessagePart>) -> Name {
        self.check_of_kind(CheckKind::Program, condition, message)
    }

    pub fn check_of_kind(
        &mut self,
        kind: CheckKind,
        condition: Atom,
        message: Vec<MessagePart>,
    ) -> Name {
        self.bind(
            "ok",
            Type::Token,
            Expression::Check {
                kind,
                condition,
                message,
            },
        )
    }

    pub fn slice(&mut self, array: Name, slice: Vec<Dimension>) -> Name {
        let ty = Type::array(self.names.ty(array).element(), Dimension::shape(&slice));
        self.bind(
            self.names.hint(array).clone(),
            ty,
            Expression::Index { array, slice },
        )
    }

    /// Indexes the leading dimensions.
    pub fn index(&mut self, array: Name, indices: &[Atom]) -> Name {
        self.slice(array, Dimension::prefix(indices, self.names.shape(array)))
    }

    pub fn update(&mut self, array: Name, slice: Vec<Dimension>, value: Atom) -> Name {
        self.bind_like(
            array,
            Expression::Update {
                array,
                slice,
                value,
            },
        )
    }

    pub fn accumulate(
        &mut self,
        accumulator: Name,
        slice: Vec<Dimension>,
        values: Vec<Atom>,
    ) -> Name {
        self.bind_like(
            accumulator,
            Expression::Accumulate {
                accumulator,
                slice,
                values,
            },
        )
    }

    /// A fresh copy of an array; a scalar is its own copy.
    pub fn copy(&mut self, value: Atom) -> Atom {
        match value {
            Atom::Name(array) if self.names.ty(array).is_array() => {
                self.bind_like(array, Expression::Copy(array)).into()
            }
            scalar => scalar,
        }
    }

    fn bind_like(&mut self, model: Name, expression: Expression<L>) -> Name {
        let name = self.names.fresh_like(model);
        self.bind_to(vec![name], expression);
        name
    }

    pub fn replicate(&mut self, outer: &[Atom], value: Atom) -> Name {
        let ty = self.names.type_of(value).within(outer);
        let expression = if ty.is_array() {
            Expression::Replicate(value)
        } else {
            Expression::Atom(value)
        };
        self.bind("filled", ty, expression)
    }

    pub fn transpose(&mut self, array: Name, permutation: Vec<usize>) -> Name {
        let ty = self.names.ty(array);
        let ty = Type::array(
            ty.element(),
            permutation
                .iter()
                .map(|d| ty.shape()[*d])
                .collect::<Vec<_>>(),
        );
        self.bind(
            self.names.hint(array).clone(),
            ty,
            Expression::Transpose { array, permutation },
        )
    }

    pub fn reshape(&mut self, array: Name, shape: &[Atom]) -> Name {
        let ty = Type::array(self.names.ty(array).element(), shape);
        self.bind(
            self.names.hint(array).clone(),
            ty,
            Expression::Reshape(array),
        )
    }

    /// A branch whose results have the types of `then`'s, which must be in scope outside it.
    pub fn branch(
        &mut self,
        condition: Atom,
        then: impl FnOnce(&mut Self) -> Vec<Atom>,
        otherwise: impl FnOnce(&mut Self) -> Vec<Atom>,
    ) -> Vec<Name> {
        let (then, otherwise) = (
            self.block(Vec::new(), then),
            self.block(Vec::new(), otherwise),
        );
        self.bind_all(
            "chosen",
            self.types_of(&then.results),
            Expression::If {
                condition,
                then,
                otherwise,
            },
        )
    }

    /// A `for` loop whose carried values keep their types. `body` gets the counter and those values.
    pub fn repeat(
        &mut self,
        bound: Atom,
        initial: Vec<Atom>,
        body: impl FnOnce(&mut Self, Atom, &[Name]) -> Vec<Atom>,
    ) -> Vec<Name> {
        let types = self.types_of(&initial);
        let counter = self.names.fresh("i", self.names.type_of(bound));
        let carried: Vec<Name> = types
            .iter()
            .map(|ty| self.names.fresh("carried", ty.clone()))
            .collect();
        let body = self.block([&[counter], &carried[..]].concat(), |builder| {
            body(builder, counter.into(), &carried)
        });
        self.bind_all(
            "last",
            types,
            Expression::Loop {
                form: LoopForm::For(bound),
                initial,
                body,
            },
        )
    }

    /// The types of what a map gives.
    pub fn map_types(&self, map: &Map<L>) -> Vec<Type> {
        let segments = &map.space[..map.space.len() - 1];
        let mut types = Vec::new();
        for (output, taken, _) in map.shares() {
            match output {
                Output::Collect => types.push(
                    self.names
                        .type_of(map.body.results[taken.start])
                        .within(&map.space),
                ),
                Output::Reduce(monoid) => types.extend(
                    self.types_of(&monoid.neutral)
                        .iter()
                        .map(|ty| ty.within(segments)),
                ),
                Output::Scan(monoid) => types.extend(
                    self.types_of(&monoid.neutral)
                        .iter()
                        .map(|ty| ty.within(&map.space)),
                ),
                Output::Write(target) => types.extend(
                    target
                        .arrays
                        .iter()
                        .map(|array| self.names.ty(*array).clone()),
                ),
                Output::Accumulator(accumulator) => types.push(self.names.ty(*accumulator).clone()),
            }
        }
        types
    }

    /// A map with the given outputs; results of `body` past those are collected. `body` gets the index,
    /// and an accumulator for each that the outputs lend.
    pub fn map(
        &mut self,
        width: Atom,
        mut outputs: Vec<Output<L>>,
        body: impl FnOnce(&mut Self, Atom, &[Name]) -> Vec<Atom>,
    ) -> Vec<Name> {
        let mut parameters = vec![self.names.fresh("i", Type::SIZE)];
        for output in &outputs {
            if let Output::Accumulator(accumulator) = output {
                parameters.push(self.names.fresh_like(*accumulator));
            }
        }
        let body = self.block(parameters.clone(), |builder| {
            body(builder, parameters[0].into(), &parameters[1..])
        });
        let taken = outputs.iter().map(Output::takes).sum();
        outputs.extend((taken..body.results.len()).map(|_| Output::Collect));
        let map = Map {
            space: vec![width],
            body,
            outputs,
            parallelism: Parallelism::Any,
        };
        self.bind_all("mapped", self.map_types(&map), Expression::Map(map))
    }

    /// The arrays of what `body` gives for each index below `width`.
    pub fn tabulate(
        &mut self,
        width: Atom,
        body: impl FnOnce(&mut Self, Atom) -> Vec<Atom>,
    ) -> Vec<Name> {
        self.map(width, Vec::new(), |builder, index, _| body(builder, index))
    }

    /// The commutative monoid of a scalar operator.
    pub fn monoid(&mut self, operator: Operator, neutral: Scalar) -> Monoid<L> {
        let operands = ["x", "y"].map(|hint| self.names.fresh(hint, Type::scalar(neutral.ty())));
        let operator = self.block(operands.to_vec(), |builder| {
            vec![builder.binary(operator, operands[0], operands[1])]
        });
        Monoid {
            operator,
            neutral: vec![neutral.into()],
            commutative: true,
        }
    }

    /// A parameter through which a `WithAccumulators` body receives the target's accumulator.
    pub fn accumulator_for(&mut self, target: &Target<L>) -> Name {
        let root = self.names.fresh("acc", Type::Token);
        let arrays = target
            .arrays
            .iter()
            .map(|array| self.names.ty(*array).clone())
            .collect();
        *self.names.ty_mut(root) = Type::Accumulator(Box::new(AccumulatorType {
            root,
            rank: target.rank,
            arrays,
        }));
        root
    }

    /// `body` gets the accumulators and returns them, then any values whose types are in scope outside it.
    pub fn with_accumulators(
        &mut self,
        targets: Vec<Target<L>>,
        body: impl FnOnce(&mut Self, &[Name]) -> Vec<Atom>,
    ) -> Vec<Name> {
        let parameters: Vec<Name> = targets
            .iter()
            .map(|target| self.accumulator_for(target))
            .collect();
        let body = self.block(parameters.clone(), |builder| body(builder, &parameters));
        let arrays = targets
            .iter()
            .flat_map(|target| &target.arrays)
            .map(|array| self.names.ty(*array).clone());
        let types = arrays
            .chain(self.types_of(&body.results[targets.len()..]))
            .collect();
        self.bind_all(
            "accumulated",
            types,
            Expression::WithAccumulators { targets, body },
        )
    }
}
