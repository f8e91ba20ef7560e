//! Conditionals and matches. Where the branches' sizes differ, the result's size is unknown.

use super::checker::Checker;
use super::sizes::unpacking;
use super::variables::SizeKind;
use crate::resolved;
use crate::session::Checked;
use crate::sized::{Expression, Kind};
use crate::symbols::Id;
use crate::types::{Size, Type, zip_sizes};
use arrc_syntax::Span;
use rustc_hash::FxHashMap;

impl Checker<'_> {
    pub fn conditional(
        &mut self,
        [condition, yes, no]: &[resolved::Expression; 3],
        span: Span,
    ) -> Checked<Expression> {
        let condition = self.expression(condition)?;
        let first = self.variables.sizes.len();
        let (yes, no, mut unknowns) = (self.arm(yes)?, self.arm(no)?, vec![]);
        let ty = self.join(&yes.ty, &no.ty, first, span, &mut unknowns);
        Ok(unpacking(
            unknowns,
            Kind::If(condition.into(), yes.into(), no.into()),
            ty,
            span,
        ))
    }

    pub fn cases(
        &mut self,
        subject: &resolved::Expression,
        cases: &[(resolved::Pattern, resolved::Expression)],
        span: Span,
    ) -> Checked<Expression> {
        let subject = self.expression(subject)?;
        let first = self.variables.sizes.len();
        let (mut checked, mut types, mut unknowns) = (vec![], vec![], vec![]);
        for (pattern, body) in cases {
            let pattern = self.pattern(pattern, &subject.ty)?;
            let body = self.deeper(|checker| {
                checker.bind_pattern(&pattern);
                checker.expression(body)
            })?;
            let names = pattern.names();
            let (hidden, ty) = self.hide(
                &body.ty,
                |id| names.iter().any(|name| name.0 == id),
                body.span,
            );
            unknowns.extend(hidden);
            types.push(ty);
            checked.push((pattern, body));
        }
        let ty = types[1..].iter().fold(types[0].clone(), |joined, ty| {
            self.join(&joined, ty, first, span, &mut unknowns)
        });
        Ok(unpacking(
            unknowns,
            Kind::Match(subject.into(), checked),
            ty,
            span,
        ))
    }

    /// One level deeper, so that the variables that only the arm can see are told from the others.
    fn arm(&mut self, body: &resolved::Expression) -> Checked<Expression> {
        self.deeper(|checker| checker.expression(body))
    }

    /// The type of a choice between two arms. Size variables from `first` on arose in the arms.
    fn join(
        &mut self,
        left: &Type,
        right: &Type,
        first: usize,
        span: Span,
        unknowns: &mut Vec<Id>,
    ) -> Type {
        if let Type::Scalar(_) = left {
            return left.clone();
        }
        let [left, right] = self.making(SizeKind::Unexamined, |checker| {
            [left, right].map(|ty| checker.expand_fully(ty))
        });
        let mut differences = FxHashMap::default();
        let joined = zip_sizes(&left, &right, &mut |left, right| {
            let [left, right] = [left, right].map(|size| self.variables.resolve_size(size));
            // A size that only its own arm could have determined, as in `rep 0`, follows the other arm.
            let free = |size: &Size| matches!(size, Size::Variable(index) if *index >= first && self.variables.sizes[*index].level > self.level);
            if left == right || (free(&left) || free(&right)) && self.equate(&left, &right, span) {
                return left;
            }
            Size::Name(
                *differences
                    .entry((left, right))
                    .or_insert_with_key(|(left, right)| {
                        unknowns.push(self.choice_between(left, right, span));
                        unknowns[unknowns.len() - 1]
                    }),
            )
        });
        // What is left is no longer an arm's alone.
        self.variables
            .lower_levels(&self.variables.unsolved(&joined), self.level);
        joined
    }
}
