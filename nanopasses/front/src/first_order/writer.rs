//! Writes first-order code one statement at a time.

use super::tree::{Block, Dimension, Language, Operation, Simple, Statement};
use super::types::{Operand, Variable};
use crate::symbols::Name;
use arrc_ir::{Operator, Origin, Origins};

pub struct Writer<L: Language> {
    pub names: Vec<Option<Name>>,
    pub origins: Origins,
    /// The origin that new statements get.
    pub origin: Origin,
    /// Those of the open blocks, outermost first.
    statements: Vec<Statement<L>>,
}

/// Where a block began.
#[must_use]
pub struct Start(usize);

impl<L: Language> Writer<L> {
    pub fn new(names: Vec<Option<Name>>, origins: Origins) -> Self {
        Self {
            names,
            origins,
            origin: Origin::default(),
            statements: vec![],
        }
    }

    pub fn variable(&mut self) -> Variable {
        self.names.push(None);
        Variable(self.names.len() as u32 - 1)
    }

    pub fn start(&self) -> Start {
        Start(self.statements.len())
    }

    /// Makes a block of the statements since its start.
    pub fn finish(
        &mut self,
        Start(first): Start,
        parameters: Vec<Variable>,
        result: Operand,
    ) -> Block<L> {
        Block {
            parameters,
            statements: self.statements.split_off(first),
            result,
        }
    }

    pub fn push(&mut self, variable: Variable, guards: Vec<Variable>, operation: Operation<L>) {
        self.statements.push(Statement {
            variable,
            operation,
            guards,
            origin: self.origin,
        });
    }

    pub fn guarded(&mut self, guards: &[Variable], operation: impl Into<Operation<L>>) -> Variable {
        let variable = self.variable();
        self.push(variable, guards.to_vec(), operation.into());
        variable
    }

    pub fn bind(&mut self, operation: impl Into<Operation<L>>) -> Operand {
        self.guarded(&[], operation).into()
    }

    pub fn scalar<const N: usize>(
        &mut self,
        operator: Operator,
        operands: [Operand; N],
    ) -> Operand {
        self.bind(Simple::Scalar(operator, operands.into()))
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        left: impl Into<Operand>,
        right: impl Into<Operand>,
    ) -> Operand {
        self.scalar(operator, [left.into(), right.into()])
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Operand>) -> Operand {
        conditions
            .into_iter()
            .reduce(|all, next| self.binary(Operator::And, all, next))
            .unwrap_or(true.into())
    }

    /// One row, with no check.
    pub fn row(&mut self, array: &Operand, index: impl Into<Operand>) -> Operand {
        self.bind(Simple::Index(
            array.clone(),
            vec![Dimension::At(index.into())],
        ))
    }
}
