//! Sizes on which branches may or may not differ.
//!
//! In `\a b -> if p then a else b`, nothing is known of the sizes of `a` and `b` when the branches meet. So the
//! result gets an unknown size that remembers the two: a *choice*. If something later needs to know the size, as
//! `map2` does, the choice is decided by making its alternatives equal. Otherwise they stay free to differ.

use super::checker::Checker;
use super::variables::SizeKind;
use crate::symbols::Id;
use crate::types::{Fold, Size, Substitution, Type};
use arrc_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

/// How far the lists of choices and of replaced sizes had come.
#[derive(Clone, Copy)]
pub struct Progress {
    choices: usize,
    replaced: usize,
}

impl Checker<'_> {
    pub fn progress(&self) -> Progress {
        Progress {
            choices: self.variables.choices.len(),
            replaced: self.variables.replaced.len(),
        }
    }

    /// The unknown size of a branch whose arms have these. The sizes that a definition's parameters state are
    /// never made equal behind the programmer's back.
    pub fn choice_between(&mut self, left: &Size, right: &Size, span: Span) -> Id {
        let id = self.unknown(span, "a size on which these branches differ");
        let undecided = |size: &Size| match size {
            Size::Variable(index) => self.variables.sizes[*index].kind != SizeKind::Stated,
            Size::Name(id) => self.variables.choices.contains_key(id),
            _ => false,
        };
        if undecided(left) || undecided(right) {
            self.variables
                .choices
                .insert(id, vec![left.clone(), right.clone()]);
        }
        id
    }

    /// The alternatives of a choice that is still open.
    fn alternatives(&self, id: Id) -> Option<Vec<Size>> {
        let all = self
            .variables
            .choices
            .get(&id)
            .filter(|all| !all.is_empty() && !self.variables.decided.contains_key(&id))?;
        Some(
            all.iter()
                .map(|size| self.variables.resolve_size(size))
                .collect(),
        )
    }

    /// Whether a size is a choice that has this variable as an alternative.
    pub fn may_choose(&self, id: Id, variable: usize) -> bool {
        self.alternatives(id)
            .is_some_and(|all| all.contains(&Size::Variable(variable)))
    }

    /// Makes a choice's alternatives equal, and says whether it is one and that could be done.
    pub fn decide(&mut self, id: Id) -> bool {
        let Some(all) = self.alternatives(id) else {
            return false;
        };
        // A choice is tried once, and is a plain unknown size if that fails.
        self.variables.choices[&id].clear();
        let span = self.symbols()[id].span;
        let agree = all[1..]
            .iter()
            .all(|other| self.equate(&all[0], other, span));
        let size = self.variables.resolve_size(&all[0]);
        if !agree || size.free_names().contains(&id) {
            return false;
        }
        self.variables.decided.insert(id, size);
        true
    }

    /// Lets an unknown size that takes the place of a choice choose between the same sizes.
    pub fn inherit_choice(&mut self, old: Id, new: Id) {
        let (mut pending, mut seen, mut leaves) = (vec![old], FxHashSet::default(), vec![]);
        while let Some(id) = pending.pop() {
            for size in self
                .alternatives(id)
                .into_iter()
                .flatten()
                .filter(|size| seen.insert(size.clone()))
            {
                match size {
                    Size::Name(inner) if self.alternatives(inner).is_some() => pending.push(inner),
                    leaf => leaves.push(leaf),
                }
            }
        }
        self.variables
            .choices
            .extend(Some((new, leaves)).filter(|choice| !choice.1.is_empty()));
    }

    /// Makes a choice a plain unknown size if an alternative mentions a name that goes out of scope.
    pub fn confine_choice(&mut self, id: Id, leaves_scope: impl Fn(&Self, Id) -> bool) {
        if self
            .alternatives(id)
            .iter()
            .flatten()
            .flat_map(Size::free_names)
            .any(|name| leaves_scope(self, name))
        {
            self.variables.choices[&id].clear();
        }
    }

    /// Gives an instance of a local function choices of its own, between the instance's sizes.
    pub fn instantiate_choices(&mut self, ty: &Type, substitution: &Substitution) -> Type {
        struct Renew<'c, 'a>(&'c mut Checker<'a>, &'c Substitution);
        impl Fold for Renew<'_, '_> {
            fn ty(&mut self, ty: &Type) -> Type {
                let Type::Exists(sizes, body) = ty else {
                    return ty.fold_parts(self);
                };
                let (mut sizes, mut body) = (sizes.to_vec(), self.ty(body));
                for size in &mut sizes {
                    let Some(all) = self.0.alternatives(*size) else {
                        continue;
                    };
                    let new = self.0.successor(&Size::Name(*size), Span::default());
                    self.0
                        .variables
                        .choices
                        .insert(new, all.iter().map(|size| self.1.size(size)).collect());
                    body = body.replace(std::mem::replace(size, new), Size::Name(new));
                }
                Type::exists(sizes, body)
            }
        }
        if self.variables.choices.is_empty() {
            ty.clone()
        } else {
            Renew(self, substitution).ty(ty)
        }
    }

    /// The choices since `start` whose alternatives are equal under `assume`, with the size of each.
    pub fn agreeing_choices(
        &self,
        start: Progress,
        assume: impl Fn(&Size) -> Option<Size>,
    ) -> FxHashMap<Id, Size> {
        let mut agreed = FxHashMap::default();
        for &id in self.variables.choices[start.choices..].keys() {
            let mut known = |part: &Size| {
                if let Size::Name(id) = part {
                    agreed.get(id).cloned()
                } else {
                    assume(part)
                }
            };
            let all: Vec<Size> = self
                .alternatives(id)
                .iter()
                .flatten()
                .map(|size| size.rewrite(&mut known))
                .collect();
            agreed.extend(
                all.first()
                    .filter(|first| all.iter().all(|size| size == *first))
                    .map(|size| (id, size.clone())),
            );
        }
        agreed
    }

    /// Decides the choices since `start` whose alternatives have become equal.
    pub fn decide_agreeing(&mut self, start: Progress) {
        let agreed = self.agreeing_choices(start, |_| None);
        self.variables.decided.extend(agreed);
    }

    /// At the end of a named function, solves the variables that are its alone, and that no caller could: as the
    /// other arm of their branch, or as what their field had before an update.
    pub fn settle_leftovers(&mut self, start: Progress, parameters: &Type, level: u32) {
        let given: FxHashSet<usize> = self
            .variables
            .unsolved(parameters)
            .sizes
            .into_iter()
            .collect();
        let is_leftover = |checker: &Self, size: &Size| {
            let size = checker.variables.resolve_size(size);
            matches!(size, Size::Variable(index) if !given.contains(&index) && checker.variables.sizes[index].level >= level)
        };
        for [new, old] in self.variables.replaced.split_off(start.replaced) {
            if is_leftover(self, &new) {
                self.equate(&new, &old, Span::default());
            }
        }
        for id in self.variables.choices[start.choices..]
            .keys()
            .copied()
            .collect::<Vec<_>>()
        {
            if self
                .alternatives(id)
                .iter()
                .flatten()
                .any(|size| is_leftover(self, size))
            {
                self.decide(id);
            }
        }
    }

    /// A definition that gives one of its parameters without ever looking at it is taken to keep that one's
    /// sizes, as it would if the parameter's type were polymorphic.
    pub fn decide_unexamined(&mut self, result: &Type) {
        for id in self.resolve(result).free_names() {
            let unexamined = |size: &Size| matches!(size, Size::Variable(index) if self.variables.sizes[*index].kind == SizeKind::Unexamined);
            if self.alternatives(id).iter().flatten().any(unexamined) {
                self.decide(id);
            }
        }
    }
}
