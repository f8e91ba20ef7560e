//! Replaces a statement by an earlier one in scope that computes the same.
//!
//! ```text
//! let a = add(x, y)    =>    let a = add(x, y)
//! let b = add(y, x)          let b = a
//! ```
//!
//! Two fresh arrays become one only if neither is consumed and the later is not returned.

use super::known::Key;
use super::rewriter::Rewriter;
use crate::calls::may_call_given_rule;
use arrc_ir::*;
use rustc_hash::FxHashMap;

/// The most statements inside one that is compared with others.
const COMPARED: usize = 100;

/// Numbers binders in order of appearance, down from the greatest name.
struct Canonical<'a> {
    names: &'a Names,
    numbers: FxHashMap<Name, Name>,
    types: Vec<Type>,
}

impl Canonical<'_> {
    fn atom(&self, atom: Atom) -> Atom {
        atom.name()
            .and_then(|name| self.numbers.get(&name))
            .map_or(atom, |&number| number.into())
    }

    fn binders(&mut self, binders: &mut [Name]) {
        for &binder in binders.iter() {
            self.numbers
                .insert(binder, Name(u32::MAX - self.numbers.len() as u32));
        }
        for binder in binders {
            let mut ty = self.names.ty(*binder).clone();
            ty.substitute(&mut |size| self.atom(size));
            self.types.push(ty);
            *binder = self.numbers[binder];
        }
    }

    fn statement<L: Language>(&mut self, statement: &mut Statement<L>) {
        statement.origin = Origin::default();
        statement
            .guards
            .iter_mut()
            .for_each(|guard| *guard = *self.numbers.get(guard).unwrap_or(guard));
        statement
            .expression
            .replace_operands(&mut |operand| self.atom(operand));
        for block in statement.expression.blocks_mut() {
            self.binders(&mut block.parameters);
            block
                .statements
                .iter_mut()
                .for_each(|inner| self.statement(inner));
            block
                .results
                .iter_mut()
                .for_each(|result| *result = self.atom(*result));
        }
        self.binders(&mut statement.names);
    }
}

fn key<L: Language>(names: &Names, statement: &Statement<L>) -> Key<L> {
    match &statement.expression {
        Expression::Scalar(operator, operands) => {
            let mut operands = operands.clone();
            if operator.is_commutative() && !matches!(operator, Operator::Min | Operator::Max) {
                operands.sort_unstable();
            }
            (Expression::Scalar(*operator, operands), Vec::new())
        }
        // The first check of a condition is the one that fails.
        Expression::Check {
            kind, condition, ..
        } => (
            Expression::Check {
                kind: *kind,
                condition: *condition,
                message: Vec::new(),
            },
            Vec::new(),
        ),
        Expression::Index { .. } => (statement.expression.clone(), Vec::new()),
        _ => {
            let (mut canonical, mut copy) = (
                Canonical {
                    names,
                    numbers: FxHashMap::default(),
                    types: Vec::new(),
                },
                statement.clone(),
            );
            canonical.statement(&mut copy);
            (copy.expression, canonical.types)
        }
    }
}

impl<L: Language> Rewriter<'_, L> {
    /// The names of an earlier statement that can stand for this one. With none, this one becomes available.
    pub fn share(&mut self, statement: &Statement<L>) -> Option<Vec<Name>> {
        use Expression::*;
        let mut size = 0;
        let is_unique = |inner: &Statement<L>| {
            matches!(inner.expression, Opaque(_) | Trace { .. })
                || may_call_given_rule(self.functions, inner)
        };
        if !self.rules.share
            || matches!(
                statement.expression,
                Blank | Update { .. } | Accumulate { .. }
            )
            || statement.any(&mut |inner| {
                size += 1;
                size > COMPARED || is_unique(inner)
            })
        {
            return None;
        }
        let allocates = match statement.expression {
            Index { .. } | Transpose { .. } | Reshape(_) | Coerce(_) => false,
            Call { function, .. } => {
                self.functions[function.index()].kind != FunctionKind::Constant
            }
            _ => true,
        };
        let fresh = || {
            statement
                .names
                .iter()
                .copied()
                .filter(|&name| allocates && self.names.ty(name).is_array())
        };
        if fresh().any(|name| self.is_new(name) || self.aliases.is_ever_consumed(name)) {
            return None;
        }
        let is_returned = fresh().any(|name| self.aliases.is_returned(name));
        let earlier = self
            .available
            .0
            .entry(key(self.names, statement))
            .or_insert_with(|| statement.names.clone());
        (*earlier != statement.names && !is_returned).then(|| earlier.clone())
    }
}
