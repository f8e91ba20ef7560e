//! Conditionals and matches. Where the branches' sizes differ, the result's size is unknown.

use super::sizes::unpacking;
use super::*;
use crate::typed::{Expression, Kind};
use arrc_syntax::tree;

/// Rebuilds `left` with `choose` of each pair of sizes at the same place in two types of one shape.
pub fn zip_sizes(left: &Type, right: &Type, choose: &mut impl FnMut(&Size, &Size) -> Size) -> Type {
    let mut fields = |left: &[(Name, Type)], right: &[(Name, Type)]| {
        left.iter()
            .zip(right)
            .map(|((name, left), (_, right))| (name.clone(), zip_sizes(left, right, choose)))
            .collect()
    };
    match (left, right) {
        (Type::Record(left), Type::Record(right)) => Type::Record(fields(left, right)),
        (Type::Sum(left), Type::Sum(right)) => Type::Sum(fields(left, right)),
        (Type::Array(left_size, left), Type::Array(right_size, right)) => {
            Type::array(choose(left_size, right_size), zip_sizes(left, right, choose))
        }
        (Type::Named(id, left), Type::Named(_, right)) => {
            let argument = |pair: (&Argument, &Argument)| match pair {
                (Argument::Size(left), Argument::Size(right)) => Argument::Size(choose(left, right)),
                (Argument::Type(left), Argument::Type(right)) => Argument::Type(zip_sizes(left, right, choose)),
                (left, _) => left.clone(),
            };
            Type::Named(*id, left.iter().zip(right.iter()).map(argument).collect())
        }
        _ => left.clone(),
    }
}

impl Checker<'_> {
    pub fn conditional(
        &mut self,
        condition: &tree::Expression,
        yes: &tree::Expression,
        no: &tree::Expression,
        span: Span,
    ) -> Checked<Expression> {
        let condition = self.expression_of(&Type::BOOL, condition, "the condition")?;
        let first = self.variables.sizes.len();
        let (yes, no, mut unknowns) = (self.expression(yes)?, self.expression(no)?, vec![]);
        let ty = self.join(&[(yes.ty.clone(), yes.span), (no.ty.clone(), no.span)], first, span, &mut unknowns)?;
        Ok(unpacking(unknowns, Kind::If(condition.into(), yes.into(), no.into()), ty, span))
    }

    pub fn cases(
        &mut self,
        subject: &tree::Expression,
        cases: &[(tree::Pattern, tree::Expression)],
        span: Span,
    ) -> Checked<Expression> {
        let subject = self.expression(subject)?;
        let first = self.variables.sizes.len();
        let (mut checked, mut types, mut unknowns) = (vec![], vec![], vec![]);
        for (pattern, body) in cases {
            let pattern = self.pattern(pattern, &subject.ty)?;
            let body = self.scoped(|checker| checker.bind_pattern(&pattern).and_then(|()| checker.expression(body)))?;
            let names = pattern.names();
            let (hidden, ty) = self.hide(&body.ty, |id| names.iter().any(|name| name.0 == id), body.span);
            unknowns.extend(hidden);
            types.push((ty, body.span));
            checked.push((pattern, body));
        }
        let ty = self.join(&types, first, span, &mut unknowns)?;
        Ok(unpacking(unknowns, Kind::Match(subject.into(), checked), ty, span))
    }

    /// The type of a choice between branches. Size variables from `first` on arose in the branches.
    fn join(&mut self, branches: &[(Type, Span)], first: usize, span: Span, unknowns: &mut Vec<Id>) -> Checked<Type> {
        let mut joined = branches[0].0.clone();
        for (ty, place) in &branches[1..] {
            self.expect_shape(&joined, ty, *place, "this branch")
                .map_err(|error| error.label(branches[0].1, "the first branch decides the type"))?;
            let mut differences: Vec<(Size, Size, Id)> = vec![];
            joined = zip_sizes(&self.resolve(&joined), &self.resolve(ty), &mut |left, right| {
                // A size that only its own branch could have determined, as in `rep 0`, follows the other branch.
                let sizes = &self.variables.sizes;
                let eager = self.attempt.first_in_body.filter(|_| self.attempt.effort == definition::Effort::Branches);
                let free = |size: &Size| {
                    let Size::Variable(index) = *size else { return false };
                    index >= first && sizes[index].level >= self.level || eager.is_some_and(|first| index >= first)
                };
                let row = |size: &Size| Type::array(size.clone(), Type::BOOL);
                if left == right
                    || (free(left) || free(right)) && self.fit(&row(left), &row(right), span, false).is_ok()
                {
                    return left.clone();
                }
                let inner =
                    |size: &Size| matches!(size, Size::Variable(index) if Some(*index) >= self.attempt.first_in_body);
                self.attempt.undecided_branches |= inner(left) || inner(right);
                let seen = differences.iter().find(|seen| (&seen.0, &seen.1) == (left, right)).map(|seen| seen.2);
                let id = seen.unwrap_or_else(|| self.unknown(span, "a size on which these branches differ"));
                differences.push((left.clone(), right.clone(), id));
                Size::Name(id)
            });
            unknowns.extend(differences.into_iter().map(|difference| difference.2));
        }
        self.limit_lifting(&joined, Lifting::Sizes, span, "branches")?;
        Ok(joined)
    }
}
