//! What the driver needs of the program between two passes, whatever its language.

use crate::{Interpreted, Source};
use arrc_ir::{Language, Origins, PassError, Program};
use arrc_plan::Plan;
use arrc_values::Location;
use std::any::Any;

/// A program as text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub text: String,
    /// The source of each line, where the language keeps track of that.
    pub locations: Vec<Option<Location>>,
}

impl From<String> for Listing {
    fn from(text: String) -> Self {
        Self { text, locations: Vec::new() }
    }
}

pub trait Stage: Any {
    fn language() -> &'static str
    where
        Self: Sized;

    fn listing(&self) -> Listing;

    fn verify(&self) -> Result<(), PassError> {
        Ok(())
    }

    /// Whether a pass is known to have left this as it was, so that there is nothing new to verify.
    fn is_still(&self, _earlier: &Self) -> bool
    where
        Self: Sized,
    {
        false
    }

    /// The size that a pass's [budget](arrc_ir::Pass::budget) holds for, in the languages that count statements.
    fn statements(&self) -> Option<usize> {
        None
    }

    /// The table that gives meaning to the origin of a [`PassError`].
    fn origins(&self) -> Option<&Origins> {
        None
    }

    /// What the analyses know of the program, if it is in a core language.
    fn tables(&self) -> Vec<arrc_ir::query::Table> {
        Vec::new()
    }

    /// The types of the source's names, if this stage knows them.
    fn types(&self) -> Vec<(crate::Span, String)> {
        Vec::new()
    }

    /// The program at this stage, if the interpreter can run it.
    fn interpreted(&self) -> Option<Interpreted> {
        None
    }
}

/// Makes stages of languages that print with `Display` and have no verifier.
macro_rules! printed_stages {
    ($($ty:ty: $language:literal, |$program:ident| $text:expr;)*) => {$(
        impl Stage for $ty {
            fn language() -> &'static str {
                $language
            }

            fn listing(&self) -> Listing {
                let $program = self;
                Listing::from($text)
            }
        }
    )*};
}

printed_stages! {
    Source: "source", |source| source.text.clone();
    arrc_front::Parsed: "parsed", |parsed| parsed.to_string();
    arrc_front::resolved::Program: "resolved", |resolved| resolved.to_string();
    arrc_front::typed::Program: "typed", |typed| typed.to_string();
    Plan: "plan", |plan| format!("{plan:#}");
}

impl Stage for arrc_front::sized::Program {
    fn language() -> &'static str {
        "sized"
    }

    fn listing(&self) -> Listing {
        self.to_string().into()
    }

    fn types(&self) -> Vec<(crate::Span, String)> {
        Self::types(self)
    }
}

impl<L: Language> Stage for Program<L> {
    fn language() -> &'static str {
        L::NAME
    }

    fn listing(&self) -> Listing {
        let arrc_ir::Listing { text, origins } = arrc_ir::listing(self);
        Listing { text, locations: origins.into_iter().map(|origin| self.origins.location(origin)).collect() }
    }

    fn verify(&self) -> Result<(), PassError> {
        Ok(arrc_ir::verify(self)?)
    }

    fn is_still(&self, earlier: &Self) -> bool {
        self.functions == earlier.functions && self.names == earlier.names
    }

    fn statements(&self) -> Option<usize> {
        Some(self.functions.iter().map(|function| function.body.size()).sum())
    }

    fn origins(&self) -> Option<&Origins> {
        Some(&self.origins)
    }

    fn tables(&self) -> Vec<arrc_ir::query::Table> {
        arrc_ir::query::tables(self)
    }

    fn interpreted(&self) -> Option<Interpreted> {
        Interpreted::new(self).ok()
    }
}

/// Makes stages of the languages that have imperative kernels.
macro_rules! kernel_stages {
    ($($ty:ty: $language:literal;)*) => {$(
        impl Stage for $ty {
            fn language() -> &'static str {
                $language
            }

            fn listing(&self) -> Listing {
                Listing::from(self.to_string())
            }

            fn verify(&self) -> Result<(), PassError> {
                Self::verify(self)
            }
        }
    )*};
}

kernel_stages! {
    arrc_gpu::Jobs<arrc_gpu::Needs>: "jobs";
    arrc_gpu::Jobs<arrc_gpu::Room>: "jobs with room";
    arrc_gpu::Imperative: "imperative";
}
