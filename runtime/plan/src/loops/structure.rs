//! Writes branches and loops, for anything that has a [`Builder`].

use super::builder::{Builder, Frame};
use super::tree::*;

pub trait Structure: Sized {
    fn code(&mut self) -> &mut Builder;

    /// A block with parameters of these types.
    fn nested(
        &mut self,
        frame: Frame,
        types: &[Type],
        body: impl FnOnce(&mut Self, &[Operand]) -> Vec<Operand>,
    ) -> Block {
        self.code().enter(frame);
        let parameters = self.code().fresh_all(types);
        let results = body(self, &operands(&parameters));
        self.code().leave(parameters, results)
    }

    /// `arm` writes either side, and is told which.
    fn branch(
        &mut self,
        condition: Operand,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Operand>,
    ) -> Vec<Operand> {
        if let Some(known) = condition.integer() {
            return arm(self, known != 0);
        }
        let [then, otherwise] =
            [true, false].map(|side| self.nested(Frame::Branch, &[], |this, _| arm(this, side)));
        let types = self.code().types_of(&then.results);
        operands(&self.code().push(
            &types,
            Expression::If {
                condition,
                then,
                otherwise,
            },
        ))
    }

    fn when(&mut self, condition: Operand, body: impl FnOnce(&mut Self)) {
        let mut body = Some(body);
        self.branch(condition, |this, taken| {
            body.take_if(|_| taken)
                .into_iter()
                .for_each(|body| body(this));
            Vec::new()
        });
    }

    /// A `for` loop. `body` gets the counter and the carried values.
    fn count(
        &mut self,
        [start, end]: [Operand; 2],
        initial: Vec<Operand>,
        combine: Option<Block>,
        body: impl FnOnce(&mut Self, Operand, &[Operand]) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let types = self.code().types_of(&[&[start], &initial[..]].concat());
        let body = self.nested(Frame::Repeated, &types, |this, given| {
            body(this, given[0], &given[1..])
        });
        let site = self.code().site;
        operands(&self.code().push(
            &types[1..],
            Expression::For {
                start,
                end,
                initial,
                body,
                combine,
                site,
            },
        ))
    }

    /// A loop from 0 that carries nothing, and whose iterations are independent.
    fn for_all(&mut self, end: Operand, body: impl FnOnce(&mut Self, Operand)) {
        self.count(
            [0.into(), end],
            Vec::new(),
            Some(Block::default()),
            |this, index, _| {
                body(this, index);
                Vec::new()
            },
        );
    }

    /// A `while` loop, whose first carried value is its condition.
    fn repeat(
        &mut self,
        initial: Vec<Operand>,
        body: impl FnOnce(&mut Self, &[Operand]) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let types = self.code().types_of(&initial);
        let body = self.nested(Frame::Repeated, &types, body);
        operands(
            &self
                .code()
                .push(&types, Expression::While { initial, body }),
        )
    }
}

impl Structure for Builder {
    fn code(&mut self) -> &mut Builder {
        self
    }
}
