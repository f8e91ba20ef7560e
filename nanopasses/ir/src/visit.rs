//! The traversal that every pass shares: an expression is its operands and its blocks.

use crate::language::Language;
use crate::tree::*;
use crate::types::{Atom, Name};

/// Lists an expression's operands once, for both shared and mutable references.
macro_rules! operands {
    ($expression:expr, $atom:ident, $name:ident $(, $mutable:tt)?) => {{
        macro_rules! slice {
            ($slice:expr) => {
                for dimension in $slice {
                    match dimension {
                        Dimension::At(index) => $atom!(index),
                        Dimension::Range { start, count, step } => {
                            $atom!(start);
                            $atom!(count);
                            $atom!(step);
                        }
                    }
                }
            };
        }
        macro_rules! atoms {
            ($atoms:expr) => { for operand in $atoms { $atom!(operand) } };
        }
        macro_rules! target {
            ($target:expr) => {{
                for array in &$($mutable)? $target.arrays { $name!(array) }
                if let Some(monoid) = &$($mutable)? $target.combine { atoms!(&$($mutable)? monoid.neutral) }
            }};
        }
        match $expression {
            Expression::Constants(_) | Expression::Blank => {}
            Expression::Atom(value) | Expression::Opaque(value) | Expression::Replicate(value) | Expression::If { condition: value, .. } => $atom!(value),
            Expression::Trace { values, .. } | Expression::Scalar(_, values) | Expression::Literal(values)
            | Expression::Call { arguments: values, .. } | Expression::CustomRule { arguments: values, .. } => atoms!(values),
            Expression::Check { condition, message, .. } => {
                $atom!(condition);
                for part in message {
                    if let MessagePart::Value(value) = part { $atom!(value) }
                }
            }
            Expression::Iota { start, step } => { $atom!(start); $atom!(step) }
            Expression::Copy(array) | Expression::Reshape(array) | Expression::Coerce(array) | Expression::Transpose { array, .. } => $name!(array),
            Expression::Concat(arrays) => for array in arrays { $name!(array) },
            Expression::Index { array, slice } => { $name!(array); slice!(slice) }
            Expression::Update { array, slice, value } => { $name!(array); slice!(slice); $atom!(value) }
            Expression::Accumulate { accumulator, slice, values } => { $name!(accumulator); slice!(slice); atoms!(values) }
            Expression::Loop { form, initial, .. } => {
                if let LoopForm::For(bound) = form { $atom!(bound) }
                atoms!(initial)
            }
            Expression::Map(Map { space, outputs, .. }) | Expression::Launch(_, Launch { map: Map { space, outputs, .. }, .. }) => {
                atoms!(space);
                for output in outputs {
                    match output {
                        Output::Collect => {}
                        Output::Reduce(monoid) | Output::Scan(monoid) => atoms!(&$($mutable)? monoid.neutral),
                        Output::Write(target) => target!(target),
                        Output::Accumulator(accumulator) => $name!(accumulator),
                    }
                }
            }
            Expression::WithAccumulators { targets, .. } => for target in targets { target!(target) },
            Expression::Derivative { arguments, seeds, .. } => { atoms!(arguments); atoms!(seeds) }
        }
    }};
}

/// Lists an expression's blocks once, for both shared and mutable references.
macro_rules! blocks {
    ($expression:expr, $iter:ident, $monoid:ident, $as:ident $(, $mutable:tt)?) => {
        match $expression {
            Expression::If { then, otherwise, .. } => vec![then, otherwise],
            Expression::Loop { body, .. } | Expression::Derivative { function: body, .. } => vec![body],
            Expression::CustomRule { function, adjoint, .. } => vec![function, adjoint],
            Expression::Map(Map { body, outputs, .. }) | Expression::Launch(_, Launch { map: Map { body, outputs, .. }, .. }) => {
                let operators = outputs.$iter().filter_map(Output::$monoid).map(|monoid| &$($mutable)? monoid.operator);
                std::iter::once(body).chain(operators).collect()
            }
            Expression::WithAccumulators { targets, body } => {
                let monoids = targets.$iter().filter_map(|target| target.combine.$as());
                std::iter::once(body).chain(monoids.map(|monoid| &$($mutable)? monoid.operator)).collect()
            }
            _ => Vec::new(),
        }
    };
}

impl<L: Language> Expression<L> {
    /// Visits the operands of the expression itself, not those inside its blocks.
    pub fn for_each_operand(&self, visit: &mut dyn FnMut(Atom)) {
        macro_rules! atom {
            ($atom:expr) => {
                visit(*$atom)
            };
        }
        macro_rules! name {
            ($name:expr) => {
                visit(Atom::Name(*$name))
            };
        }
        operands!(self, atom, name)
    }

    /// Replaces the operands of the expression itself. An array is only ever replaced by a name.
    pub fn replace_operands(&mut self, replace: &mut dyn FnMut(Atom) -> Atom) {
        macro_rules! atom {
            ($atom:expr) => {
                *$atom = replace(*$atom)
            };
        }
        macro_rules! name {
            ($name:expr) => {
                *$name = replace(Atom::Name(*$name)).name().unwrap_or(*$name)
            };
        }
        operands!(self, atom, name, mut)
    }

    /// The blocks directly inside the expression: its body or branches first, then its operators.
    pub fn blocks(&self) -> Vec<&Block<L>> {
        blocks!(self, iter, monoid, as_ref)
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block<L>> {
        blocks!(self, iter_mut, monoid_mut, as_mut, mut)
    }

    /// The parallel loop of a map or a launch.
    pub fn as_map(&self) -> Option<&Map<L>> {
        match self {
            Self::Map(map) | Self::Launch(_, Launch { map, .. }) => Some(map),
            _ => None,
        }
    }

    pub fn as_map_mut(&mut self) -> Option<&mut Map<L>> {
        match self {
            Self::Map(map) | Self::Launch(_, Launch { map, .. }) => Some(map),
            _ => None,
        }
    }
}

impl<L: Language> Statement<L> {
    /// The name that identifies the statement.
    pub fn key(&self) -> Name {
        self.names[0]
    }

    /// Whether the test holds for this statement or for one inside it.
    pub fn any(&self, test: &mut dyn FnMut(&Statement<L>) -> bool) -> bool {
        test(self)
            || self
                .expression
                .blocks()
                .into_iter()
                .any(|block| block.any(test))
    }
}

impl<L: Language> Block<L> {
    /// Whether the test holds for a statement at any depth.
    pub fn any(&self, test: &mut dyn FnMut(&Statement<L>) -> bool) -> bool {
        self.statements.iter().any(|statement| statement.any(test))
    }

    /// Visits the statements at every depth, each before those inside it.
    pub fn for_each_statement<'a>(&'a self, visit: &mut dyn FnMut(&'a Statement<L>)) {
        for statement in &self.statements {
            visit(statement);
            statement
                .expression
                .blocks()
                .into_iter()
                .for_each(|block| block.for_each_statement(visit));
        }
    }

    pub fn for_each_statement_mut(&mut self, visit: &mut dyn FnMut(&mut Statement<L>)) {
        for statement in &mut self.statements {
            visit(statement);
            statement
                .expression
                .blocks_mut()
                .into_iter()
                .for_each(|block| block.for_each_statement_mut(visit));
        }
    }

    /// Visits the blocks at every depth, each after those inside it, and this one last.
    pub fn for_each_block_mut(&mut self, visit: &mut dyn FnMut(&mut Block<L>)) {
        for statement in &mut self.statements {
            statement
                .expression
                .blocks_mut()
                .into_iter()
                .for_each(|block| block.for_each_block_mut(visit));
        }
        visit(self);
    }

    /// The number of statements at every depth.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.for_each_statement(&mut |_| size += 1);
        size
    }
}
