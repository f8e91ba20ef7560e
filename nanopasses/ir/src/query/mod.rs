//! The questions that passes ask about a program.
//!
//! Each file walks the IR once to extract facts, hands them to a Datalog program in `arrc_analyses`,
//! and wraps the answers. They describe the code as it was when they were asked, so a pass asks once
//! for a function, and then rewrites in a way that does not depend on its own changes.

pub(crate) mod accumulators;
mod activity;
mod aliases;
mod liveness;
mod needs;
mod scopes;
pub(crate) mod shapes;
mod tables;

pub use activity::Activity;
pub use aliases::Aliases;
pub use arrc_analyses::Point;
pub use liveness::Liveness;
pub use needs::Needs;
pub use scopes::Scopes;
pub use shapes::Shapes;
pub use tables::{Table, tables};

use crate::{Language, Name, Names, Statement};

/// A variable as the analyses know it.
pub(crate) fn fact(name: Name) -> arrc_analyses::Name {
    arrc_analyses::Name(name.0)
}

/// The inverse of [`fact`].
pub(crate) fn variable(name: arrc_analyses::Name) -> Name {
    Name(name.0)
}

/// Visits the variables that the types of `binders` mention, other than those binders.
pub(crate) fn for_each_size(names: &Names, binders: &[Name], visit: &mut dyn FnMut(Name)) {
    for &binder in binders {
        names.ty(binder).for_each_size(&mut |size| {
            size.name().filter(|size| !binders.contains(size)).into_iter().for_each(&mut *visit)
        });
    }
}

/// Visits what a statement uses outside its blocks: operands, guards, and sizes in its types.
pub fn for_each_own_use<L: Language>(names: &Names, statement: &Statement<L>, visit: &mut dyn FnMut(Name)) {
    statement.expression.for_each_operand(&mut |operand| operand.name().into_iter().for_each(&mut *visit));
    statement.guards.iter().copied().for_each(&mut *visit);
    for_each_size(names, &statement.names, visit);
}
