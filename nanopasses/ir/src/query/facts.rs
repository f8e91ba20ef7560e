//! What every extractor of facts shares.

use crate::language::Language;
use crate::names::Names;
use crate::tree::Statement;
use crate::types::Name;

/// A variable as the analyses know it.
pub(crate) fn fact(name: Name) -> arrc_analyses::Name {
    arrc_analyses::Name(name.0)
}

/// The inverse of [`fact`].
pub(crate) fn variable(name: arrc_analyses::Name) -> Name {
    Name(name.0)
}

/// A variable, where statements are nodes too.
pub(super) fn value(name: Name) -> arrc_analyses::Name {
    arrc_analyses::Name(2 * name.0)
}

/// Stands for running the statement at all, which any of its results requires.
pub(super) fn running<L: Language>(statement: &Statement<L>) -> arrc_analyses::Name {
    running_key(statement.key())
}

pub(super) fn running_key(key: Name) -> arrc_analyses::Name {
    arrc_analyses::Name(2 * key.0 + 1)
}

/// Visits the variables that the types of `binders` mention, other than those binders.
pub(crate) fn for_each_size(names: &Names, binders: &[Name], visit: &mut dyn FnMut(Name)) {
    for &binder in binders {
        names.ty(binder).for_each_size(&mut |size| {
            size.name()
                .filter(|size| !binders.contains(size))
                .into_iter()
                .for_each(&mut *visit)
        });
    }
}

/// Visits what a statement uses outside its blocks: operands, guards, and sizes in its types.
pub fn for_each_own_use<L: Language>(
    names: &Names,
    statement: &Statement<L>,
    visit: &mut dyn FnMut(Name),
) {
    statement
        .expression
        .for_each_operand(&mut |operand| operand.name().into_iter().for_each(&mut *visit));
    statement.guards.iter().copied().for_each(&mut *visit);
    for_each_size(names, &statement.names, visit);
}
