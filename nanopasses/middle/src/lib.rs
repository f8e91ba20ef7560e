//! Simplification, differentiation and fusion for the arrc compiler. This crate is internal: its
//! interface may change in any release.

/// Declares an optional pass that works on each function by itself, in any language.
macro_rules! function_pass {
    ($(#[$doc:meta])* $pass:ident $name:literal = $rewrite:expr) => {
        program_pass! {
            $(#[$doc])*
            $pass $name = |program: &mut arrc_ir::Program<L>| {
                for function in 0..program.functions.len() {
                    $rewrite(program, function);
                }
                Ok(())
            }
        }
    };
}

/// Declares a pass that rewrites a program in place, in any language.
macro_rules! program_pass {
    ($(#[$doc:meta])* $pass:ident $name:literal $(within $budget:ident)? = $rewrite:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $pass<L>(std::marker::PhantomData<L>);

        impl<L> Default for $pass<L> {
            fn default() -> Self {
                Self(std::marker::PhantomData)
            }
        }

        impl<L: arrc_ir::Language> arrc_ir::Pass for $pass<L> {
            type From = arrc_ir::Program<L>;
            type To = arrc_ir::Program<L>;
            const NAME: &'static str = $name;

            fn run(&self, mut program: Self::From) -> Result<Self::To, arrc_ir::PassError> {
                $rewrite(&mut program).map(|()| program)
            }

            $(fn budget(&self, _: usize) -> usize {
                $budget
            })?
        }
    };
}

mod accumulations;
mod arrays;
mod calls;
mod carry_offsets;
mod check_floats;
mod differentiate;
mod drop_dead_functions;
pub mod explain;
mod fuse;
mod inline;
mod merging;
mod reads;
mod shorten_scans;
mod simplify;

pub use accumulations::ReduceAccumulations;
pub use carry_offsets::CarryOffsets;
pub use check_floats::CheckFloats;
pub use differentiate::{
    AddProbes, Derivation, DeriveEntries, EraseCustomRules, ExpandDerivatives, Part, Seeds,
};
pub use drop_dead_functions::DropDeadFunctions;
pub use fuse::{FuseHorizontally, FuseUpdates, FuseVertically};
pub use inline::{InlineAll, InlineFunctions};
pub use shorten_scans::ShortenScans;
pub use simplify::{
    DropDeadCode, FoldConstants, HoistInvariants, RemoveCopies, ShareExpressions, Simplify,
    SimplifyIndexing,
};
