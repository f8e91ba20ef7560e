//! Walks over Loops.

use super::tree::*;

/// Writes a walk over an expression's own operands once, for shared and for exclusive references.
macro_rules! walk_operands {
    ($expression:expr, $operand:ident, $variable:ident, $iter:ident) => {
        match $expression {
            Expression::Apply(_, operands) | Expression::Pack(operands) => {
                operands.$iter().for_each($operand)
            }
            Expression::Lane(subject, _)
            | Expression::Prefixes(_, subject)
            | Expression::Any(subject)
            | Expression::Length(subject)
            | Expression::Retain(subject)
            | Expression::Release(subject) => $variable!(subject),
            Expression::Commit | Expression::Seldom => {}
            Expression::Load { buffer, index } => {
                $variable!(buffer);
                $operand(index);
            }
            Expression::Store {
                buffer,
                index,
                value,
                ..
            } => {
                $variable!(buffer);
                [index, value].into_iter().for_each($operand);
            }
            Expression::Check {
                condition, values, ..
            } => [condition].into_iter().chain(values).for_each($operand),
            Expression::If {
                condition: only, ..
            }
            | Expression::Assume(only)
            | Expression::Parallel { tasks: only, .. } => $operand(only),
            Expression::For {
                start,
                end,
                initial,
                ..
            }
            | Expression::Sweep {
                start,
                end,
                initial,
                ..
            } => [start, end].into_iter().chain(initial).for_each($operand),
            Expression::While { initial: all, .. } | Expression::Call { arguments: all, .. } => {
                all.$iter().for_each($operand)
            }
            Expression::Routine { arguments, .. } => {
                for argument in arguments {
                    match argument {
                        Argument::Scalar(scalar) => $operand(scalar),
                        Argument::Array(View {
                            buffer,
                            offset,
                            axes,
                        }) => {
                            $variable!(buffer);
                            $operand(offset);
                            for Axis { extent, stride } in axes {
                                $operand(extent);
                                $operand(stride);
                            }
                        }
                    }
                }
            }
        }
    };
}

macro_rules! walk_blocks {
    ($expression:expr) => {
        match $expression {
            Expression::If {
                then, otherwise, ..
            } => [Some(then), Some(otherwise)],
            Expression::For {
                body,
                combine: Some(combine),
                ..
            } => [Some(body), Some(combine)],
            Expression::For { body, .. }
            | Expression::While { body, .. }
            | Expression::Sweep { body, .. }
            | Expression::Parallel { body, .. } => [Some(body), None],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    };
}

impl Expression {
    /// Visits the operands outside its blocks. A view's are its buffer, its offset, and then each axis's
    /// extent and stride: the order in which a routine receives them.
    pub fn for_each_operand(&self, visit: &mut dyn FnMut(Operand)) {
        let mut operand = |operand: &Operand| visit(*operand);
        macro_rules! variable {
            ($variable:expr) => {
                operand(&Operand::Variable(*$variable))
            };
        }
        walk_operands!(self, operand, variable, iter);
    }

    /// Replaces the operands outside its blocks. A buffer or a vector must stay a variable.
    pub fn replace_operands(&mut self, replace: &mut dyn FnMut(Operand) -> Operand) {
        let mut operand = |operand: &mut Operand| *operand = replace(*operand);
        macro_rules! variable {
            ($variable:expr) => {{
                let mut replaced = Operand::Variable(*$variable);
                operand(&mut replaced);
                *$variable = replaced.variable().unwrap_or(*$variable);
            }};
        }
        walk_operands!(self, operand, variable, iter_mut);
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        walk_blocks!(self)
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        walk_blocks!(self)
    }

    /// Whether it only computes its result from its operands.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Self::Apply(..)
                | Self::Pack(_)
                | Self::Lane(..)
                | Self::Prefixes(..)
                | Self::Any(_)
                | Self::Length(_)
        )
    }

    pub fn is_loop(&self) -> bool {
        matches!(
            self,
            Self::For { .. } | Self::While { .. } | Self::Sweep { .. } | Self::Parallel { .. }
        )
    }

    /// For a loop that carries values: their initial values, the body's parameters for them, and the body.
    pub fn carried(&self) -> Option<(&[Operand], &[Variable], &Block)> {
        match self {
            Self::For { initial, body, .. } | Self::Sweep { initial, body, .. } => {
                Some((initial, body.parameters.get(1..)?, body))
            }
            Self::While { initial, body } => Some((initial, &body.parameters, body)),
            _ => None,
        }
    }
}

impl Statement {
    /// Visits every operand, at any depth.
    pub fn for_each_use(&self, visit: &mut dyn FnMut(Operand)) {
        self.expression.for_each_operand(visit);
        self.expression
            .blocks()
            .for_each(|block| block.for_each_use(visit));
    }
}

impl Block {
    pub fn for_each_use(&self, visit: &mut dyn FnMut(Operand)) {
        self.statements
            .iter()
            .for_each(|statement| statement.for_each_use(visit));
        self.results.iter().copied().for_each(visit);
    }

    /// Visits every statement, each before those inside it.
    pub fn for_each_statement<'a>(&'a self, visit: &mut dyn FnMut(&'a Statement)) {
        for statement in &self.statements {
            visit(statement);
            statement
                .expression
                .blocks()
                .for_each(|block| block.for_each_statement(visit));
        }
    }

    /// Whether an expression at any depth passes the test.
    pub fn any(&self, test: &dyn Fn(&Expression) -> bool) -> bool {
        let passes = |expression: &Expression| {
            test(expression) || expression.blocks().any(|block| block.any(test))
        };
        self.statements
            .iter()
            .any(|statement| passes(&statement.expression))
    }

    pub fn runs_seldom(&self) -> bool {
        self.statements
            .iter()
            .any(|statement| statement.expression == Expression::Seldom)
    }

    /// The number of statements, at any depth.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.for_each_statement(&mut |_| size += 1);
        size
    }
}
