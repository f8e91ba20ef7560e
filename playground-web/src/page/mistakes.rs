//! Mistakes that a pass could make. The page makes one on purpose, to show the rule that catches it.

use arrc_ir::{Block, Dimension, Expression, Language, Names, Program, Statement};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Mistake {
    /// An update of an accumulator loses its last index.
    Rank,
    /// A statement moves into the loop after it, although what follows that loop needs it.
    Scope,
    /// A write covers a whole dimension, where its value covers a part.
    Shape,
    /// Every copy is left out.
    Copy,
}

impl Mistake {
    /// Says whether the program has a place for it.
    pub fn make<L: Language>(
        self,
        Program {
            names, functions, ..
        }: &mut Program<L>,
    ) -> bool {
        let mut is_made = false;
        for function in functions {
            function.body.for_each_statement_mut(&mut |statement| {
                if !is_made || matches!(self, Self::Copy) {
                    is_made |= self.spoil(names, &mut statement.expression);
                }
            });
        }
        is_made
    }

    fn spoil<L: Language>(self, names: &Names, expression: &mut Expression<L>) -> bool {
        match (self, expression) {
            (Self::Rank, Expression::Accumulate { slice, .. }) => slice.pop().is_some(),
            (Self::Scope, other) => other
                .as_map_mut()
                .is_some_and(|map| sink_into_loop(&mut map.body).is_some()),
            (Self::Shape, Expression::Update { array, slice, .. }) => slice
                .iter_mut()
                .zip(names.shape(*array))
                .any(|(dimension, whole)| match dimension {
                    Dimension::Range { count, .. } => std::mem::replace(count, *whole) != *whole,
                    Dimension::At(_) => false,
                }),
            (Self::Copy, other) => {
                let Expression::Copy(array) = *other else {
                    return false;
                };
                *other = Expression::Atom(array.into());
                true
            }
            _ => false,
        }
    }
}

fn sink_into_loop<L: Language>(block: &mut Block<L>) -> Option<()> {
    let is_loop = |statement: &Statement<L>| {
        matches!(
            statement.expression,
            Expression::Map(_) | Expression::Loop { .. }
        )
    };
    let at = block.statements.iter().position(is_loop)?;
    let mut later = Vec::new();
    for statement in &block.statements[at + 1..] {
        statement
            .expression
            .for_each_operand(&mut |operand| later.extend(operand.name()));
    }
    let needed = block.statements[..at]
        .iter()
        .rposition(|statement| later.contains(&statement.key()))?;
    let moved = block.statements.remove(needed);
    block.statements[at - 1]
        .expression
        .blocks_mut()
        .first_mut()?
        .statements
        .insert(0, moved);
    Some(())
}
