//! Substitution and renaming.

use crate::language::Language;
use crate::names::Names;
use crate::tree::{Block, Monoid, Statement};
use crate::types::{Atom, Name, Type};
use rustc_hash::FxHashMap;

/// Replaces variables by operands, in code and in the types of the variables that the code binds.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    replacements: FxHashMap<Name, Atom>,
}

impl<A: Into<Atom>> FromIterator<(Name, A)> for Substitution {
    fn from_iter<I: IntoIterator<Item = (Name, A)>>(pairs: I) -> Self {
        Self {
            replacements: pairs
                .into_iter()
                .map(|(name, atom)| (name, atom.into()))
                .collect(),
        }
    }
}

impl Substitution {
    pub fn insert(&mut self, name: Name, replacement: impl Into<Atom>) {
        self.replacements.insert(name, replacement.into());
    }

    pub fn get(&self, name: Name) -> Option<Atom> {
        self.replacements.get(&name).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    pub fn atom(&self, atom: Atom) -> Atom {
        atom.name().and_then(|name| self.get(name)).unwrap_or(atom)
    }

    pub fn atoms(&self, atoms: &[Atom]) -> Vec<Atom> {
        atoms.iter().map(|atom| self.atom(*atom)).collect()
    }

    /// The replacement of an array, an accumulator or a token.
    pub fn name(&self, name: Name) -> Name {
        self.get(name).and_then(Atom::name).unwrap_or(name)
    }

    pub fn ty(&self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        ty.substitute(&mut |size| self.atom(size));
        ty
    }

    /// Substitutes in the statement's own operands, guards and types, but not inside its blocks.
    /// A guard whose token is replaced by a constant is dropped.
    pub fn apply_shallow<L: Language>(&self, names: &mut Names, statement: &mut Statement<L>) {
        statement
            .expression
            .replace_operands(&mut |atom| self.atom(atom));
        statement.guards.retain_mut(|guard| {
            self.atom((*guard).into())
                .name()
                .map(|token| *guard = token)
                .is_some()
        });
        self.apply_to_types(names, &statement.names);
    }

    /// Substitutes in place. This changes the types of what the statement binds, so it must not be
    /// applied to a plain clone of code that is still in use: [`Self::copy_statement`] is for that.
    pub fn apply_to_statement<L: Language>(&self, names: &mut Names, statement: &mut Statement<L>) {
        self.apply_shallow(names, statement);
        statement
            .expression
            .blocks_mut()
            .into_iter()
            .for_each(|block| self.apply_to_block(names, block));
    }

    pub fn apply_to_block<L: Language>(&self, names: &mut Names, block: &mut Block<L>) {
        self.apply_to_types(names, &block.parameters);
        block
            .statements
            .iter_mut()
            .for_each(|statement| self.apply_to_statement(names, statement));
        block
            .results
            .iter_mut()
            .for_each(|result| *result = self.atom(*result));
    }

    pub fn apply_to_types(&self, names: &mut Names, binders: &[Name]) {
        binders
            .iter()
            .for_each(|name| names.ty_mut(*name).substitute(&mut |size| self.atom(size)));
    }

    /// Fresh variables for a list of binders, which from now on replace them.
    pub fn copy_binders(&mut self, names: &mut Names, binders: &[Name]) -> Vec<Name> {
        let mut copies = binders.to_vec();
        self.refresh(names, &mut copies);
        self.apply_to_types(names, &copies);
        copies
    }

    /// A substituted copy that binds fresh variables, which from now on replace the original's.
    pub fn copy_statement<L: Language>(
        &mut self,
        names: &mut Names,
        statement: &Statement<L>,
    ) -> Statement<L> {
        let mut copy = statement.clone();
        self.refresh_statement(names, &mut copy);
        copy
    }

    pub fn copy_block<L: Language>(&mut self, names: &mut Names, block: &Block<L>) -> Block<L> {
        let mut copy = block.clone();
        self.refresh_block(names, &mut copy);
        copy
    }

    fn refresh(&mut self, names: &mut Names, binders: &mut [Name]) {
        for binder in binders {
            let fresh = names.fresh_like(*binder);
            self.insert(std::mem::replace(binder, fresh), fresh);
        }
    }

    fn refresh_statement<L: Language>(&mut self, names: &mut Names, statement: &mut Statement<L>) {
        statement
            .expression
            .blocks_mut()
            .into_iter()
            .for_each(|block| self.refresh_block(names, block));
        self.refresh(names, &mut statement.names);
        self.apply_shallow(names, statement);
    }

    fn refresh_block<L: Language>(&mut self, names: &mut Names, block: &mut Block<L>) {
        self.refresh(names, &mut block.parameters);
        self.apply_to_types(names, &block.parameters);
        block
            .statements
            .iter_mut()
            .for_each(|statement| self.refresh_statement(names, statement));
        block
            .results
            .iter_mut()
            .for_each(|result| *result = self.atom(*result));
    }
}

impl<L: Language> Block<L> {
    /// A copy that binds fresh variables.
    pub fn renamed(&self, names: &mut Names) -> Self {
        Substitution::default().copy_block(names, self)
    }
}

impl<L: Language> Monoid<L> {
    /// A copy that binds fresh variables.
    pub fn renamed(&self, names: &mut Names) -> Self {
        Self {
            operator: self.operator.renamed(names),
            neutral: self.neutral.clone(),
            commutative: self.commutative,
        }
    }
}
