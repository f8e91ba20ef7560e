//! Where the adjoint of each variable is kept, and how a contribution is added to it.
//!
//! Adding to a part of an array must not cost the whole array, so an adjoint is updated in place. For
//! that the sweep has to own it: no other adjoint, and no value that is still needed, shares its memory.

use super::super::context::L;
use super::state::{Adjoint, Reverse};
use crate::arrays::Arrays;
use arrc_ir::query::Aliases;
use arrc_ir::*;

impl Reverse<'_, '_, '_> {
    /// Removes an adjoint, once nothing more can be added to it.
    pub fn take(&mut self, name: Name) -> Option<Adjoint> {
        self.adjoints.remove(&name)
    }

    pub fn take_value(&mut self, name: Name) -> Atom {
        self.take(name).map_or_else(
            || self.builder.zeros(&self.builder.names.ty(name).clone()),
            Adjoint::atom,
        )
    }

    /// Removes an adjoint, as something that may be consumed.
    pub fn take_owned(&mut self, name: Name) -> Atom {
        match self.adjoints.get(&name) {
            Some(&Adjoint::Shared(value)) => {
                self.take(name);
                self.builder.copy(value)
            }
            _ => self.take_value(name),
        }
    }

    /// The inverse of [`Self::take_owned`].
    pub fn put(&mut self, name: Name, adjoint: Name) {
        let is_accumulator = self.ty(adjoint).accumulator().is_some();
        self.adjoints.insert(
            name,
            if is_accumulator {
                Adjoint::Accumulator(adjoint)
            } else {
                Adjoint::Owned(adjoint.into())
            },
        );
    }

    /// A new variable for the adjoint of `name`.
    pub fn declare(&mut self, name: Name, ty: Type) -> Name {
        self.builder
            .names
            .fresh(format!("{}_adjoint", self.builder.names.hint(name)), ty)
    }

    /// The variable, if it needs an adjoint.
    fn receiver(&self, value: Atom) -> Option<Name> {
        value
            .name()
            .filter(|&name| self.is_active(name) && self.ty(name).accumulator().is_none())
    }

    pub fn add(&mut self, value: impl Into<Atom>, contribution: Adjoint) {
        let Some(name) = self.receiver(value.into()) else {
            return;
        };
        let ty = self.ty(name);
        let addend = self.builder.fit(contribution.atom(), &ty);
        let sum = match self.take(name) {
            None => contribution.renamed(addend),
            Some(Adjoint::Accumulator(accumulator)) => {
                Adjoint::Accumulator(self.builder.accumulate(
                    accumulator,
                    Dimension::prefix(&[], ty.shape()),
                    vec![addend],
                ))
            }
            Some(old) => Adjoint::Owned(self.builder.add(old.atom(), addend)),
        };
        self.adjoints.insert(name, sum);
    }

    /// Has another name for an array start from that array's adjoint, which it hands back when it is undone.
    /// Otherwise it would need zeros of its own, however little of it is read.
    pub fn lend_to_alias(&mut self, statement: &Statement<L>) {
        let (Expression::Coerce(array), alias) = (&statement.expression, statement.key()) else {
            return;
        };
        if let Some(&Adjoint::Owned(adjoint)) = self.adjoints.get(array)
            && self.is_active(alias)
            && !self.adjoints.contains_key(&alias)
        {
            self.take(*array);
            let ty = self.ty(alias);
            let lent = self
                .builder
                .guarded(&statement.guards, |builder| builder.fit(adjoint, &ty));
            self.adjoints.insert(alias, Adjoint::Owned(lent));
        }
    }

    /// Adds to the part of an array's adjoint that a slice covers.
    pub fn add_at(&mut self, array: Name, slice: &[Dimension], addend: Atom) {
        let Some(Atom::Name(whole)) = self
            .receiver(array.into())
            .map(|array| self.take_owned(array))
        else {
            return;
        };
        let updated = if self.ty(whole).accumulator().is_some() {
            self.builder.accumulate(whole, slice.to_vec(), vec![addend])
        } else {
            let old = self.builder.slice(whole, slice.to_vec());
            let sum = self.builder.add(old.into(), addend);
            self.builder.update(whole, slice.to_vec(), sum)
        };
        self.put(array, updated);
    }

    /// Emits a branch or a loop that gives adjoints, and gives those such that each is owned. Where paths
    /// swap two arrays, the results may alias as far as anyone can tell, and then one is copied.
    pub fn bind_owned(&mut self, names: Vec<Name>, expression: Expression<L>) -> Vec<Name> {
        let arrays: Vec<Name> = names
            .iter()
            .copied()
            .filter(|&name| self.ty(name).is_array())
            .collect();
        let statement = Statement {
            names: names.clone(),
            expression,
            guards: Vec::new(),
            origin: self.builder.origin,
        };
        let block = Block {
            parameters: Vec::new(),
            statements: vec![statement],
            results: atoms(&names),
        };
        let aliases = (arrays.len() > 1)
            .then(|| Aliases::of_block(self.builder.names, self.context.functions, &block));
        self.builder.extend(
            block
                .statements
                .into_iter()
                .filter(|statement| !statement.names.is_empty()),
        );
        let separate = |name: Name| match &aliases {
            Some(aliases)
                if arrays
                    .iter()
                    .any(|&other| other < name && aliases.may_alias(name, other)) =>
            {
                self.builder.copy(name.into()).name().unwrap_or(name)
            }
            _ => name,
        };
        names.into_iter().map(separate).collect()
    }
}
